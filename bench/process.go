package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// gracePeriod is how long a process has between SIGTERM and SIGKILL.
const gracePeriod = 10 * time.Second

// A process leads a process group of its own, so that stopping it, or ending its
// context, reaches what it started and nothing else.
type process struct {
	*exec.Cmd
	cancel context.CancelFunc
	exited chan struct{}
	err    error // set before exited is closed
}

func newProcess(ctx context.Context, command ...string) *process {
	ctx, cancel := context.WithCancel(ctx)
	p := &process{Cmd: exec.CommandContext(ctx, command[0], command[1:]...), cancel: cancel, exited: make(chan struct{})}
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.Cancel = func() error { return syscall.Kill(-p.Process.Pid, syscall.SIGTERM) }
	p.WaitDelay = gracePeriod
	return p
}

func (p *process) start() error {
	if err := p.Start(); err != nil {
		p.cancel()
		return err
	}
	go func() {
		p.err = p.Wait()
		p.cancel()
		close(p.exited)
	}()
	return nil
}

func (p *process) wait() error {
	<-p.exited
	return p.err
}

func (p *process) stop() {
	p.cancel()
	<-p.exited
}

// output runs a command to its end, and returns what it printed.
func output(ctx context.Context, command ...string) (string, error) {
	var stdout, stderr strings.Builder
	p := newProcess(ctx, command...)
	p.Stdout, p.Stderr = &stdout, &stderr
	if err := p.start(); err != nil {
		return "", err
	}
	if err := p.wait(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", p, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), nil
}
