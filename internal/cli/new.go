package cli

import (
	"github.com/spf13/cobra"

	"github.com/iskra-engine/iskra/internal/appbuild"
)

func newCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new DIR",
		Short: "Start a Go application in a new folder, to run with iskra submit DIR",
		Args:  oneArgument("the folder"),
		RunE:  func(_ *cobra.Command, args []string) error { return appbuild.NewProject(args[0]) },
	}
}
