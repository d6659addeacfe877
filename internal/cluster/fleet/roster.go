package fleet

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

const (
	firstPause, lastPause = 250 * time.Millisecond, time.Minute
	// verdictTime is how long a manager has to say why a runner has vanished.
	verdictTime = 10 * time.Second
)

type phase int

const (
	placed   phase = iota // its container is on the way
	leased                // its runner has come
	ready                 // it has reached the driver
	vanished              // its runner is gone, and the manager has yet to say why
)

type member struct {
	name     string
	phase    phase
	retiring bool
	wasReady bool
	guess    protocol.Ended // once it has vanished
	due      time.Time      // of the verdict
}

// A roster counts an application's executors. It is a pure state machine: the
// time comes in with each event, and what is to be done gathers in out.
type roster struct {
	want        int
	maxFailures int // zero for twice the most that were wanted, and at least 3
	validity    time.Duration

	members     []*member // oldest first
	named, most int
	falseStarts int         // since an executor last became ready
	overruns    []time.Time // when the manager blamed a working executor, too late for its tasks to be
	resume      time.Time   // before which no more are sought
	failed      bool

	out []any // each one of the types below
}

type (
	ended struct {
		name string
		protocol.Ended
	}
	overran struct{ name, reason string }
	stop    string
	gaveUp  string
)

func (r *roster) find(name string) *member {
	if i := slices.IndexFunc(r.members, func(m *member) bool { return m.name == name }); i >= 0 {
		return r.members[i]
	}
	return nil
}

func (r *roster) count(counts func(*member) bool) (n int) {
	for _, m := range r.members {
		if counts(m) {
			n++
		}
	}
	return n
}

func lasts(m *member) bool { return !m.retiring && m.phase != vanished }

func (r *roster) lacking(now time.Time) int {
	if r.failed || now.Before(r.resume) {
		return 0
	}
	return max(r.want-r.count(lasts), 0)
}

func (r *roster) take(now time.Time) (name string, ok bool) {
	if r.lacking(now) == 0 {
		return "", false
	}
	r.named++
	r.members = append(r.members, &member{name: strconv.Itoa(r.named)})
	r.most = max(r.most, r.count(lasts))
	return strconv.Itoa(r.named), true
}

// request withdraws the newest of the containers that are no longer wanted and have yet to start.
func (r *roster) request(want int) {
	r.want = want
	for _, m := range slices.Backward(slices.Clone(r.members)) {
		if m.phase == placed && r.count(lasts) > want {
			r.remove(m, protocol.Ended{Reason: "no longer wanted"})
		}
	}
}

func (r *roster) admit(name string) bool {
	m := r.find(name)
	if m == nil || m.phase != placed {
		return false
	}
	m.phase = leased
	return true
}

func (r *roster) becomeReady(name string) {
	if m := r.find(name); m != nil && m.phase == leased {
		m.phase, m.wasReady, r.falseStarts = ready, true, 0
	}
}

// leaseEnded takes a runner's word. If there is none, the manager may know more.
func (r *roster) leaseEnded(name string, end protocol.Ended, lost bool, now time.Time) {
	switch m := r.find(name); {
	case m == nil:
	case lost:
		m.phase, m.guess, m.due = vanished, end, now.Add(verdictTime)
	default:
		if r.remove(m, end); end.FailedToStart {
			r.startFailed(end.Reason, now)
		}
	}
}

func (r *roster) containerEnded(name string, end protocol.Ended, now time.Time) {
	m := r.find(name)
	if m == nil {
		return
	}
	switch r.remove(m, end); {
	case !end.BlameApp:
	case !m.wasReady:
		r.startFailed(end.Reason, now)
	default:
		r.overrun(name, end.Reason, now)
	}
}

func (r *roster) overrun(name, reason string, now time.Time) {
	r.out = append(r.out, overran{name, reason})
	r.overruns = append(slices.DeleteFunc(r.overruns, func(at time.Time) bool { return now.Sub(at) > r.validity }), now)
	if len(r.overruns) >= r.limit() {
		r.giveUp(fmt.Sprintf("the cluster manager has ended %d executors (see %s); the last: %s", len(r.overruns), maxFailuresKey, reason))
	}
}

// startFailed gives up only if nothing runs, since one bad node must not end an application.
func (r *roster) startFailed(reason string, now time.Time) {
	r.falseStarts++
	r.resume = now.Add(min(firstPause<<min(r.falseStarts-1, 16), lastPause))
	if r.falseStarts >= r.limit() && r.count(func(m *member) bool { return m.phase == ready }) == 0 {
		r.giveUp(fmt.Sprintf("%d executors in a row failed to start (see %s); the last: %s", r.falseStarts, maxFailuresKey, reason))
	}
}

func (r *roster) limit() int {
	if r.maxFailures > 0 {
		return r.maxFailures
	}
	return max(2*r.most, 3)
}

func (r *roster) giveUp(reason string) {
	if !r.failed {
		r.failed, r.out = true, append(r.out, gaveUp(reason))
	}
}

func (r *roster) remove(m *member, end protocol.Ended) {
	r.members = slices.DeleteFunc(r.members, func(other *member) bool { return other == m })
	r.out = append(r.out, ended{m.name, end}, stop(m.name))
}

// tick returns when it must next be called, or zero.
func (r *roster) tick(now time.Time) (next time.Time) {
	if r.resume.After(now) {
		next = r.resume
	}
	for _, m := range slices.Clone(r.members) {
		switch {
		case m.phase != vanished:
		case !m.due.After(now):
			if r.remove(m, m.guess); !m.wasReady && !m.retiring {
				r.startFailed(m.guess.Reason, now)
				return r.tick(now)
			}
		case next.IsZero() || m.due.Before(next):
			next = m.due
		}
	}
	return next
}
