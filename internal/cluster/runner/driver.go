package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/supervise"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// driverGrace is how long a driver has to stop, unless the manager is less patient.
const driverGrace = 10 * time.Second

// A Spec tells a runner what driver to run. It holds credentials, so it must
// travel by the manager's private means, as JSON.
type Spec struct {
	ID, User string
	// Binary is a path in the container, which is relative if the binary is among the
	// driver's files. If it is empty the runner is itself the driver's binary.
	Binary     string
	Args       [][]byte
	Env        map[string]string
	Properties map[string]string
	Secret     rpc.Secret // of the driver's web UI and servers
}

// NewSpec describes a submitted driver, given the user's secret. The caller sets Binary if it must.
func NewSpec(id string, d cluster.Driver, user rpc.Secret) Spec {
	return Spec{
		ID: id, User: d.User, Binary: d.Program.Installed, Args: protocol.Bytes(d.Args),
		Env: map[string]string{}, Properties: d.Properties, Secret: user.ForDriver(id),
	}
}

// RunDriver runs one attempt at a driver, counting from 0, in a working folder that
// holds its files. The container must have a Host. The driver is stopped when ctx ends, or on SIGTERM.
func RunDriver(ctx context.Context, s Spec, attempt int, c Container) protocol.DriverEnded {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	signalled, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer release()
	defer context.AfterFunc(signalled, func() { stop(supervise.ErrKilledOnRequest) })()

	end, err := runDriver(ctx, s, attempt, c)
	if err != nil {
		end = protocol.DriverEnded{State: protocol.DriverError, Reason: fmt.Sprintf("could not start in %s: %v", c.Name, err)}
	}
	end.ID, end.Attempt = s.ID, attempt
	return end
}

func runDriver(ctx context.Context, s Spec, attempt int, c Container) (none protocol.DriverEnded, _ error) {
	if err := c.prepare(); err != nil {
		return none, err
	}
	self, err := os.Executable()
	if err != nil {
		return none, err
	}
	own := filepath.Join(c.Dir, ownFolder)
	d := supervise.Driver{
		ID: s.ID, Attempt: attempt, User: s.User, Binary: cmp.Or(s.Binary, self), Dir: c.Dir, Args: protocol.Strings(s.Args), Properties: s.Properties,
		Host: c.Host, LocalDirs: c.LocalDirs, Scratch: own, SecretFile: filepath.Join(own, "secret"),
		Grace: driverGrace, Keeper: passOn(), Started: func(int) {},
	}
	if !filepath.IsAbs(d.Binary) {
		d.Binary = filepath.Join(c.Dir, d.Binary)
	}
	for _, name := range cluster.ConfFiles {
		if _, err := os.Stat(filepath.Join(c.Dir, name)); err == nil {
			d.Env = []string{"SPARK_CONF_DIR=" + c.Dir}
		}
	}
	for name, value := range s.Env {
		d.Env = append(d.Env, name+"="+value)
	}
	if err := s.Secret.Save(d.SecretFile); err != nil {
		return none, err
	}
	defer os.Remove(d.SecretFile) // a manager may keep the folder for its logs
	return d.Run(ctx)
}

// ExitOf returns the error by which a runner exits as its driver did.
func ExitOf(end protocol.DriverEnded) error {
	if end.State == protocol.DriverFinished {
		return nil
	}
	return Exit{Reason: "the driver ended as " + strings.ToLower(end.State) + ": " + end.Reason, Status: end.ExitStatus}
}
