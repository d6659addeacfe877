package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// A submission is a parsed spark-submit command line. It is parsed by hand
// because everything after the application belongs to the application.
type submission struct {
	app  string
	args []string

	fromFlags      map[string]string // beats fromConf, whatever their order
	fromConf       map[string]string
	propertiesFile string
	alsoDefaults   bool

	statusOf, kill         string // IDs of drivers
	verbose, help, version bool

	servesJVM bool // it has no jar to run, but its clients may be JVMs
	mayDeploy bool // false for a shell, whose driver must be here
}

func newSubmission() *submission {
	return &submission{fromFlags: map[string]string{}, fromConf: map[string]string{}}
}

type submitFlag struct {
	name, short string
	value       string // its placeholder in the help; empty for a switch
	help        string

	// A flag either sets a property or has a function.
	property string
	apply    func(s *submission, value string) error
}

var submitFlags = []submitFlag{
	{name: "--master", value: "URL", property: "spark.master", help: "local, local[N], local[*] (the default), spark://HOST:PORT, k8s://HOST:PORT, yarn or mesos://HOST:PORT"},
	{name: "--name", value: "NAME", property: "spark.app.name", help: "the application's name"},
	{name: "--conf", short: "-c", value: "KEY=VALUE", apply: (*submission).setConf, help: "any Spark property"},
	{name: "--properties-file", value: "FILE", help: "read it in place of conf/spark-defaults.conf",
		apply: func(s *submission, path string) error { s.propertiesFile = path; return nil }},
	{name: "--load-spark-defaults", help: "read spark-defaults.conf too, beneath --properties-file",
		apply: func(s *submission, _ string) error { s.alsoDefaults = true; return nil }},
	{name: "--files", value: "A,B", property: "spark.files", help: "files to put in each executor's working folder"},
	{name: "--py-files", value: "A,B", property: pyFilesKey, help: "Python: .py, .zip, .egg and .whl files to import, here and in tasks"},
	{name: "--archives", value: "A,B#NAME", property: archivesKey, help: "Python: archives to unpack for tasks"},
	{name: "--remote", value: "URL", property: remoteKey, help: "all but Go: a Spark Connect server, sc://HOST:PORT, in place of a master"},
	{name: "--class", value: "NAME", property: mainClassKey, help: "Java, Scala: the main class (else that of the jar's manifest)"},
	{name: "--jars", value: "A,B", property: jarsKey, help: "Java, Scala: more jars, for the application and its functions"},
	{name: "--packages", value: "GROUP:NAME:VERSION,...", property: packagesKey, help: "Java, Scala: the same, from Maven"},
	{name: "--exclude-packages", value: "GROUP:NAME,...", property: excludesKey, help: "Java, Scala: dependencies of those to leave out"},
	{name: "--repositories", value: "URL,...", property: repositoriesKey, help: "Java, Scala: where else to look for those"},
	{name: "--driver-java-options", value: "OPTIONS", property: "spark.driver.extraJavaOptions", help: "Java, Scala: options of the application's JVM"},
	{name: "--driver-class-path", value: "PATH", property: "spark.driver.extraClassPath", help: "Java, Scala: the start of its class path"},
	{name: "--driver-library-path", value: "PATH", property: "spark.driver.extraLibraryPath", help: "Java, Scala: where it finds native libraries"},
	{name: "--driver-memory", value: "SIZE", property: "spark.driver.memory", help: "memory for the driver, such as 2g"},
	{name: "--executor-memory", value: "SIZE", property: "spark.executor.memory", help: "memory for each executor (else its share of its worker's)"},
	{name: "--executor-cores", value: "N", property: "spark.executor.cores", help: "cores for each executor (else all that its worker has free)"},
	{name: "--total-executor-cores", value: "N", property: "spark.cores.max", help: "cores for the whole application (else all)"},
	{name: "--num-executors", value: "N", property: "spark.executor.instances", help: "Kubernetes and YARN: how many executors (else 2); with dynamic allocation, how many to start with"},
	{name: "--deploy-mode", value: "MODE", property: deployModeKey, help: "client (the default) runs the driver here; cluster runs it on a node"},
	{name: "--driver-cores", value: "N", property: driverCoresKey, help: "cluster mode: cores for the driver (else 1)"},
	{name: "--supervise", help: "cluster mode: start the driver again if it fails",
		apply: func(s *submission, _ string) error { s.fromFlags[superviseKey] = "true"; return nil }},
	{name: "--status", value: "ID", help: "cluster mode: print how a driver is doing",
		apply: func(s *submission, id string) error { s.statusOf = id; return nil }},
	{name: "--kill", value: "ID", help: "cluster mode: end a driver for good",
		apply: func(s *submission, id string) error { s.kill = id; return nil }},
	{name: "--queue", value: "NAME", property: "spark.yarn.queue", help: "YARN: the queue to run in"},
	{name: "--principal", value: "NAME", property: "spark.kerberos.principal", help: "whom to log in to Kerberos as (else whom kinit did)"},
	{name: "--keytab", value: "FILE", property: "spark.kerberos.keytab", help: "the keys of that principal"},
	{name: "--verbose", short: "-v", help: "print the binary and its properties",
		apply: func(s *submission, _ string) error { s.verbose = true; return nil }},
	{name: "--version", help: "print Iskra's version",
		apply: func(s *submission, _ string) error { s.version = true; return nil }},
	{name: "--help", short: "-h", help: "print this",
		apply: func(s *submission, _ string) error { s.help = true; return nil }},
}

// unsupportedFlags says what each needs.
var unsupportedFlags = map[string]string{
	"--proxy-user": "impersonation",
}

func parseSubmission(args []string) (*submission, error) {
	s := newSubmission()
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, value, hasValue := strings.Cut(args[0], "=")
		args = args[1:]
		flag, err := findSubmitFlag(name)
		switch {
		case err != nil:
			return nil, err
		case flag.value == "" && hasValue:
			return nil, fmt.Errorf("%s takes no value", name)
		case flag.value != "" && !hasValue:
			if len(args) == 0 {
				return nil, fmt.Errorf("%s needs a value: %s %s", name, name, flag.value)
			}
			value, args = args[0], args[1:]
		}
		if flag.property != "" {
			s.fromFlags[flag.property] = value
		} else if err := flag.apply(s, value); err != nil {
			return nil, err
		}
	}
	if len(args) > 0 {
		s.app, s.args = args[0], args[1:]
	}
	return s, nil
}

func findSubmitFlag(name string) (submitFlag, error) {
	if i := slices.IndexFunc(submitFlags, func(f submitFlag) bool { return name == f.name || name == f.short }); i >= 0 {
		return submitFlags[i], nil
	}
	if feature, ok := unsupportedFlags[name]; ok {
		return submitFlag{}, fmt.Errorf("%s is not supported yet: it is for %s", name, feature)
	}
	return submitFlag{}, fmt.Errorf("unknown flag %s; the application's own flags go after its name; see iskra submit --help", name)
}

// flagOf returns the flag that sets a property.
func flagOf(property string) string {
	return submitFlags[slices.IndexFunc(submitFlags, func(f submitFlag) bool { return f.property == property })].name
}

func (s *submission) setConf(setting string) error {
	key, value, ok := strings.Cut(setting, "=")
	if key = strings.TrimSpace(key); !ok || key == "" {
		return fmt.Errorf("--conf %s: want KEY=VALUE", setting)
	}
	s.fromConf[key] = value
	return nil
}

const submitUsage = `Run an application, with spark-submit's flags.
APP is a .py, .R or .jar file, a Go package folder, an import path, a lone .go file or an executable.
It and the files that flags name may be s3a:// or hdfs:// URLs.

Usage:
  iskra submit [FLAGS] APP [ARGS]
  iskra submit --master URL --status ID
  iskra submit --master URL --kill ID
`

func writeSubmitHelp(out io.Writer, usage string) {
	fmt.Fprintf(out, "%s\nFlags:\n", usage)
	var inert []string
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, flag := range submitFlags {
		names := strings.TrimSuffix(flag.name+", "+flag.short, ", ")
		if flag.help == "" {
			inert = append(inert, names)
		} else {
			fmt.Fprintf(table, "  %s %s\t%s\n", names, flag.value, flag.help)
		}
	}
	table.Flush()
	fmt.Fprintf(out, "\nAccepted, with no effect:\n  %s\n", strings.Join(inert, " "))
}
