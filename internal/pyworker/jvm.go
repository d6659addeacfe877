package pyworker

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/java"
)

// A JVM is the daemon for functions of Java and Scala: java/iskra/worker/Main.java. As on Spark's
// executors, tasks are its threads and so share compiled code and static fields, while each set
// of jars has its own class loader. Its workers speak the protocol of wire.go.
type JVM struct {
	Jars      string // where Spark's may be
	Options   []string
	ClassPath string
}

// ConfiguredJVM returns the JVM that an application's properties ask for. In local
// mode Spark's tasks see the driver's class path and system properties, and so do these.
func ConfiguredJVM(c *conf.Conf, local bool) (*JVM, error) {
	r := c.Reader()
	j := &JVM{Jars: r.String(java.JarsKey, ""), ClassPath: r.String("spark.executor.extraClassPath", "")}
	options, err := JavaOptions(c, "executor")
	if err == nil && local {
		j.Options, err = JavaOptions(c, "driver")
		j.Options = slices.DeleteFunc(j.Options, func(option string) bool { return !strings.HasPrefix(option, "-D") })
		j.ClassPath = strings.Trim(r.String("spark.driver.extraClassPath", "")+":"+j.ClassPath, ":")
	}
	j.Options = append(j.Options, options...)
	return j, err
}

// JavaOptions returns what properties give to the JVM of the "driver" or of an "executor".
func JavaOptions(c *conf.Conf, role string) (options []string, _ error) {
	r := c.Reader()
	if heap := r.Bytes("spark."+role+".memory", 0, 1<<20); heap > 0 {
		options = append(options, fmt.Sprintf("-Xmx%dm", heap>>20))
	}
	for _, key := range []string{"spark." + role + ".defaultJavaOptions", "spark." + role + ".extraJavaOptions"} {
		more, err := java.SplitOptions(r.String(key, ""))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		options = append(options, more...)
	}
	return options, r.Err()
}

func (d *daemon) prepareJVM(control, lifeline *os.File) error {
	in, err := java.Find(d.jvm.Jars, d.python, d.variables)
	if err != nil {
		return err
	}
	args, err := in.Args(java.Worker, d.jvm.Options, d.jvm.ClassPath)
	if err != nil {
		return err
	}
	d.prepare(in.Java, args...)
	d.cmd.Stdin, d.cmd.Stdout, d.cmd.Stderr = control, os.Stdout, os.Stderr // so foreach(println) prints as in Spark
	d.cmd.ExtraFiles = []*os.File{lifeline}
	return nil
}

// startThread has the JVM connect twice to a socket, which exists only meanwhile and in a private folder.
func (w *worker) startThread() error {
	w.setup.Classes = map[string]string{}
	files := slices.DeleteFunc(slices.Clone(w.links), func(l link) bool {
		switch l.kind {
		case Jar:
			w.setup.Jars = append(w.setup.Jars, l.target)
		case Class:
			w.setup.Classes[l.name] = l.target
		}
		return l.kind == Jar || l.kind == Class
	})
	if _, err := placeLinks(w.setup.Files, files); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "iskra-") // the scratch folder's path may be too long for a socket
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "jvm")})
	if err != nil {
		return fmt.Errorf("%w; TMPDIR chooses the folder, whose path must be short enough for a socket", err)
	}
	defer l.Close()
	started, err := w.daemon.ask(request{Connect: l.Addr().String()})
	if err != nil {
		return err
	}
	if w.stream, err = acceptWire(l, readBuffer); err != nil {
		return err
	}
	if w.questions, err = acceptWire(l, 4<<10); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pid = started.PID
	return nil
}

func acceptWire(l *net.UnixListener, buffer int) (*wire, error) {
	conn, err := l.AcceptUnix()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	file, err := conn.File()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	socket, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0) // which Go's poller does not know
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return wireOn(socket, buffer), nil
}

// interruptTime is how long a thread has to heed an interrupt. Nothing else stops one but the end of its JVM.
const interruptTime = 5 * time.Second

// endThread interrupts a worker, and says how it ended or that it will not.
func (d *daemon) endThread(id int) (how string, stuck bool) {
	for wait := time.Millisecond; wait < interruptTime; wait *= 2 {
		ended, err := d.ask(request{End: id})
		if err != nil {
			d.stop()
			return fate(d.cmd.ProcessState.Sys().(syscall.WaitStatus)) + "; see the executor's standard error", false
		} else if !ended.Running {
			return "has ended; see the executor's standard error", false
		}
		time.Sleep(wait)
	}
	return "does not answer", true
}

// A Thrown is an exception of Java or Scala code.
type Thrown struct {
	Classes   []string `json:"classes"` // its own, and then those that it extends
	Message   string   `json:"message"`
	Condition string   `json:"condition"` // if it is one of Spark's
	Stack     []Frame  `json:"stack"`
	Cause     *Thrown  `json:"cause"`
}

// A Frame is a line of a stack trace.
type Frame struct {
	Class  string `json:"class"`
	Method string `json:"method"`
	File   string `json:"file"`
	Line   int32  `json:"line"`
}

// ParseThrown reads what java/iskra/common/Thrown.java writes.
func ParseThrown(text []byte) error {
	t := new(Thrown)
	if err := json.Unmarshal(text, t, jsontext.AllowInvalidUTF8(true)); err != nil {
		return fmt.Errorf("a JVM has described an exception wrongly: %w", err)
	}
	return t
}

// Error is the stack trace, as Java prints one.
func (t *Thrown) Error() string { return t.describe(true) }

// Summary is the same without frames.
func (t *Thrown) Summary() string { return t.describe(false) }

func (t *Thrown) describe(frames bool) string {
	var text strings.Builder
	for ; t != nil; t = t.Cause {
		if text.Len() > 0 {
			text.WriteString("\nCaused by: ")
		}
		text.WriteString(strings.TrimSuffix(t.Classes[0]+": "+t.Message, ": "))
		for i := 0; frames && i < len(t.Stack); i++ {
			f := t.Stack[i]
			fmt.Fprintf(&text, "\n\tat %s.%s(%s:%d)", f.Class, f.Method, f.File, f.Line)
		}
	}
	return text.String()
}
