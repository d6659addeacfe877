package supervise

import (
	"context"
	"encoding/json/v2"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// startupTime is how long an executor must live to count as started, if it
// never says that it is ready.
const startupTime = time.Minute

// An Executor is one whose binary and files are in place.
type Executor struct {
	Binary, Dir string
	Assign      protocol.Assign
	Launch      cluster.Launch
	Lease       *protocol.Conn
	Keeper      Keeper

	Started func(pid int)
	Ready   func() // it has reached its driver
}

// Run returns once the executor has ended, which the end of ctx or of its lease
// brings about. It returns an error if the process never ran.
func (e Executor) Run(ctx context.Context) (none protocol.Ended, _ error) {
	launch, err := json.Marshal(e.Launch)
	if err != nil {
		return none, err
	}
	launchEnd, lifeline, launchErr := os.Pipe() // the executor sees it close when its supervisor dies
	readiness, readyEnd, readyErr := os.Pipe()
	defer closeAll(launchEnd, lifeline, readiness, readyEnd)
	if err := errors.Join(launchErr, readyErr); err != nil {
		return none, err
	}
	p, err := start(func() *exec.Cmd {
		cmd := exec.Command(e.Binary, protocol.Strings(e.Assign.Args)...)
		cmd.Dir, cmd.ExtraFiles = e.Dir, []*os.File{launchEnd, readyEnd}
		cmd.Env = append(append(cmd.Environ(), protocol.Strings(e.Assign.Env)...), cluster.LaunchMarker)
		return cmd
	}, e.Keeper)
	if err != nil {
		return none, err
	}
	closeAll(launchEnd, readyEnd)
	go lifeline.Write(launch) // it fails only if the executor has ended
	e.Started(p.PID())

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(awaitOrder(e.Lease)) }() // until the caller closes the lease
	ready := make(chan bool, 1)
	go func() { ready <- e.awaitReady(readiness) }()
	end, _ := p.wait(ctx, 0)
	defer time.AfterFunc(PipeGrace, func() { readiness.Close() }).Stop()
	end.FailedToStart = !<-ready && end.BlameApp
	return end, nil
}

// awaitOrder returns why an executor must end.
func awaitOrder(lease *protocol.Conn) error {
	if m, _ := lease.Receive(); m == (protocol.Kill{}) {
		return protocol.Kill{}
	}
	return errors.New("killed because its driver has gone")
}

// awaitReady reports whether the executor called cluster.Ready or outlived startupTime.
func (e Executor) awaitReady(readiness *os.File) bool {
	readiness.SetReadDeadline(time.Now().Add(startupTime))
	if _, err := readiness.Read(make([]byte, 1)); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return false
	}
	e.Ready()
	return true
}
