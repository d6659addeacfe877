// Package supervise runs an executor or a driver as a child, and says how it ended.
// A standalone worker and the runner in another manager's container both do that.
package supervise

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// PipeGrace cuts short the wait for the pipes of a process that has ended. A
// child of its own may hold them open.
const PipeGrace = 200 * time.Millisecond

// Streams are the names of a process's outputs.
var Streams = [2]string{"stdout", "stderr"}

// A Keeper looks after what a process writes and starts.
type Keeper struct {
	// Copy reads one of Streams to its end, which may be a deadline.
	Copy func(stream string, from *os.File)
	// LastWords quotes stderr, to follow an exit status.
	LastWords func() string
	// With a Guard the process leads a group, which dies with it. Without one it
	// stays in this process's, where a cluster manager expects to find it.
	Guard Guard
}

// A Guard kills a process group if the supervisor dies between Watch and Forget.
type Guard interface {
	Watch(group int)
	Forget()
}

// A Process is a running executor or driver.
type Process struct {
	cmd     *exec.Cmd
	keeper  Keeper
	outputs []*os.File
	copying sync.WaitGroup
}

// start may call command more than once. The caller must call wait.
func start(command func() *exec.Cmd, k Keeper) (_ *Process, err error) {
	p := &Process{keeper: k}
	var ends []*os.File
	defer func() {
		if closeAll(ends...); err != nil {
			closeAll(p.outputs...)
		}
	}()
	for range Streams {
		output, end, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		p.outputs, ends = append(p.outputs, output), append(ends, end)
	}
	err = retryWhileBusy(func() error {
		p.cmd = command()
		p.cmd.Stdout, p.cmd.Stderr = ends[0], ends[1]
		p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: k.Guard != nil}
		return p.cmd.Start()
	})
	if err != nil {
		return nil, err
	}
	if k.Guard != nil {
		k.Guard.Watch(p.PID())
	}
	for i, stream := range Streams {
		p.copying.Go(func() { k.Copy(stream, p.outputs[i]) })
	}
	return p, nil
}

// PID returns the process's ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// retryWhileBusy rides out a race in Unix: a child forked while a binary was
// being written holds it open, and so unrunnable, until that child execs.
func retryWhileBusy(start func() error) (err error) {
	for range 100 {
		if err = start(); !errors.Is(err, syscall.ETXTBSY) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

// wait returns once the process has ended, the rest of its group has been killed
// and its output is copied. If ctx ends first the process is killed, after
// SIGTERM and grace if there is any, and the cause is returned.
func (p *Process) wait(ctx context.Context, grace time.Duration) (end protocol.Ended, killedFor error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	oom := watchOOM(watching)
	exited := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		if grace > 0 {
			p.cmd.Process.Signal(syscall.SIGTERM)
			select {
			case <-exited:
			case <-time.After(grace):
			}
		}
		p.cmd.Process.Kill()
	})
	p.cmd.Wait()
	if close(exited); !spare() {
		killedFor = context.Cause(ctx)
	}
	if guard := p.keeper.Guard; guard != nil {
		syscall.Kill(-p.PID(), syscall.SIGKILL)
		guard.Forget()
	}
	for _, output := range p.outputs {
		output.SetReadDeadline(time.Now().Add(PipeGrace))
	}
	p.copying.Wait()
	closeAll(p.outputs...)
	end = diagnose(p.cmd.ProcessState, killedFor, oom.sawKill(), p.keeper.LastWords)
	end.Status = p.exitStatus()
	return end, killedFor
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close() // harmless on nil
	}
}
