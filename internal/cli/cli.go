// Package cli is the iskra command.
//
// Results go to stdout and everything else to stderr, and success is quiet.
// Flags, variables and properties keep Spark's names; one that Iskra cannot
// honour is refused by name if it could change a result. Each command has a
// file. Start with Launch, then Main.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the command in args and returns its exit status. A successful
// submit does not return: the application takes over the process.
func Main(args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "iskra",
		Short:         "Iskra runs Spark-style applications, on one machine or on a cluster",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(submitCommand(), pysparkCommand(), sqlCommand(), serverCommand(), gatewayCommand(), jvmDriverCommand(), buildCommand(), newCommand(), masterCommand(), workerCommand(), historyCommand(), decommissionCommand(), deployedCommand(), certificateCommand(), versionCommand())
	root.AddCommand(startAllCommand(), stopAllCommand(), statusCommand(), startCommand(), stopCommand(), onWorkersCommand(), copyConfCommand(), nodeCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	root.SetContext(ctx)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if cmd, err := root.ExecuteC(); err != nil {
		fmt.Fprintf(stderr, "%s: %v\n", cmd.CommandPath(), err)
		if exit, ok := errors.AsType[exitError](err); ok {
			return exit.status
		}
		return 1
	}
	return 0
}

// untilSignalled returns a context that ends at the first interrupt or SIGTERM.
// A second one kills the process, in case tidying up hangs.
func untilSignalled() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// oneArgument requires exactly one, and says what it is.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("want one argument, %s, but got %d; see %s --help", what, len(args), cmd.CommandPath())
		}
		return nil
	}
}

// flagsFromEnv gives each flag that the user left out the value of its
// environment variable, if that is set.
func flagsFromEnv(cmd *cobra.Command, variableOfFlag map[string]string) error {
	for flag, variable := range variableOfFlag {
		if value := os.Getenv(variable); value != "" && !cmd.Flags().Changed(flag) {
			if err := cmd.Flags().Set(flag, value); err != nil {
				return fmt.Errorf("%s: %w", variable, err)
			}
		}
	}
	return nil
}
