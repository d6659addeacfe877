package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"golang.org/x/term"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/client"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
	"github.com/iskra-engine/iskra/internal/ui/web"
)

// A standaloneCluster is what it takes to ask things of a master.
type standaloneCluster struct {
	url    string
	secret rpc.Secret
}

func (s *submission) cluster(warnings io.Writer) (c standaloneCluster, _ error) {
	properties, err := s.merge(warnings)
	if err != nil {
		return c, err
	}
	if c.url = cluster.MasterURL(properties); !strings.HasPrefix(c.url, "spark://") {
		return c, errors.New("this needs a standalone cluster: give --master spark://HOST:PORT")
	}
	c.secret, err = rpc.LoadSecret()
	return c, err
}

// A managedCluster is what it takes to run drivers on a cluster of any kind.
type managedCluster struct {
	cluster.Kind
	drivers cluster.Deployer
	secret  rpc.Secret // the user's
}

func managerOf(properties *conf.Conf, feature string) (c managedCluster, err error) {
	url := cluster.MasterURL(properties)
	if strings.HasPrefix(url, "local") {
		return c, fmt.Errorf("%s needs a cluster: give --master spark://HOST:PORT, k8s://HOST:PORT, yarn or mesos://HOST:PORT", feature)
	}
	if c.Kind, err = cluster.KindOf(url); err != nil {
		return c, err
	}
	if c.secret, err = rpc.LoadSecret(); err != nil {
		return c, err
	}
	if c.Deployer == nil { // applications do not link the standalone one
		c.drivers = client.Deployer{URL: url, Secret: c.secret}
		return c, nil
	}
	c.drivers, err = c.Deployer(properties, c.secret)
	return c, err
}

// secretOf returns the secret that a driver has.
func (c managedCluster) secretOf(id string) rpc.Secret {
	if c.SharesSecret {
		return c.secret
	}
	return c.secret.ForDriver(id)
}

// manageDriver carries out --status or --kill.
func (s *submission) manageDriver(cmd *cobra.Command) error {
	if s.app != "" || s.statusOf != "" && s.kill != "" {
		return errors.New("give only one of --status, --kill and an application")
	}
	properties, err := s.merge(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	c, err := managerOf(properties, "this")
	if err != nil {
		return err
	}
	ctx, stop := untilSignalled()
	defer stop()
	var status protocol.DriverStatus
	if s.kill == "" {
		status, err = c.drivers.Status(ctx, s.statusOf)
	} else if status, err = c.drivers.Kill(ctx, s.kill); err == nil {
		status, err = cluster.Await(ctx, c.drivers, status, func(protocol.DriverStatus) bool { return false })
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), describeDriver(status))
	if status.State == protocol.DriverRunning && status.Page != "" {
		page := status.Page
		if stderr, ok := cmd.ErrOrStderr().(*os.File); ok && term.IsTerminal(int(stderr.Fd())) {
			page = web.LoginLink(page, c.secretOf(status.ID))
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "Web UI:", page)
	}
	return nil
}

// follow waits for a driver's end, and fails as it did. It tells only of setbacks.
func (c managedCluster) follow(ctx context.Context, status protocol.DriverStatus, stderr io.Writer) error {
	status, err := cluster.Await(ctx, c.drivers, status, func(status protocol.DriverStatus) bool {
		noteSetback(stderr, status)
		return false
	})
	switch {
	case err != nil:
		return fmt.Errorf("stopped waiting for %s, which is left to run; see --status and --kill: %w", status.ID, err)
	case status.State != protocol.DriverFinished:
		return exitError{errors.New(describeDriver(status)), max(status.ExitStatus, 1)}
	}
	return nil
}

func noteSetback(stderr io.Writer, status protocol.DriverStatus) {
	if status.Reason != "" && !protocol.DriverHasEnded(status.State) {
		fmt.Fprintln(stderr, "iskra submit:", describeDriver(status))
	}
}

// An exitError makes the command end with a status of its own.
type exitError struct {
	error
	status int
}

// describeDriver starts with the ID and the state, for scripts to cut.
func describeDriver(status protocol.DriverStatus) string {
	text := status.ID + " " + status.State
	if status.Worker != "" {
		text += fmt.Sprintf(" on %s (%s)", status.Host, status.Worker)
	} else if status.Host != "" {
		text += " on " + status.Host
	}
	if status.Attempt > 0 {
		text += fmt.Sprintf(" in attempt %d", status.Attempt+1)
	}
	if status.Reason != "" {
		text += " - " + status.Reason
	}
	return text
}
