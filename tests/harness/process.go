package harness

import (
	"bytes"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience bounds every wait. It only turns a hang into a failure, so it is long.
var Patience = 90 * time.Second

// Eventually waits until done returns true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A Line is a line of output, and when it came.
type Line struct {
	Text string
	Time time.Time
}

// Field returns the value of key in a line of key=value pairs.
func (l Line) Field(key string) string {
	_, value, _ := strings.Cut(l.Text, " "+key+"=")
	if quoted, err := strconv.QuotedPrefix(value); err == nil {
		value, _ = strconv.Unquote(quoted)
		return value
	}
	value, _, _ = strings.Cut(value, " ")
	return value
}

// Output gathers what a process writes to one stream.
type Output struct {
	mu      sync.Mutex
	lines   []Line
	partial []byte
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.partial = append(o.partial, data...)
	for {
		line, rest, whole := bytes.Cut(o.partial, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		o.lines, o.partial = append(o.lines, Line{string(line), time.Now()}), rest
	}
}

// Lines returns the lines so far that contain text.
func (o *Output) Lines(text string) (found []Line) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, line := range o.lines {
		if strings.Contains(line.Text, text) {
			found = append(found, line)
		}
	}
	return found
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var all strings.Builder
	for _, line := range o.lines {
		all.WriteString(line.Text + "\n")
	}
	return all.String() + string(o.partial)
}

// A Process is a child of the test.
type Process struct {
	Stdout, Stderr Output

	t     testing.TB
	cmd   *exec.Cmd
	ended chan struct{}
}

func start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.Stdout, &p.Stderr, time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			t.Logf("stderr of %s:\n%.6000s", strings.Join(cmd.Args[1:], " "), &p.Stderr)
		}
	})
	return p
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal.
func (p *Process) Signal(signal syscall.Signal) { p.cmd.Process.Signal(signal) }

// Kill sends SIGKILL, and waits for the process to end.
func (p *Process) Kill() {
	p.cmd.Process.Kill()
	<-p.ended
}

func (p *Process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// await is Eventually for something that cannot happen once the process has ended.
func (p *Process) await(what string, done func() bool) {
	p.t.Helper()
	Eventually(p.t, what, func() bool {
		p.t.Helper()
		ended := p.hasEnded()
		if done() {
			return true
		}
		if ended {
			p.t.Fatalf("the process ended (%v) while the test waited for %s", p.cmd.ProcessState, what)
		}
		return false
	})
}

// AwaitLog returns the first line of stderr that contains text.
func (p *Process) AwaitLog(text string) Line {
	p.t.Helper()
	p.await(strconv.Quote(text), func() bool { return len(p.Stderr.Lines(text)) > 0 })
	return p.Stderr.Lines(text)[0]
}

// AwaitOutput returns the first line of stdout that contains text.
func (p *Process) AwaitOutput(text string) Line {
	p.t.Helper()
	p.await(strconv.Quote(text), func() bool { return len(p.Stdout.Lines(text)) > 0 })
	return p.Stdout.Lines(text)[0]
}

// Succeeds waits for the process to exit with status 0, and returns its stdout.
func (p *Process) Succeeds() string {
	p.t.Helper()
	p.awaitExit(0)
	return p.Stdout.String()
}

// Fails waits for the process to exit with status 1 and an error that has all
// the given phrases, and returns that error.
func (p *Process) Fails(phrases ...string) string {
	p.t.Helper()
	p.awaitExit(1)
	_, message, _ := strings.Cut(p.Stderr.String(), "error: ")
	if _, ofSQL, found := strings.Cut(p.Stderr.String(), "iskra sql: "); found {
		message = ofSQL
	}
	for _, phrase := range phrases {
		if !strings.Contains(message, phrase) {
			p.t.Errorf("the error does not say %q", phrase)
		}
	}
	return message
}

func (p *Process) awaitExit(status int) {
	p.t.Helper()
	Eventually(p.t, "the process to end", p.hasEnded)
	if p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("the process ended with %v, want status %d", p.cmd.ProcessState, status)
	}
}

// Exits waits for the process to exit with a status, which is -1 if a signal killed it.
func (p *Process) Exits(status int) {
	p.t.Helper()
	p.awaitExit(status)
}
