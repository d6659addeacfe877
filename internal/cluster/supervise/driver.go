package supervise

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
)

// ErrKilledOnRequest is the cause for which a driver ends as KILLED.
var ErrKilledOnRequest = errors.New("killed on request")

// A Driver is one attempt at an application in cluster mode, whose binary and files are in place.
type Driver struct {
	ID          string
	Attempt     int
	User        string
	Binary, Dir string
	Args        []string
	Properties  map[string]string

	Host       string
	LocalDirs  []string
	Scratch    string // a private folder
	SecretFile string
	Env        []string      // more variables, as KEY=VALUE
	Grace      time.Duration // between SIGTERM and SIGKILL
	Keeper     Keeper
	Started    func(pid int)
}

// Run returns once the driver has ended, which the end of ctx brings about. It
// returns an error if the process never ran.
func (d Driver) Run(ctx context.Context) (none protocol.DriverEnded, _ error) {
	properties, err := d.properties().Handover(d.Scratch)
	if err != nil {
		return none, err
	}
	defer properties.Close()
	if ctx.Err() != nil {
		return none, ctx.Err()
	}
	p, err := start(func() *exec.Cmd {
		cmd := exec.Command(d.Binary, d.Args...)
		cmd.Dir, cmd.ExtraFiles = d.Dir, []*os.File{properties}
		cmd.Env = append(append(cmd.Environ(), d.variables()...), conf.HandoverVariable(3))
		return cmd
	}, d.Keeper)
	if err != nil {
		return none, err
	}
	d.Started(p.PID())
	end, killedFor := p.wait(ctx, d.Grace)
	switch {
	case killedFor != nil:
		return StoppedFor(killedFor), nil
	case p.cmd.ProcessState.Success():
		return protocol.DriverEnded{State: protocol.DriverFinished}, nil
	}
	return protocol.DriverEnded{State: protocol.DriverFailed, Reason: end.Reason, ExitStatus: end.Status}, nil
}

// StoppedFor takes no account of the exit status: a program that leaves in good
// order on SIGTERM has still not finished.
func StoppedFor(cause error) protocol.DriverEnded {
	if cause == ErrKilledOnRequest {
		return protocol.DriverEnded{State: protocol.DriverKilled, Reason: cause.Error()}
	}
	return protocol.DriverEnded{State: protocol.DriverError, Reason: cause.Error()}
}

// properties are the submitter's, but for those that only this machine can know.
func (d Driver) properties() *conf.Conf {
	c := conf.From(d.Properties)
	c.Set("spark.driver.host", d.Host)
	c.Set("spark.driver.bindAddress", d.Host)
	return c
}

func (d Driver) variables() []string {
	self, _ := os.Executable() // for a program that was submitted from another platform
	variables := []string{
		protocol.DriverIDVariable + "=" + d.ID,
		protocol.DriverAttemptVariable + "=" + strconv.Itoa(d.Attempt),
		protocol.DriverScratchVariable + "=" + d.Scratch,
		"SPARK_LOCAL_IP=" + d.Host,
		"SPARK_LOCAL_DIRS=" + strings.Join(d.LocalDirs, ","),
		"SPARK_USER=" + d.User,
		"ISKRA_BINARY=" + self,
		"SPARK_ENV_LOADED=1", // sourcing spark-env.sh again would undo these
	}
	if d.SecretFile != "" {
		variables = append(variables, "ISKRA_SECRET_FILE="+d.SecretFile)
	}
	return append(variables, d.Env...)
}
