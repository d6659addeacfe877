// Package fleet is the part of a [cluster.Manager] that Kubernetes, YARN and Mesos share:
// it keeps count of executors, replaces them, and gives up when none can start.
// A [Provider] has only to get containers, and start a runner in each.
//
// An executor is named when the provider takes its ticket. It ends by its runner's
// word if there is any, and else by the provider's. Start with New, then roster.go.
package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/lease"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const maxFailuresKey = "spark.executor.maxNumFailures"

// A Provider gets containers from one cluster manager. Seek and Stop are called on one
// goroutine, with no lock held and never after Close. They must not wait for the network.
type Provider interface {
	AppID() string
	// Seek says how many more executors are wanted, whenever that has changed. For each the
	// provider calls [Fleet.Take], at once or when it has a container to put it in.
	Seek(lacking int)
	// Stop is called once for each ticket, when its executor has ended or is no longer wanted.
	// The container may be gone, still running, or yet to start.
	Stop(executor string)
	// Close ends the application and whatever containers it has. Their runners are leaving already.
	Close(succeeded bool) error
}

// A Fleet is a [cluster.Manager] once it has been started. Its other methods are for
// the provider, which may call them from any goroutine and under its own locks.
type Fleet struct {
	// Size is that of each executor. A provider may change it before it calls Take.
	Size Size

	provider Provider
	listener cluster.Listener
	leases   *lease.Port
	wake     chan struct{}
	calling  sync.Mutex // held while the provider is called, and guards closed
	closed   bool

	mu      sync.Mutex
	roster  roster
	waiting string
	hosts   map[string]int
}

// New opens the driver's port for runners. The caller must call Start, or else Abandon.
// Overhead is the manager's default for spark.executor.memoryOverheadFactor.
func New(c *conf.Conf, s rpc.Secret, app cluster.Application, l cluster.Listener, overhead float64) (_ *Fleet, err error) {
	r := c.Reader()
	f := &Fleet{listener: l, wake: make(chan struct{}, 1)}
	f.Size = Size{Cores: cmp.Or(app.ExecutorCores, app.TaskCores, 1), Memory: cmp.Or(app.ExecutorMemory, defaultMemory)}
	f.Size.Overhead = Overhead(r, "executor", f.Size.Memory, overhead)
	f.roster = roster{
		want:        r.Int("spark.executor.instances", 2),
		maxFailures: r.Int(maxFailuresKey, 0),
		validity:    r.Duration("spark.executor.failuresValidityInterval", 10*time.Minute, time.Millisecond),
	}
	switch {
	case r.Err() != nil:
		return nil, r.Err()
	case f.Size.Cores < app.TaskCores:
		return nil, fmt.Errorf("spark.executor.cores is %d, but a task needs %d (spark.task.cpus)", f.Size.Cores, app.TaskCores)
	case app.Executors != nil:
		f.roster.want = *app.Executors
	case f.roster.want < 1:
		return nil, fmt.Errorf("--num-executors (spark.executor.instances) is %d: want at least 1, or dynamic allocation", f.roster.want)
	}
	if f.leases, err = lease.Open(app, s, rpc.DefaultTimeout); err != nil {
		return nil, err
	}
	return f, nil
}

// Abandon closes a fleet that was never started.
func (f *Fleet) Abandon() { f.leases.Close() }

// Start has p seek the first executors. It must come before any Take.
func (f *Fleet) Start(p Provider) cluster.Manager {
	f.provider = p
	f.leases.Serve(holder{f})
	go f.act() // not awaited, so that the listener may call Close
	return f
}

// change makes one step of the roster.
func (f *Fleet) change(step func(r *roster, now time.Time)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	step(&f.roster, time.Now())
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// act carries out what the roster has decided.
func (f *Fleet) act() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for sought, named := 0, 0; ; {
		select {
		case <-f.wake:
		case <-timer.C:
		}
		f.mu.Lock()
		now := time.Now()
		if next := f.roster.tick(now); !next.IsZero() {
			timer.Reset(next.Sub(now))
		}
		out, lacking := f.roster.out, f.roster.lacking(now)
		changed := lacking != sought || f.roster.named != named
		f.roster.out, sought, named = nil, lacking, f.roster.named
		f.mu.Unlock()

		for _, action := range out {
			if f.call(func() {}) {
				f.carryOut(action)
			}
		}
		open := f.call(func() {
			if changed {
				f.provider.Seek(lacking)
			}
		})
		if !open {
			return
		}
	}
}

// call reports false, and does nothing, once the fleet is closed.
func (f *Fleet) call(provider func()) (open bool) {
	f.calling.Lock()
	defer f.calling.Unlock()
	if !f.closed {
		provider()
	}
	return !f.closed
}

func (f *Fleet) carryOut(action any) {
	switch a := action.(type) {
	case ended:
		if a.FailedToStart {
			slog.Warn("an executor failed to start", "executor", a.name, "reason", a.Reason)
		}
		f.listener.ExecutorEnded(a.name, a.Reason, a.BlameApp)
	case overran:
		slog.Warn("the cluster manager ended an executor", "executor", a.name, "reason", a.reason)
	case stop:
		f.leases.Kill(string(a))
		f.call(func() { f.provider.Stop(string(a)) })
	case gaveUp:
		f.listener.Failed(errors.New(string(a)))
	case func():
		a()
	}
}

// Take names the next executor, unless there are enough. Its runner needs the ticket.
func (f *Fleet) Take() (t runner.Ticket, ok bool) {
	t = runner.Ticket{App: f.provider.AppID(), Lease: f.leases.Addr, Cores: f.Size.Cores, Memory: f.Size.Memory}
	f.change(func(r *roster, now time.Time) { t.Executor, ok = r.take(now) })
	return t, ok
}

// Ended says that an executor's container is gone, or could not be had, in the manager's
// words. The application is to blame unless the node went or the container was taken away.
// It is harmless to repeat, or to say after Stop.
func (f *Fleet) Ended(executor, reason string, blameApp bool) {
	f.change(func(r *roster, now time.Time) {
		m := r.find(executor)
		r.containerEnded(executor, protocol.Ended{Reason: reason, BlameApp: blameApp, FailedToStart: blameApp && m != nil && !m.wasReady}, now)
	})
}

// Overran counts an executor that was taken away for using more than it was given. It is for a manager
// that says so only after the executor has retired, and is to be called once for each.
func (f *Fleet) Overran(executor, reason string) {
	f.change(func(r *roster, now time.Time) { r.overrun(executor, reason, now) })
}

// Retiring says that an executor's container is about to be taken away. Another is sought at once.
func (f *Fleet) Retiring(executor, reason string) {
	f.change(func(r *roster, _ time.Time) {
		if m := r.find(executor); m != nil && !m.retiring {
			m.retiring = true
			r.out = append(r.out, func() { f.listener.ExecutorRetiring(executor, reason) })
		}
	})
}

// Waiting says why a container has yet to come, in the manager's words. It is harmless to repeat.
func (f *Fleet) Waiting(reason string) {
	f.change(func(r *roster, _ time.Time) {
		if reason != f.waiting {
			f.waiting = reason
			r.out = append(r.out, func() { f.listener.Waiting(reason) })
		}
	})
}

// Failed says that no container will ever come, which fails the application's jobs.
func (f *Fleet) Failed(err error) {
	f.change(func(r *roster, _ time.Time) { r.giveUp(err.Error()) })
}

// PreferredHosts returns how many tasks were waiting for input on each host, when executors were last requested.
func (f *Fleet) PreferredHosts() map[string]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hosts
}

// Prefer implements [cluster.Placer].
func (f *Fleet) Prefer(tasks map[string]int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hosts = tasks
}

// AppID and the methods after it implement [cluster.Manager].
func (f *Fleet) AppID() string { return f.provider.AppID() }

func (f *Fleet) Request(executors int) {
	f.change(func(r *roster, _ time.Time) { r.request(executors) })
}

func (f *Fleet) Kill(executor string) {
	f.change(func(r *roster, _ time.Time) {
		if m := r.find(executor); m != nil && m.phase == placed {
			r.remove(m, protocol.Ended{Reason: protocol.Kill{}.Error()})
		}
	})
	f.leases.Kill(executor)
}

func (f *Fleet) Close(succeeded bool) error {
	first := false
	if f.call(func() { f.closed, first = true, true }); !first {
		return nil
	}
	f.leases.Close()
	f.change(func(*roster, time.Time) {}) // which ends act
	return f.provider.Close(succeeded)
}

// holder is the fleet as a [lease.Holder].
type holder struct{ *Fleet }

func (h holder) Admit(g protocol.Grant) (_ string, err error) {
	app := h.AppID()
	h.change(func(r *roster, _ time.Time) {
		if g.App != app || !r.admit(g.ID) {
			err = fmt.Errorf("executor %s of %s is not wanted", g.ID, g.App)
		}
	})
	return g.ID, err
}

func (h holder) Ready(executor string) {
	h.change(func(r *roster, _ time.Time) { r.becomeReady(executor) })
}

func (h holder) Ended(executor string, end protocol.Ended, lost bool) {
	h.change(func(r *roster, now time.Time) { r.leaseEnded(executor, end, lost, now) })
}
