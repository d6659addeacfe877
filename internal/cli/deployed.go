package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/pyworker"
)

const deployedName = "deployed"

// deployedCommand is the second half of cluster mode, for all but Go programs. The
// cluster runs it among the shipped files, and hands it the properties.
func deployedCommand() *cobra.Command {
	return &cobra.Command{
		Use:                deployedName + " RELEASE COMMAND [ARGS]",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || args[1] == "submit" && len(args) < 3 || !isDeployed() {
				return errors.New("this command is for workers; use iskra submit --deploy-mode cluster")
			}
			if args[0] != release() {
				return fmt.Errorf("the program was submitted with release %s, so the node needs that release too, but has %s", args[0], release())
			}
			if args[1] != "submit" {
				command, rest, err := cmd.Root().Find(args[1:])
				if err == nil {
					err = command.ParseFlags(rest)
				}
				if err != nil {
					return err
				}
				command.SetContext(context.WithValue(cmd.Context(), handedOver{}, true))
				return command.RunE(command, nil)
			}
			properties, err := deployedProperties()
			if err != nil {
				return err
			}
			s := newSubmission()
			s.app, s.args = args[2], args[3:]
			s.fromFlags["spark.master"] = cluster.MasterURL(properties) // so that it beats the node's SPARK_REMOTE
			run := s.language()
			if run == nil {
				return fmt.Errorf("%s is in no language that this release knows", s.app)
			}
			return run(s, properties, cmd.ErrOrStderr())
		},
	}
}

// handedOver marks the context of a command whose properties come from its submitter.
type handedOver struct{}

func deployedProperties() (*conf.Conf, error) {
	properties, err := conf.Load()
	if err != nil {
		return nil, err
	}
	return properties, errors.Join(resolveFileKeys(properties), unpackAliased(properties))
}

// deployCommand prepares to run a command in cluster mode, with the flags that it
// was given. Those in fileFlags name files, which go along.
func deployCommand(ctx context.Context, cmd *cobra.Command, properties *conf.Conf, fileFlags ...string) (*deployment, error) {
	d, err := newDeployment(ctx, properties)
	if err != nil {
		return nil, err
	}
	args := []string{cmd.Name()}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if slices.Contains(fileFlags, flag.Name) {
				value = d.ship(value)
			}
			if flag.Annotations[forSubmitter] == nil {
				args = append(args, "--"+flag.Name+"="+value)
			}
		}
	})
	return d, d.packCommand(cmd.CommandPath(), args)
}

// forSubmitter is the annotation of a flag that is not passed on in cluster mode.
const forSubmitter = "for the submitter"

// mustDeploy reports whether a command is to send its driver away rather than be it.
func mustDeploy(cmd *cobra.Command, properties *conf.Conf) bool {
	return inClusterMode(properties) && cmd.Context().Value(handedOver{}) == nil
}

// isDeployed reports whether this process is a driver in cluster mode, or part of one.
func isDeployed() bool { return os.Getenv(protocol.DriverIDVariable) != "" }

// unpackAliased makes each ARCHIVE#NAME a folder in the working folder, since the
// interpreter itself may be in one. Like a shipped file it is a link into the
// node's scratch folder, and goes with that.
func unpackAliased(properties *conf.Conf) error {
	archives, _ := properties.Get(archivesKey)
	for _, entry := range conf.SplitList(archives) {
		archive, alias := splitAlias(entry, true)
		name := strings.TrimPrefix(alias, "#")
		if name == "" {
			continue
		}
		if !filepath.IsLocal(name) || name == "." || filepath.Base(name) != name {
			return fmt.Errorf("--archives: the name after # must be that of one folder, but is %q", name)
		}
		if filepath.Base(archive) == name {
			return fmt.Errorf("--archives: the name after # must differ from the archive's own, but is %q", name)
		}
		dir := filepath.Join(os.Getenv(protocol.DriverScratchVariable), "files", name) // beside the shipped ones, whose links a worker removes
		if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
			return err
		}
		if err := pyworker.Unpack(archive, dir); err != nil {
			return err
		}
		os.Remove(name) // an earlier attempt's
		if err := os.Symlink(dir, name); err != nil {
			return err
		}
	}
	return nil
}
