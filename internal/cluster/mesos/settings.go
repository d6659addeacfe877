package mesos

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/conf"
)

const (
	prefix   = "spark.mesos."
	waitKey  = "spark.iskra.mesos.waitAppCompletion"
	plainKey = "spark.iskra.mesos.plainHTTP"
)

// known are the properties that are honoured, or that change nothing here, without their prefix.
var known = strings.Fields(`role principal principal.file secret secret.file checkpoint constraints driver.constraints
	executor.home executor.memoryOverhead driver.memoryOverhead extra.cores uris fetcherCache.enable task.labels driver.labels
	driver.failoverTimeout driver.webui.url rejectOfferDuration rejectOfferDurationForUnmetConstraints
	executor.docker.image executor.docker.forcePullImage executor.docker.volumes containerizer coarse
	rejectOfferDurationForReachedMaxCores coarse.shutdownTimeout mesosExecutor.cores`)

// settings are the properties that frameworks and their tasks are made from.
type settings struct {
	masters *masters
	info    frameworkInfo // with no name
	page    string

	command   command // with no variables
	container *container

	taskLabels, driverLabels       labels
	constraints, driverConstraints []constraint
	extraCores                     int64
	refuse, refuseUnmet            time.Duration
	driverEnv                      map[string]string
}

func readSettings(c *conf.Conf) (s *settings, err error) {
	s = &settings{driverEnv: map[string]string{}}
	if s.masters, err = parseMasters(cluster.MasterURL(c)); err != nil {
		return nil, err
	}
	r := c.Reader()
	if r.Bool(plainKey, false) {
		s.masters.scheme = cmp.Or(s.masters.scheme, "http")
	}
	var errs []error
	note := func(key string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", prefix+key, err))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.All())) {
		name, ours := strings.CutPrefix(key, prefix)
		if variable, ok := strings.CutPrefix(name, "driverEnv."); ours && ok {
			s.driverEnv[variable], _ = c.Get(key)
		} else if ours && !slices.Contains(known, name) && !strings.HasPrefix(name, "dispatcher.") {
			note(name, errors.New("this is not supported"))
		}
	}
	if !r.Bool(prefix+"coarse", true) {
		note("coarse", errors.New("fine-grained mode is not supported; use dynamic allocation"))
	}
	if r.String(prefix+"containerizer", "mesos") != "mesos" {
		note("containerizer", errors.New("only mesos is supported, since Docker's cannot be given a secret; it runs Docker's images too"))
	}
	s.masters.principal, err = readCredential(r, "principal")
	note("principal.file", err)
	s.masters.password, err = readCredential(r, "secret")
	note("secret.file", err)
	if s.masters.password != "" && s.masters.principal == "" {
		note("secret", errors.New("it needs "+prefix+"principal"))
	}
	s.info = frameworkInfo{
		User: userName(), Principal: s.masters.principal, Checkpoint: r.Bool(prefix+"checkpoint", false),
		Roles: []string{r.String(prefix+"role", "*")}, Capabilities: []capability{{"MULTI_ROLE"}},
		FailoverTimeout: r.Float(prefix+"driver.failoverTimeout", 600),
	}
	s.page = r.String(prefix+"driver.webui.url", "")
	s.extraCores = int64(r.Int(prefix+"extra.cores", 0))
	s.refuse = r.Duration(prefix+"rejectOfferDuration", 5*time.Second, time.Second)
	s.refuseUnmet = r.Duration(prefix+"rejectOfferDurationForUnmetConstraints", 2*time.Minute, time.Second)
	s.command = readCommand(r)
	s.container, err = readContainer(r)
	note("executor.docker.volumes", err)
	for key, into := range map[string]*[]constraint{"constraints": &s.constraints, "driver.constraints": &s.driverConstraints} {
		*into, err = parseConstraints(r.String(prefix+key, ""))
		note(key, err)
	}
	for key, into := range map[string]*labels{"task.labels": &s.taskLabels, "driver.labels": &s.driverLabels} {
		*into, err = parseLabels(r.String(prefix+key, ""))
		note(key, err)
	}
	return s, errors.Join(append(errs, r.Err())...)
}

// userName is whom the agents run tasks as.
func userName() string {
	if current, err := user.Current(); err == nil && conf.User() == "" {
		return current.Username
	}
	return conf.User()
}

// readCredential looks where Spark does, and in its order.
func readCredential(r *conf.Reader, name string) (string, error) {
	variable := "SPARK_MESOS_" + strings.ToUpper(name)
	given, file := cmp.Or(r.String(prefix+name, ""), os.Getenv(variable)), cmp.Or(r.String(prefix+name+".file", ""), os.Getenv(variable+"_FILE"))
	if given != "" || file == "" {
		return given, nil
	}
	text, err := os.ReadFile(file)
	return strings.TrimRight(string(text), "\r\n"), err
}

// readCommand says how an agent starts the iskra command.
func readCommand(r *conf.Reader) (c command) {
	uris := conf.SplitList(r.String(prefix+"uris", ""))
	switch archive, home := r.String("spark.executor.uri", os.Getenv("SPARK_EXECUTOR_URI")), r.String(prefix+"executor.home", ""); {
	case archive != "":
		c.Shell, c.Value, uris = true, "exec ./iskra*/bin/iskra", append(uris, archive)
	case home != "":
		c.Value, c.Arguments = path.Join(home, "bin", "iskra"), []string{"iskra"}
	default:
		c.Value, c.Arguments = "iskra", []string{"iskra"}
	}
	for _, value := range uris {
		c.URIs = append(c.URIs, uri{Value: value, Cache: r.Bool(prefix+"fetcherCache.enable", false)})
	}
	return c
}

func readContainer(r *conf.Reader) (*container, error) {
	c := &container{Type: "MESOS"}
	if name := r.String(prefix+"executor.docker.image", ""); name != "" {
		c.Mesos.Image = &image{Type: "DOCKER", Cached: !r.Bool(prefix+"executor.docker.forcePullImage", false)}
		c.Mesos.Image.Docker.Name = name
	}
	for _, entry := range conf.SplitList(r.String(prefix+"executor.docker.volumes", "")) {
		parts := append(strings.Split(entry, ":"), "rw")
		if len(parts) < 3 || len(parts) > 4 || parts[2] != "ro" && parts[2] != "rw" {
			return nil, fmt.Errorf("%q: want HOST_PATH:CONTAINER_PATH[:ro|rw]", entry)
		}
		c.Volumes = append(c.Volumes, volume{HostPath: parts[0], ContainerPath: parts[1], Mode: strings.ToUpper(parts[2])})
	}
	if c.Mesos.Image == nil && c.Volumes == nil {
		return nil, nil
	}
	return c, nil
}

// parseLabels reads KEY:VALUE,KEY:VALUE, in which a backslash makes text of a colon or a comma.
func parseLabels(text string) (l labels, _ error) {
	hide, show := strings.NewReplacer(`\,`, "\x00", `\:`, "\x01"), strings.NewReplacer("\x00", ",", "\x01", ":")
	for _, entry := range conf.SplitList(hide.Replace(text)) {
		key, value, ok := strings.Cut(entry, ":")
		if !ok {
			return l, fmt.Errorf("%q: want KEY:VALUE", show.Replace(entry))
		}
		l.Labels = append(l.Labels, label{show.Replace(key), show.Replace(value)})
	}
	return l, nil
}
