package yarn

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/fleet"
	"github.com/iskra-engine/iskra/internal/conf"
)

const (
	mebibyte       = 1 << 20
	overheadFactor = 0.1

	masterEnvPrefix = "spark.yarn.appMasterEnv."
)

// formerKeys are those that Spark has renamed, and still reads.
var formerKeys = map[string]string{
	"spark.yarn.access.hadoopFileSystems":          "spark.kerberos.access.hadoopFileSystems",
	"spark.yarn.access.namenodes":                  "spark.kerberos.access.hadoopFileSystems",
	"spark.yarn.driver.memoryOverhead":             "spark.driver.memoryOverhead",
	"spark.yarn.executor.failuresValidityInterval": "spark.executor.failuresValidityInterval",
	"spark.yarn.executor.memoryOverhead":           "spark.executor.memoryOverhead",
	"spark.yarn.keytab":                            keytabKey,
	"spark.yarn.max.executor.failures":             "spark.executor.maxNumFailures",
	"spark.yarn.principal":                         principalKey,
}

// unsupported are the keys, or the starts of keys, that would change where or how things run. Each may have its default.
var unsupported = []struct{ key, harmless, advice string }{
	{"spark.driver.resource.", "", onlyMemoryAndCores},
	{"spark.executor.resource.", "", onlyMemoryAndCores},
	{"spark.yarn.am.resource.", "", onlyMemoryAndCores},
	{"spark.yarn.driver.resource.", "", onlyMemoryAndCores},
	{"spark.yarn.executor.resource.", "", onlyMemoryAndCores},
	{"spark.yarn.am.tokenConfRegex", "", "the resource manager renews tokens by its own settings"},
	{"spark.yarn.blacklist.executor.launch.blacklisting.enabled", "false", nameBadNodes},
	{"spark.yarn.executor.launch.excludeOnFailure.enabled", "false", nameBadNodes},
	{"spark.yarn.dist.jars", "", "use --jars"},
	{"spark.yarn.dist.pyFiles", "", "use --py-files"},
	{"spark.yarn.launchContainers", "true", "it is for Spark's own tests"},
	{"spark.yarn.unmanagedAM.enabled", "false", "the application master always runs in a container"},
}

const (
	onlyMemoryAndCores = "only memory and cores are asked for; a queue or a node label can choose the nodes"
	nameBadNodes       = "name bad nodes in spark.yarn.exclude.nodes"
)

// settings are Spark's properties for YARN, and Hadoop's.
type settings struct {
	properties *conf.Conf // with the former keys under their present names
	site       site

	queue, kind, masterLabel, executorLabel string
	tags, excluded                          []string
	priority                                int
	rolledLogs, unrolledLogs                string

	attempts attempts
	access   access
	pace     pace

	masterEnv        map[string]string
	history          string // the URL of a history server
	trackByHistory   bool
	silenceIsFailure bool
	diagnosticsBytes int

	stagingDir      string
	preserveStaging bool
	replication     int
	files, archives []string

	fileSystems, unrenewed []string // for which to get tokens, and whose tokens YARN cannot renew
}

// attempts is how often an application master may fail.
type attempts struct {
	Most           int
	ValidityMillis int64 // for how long a failure counts; zero for ever
}

// isLast is false where only the resource manager can know, since it forgets old failures.
func (a attempts) isLast(attempt int) bool {
	return attempt >= a.Most && (a.ValidityMillis == 0 || a.Most == 1)
}

// pace is how the application master calls on YARN.
type pace struct {
	EagerMillis, SteadyMillis int64 // between heartbeats, while containers are awaited and otherwise
	Launches                  int   // at once
}

func readSettings(given *conf.Conf) (s settings, err error) {
	if s.properties, err = checkKeys(given); err != nil {
		return s, err
	} else if s.site, err = configureSite(s.properties); err != nil {
		return s, err
	}
	r, hadoop := s.properties.Reader(), s.site.reader()
	list := func(key string) []string { return conf.SplitList(r.String(key, "")) }
	millis := func(key string, def time.Duration) int64 {
		return r.Duration(key, def, time.Millisecond).Milliseconds()
	}
	s.queue, s.kind = r.String("spark.yarn.queue", "default"), r.String("spark.yarn.applicationType", "SPARK")
	s.masterLabel, s.executorLabel = r.String("spark.yarn.am.nodeLabelExpression", ""), r.String("spark.yarn.executor.nodeLabelExpression", "")
	s.tags, s.excluded, s.priority = list("spark.yarn.tags"), list("spark.yarn.exclude.nodes"), r.Int("spark.yarn.priority", -1)
	s.rolledLogs, s.unrolledLogs = r.String("spark.yarn.rolledLog.includePattern", ""), r.String("spark.yarn.rolledLog.excludePattern", "")

	allowed := hadoop.Int("yarn.resourcemanager.am.max-attempts", 2)
	s.attempts = attempts{min(r.Int("spark.yarn.maxAppAttempts", allowed), allowed), max(millis("spark.yarn.am.attemptFailuresValidityInterval", 0), 0)}
	admitted := func(key string) string {
		users, groups := slices.Concat(list(key), list("spark.admin.acls")), slices.Concat(list(key+".groups"), list("spark.admin.acls.groups"))
		if slices.Contains(users, "*") || slices.Contains(groups, "*") {
			return "*"
		}
		return strings.Join(users, ",") + " " + strings.Join(groups, ",")
	}
	s.access = access{admitted("spark.ui.view.acls"), admitted("spark.modify.acls")}
	expiry := hadoop.Duration("yarn.am.liveness-monitor.expiry-interval-ms", 10*time.Minute, time.Millisecond)
	s.pace = pace{
		EagerMillis:  max(millis("spark.yarn.scheduler.initial-allocation.interval", 200*time.Millisecond), 1),
		SteadyMillis: max(min(millis("spark.yarn.scheduler.heartbeat.interval-ms", 3*time.Second), expiry.Milliseconds()/2), 1),
		Launches:     max(r.Int("spark.yarn.containerLauncherMaxThreads", 25), 1),
	}

	s.masterEnv = map[string]string{}
	for key, value := range s.properties.All() {
		if name, ok := strings.CutPrefix(key, masterEnvPrefix); ok {
			s.masterEnv[name] = value
		}
	}
	if s.history = strings.TrimSuffix(conf.ExpandSite(strings.ReplaceAll(r.String("spark.yarn.historyServer.address", ""), "${hadoopconf-", "${"), s.site), "/"); s.history != "" && !strings.Contains(s.history, "://") {
		s.history = "http://" + s.history
	}
	s.trackByHistory = r.Bool("spark.yarn.historyServer.allowTracking", false)
	s.silenceIsFailure = r.Bool("spark.yarn.am.clientModeTreatDisconnectAsFailed", true)
	s.diagnosticsBytes = int(r.Bytes("spark.yarn.am.finalMessageLimit", mebibyte, 1))

	s.stagingDir, s.preserveStaging = r.String("spark.yarn.stagingDir", ""), r.Bool("spark.yarn.preserve.staging.files", false)
	s.replication, s.files, s.archives = r.Int("spark.yarn.submit.file.replication", 0), list("spark.yarn.dist.files"), list("spark.yarn.dist.archives")
	s.fileSystems, s.unrenewed = list("spark.kerberos.access.hadoopFileSystems"), list("spark.yarn.kerberos.renewal.excludeHadoopFileSystems")
	if err := cmp.Or(r.Err(), hadoop.Err()); err == nil && s.attempts.Most < 1 {
		return s, errors.New("spark.yarn.maxAppAttempts must be at least 1")
	}
	return s, cmp.Or(r.Err(), hadoop.Err())
}

// checkKeys refuses what is unsupported, and returns the properties under their present names.
func checkKeys(given *conf.Conf) (*conf.Conf, error) {
	all, current := given.All(), conf.New()
	for _, key := range slices.Sorted(maps.Keys(all)) {
		for _, u := range unsupported {
			if strings.HasPrefix(key, u.key) && !strings.EqualFold(strings.TrimSpace(all[key]), u.harmless) {
				return nil, fmt.Errorf("%s is not supported on YARN: %s", key, u.advice)
			}
		}
		if current.Set(key, all[key]); formerKeys[key] != "" && all[formerKeys[key]] == "" {
			current.Set(formerKeys[key], all[key])
		}
	}
	return current, nil
}

// historyOf returns the page of an application that has ended, or "".
func (s settings) historyOf(id applicationID) string {
	if s.history == "" {
		return ""
	}
	return s.history + "/#/apps/" + id.String()
}

// A demand is the container that something needs, and how the user can change that.
type demand struct {
	size
	Whose, MemoryKeys, CoresKey string
}

// fit refuses what no node would be given for, since some schedulers would let it wait for ever.
func (d demand) fit(most size) error {
	const format = "%s needs a container of %v, but YARN's largest is %v; lower %s, or raise yarn.scheduler.maximum-allocation-%s"
	switch {
	case d.MiB < 1 || d.Cores < 1:
		return fmt.Errorf("%s and %s must be positive", d.MemoryKeys, d.CoresKey)
	case d.MiB > most.MiB:
		return fmt.Errorf(format, d.Whose, d.size, most, d.MemoryKeys, "mb")
	case d.Cores > most.Cores:
		return fmt.Errorf(format, d.Whose, d.size, most, d.CoresKey, "vcores")
	}
	return nil
}

func demandOf(whose, prefix string, s fleet.Size) demand {
	return demand{size{(s.Memory + s.Overhead + mebibyte - 1) / mebibyte, s.Cores}, whose, prefix + "memory or " + prefix + "memoryOverhead", prefix + "cores"}
}

func executorDemand(s fleet.Size) demand { return demandOf("each executor", "spark.executor.", s) }

// demandFor reads the size of what has properties like spark.executor.memory, given that or its default.
func (s settings) demandFor(whose, of string, memory int64) (demand, error) {
	r, prefix := s.properties.Reader(), "spark."+of+"."
	memory = r.Bytes(prefix+"memory", memory, mebibyte)
	d := demandOf(whose, prefix, fleet.Size{Cores: r.Int(prefix+"cores", 1), Memory: memory, Overhead: fleet.Overhead(r, of, memory, overheadFactor)})
	return d, r.Err()
}

// runtimeVariables returns those that a node manager itself reads, such as for Docker. It passes them through a shell.
func runtimeVariables(env map[string]string) (map[string]string, error) {
	chosen := map[string]string{}
	for name, value := range env {
		if !strings.HasPrefix(name, "YARN_CONTAINER_RUNTIME_") {
			continue
		} else if !plainName.MatchString(name) || strings.ContainsAny(value, "\"$`\\\n") {
			return nil, fmt.Errorf("YARN would pass the variable %s through a shell, so it may have no quote, backslash, $ or line break", name)
		}
		chosen[name] = value
	}
	return chosen, nil
}
