package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/iskra-engine/iskra/internal/appbuild"
)

func buildCommand() *cobra.Command {
	var options appbuild.Options
	cmd := &cobra.Command{
		Use:   "build APP",
		Short: "Build a Go application whose closures can be sent to executors",
		Long:  "Build a Go application whose closures can be sent to executors.\nAPP is a package folder, an import path or a lone .go file.",
		Args:  oneArgument("the application"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := untilSignalled()
			defer stop()
			options.Stderr = cmd.ErrOrStderr()
			binary, err := appbuild.Build(ctx, args[0], options)
			if err != nil || options.Output != "" {
				return err
			}
			// Only now is the program's name known. Building again just copies it.
			options.Output = filepath.Base(binary)
			if info, err := os.Stat(options.Output); err == nil && info.IsDir() {
				return fmt.Errorf("the binary would be %s, which is a folder: name another with -o", options.Output)
			}
			if binary, err = appbuild.Build(ctx, args[0], options); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), binary)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.Output, "output", "o", "", "file to write (else one named after APP in this folder, whose path is printed)")
	flags.StringVar(&options.GOOS, "os", "", "operating system to build for, such as linux")
	flags.StringVar(&options.GOARCH, "arch", "", "architecture to build for, such as arm64")
	return cmd
}
