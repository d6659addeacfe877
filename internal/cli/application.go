package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	_ "github.com/iskra-engine/iskra/connector/hbase"
	_ "github.com/iskra-engine/iskra/connector/hypertable"
	_ "github.com/iskra-engine/iskra/connector/jdbc"
	_ "github.com/iskra-engine/iskra/graph/graphsql"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/executor"
	"github.com/iskra-engine/iskra/internal/mem"
	_ "github.com/iskra-engine/iskra/internal/sql/source/flume"
	_ "github.com/iskra-engine/iskra/internal/sql/source/kafka"
	_ "github.com/iskra-engine/iskra/managers"
	_ "github.com/iskra-engine/iskra/ui" // every application of this command has one
)

// applicationFlags gives spark-submit's flags to a command that is itself an application.
// The command must call load first: in an executor's process it does not return.
func applicationFlags(cmd *cobra.Command) (load func() (*conf.Conf, error)) {
	s := newSubmission()
	s.mayDeploy, s.servesJVM = true, cmd.Name() == "server"
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	confs := flags.StringArrayP("conf", "c", nil, "any Spark property, as KEY=VALUE")
	flags.StringVar(&s.propertiesFile, "properties-file", "", "read it in place of conf/spark-defaults.conf")
	for _, flag := range submitFlags {
		if flag.property != "" && flag.help != "" {
			flags.Func(strings.TrimPrefix(flag.name, "--"), flag.help, func(value string) error {
				s.fromFlags[flag.property] = value
				return nil
			})
		}
	}
	flags.VisitAll(func(flag *pflag.Flag) { flags.SetAnnotation(flag.Name, forSubmitter, []string{}) })
	cmd.Flags().AddFlagSet(flags)
	return func() (*conf.Conf, error) {
		executor.ServeIfLaunched()
		if cmd.Context().Value(handedOver{}) != nil {
			return deployedProperties()
		}
		for _, setting := range *confs {
			if err := s.setConf(setting); err != nil {
				return nil, err
			}
		}
		properties, err := s.properties(cmd.ErrOrStderr())
		if err != nil {
			return nil, err
		}
		if _, named := properties.Get("spark.app.name"); !named {
			properties.Set("spark.app.name", "iskra "+cmd.Name())
		}
		return properties, nil
	}
}

// startDriver makes this process an application's driver.
func startDriver(properties *conf.Conf, listeners ...event.Listener) (*driver.Driver, error) {
	d, err := driver.Start(properties, listeners...)
	if err == nil {
		mem.TuneRuntime(d.HeapLimit())
	}
	return d, err
}
