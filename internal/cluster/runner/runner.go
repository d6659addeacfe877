// Package runner is what the container of a cluster manager runs, in place of a
// standalone worker: it puts one executor or driver in place and supervises it.
//
// Any binary that links package managers can be a runner. It is told so, and of
// which manager, by a variable that holds no secret. The manager's package
// registers a role for that, which finds the secret by the manager's own means.
package runner

import (
	"encoding/base64"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/iskra-engine/iskra/internal/cluster/supervise"
	"github.com/iskra-engine/iskra/internal/logfile"
)

// Variable is the one that makes a process a runner. A [Role] gives its value.
const Variable = "ISKRA_RUNNER"

// A Role is something that a runner can be, given orders of type T.
type Role[T any] struct{ name string }

var roles = map[string]func(orders []byte) error{}

// NewRole registers a role, from an init function. The process exits when play
// returns: with 1 after an error, unless that is an [Exit].
func NewRole[T any](name string, play func(T) error) Role[T] {
	roles[name] = func(encoded []byte) error {
		var orders T
		if err := json.Unmarshal(encoded, &orders); err != nil {
			return fmt.Errorf("%s: %w", Variable, err)
		}
		return play(orders)
	}
	return Role[T]{name}
}

// Value returns that of Variable. It is safe in a shell, and is not private.
func (r Role[T]) Value(orders T) string {
	encoded, err := json.Marshal(orders)
	if err != nil {
		panic(fmt.Sprintf("runner: cannot encode a %T: %v", orders, err))
	}
	return r.name + ":" + base64.RawURLEncoding.EncodeToString(encoded)
}

// An Exit is an error that has an exit status.
type Exit struct {
	Reason string
	Status int
}

func (e Exit) Error() string { return e.Reason }

// ServeIfAsked returns at once unless this process is a runner. Then it exits when its role ends.
func ServeIfAsked() {
	value, asked := os.LookupEnv(Variable)
	if !asked {
		return
	}
	os.Unsetenv(Variable)
	err := play(value)
	if err == nil {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, "iskra:", err)
	exit, _ := err.(Exit)
	os.Exit(max(exit.Status, 1))
}

func play(value string) error {
	name, text, _ := strings.Cut(value, ":")
	orders, err := base64.RawURLEncoding.DecodeString(text)
	if roles[name] == nil || err != nil {
		return fmt.Errorf("this binary cannot be a %q; use one release of Iskra for the application and the nodes", name)
	}
	return roles[name](orders)
}

// passOn gives a child this process's own output, which the manager keeps.
func passOn() supervise.Keeper {
	stderr := new(tail)
	return supervise.Keeper{
		Copy: func(stream string, from *os.File) {
			to := io.Writer(os.Stdout)
			if stream == "stderr" {
				to = io.MultiWriter(stderr, os.Stderr)
			}
			io.Copy(to, from)
			io.Copy(io.Discard, from) // if the log's disk is full, the child must still not block
		},
		LastWords: func() string {
			if line := supervise.TellingLine(stderr.String()); line != "" {
				return ": " + line
			}
			return ""
		},
	}
}

// A tail keeps enough of an output's end to see past a dump of many goroutines.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(more []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, more...); len(t.text) > 2*logfile.MaxRead {
		t.text = append(t.text[:0], t.text[len(t.text)-logfile.MaxRead:]...)
	}
	return len(more), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
