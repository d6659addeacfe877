package worker

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
)

// A process is a running executor. It leads a process group, which takes in
// whatever it starts.
type process struct {
	cmd      *exec.Cmd
	guard    *exec.Cmd // nil if there is no shell
	lifeline *os.File  // the executor sees it close when the worker dies
	ready    *os.File
}

// startProcess may call command more than once.
func startProcess(command func() *exec.Cmd, launch cluster.Launch, folder folder, log *slog.Logger) (_ *process, err error) {
	launchJSON, err := json.Marshal(launch)
	if err != nil {
		return nil, err
	}
	p := new(process)
	defer func() {
		if err != nil {
			p.release()
		}
	}()
	var stdout, stderr, launchEnd, readyEnd *os.File
	defer func() { closeAll(stdout, stderr, launchEnd, readyEnd) }()
	if stdout, err = os.Create(folder.stdout()); err != nil {
		return nil, err
	}
	if stderr, err = os.Create(folder.stderr()); err != nil {
		return nil, err
	}
	if launchEnd, p.lifeline, err = os.Pipe(); err != nil {
		return nil, err
	}
	if p.ready, readyEnd, err = os.Pipe(); err != nil {
		return nil, err
	}
	err = retryWhileBusy(func() error {
		p.cmd = command()
		p.cmd.Env = append(p.cmd.Env, cluster.LaunchMarker)
		p.cmd.Stdout, p.cmd.Stderr = stdout, stderr
		p.cmd.ExtraFiles = []*os.File{launchEnd, readyEnd}
		p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return p.cmd.Start()
	})
	if err != nil {
		return nil, err
	}
	if err := p.startGuard(folder); err != nil {
		log.Warn("if this worker is killed, an executor's children and files will remain", "err", err)
	}
	go p.lifeline.Write(launchJSON) // it fails only if the executor has ended
	return p, nil
}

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

// guardScript waits for its stdin to close, which means that the worker has died.
// It then does what process.wait and folder.tidy would have done.
const guardScript = `read _; kill -s KILL -- "-$1"; rm -rf "$2"; find "$3" -empty -delete; rmdir "${3%/*}"`

// startGuard leaves a process behind to clean up if the worker is killed. The
// executor cannot be relied on for that: it may be frozen, or in the user's code.
func (p *process) startGuard(folder folder) error {
	guard := exec.Command("/bin/sh", "-c", guardScript, "iskra-guard",
		strconv.Itoa(p.cmd.Process.Pid), folder.scratch(), string(folder))
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of a signal to the worker's group
	_, err := guard.StdinPipe()                             // guard keeps the pipe open until its Wait
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return fmt.Errorf("starting a guard: %w", err)
	}
	p.guard = guard
	return nil
}

// awaitReady reports whether the executor called cluster.Ready or outlived timeout.
func (p *process) awaitReady(timeout time.Duration) bool {
	p.ready.SetReadDeadline(time.Now().Add(timeout))
	_, err := p.ready.Read(make([]byte, 1))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

// wait returns once the executor has ended, killing it if ctx ends first.
// Either way the rest of its group is killed.
func (p *process) wait(ctx context.Context) *os.ProcessState {
	stop := context.AfterFunc(ctx, func() { p.cmd.Process.Kill() })
	p.cmd.Wait()
	stop()
	syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
	return p.cmd.ProcessState
}

func (p *process) release() {
	if p.guard != nil {
		p.guard.Process.Kill()
		p.guard.Wait()
	}
	closeAll(p.lifeline, p.ready)
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close() // harmless on nil
	}
}
