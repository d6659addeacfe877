// Package executor runs tasks and keeps their output.
//
// An [Executor] takes each [Command] through Handle and answers with a [Notice].
// In local mode the driver calls it directly; on a cluster [ServeIfLaunched] carries the
// same values over a link. There is no other difference between the two.
package executor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/mem"
	"github.com/iskra-engine/iskra/internal/shuffle"
)

// aheadWait is how long a task that was sent ahead may wait for a slot.
const aheadWait = 4 * time.Millisecond

var errKilled = errors.New("the task was killed")

// Config describes an executor.
type Config struct {
	ID        job.ExecutorID
	Slots     int // tasks that run at once
	Memory    *mem.Pool
	LocalDirs []string
	Dial      shuffle.Dialer

	// OwnProcess says that the driver is elsewhere, so [job.Setup] applies.
	OwnProcess bool

	// Notify is called from many goroutines with no lock held. It may call Handle.
	Notify func(Notice)
}

// An Executor runs tasks on a fixed number of goroutines, its slots.
type Executor struct {
	config Config
	store  *block.Store
	peers  *shuffle.Client
	values sharedValues

	mu       sync.Mutex
	queued   sync.Cond
	queue    []*task
	tasks    map[job.TaskID]*task // queued or running
	paused   []*task              // longest first
	sets     map[job.TaskSetID]*taskSet
	watching bool // a timer will call returnWaiting
	closed   bool

	measuring *time.Timer
	measured  Measured // the latest
	worked    bool     // since then
}

type taskSet struct {
	*job.TaskSet
	setup  func() error
	values stageValues
}

// New starts an executor.
func New(c Config) *Executor {
	e := &Executor{
		config: c,
		peers:  shuffle.NewClient(c.Dial),
		tasks:  map[job.TaskID]*task{},
		sets:   map[job.TaskSetID]*taskSet{},
	}
	e.queued.L = &e.mu
	e.store = block.NewStore(c.LocalDirs, e.evicted)
	e.peers.AddLocal(c.ID, e.store)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.measuring = time.AfterFunc(measureInterval, e.measure)
	for range c.Slots {
		go e.slot()
	}
	return e
}

// ReadFrom lets tasks read the store of a driver in the same process.
func (e *Executor) ReadFrom(driver *block.Store) { e.peers.AddLocal(DriverID, driver) }

func (e *Executor) evicted(key block.Key, onDisk *block.Block) {
	stored := job.Stored{Shuffle: job.ShuffleID(key.ID), Task: job.TaskID(key.Part)}
	if key.Kind == block.Cached {
		stored = job.Stored{Cached: job.CachedBlock{Cache: job.CacheID(key.ID), Version: int(key.Version), Partition: int(key.Part)}}
	}
	if onDisk != nil {
		_, disk := onDisk.Footprint()
		e.config.Notify(Spilled{stored, disk})
	} else if key.Kind == block.Cached {
		e.config.Notify(Evicted{stored.Cached})
	}
}

// Handle carries out a command. It neither blocks nor calls Notify.
func (e *Executor) Handle(c Command) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch c := c.(type) {
	case Define:
		e.sets[c.Set.ID] = e.define(c.Set)
	case Forget:
		if set := e.sets[c.Set]; set != nil {
			set.values.release()
			delete(e.sets, c.Set)
		}
	case Run:
		e.enqueue(job.Launch(c))
	case Kill:
		if t := e.tasks[c.Task]; t != nil {
			t.kill()
		}
	case Answer:
		if t := e.tasks[c.Task]; t != nil && t.answer != nil {
			t.answer <- c
			t.answer = nil
		}
	case Drop:
		go e.store.Remove(c.Key)
	case DropAll:
		if c.Kind == block.Shared {
			e.values.forget(job.SharedID(c.ID))
		} else {
			go e.store.RemoveAll(c.Kind, c.ID)
		}
	case AddPeer:
		e.peers.AddRemote(c.ID, c.Addr)
	case RemovePeer:
		e.peers.Forget(c.ID)
	case Adopt:
		go e.adopt(c)
	case Profile:
		go e.profile(c)
	}
}

func (e *Executor) define(set *job.TaskSet) *taskSet {
	if set.Setup == nil || !e.config.OwnProcess {
		return &taskSet{TaskSet: set}
	}
	return &taskSet{TaskSet: set, setup: sync.OnceValue(set.Setup.Apply)}
}

func (e *Executor) enqueue(l job.Launch) {
	t := &task{executor: e, launch: l, set: e.sets[l.Set]}
	t.ctx, t.cancel = context.WithCancelCause(context.Background())
	if l.Ahead {
		t.queuedAt = time.Now()
		e.watch(aheadWait)
	}
	if e.tasks[l.Task] = t; l.Borrows != 0 {
		e.borrow(t)
		return
	}
	e.queue = append(e.queue, t)
	e.queued.Signal()
}

func (e *Executor) watch(wait time.Duration) {
	if !e.watching {
		e.watching = true
		time.AfterFunc(wait, e.returnWaiting)
	}
}

// returnWaiting hands back the tasks that were sent ahead once they turn out to
// be stuck behind long ones, so that the scheduler can place them afresh.
func (e *Executor) returnWaiting() {
	e.mu.Lock()
	e.watching = false
	var returned []*task
	if i := slices.IndexFunc(e.queue, func(t *task) bool { return t.launch.Ahead }); i >= 0 {
		if left := aheadWait - time.Since(e.queue[i].queuedAt); left > 0 {
			e.watch(left)
		} else {
			e.queue = slices.DeleteFunc(e.queue, func(t *task) bool {
				if t.launch.Ahead {
					returned = append(returned, t)
					delete(e.tasks, t.launch.Task)
				}
				return t.launch.Ahead
			})
		}
	}
	e.mu.Unlock()
	for _, t := range returned {
		e.config.Notify(Ended{Launch: t.launch, Report: job.Report{Task: t.launch.Task, Outcome: job.Returned}})
	}
}

func (e *Executor) slot() {
	for {
		e.mu.Lock()
		for len(e.queue) == 0 && !e.closed {
			e.queued.Wait()
		}
		if e.closed {
			e.mu.Unlock()
			return
		}
		t := e.queue[0]
		e.queue[0] = nil
		e.queue = e.queue[1:]
		e.mu.Unlock()
		t.run()
	}
}

func (e *Executor) finish(ended Ended) {
	e.mu.Lock()
	e.resumeOne(e.tasks[ended.Launch.Task])
	delete(e.tasks, ended.Launch.Task)
	e.worked = true
	e.mu.Unlock()
	e.config.Notify(ended)
}

// Close kills the tasks and frees the blocks. It does not wait for a task that
// is stuck in user code.
func (e *Executor) Close() {
	e.mu.Lock()
	e.closed = true
	e.measuring.Stop()
	for _, t := range e.tasks {
		t.kill()
	}
	e.queued.Broadcast()
	e.mu.Unlock()
	e.store.Clear()
}
