package cli

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/iskra-engine/iskra/internal/conf"
)

// chooseServer decides between a Connect server and a driver of the program's own, for which
// remote is empty. Messages leave out the server's URL, which may hold a token.
func (s *submission) chooseServer(c *conf.Conf) (_ *conf.Conf, remote string, _ error) {
	properties := c.All()
	master, remote := cmp.Or(properties["spark.master"], "local[*]"), cmp.Or(properties[remoteKey], os.Getenv("SPARK_REMOTE"))
	switch masterFlag := s.fromFlags["spark.master"] != ""; {
	case masterFlag && s.fromFlags[remoteKey] != "":
		return nil, "", errors.New("give --master or --remote, not both")
	case masterFlag || remote == "":
	case strings.HasPrefix(remote, "local"): // every session here is a Connect session
		master = remote
	case strings.HasPrefix(remote, "sc://"):
		return c, remote, nil
	default:
		return nil, "", errors.New("--remote, spark.remote or SPARK_REMOTE must start with sc:// or local")
	}
	own := conf.New()
	for key, value := range properties {
		if key != remoteKey {
			own.Set(key, value)
		}
	}
	own.Set("spark.master", master)
	return own, "", nil
}

// addRemoteVariables adds those that PySpark's Connect client reads.
func addRemoteVariables(variables map[string]string, c *conf.Conf, remote string) error {
	for _, key := range fileKeys {
		if files, _ := c.Get(key); files != "" {
			return fmt.Errorf("%s does not reach a Connect server; call spark.addArtifacts in the program", flagOf(key))
		}
	}
	encoded, err := json.Marshal(sessionSettings(c))
	maps.Copy(variables, map[string]string{
		"SPARK_REMOTE":                 remote,
		"SPARK_CONNECT_MODE_ENABLED":   "1",
		"PYSPARK_REMOTE_INIT_CONF_LEN": "1",
		"PYSPARK_REMOTE_INIT_CONF_0":   string(encoded),
	})
	return err
}

// sessionSettings are the properties that a client can set on another's server.
func sessionSettings(c *conf.Conf) map[string]string {
	settings := c.All()
	maps.DeleteFunc(settings, func(key, _ string) bool { return !strings.HasPrefix(key, "spark.sql.") })
	return settings
}

// setVariables changes this process's environment. An empty value removes one.
func setVariables(variables map[string]string) error {
	for name, value := range variables {
		if value == "" {
			os.Unsetenv(name)
		} else if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
