package mesos

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

const (
	firstPause, lastPause = 250 * time.Millisecond, 15 * time.Second
	// A task that Mesos has not spoken of is asked about after doubtTime, and all are after reviewTime.
	doubtTime, reviewTime = 2 * time.Second, 15 * time.Minute
)

// A scheduler makes a framework's decisions. It is called on one goroutine.
type scheduler interface {
	// wantsOffers is asked after each event, and after a wake.
	wantsOffers() bool
	// use returns the tasks to start on an offer, and for how long the rest of it is not wanted.
	use(*offer) (_ []task, refuse time.Duration)
	// ended is called once for each task.
	ended(status)
	// refused says that the framework is over.
	refused(error)
}

// A framework stays subscribed, and keeps its idea of its tasks the same as the master's.
type framework struct {
	masters *masters
	info    frameworkInfo
	woken   chan struct{}
	stop    context.CancelFunc
	done    chan struct{}

	// These belong to the goroutine, until done.
	current    *subscription
	suppressed bool
	tasks      map[string]*tracked

	mu     sync.Mutex
	doomed []string // tasks to kill
	revive bool     // offers that were declined may do now
}

type tracked struct {
	taskRef
	doomed, unsure bool
}

// register subscribes a new framework, or takes over the one that info names. The caller must call start.
func (m *masters) register(ctx context.Context, info frameworkInfo) (*framework, error) {
	s, err := m.subscribe(ctx, info)
	if err != nil {
		return nil, err
	}
	info.ID = s.framework
	return &framework{masters: m, info: info, current: s, woken: make(chan struct{}, 1), done: make(chan struct{}), tasks: map[string]*tracked{}}, nil
}

func (f *framework) start(s scheduler) {
	ctx, stop := context.WithCancel(context.Background())
	f.stop = stop
	go func() {
		defer close(f.done)
		if err := f.run(ctx, s); ctx.Err() == nil {
			s.refused(err)
		}
	}()
}

// wake has the scheduler asked again, for offers that were declined too.
func (f *framework) wake() {
	f.mu.Lock()
	f.revive = true
	f.mu.Unlock()
	select {
	case f.woken <- struct{}{}:
	default:
	}
}

// kill goes on trying until the task has ended.
func (f *framework) kill(task string) {
	f.mu.Lock()
	f.doomed = append(f.doomed, task)
	f.mu.Unlock()
	f.wake()
}

// leave hangs up, which leaves the framework and its tasks to whoever subscribes next.
func (f *framework) leave() {
	f.stop()
	<-f.done
	f.current.close()
}

// tearDown removes the framework, which kills its tasks.
func (f *framework) tearDown() (err error) {
	f.stop()
	<-f.done
	defer func() { f.current.close() }()
	ctx, cancel := context.WithTimeout(context.Background(), connectTime)
	defer cancel()
	for range 2 {
		if f.current.ctx.Err() != nil {
			again, err := f.masters.subscribe(ctx, f.info)
			if _, gone := errors.AsType[protocol.Refused](err); gone {
				return nil
			} else if err != nil {
				return err
			}
			f.current = again
		}
		context.AfterFunc(ctx, f.current.close)
		if err = f.current.send(call{Type: "TEARDOWN"}); err == nil {
			break
		}
	}
	return err
}

func (f *framework) run(ctx context.Context, s scheduler) error {
	for {
		current := f.current
		patience := context.AfterFunc(ctx, func() { // with a call that hangs
			select {
			case <-f.done:
			case <-time.After(connectTime):
				current.close()
			}
		})
		err := f.follow(ctx, s)
		patience()
		for pause := firstPause; err != nil; pause = min(2*pause, lastPause) {
			if _, refused := errors.AsType[protocol.Refused](err); refused || ctx.Err() != nil {
				return err
			} else if pause == firstPause {
				slog.Warn("lost the Mesos master; running tasks go on", "err", err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
			if current, err = f.masters.subscribe(ctx, f.info); err == nil {
				f.current = current
			}
		}
		slog.Info("subscribed to Mesos again", "master", f.current.leader)
	}
}

// follow returns when the current subscription is lost, or ctx ends.
func (f *framework) follow(ctx context.Context, s scheduler) error {
	f.suppressed = false
	if len(f.tasks) > 0 {
		f.review()
	}
	review, doubt, pause := time.NewTicker(reviewTime), time.NewTicker(doubtTime), doubtTime
	defer review.Stop()
	defer doubt.Stop()
	for {
		f.steer(s)
		select {
		case e := <-f.current.events:
			for _, o := range e.Offers.Offers {
				f.answer(s, o)
			}
			if e.Type == "UPDATE" {
				f.update(s, e.Update.Status)
			}
		case <-f.woken:
		case <-review.C:
			f.review()
		case <-doubt.C:
			if pause = min(2*pause, lastPause); !f.askAboutUnsure() {
				pause = doubtTime
			}
			doubt.Reset(pause)
		case <-f.current.ctx.Done():
			return context.Cause(f.current.ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// steer does what other goroutines have asked for, and keeps offers from coming unwanted.
func (f *framework) steer(s scheduler) {
	f.mu.Lock()
	doomed, revive := f.doomed, f.revive
	f.doomed, f.revive = nil, false
	f.mu.Unlock()
	for _, name := range doomed {
		if t := f.tasks[name]; t != nil {
			t.doomed, t.unsure = true, true
			f.current.send(call{Type: "KILL", Kill: &t.taskRef})
		}
	}
	switch wanted := s.wantsOffers(); {
	case wanted && (f.suppressed || revive):
		f.current.send(call{Type: "REVIVE"})
		f.suppressed = false
	case !wanted && !f.suppressed:
		f.current.send(call{Type: "SUPPRESS"})
		f.suppressed = true
	}
}

func (f *framework) answer(s scheduler, o offer) {
	tasks, refuse := s.use(&o)
	a := &answer{Offers: []id{o.ID}}
	if a.Filters.RefuseSeconds = refuse.Seconds(); len(tasks) == 0 {
		f.current.send(call{Type: "DECLINE", Decline: a})
		return
	}
	for _, t := range tasks {
		f.tasks[t.Task.Value] = &tracked{taskRef: t.taskRef, unsure: true}
	}
	a.Operations = []operation{{Type: "LAUNCH"}}
	a.Operations[0].Launch.Tasks = tasks
	f.current.send(call{Type: "ACCEPT", Accept: a})
}

func (f *framework) update(s scheduler, news status) {
	t := f.tasks[news.Task.Value]
	switch {
	case t != nil && news.hasEnded():
		delete(f.tasks, news.Task.Value)
		s.ended(news)
	case news.hasEnded():
	case t == nil || t.doomed: // one that was given up for lost may come back
		f.current.send(call{Type: "KILL", Kill: &news.taskRef})
	default:
		t.unsure = false
	}
	if news.UUID != nil {
		f.current.send(call{Type: "ACKNOWLEDGE", Acknowledge: &acknowledge{news.taskRef, news.UUID}})
	}
}

// review asks about each task that we know, and for a list of those that the master does.
func (f *framework) review() {
	for _, t := range f.tasks {
		t.unsure = true
	}
	f.askAboutUnsure()
	f.current.send(call{Type: "RECONCILE", Reconcile: &reconcile{}})
}

func (f *framework) askAboutUnsure() (any bool) {
	var unsure []taskRef
	for _, name := range slices.Sorted(maps.Keys(f.tasks)) {
		if t := f.tasks[name]; t.unsure {
			unsure = append(unsure, t.taskRef)
		}
	}
	if unsure != nil {
		f.current.send(call{Type: "RECONCILE", Reconcile: &reconcile{unsure}})
	}
	return unsure != nil
}
