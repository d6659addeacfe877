package supervise

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

const (
	maxLineLength = 500
	// oomSampleInterval allows for the time that a large process takes to die.
	oomSampleInterval = 5 * time.Second
)

// diagnose says how a process ended. killedFor is why its supervisor killed it,
// if it did; a process that had crashed by then keeps its own status.
func diagnose(state *os.ProcessState, killedFor error, oomKilled bool, lastWords func() string) protocol.Ended {
	status, _ := state.Sys().(syscall.WaitStatus)
	switch signal := status.Signal(); {
	case signal == syscall.SIGKILL && oomKilled:
		return protocol.Ended{Reason: "killed, probably by the kernel for lack of memory", BlameApp: true}
	case signal == syscall.SIGKILL && killedFor != nil:
		return protocol.Ended{Reason: killedFor.Error()}
	case signal == syscall.SIGKILL || signal == syscall.SIGTERM:
		return protocol.Ended{Reason: state.String()}
	}
	return protocol.Ended{Reason: state.String() + lastWords(), BlameApp: true}
}

// exitStatus is the one that a shell would report, once wait has returned.
func (p *Process) exitStatus() int {
	state := p.cmd.ProcessState
	if status, _ := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// TellingLine picks the line with which Go's runtime announced a crash, or else the last.
func TellingLine(stderr string) string {
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	telling := lines[len(lines)-1]
	for _, line := range slices.Backward(lines) {
		announces := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
		if slices.ContainsFunc([]string{"panic: ", "fatal error: ", "SIG"}, announces) {
			telling = line
			break
		}
	}
	if len(telling) > maxLineLength {
		telling = strings.ToValidUTF8(telling[:maxLineLength], "") + "..."
	}
	return telling
}

// An oomWatch tells a death for lack of memory from kill -9. Linux only counts
// such deaths, for the whole machine, so the watch looks for a recent one.
type oomWatch struct {
	older, newer atomic.Int64 // the count at the last two samples
}

// watchOOM samples until ctx ends.
func watchOOM(ctx context.Context) *oomWatch {
	w := new(oomWatch)
	w.newer.Store(oomKills())
	w.older.Store(w.newer.Load())
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(oomSampleInterval):
				w.older.Store(w.newer.Swap(oomKills()))
			}
		}
	}()
	return w
}

func (w *oomWatch) sawKill() bool { return oomKills() > w.older.Load() }

// oomKills returns 0 on systems other than Linux.
func oomKills() (n int64) {
	stats, _ := os.ReadFile("/proc/vmstat")
	_, after, _ := strings.Cut(string(stats), "\noom_kill ")
	fmt.Sscan(after, &n)
	return n
}
