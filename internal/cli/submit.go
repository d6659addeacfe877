package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/iskra-engine/iskra/internal/appbuild"
	"github.com/iskra-engine/iskra/internal/conf"
)

func submitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                "submit [FLAGS] APP [ARGS]",
		Short:              "Run an application, with spark-submit's flags",
		DisableFlagParsing: true,
		RunE:               submit,
	}
	cmd.SetHelpFunc(func(cmd *cobra.Command, _ []string) { writeSubmitHelp(cmd.OutOrStdout(), submitUsage) })
	return cmd
}

func submit(cmd *cobra.Command, args []string) error {
	s, err := parseSubmission(args)
	switch {
	case err != nil:
		return err
	case s.help:
		return cmd.Help()
	case s.version:
		fmt.Fprintln(cmd.OutOrStdout(), version())
		return nil
	case s.statusOf != "" || s.kill != "":
		return s.manageDriver(cmd)
	case s.app == "":
		return errors.New("no application was named; see iskra submit --help")
	}
	s.mayDeploy = true
	properties, err := s.properties(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if err := s.findApp(properties); err != nil {
		return err
	}
	python, jvm := hasExtension(s.app, ".py"), hasExtension(s.app, ".jar")
	if value, _ := properties.Get(pyFilesKey); value != "" && !python {
		return fmt.Errorf("%s (%s) is only for Python programs", flagOf(pyFilesKey), pyFilesKey)
	}
	for _, key := range []string{archivesKey, remoteKey} {
		if value, _ := properties.Get(key); value != "" && !python && !hasExtension(s.app, ".r") && !(jvm && key == remoteKey) {
			return fmt.Errorf("%s (%s) is only for Python and R programs", flagOf(key), key)
		}
	}
	if jvm {
		if err := addPackages(properties, cmd.ErrOrStderr()); err != nil {
			return err
		}
	}
	if inClusterMode(properties) {
		return s.deploy(cmd, properties)
	}
	if s.fromFlags[superviseKey] != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "iskra submit: ignoring --supervise, which is for --deploy-mode cluster")
	}
	if run := s.language(); run != nil {
		return run(s, properties, cmd.ErrOrStderr())
	}
	binary, err := binaryOf(s.app, appbuild.Options{Stderr: cmd.ErrOrStderr()})
	if err != nil {
		return err
	}
	if s.verbose {
		describe(cmd.ErrOrStderr(), binary, properties.All())
	}
	return become(properties, binary, s.args)
}

// language returns what runs the application here, or nil if it is in Go.
func (s *submission) language() func(*submission, *conf.Conf, io.Writer) error {
	switch {
	case hasExtension(s.app, ".py"):
		return (*submission).runPython
	case hasExtension(s.app, ".r"):
		return (*submission).runR
	case hasExtension(s.app, ".jar"):
		return (*submission).runJVM
	}
	return nil
}

// hasExtension is false of a folder, which is a Go package whatever its name.
func hasExtension(app, extension string) bool {
	info, err := os.Stat(app)
	return (err != nil || !info.IsDir()) && strings.EqualFold(filepath.Ext(app), extension)
}

// binaryOf builds app, unless it is an executable already.
func binaryOf(app string, options appbuild.Options) (string, error) {
	if info, err := os.Stat(app); err == nil && !info.IsDir() && filepath.Ext(app) != ".go" {
		if info.Mode()&0o111 == 0 {
			return "", fmt.Errorf("%s is neither a .go file nor executable", app)
		}
		return filepath.Abs(app)
	}
	ctx, stop := untilSignalled()
	defer stop()
	return appbuild.Build(ctx, app, options)
}

func describe(w io.Writer, binary string, properties map[string]string) {
	fmt.Fprintln(w, "binary:", binary)
	shown, _ := conf.Shown(properties) // none if the rule is malformed, which the application reports
	for _, key := range slices.Sorted(maps.Keys(shown)) {
		fmt.Fprintf(w, "%s=%s\n", key, shown[key])
	}
}
