package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/connect"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/serve"
)

// runClient runs a program that is a client of Spark Connect, with this process as its driver.
// The program finds that in SPARK_REMOTE. It gets this process's signals, and this process ends
// as it did. So runClient returns only if the program succeeds, or cannot be started.
func runClient(properties *conf.Conf, program *exec.Cmd, stderr io.Writer) error {
	listeners, err := serve.Listen("127.0.0.1", 0)
	if err != nil {
		return err
	}
	defer closeAll(listeners)
	config := connect.Config{Conf: properties, Token: rand.Text(), Progress: new(connect.Progress), KeepSessions: true}
	if config.Driver, err = startDriver(properties, config.Progress.Listen); err != nil {
		return err
	}
	server, err := connect.New(config)
	if err != nil {
		return errors.Join(err, config.Driver.Stop(false))
	}
	for _, l := range listeners {
		go server.Serve(l) // if it fails, so do the program's calls
	}

	port := listeners[0].Addr().(*net.TCPAddr).Port
	program.Env = append(program.Environ(), fmt.Sprintf("SPARK_REMOTE=sc://localhost:%d/;token=%s", port, config.Token))
	err = runInForeground(program)
	server.Close()
	pyworker.Close()
	stopped := config.Driver.Stop(err == nil)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		if stopped != nil {
			fmt.Fprintln(stderr, "iskra submit:", stopped)
		}
		endAs(exit.Sys().(syscall.WaitStatus))
	}
	return errors.Join(err, stopped)
}

// runInForeground gives a program this process's input, output and signals until it ends.
func runInForeground(program *exec.Cmd) error {
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	program.SysProcAttr = endingWithParent()
	runtime.LockOSThread() // to Linux, the parent is the thread
	defer runtime.UnlockOSThread()

	// Otherwise a write to an output that nobody reads would end the driver.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup, which the program then inherits
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer close(signals)
	defer signal.Stop(signals)
	if err := program.Start(); err != nil {
		return err
	}
	go func() {
		for s := range signals {
			// A terminal sends these to the program too.
			if typed := (s == syscall.SIGINT || s == syscall.SIGQUIT) && hasKeyboard(); !typed {
				program.Process.Signal(s)
			}
		}
	}()
	return program.Wait()
}

// hasKeyboard reports whether this process is in the foreground of a terminal that it uses.
func hasKeyboard() bool {
	return slices.ContainsFunc([]int{syscall.Stdin, syscall.Stdout, syscall.Stderr}, func(fd int) bool {
		group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		return err == nil && group == syscall.Getpgrp()
	})
}

// endAs ends this process as another one ended.
func endAs(status syscall.WaitStatus) {
	if !status.Signaled() {
		os.Exit(status.ExitStatus())
	}
	// Go would ignore any other signal, or take it for a crash of its own.
	if s := status.Signal(); s == syscall.SIGHUP || s == syscall.SIGINT || s == syscall.SIGTERM || s == syscall.SIGKILL {
		syscall.Kill(os.Getpid(), s)
		time.Sleep(time.Second) // another thread may be the one to get it
	}
	os.Exit(128 + int(status.Signal())) // as a shell reports it
}
