package cli

import (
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
	cmd.SetHelpFunc(func(cmd *cobra.Command, _ []string) { writeSubmitHelp(cmd.OutOrStdout()) })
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
	}
	if err := checkLanguage(s.app); err != nil {
		return err
	}
	properties, err := s.properties(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	binary, err := binaryOf(s.app, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if s.verbose {
		describe(cmd.ErrOrStderr(), binary, properties)
	}
	return properties.Exec(binary, append([]string{binary}, s.args...))
}

var unsupportedLanguages = map[string]string{".py": "Python", ".jar": "Java and Scala", ".r": "R"}

func checkLanguage(app string) error {
	if info, err := os.Stat(app); err == nil && info.IsDir() {
		return nil
	}
	if language, ok := unsupportedLanguages[strings.ToLower(filepath.Ext(app))]; ok {
		return fmt.Errorf("%s: %s programs are not supported yet", app, language)
	}
	return nil
}

// binaryOf builds app, unless it is an executable already.
func binaryOf(app string, stderr io.Writer) (string, error) {
	if info, err := os.Stat(app); err == nil && !info.IsDir() && filepath.Ext(app) != ".go" {
		if info.Mode()&0o111 == 0 {
			return "", fmt.Errorf("%s is neither a .go file nor executable", app)
		}
		return filepath.Abs(app)
	}
	ctx, stop := untilSignalled()
	defer stop()
	return appbuild.Build(ctx, app, appbuild.Options{Stderr: stderr})
}

func describe(w io.Writer, binary string, properties *conf.Conf) {
	fmt.Fprintln(w, "binary:", binary)
	all := properties.All()
	for _, key := range slices.Sorted(maps.Keys(all)) {
		fmt.Fprintf(w, "%s=%s\n", key, conf.Redacted(key, all[key]))
	}
}
