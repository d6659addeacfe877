package pyworker

import (
	"bufio"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/scratch"
	"github.com/iskra-engine/iskra/python"
)

const choosePython = "PYSPARK_PYTHON or spark.pyspark.python chooses the interpreter"

var errDaemonGone = errors.New("the process that starts workers has ended")

// A daemon is a running python/iskra/worker_daemon.py. It reaps a worker only when
// asked to, so until then the worker's pid is safe to signal.
type daemon struct {
	python    string
	jvm       *JVM // which it is instead, if not nil
	variables map[string]string
	archive   *replica // keeps the interpreter, if it came in one

	cmd    *exec.Cmd
	exited chan struct{}
	greet  func() (version string, err error) // waits until it is ready

	asking  sync.Mutex
	control *net.UnixConn
	replies *bufio.Reader

	// Guarded by the pool.
	users  int // workers, and callers about to have one
	unused *time.Timer
	spoilt bool // a worker cannot be stopped, so the daemon ends as soon as the others have
}

// A request with a worker's two sockets attached asks for a fork.
type request struct {
	Preload []string `json:"preload,omitempty"`
	End     int      `json:"end,omitzero"`      // kill and reap this worker
	Connect string   `json:"connect,omitempty"` // where a JVM gets the sockets, since it cannot be sent them
}

type reply struct {
	Version string             `json:"version"`
	PID     int                `json:"pid"`
	Status  syscall.WaitStatus `json:"status"`
	Error   string             `json:"error"`
	Running bool               `json:"running"` // a JVM's worker has not ended as it was asked to
}

func (d *daemon) start(s *scratch.Folder) error {
	fd, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return err
	}
	d.control, d.replies = conn.(*net.UnixConn), bufio.NewReader(conn)

	prepare := d.preparePython
	if d.jvm != nil {
		prepare = d.prepareJVM
	}
	if err := prepare(theirs, s.Lifeline); err != nil {
		conn.Close()
		return job.Permanent(err)
	}
	d.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // an interrupt at the terminal is for the driver
	if err := d.cmd.Start(); err != nil {
		conn.Close()
		if err = fmt.Errorf("cannot start %s workers: %w", d.language(), err); d.jvm == nil {
			err = fmt.Errorf("%w; %s", err, choosePython)
		}
		if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM) {
			return err
		}
		return job.Permanent(err)
	}
	d.exited = make(chan struct{})
	go func() {
		d.cmd.Wait()
		close(d.exited)
	}()
	d.greet = sync.OnceValues(d.readGreeting)
	return nil
}

// prepare makes the command, with the daemon's variables.
func (d *daemon) prepare(program string, args ...string) {
	d.cmd = exec.Command(program, args...)
	d.cmd.Env = os.Environ()
	for name, value := range d.variables {
		d.cmd.Env = append(d.cmd.Env, name+"="+value)
	}
}

func (d *daemon) preparePython(control, lifeline *os.File) error {
	ours, err := python.Extract()
	if err != nil {
		return err
	}
	d.prepare(d.python, "-c", "from iskra.worker_daemon import main; main()")
	path := []string{ours, d.variables["PYTHONPATH"], os.Getenv("PYTHONPATH")}
	d.cmd.Env = append(d.cmd.Env, "PYTHONPATH="+strings.Join(slices.DeleteFunc(path, func(p string) bool { return p == "" }), ":"))
	d.cmd.Stdout, d.cmd.Stderr = os.Stderr, os.Stderr // stdout is for the application's results
	d.cmd.ExtraFiles = []*os.File{control, lifeline}
	return nil
}

func (d *daemon) language() string {
	if d.jvm != nil {
		return "JVM"
	}
	return "Python"
}

func (d *daemon) readGreeting() (string, error) {
	greeting, err := d.read()
	if err == nil {
		return greeting.Version, nil
	}
	if err != errDaemonGone {
		return "", job.Permanent(fmt.Errorf("%s %w; install pyspark there, or use another: %s", d.python, err, choosePython))
	}
	d.stop()
	status := d.cmd.ProcessState.Sys().(syscall.WaitStatus)
	err = fmt.Errorf("%s %s before it could start a worker; see the executor's standard error", d.cmd.Args[0], fate(status))
	if status.Exited() {
		err = job.Permanent(err)
	}
	return "", err
}

func (d *daemon) read() (r reply, _ error) {
	line, err := d.replies.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &r) != nil {
		return r, errDaemonGone
	}
	if r.Error != "" {
		return r, errors.New(r.Error)
	}
	return r, nil
}

func (d *daemon) ask(q request, sockets ...*os.File) (reply, error) {
	if _, err := d.greet(); err != nil {
		return reply{}, err
	}
	var rights []byte
	if len(sockets) > 0 {
		rights = unix.UnixRights(int(sockets[0].Fd()), int(sockets[1].Fd()))
	}
	d.asking.Lock()
	defer d.asking.Unlock()
	if _, _, err := d.control.WriteMsgUnix(encode(q), rights, nil); err != nil {
		return reply{}, errDaemonGone
	}
	return d.read()
}

func (d *daemon) alive() bool {
	select {
	case <-d.exited:
		return false
	default:
		return true
	}
}

// stop does not wait for the daemon to notice, since it may be deep in an import.
func (d *daemon) stop() {
	d.cmd.Process.Kill()
	d.control.Close()
	<-d.exited
}

// fate says how a process ended.
func fate(status syscall.WaitStatus) string {
	switch {
	case !status.Signaled():
		return fmt.Sprintf("exited with status %d", status.ExitStatus())
	case status.Signal() == syscall.SIGKILL:
		return "was killed by SIGKILL, which often means that the machine ran out of memory"
	}
	return fmt.Sprintf("was killed by %s (%v)", unix.SignalName(status.Signal()), status.Signal())
}
