package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/conf"
)

const (
	deployModeKey = "spark.submit.deployMode"
	pyFilesKey    = "spark.submit.pyFiles"
	archivesKey   = "spark.archives"
	remoteKey     = "spark.remote"

	driverPythonKey = "spark.pyspark.driver.python"
	workerPythonKey = "spark.pyspark.python"
)

// fileKeys are the properties that list files.
var fileKeys = []string{"spark.files", pyFilesKey, archivesKey, jarsKey}

// fallbackVariables are what spark-submit reads when a property is set nowhere else.
var fallbackVariables = map[string]string{
	"spark.master":          "MASTER",
	deployModeKey:           "DEPLOY_MODE",
	"spark.driver.memory":   "SPARK_DRIVER_MEMORY",
	"spark.executor.memory": "SPARK_EXECUTOR_MEMORY",
	"spark.executor.cores":  "SPARK_EXECUTOR_CORES",
}

// properties merges every source, and refuses what cannot be honoured.
func (s *submission) properties(warnings io.Writer) (*conf.Conf, error) {
	c, err := s.merge(warnings)
	if err := cmp.Or(err, s.checkJVMFlags()); err != nil {
		return nil, err
	}
	if s.mayDeploy && inClusterMode(c) {
		return c, resolveFileKeysFor(c, true)
	}
	if err := checkSupported(c); err != nil {
		return nil, err
	}
	return c, resolveFileKeys(c)
}

func (s *submission) merge(warnings io.Writer) (*conf.Conf, error) {
	merged := map[string]string{}
	for key, variable := range fallbackVariables {
		if value := os.Getenv(variable); value != "" {
			merged[key] = value
		}
	}
	if s.propertiesFile == "" || s.alsoDefaults {
		defaults, err := conf.Defaults()
		if err != nil {
			return nil, err
		}
		maps.Copy(merged, defaults.All())
	}
	if s.propertiesFile != "" {
		file, err := conf.ReadFile(s.propertiesFile)
		if err != nil {
			return nil, fmt.Errorf("--properties-file: %w", err)
		}
		maps.Copy(merged, file.All())
	}
	maps.Copy(merged, s.fromConf)
	maps.Copy(merged, s.fromFlags)
	if !hasExtension(s.app, ".jar") { // so the jar of a built-in driver need not exist
		merged[jarsKey] = strings.Join(slices.DeleteFunc(conf.SplitList(merged[jarsKey]), func(jar string) bool { return !s.servesJVM || isDriver(jar) }), ",")
		if merged[jarsKey] == "" {
			delete(merged, jarsKey)
		}
	}

	c := conf.New()
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		if strings.HasPrefix(key, "spark.") {
			c.Set(key, merged[key])
		} else {
			fmt.Fprintf(warnings, "iskra submit: ignoring %s: as in Spark, a property's name must start with spark.\n", key)
		}
	}
	return c, nil
}

// checkSupported is for a driver that is to run here. It leaves the checking of
// values to the application, whose code may replace them.
func checkSupported(c *conf.Conf) error {
	switch mode := c.Reader().String(deployModeKey, "client"); {
	case mode != "client" && mode != "cluster":
		return fmt.Errorf("--deploy-mode (%s) is %q: want client or cluster", deployModeKey, mode)
	case mode == "cluster" && !isDeployed():
		return fmt.Errorf("--deploy-mode cluster (%s) is not for a shell; use client", deployModeKey)
	}
	return nil
}

func inClusterMode(c *conf.Conf) bool {
	mode, _ := c.Get(deployModeKey)
	return mode == "cluster"
}
