// Package driver is the shell around the scheduler: it owns the clock, the
// goroutines and the connections that package sched knows nothing of.
//
// There is no event loop. Whoever has news takes the driver's lock, steps the
// scheduler and passes on its actions, none of which blocks. So a local task
// that ends starts the next on the same goroutine, with nobody woken. Start
// reading at [Start], then [Driver.Run] and dispatch.go.
package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/conf/spelling"
	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/executor"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/logging"
	"github.com/iskra-engine/iskra/internal/mem"
	"github.com/iskra-engine/iskra/internal/sched"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// ErrStopped is the error of a job whose driver has stopped.
var ErrStopped = errors.New("the application has stopped")

// A Driver runs the jobs of one application. It is safe for concurrent use.
type Driver struct {
	watchers
	settings  settings
	backend   backend
	memory    *mem.Pool
	store     *block.Store // of shared data
	lastID    atomic.Int64 // of shuffles, caches and shared data
	lastQuery atomic.Int64
	settling  sync.Mutex // held, before mu, while updates to accumulators are applied

	mu        sync.Mutex
	listeners []event.Listener
	scheduler *sched.Scheduler
	timer     *time.Timer
	timerAt   time.Time
	executors map[job.ExecutorID]*member
	sets      map[job.TaskSetID]*taskSet
	jobs      map[job.ID]*pendingJob
	lastJob   job.ID
	ledger    ledger
	failure   error              // why no job can run any more
	errands   *executor.Executor // the local one; on a cluster nil until needed, and then one with no slots
}

// A backend supplies executors.
type backend interface {
	appID() string
	parallelism() int
	// kill ends an executor's process. It is called under the driver's lock.
	kill(m *member, reason string)
	// request says how many executors to keep, and where. It too is called under the lock.
	request(sched.RequestExecutors)
	close(succeeded bool) error
}

type pendingJob struct {
	group string
	ended chan sched.JobEnded
}

// Start starts an application on the master that c names. Listeners are called
// under the driver's lock, so they must be quick and must not call back.
func Start(c *conf.Conf, listeners ...event.Listener) (*Driver, error) {
	s, err := readSettings(c)
	if err == nil {
		err = errors.Join(logging.Configure(c, s.app.Env), s.findHosts(c), vfs.Configure(c))
	}
	if err == nil {
		err = s.fetchFiles(c)
	}
	if err != nil {
		return nil, err
	}
	spelling.Report(slog.Default(), c.All())
	d := &Driver{
		settings:  s,
		listeners: listeners,
		memory:    mem.NewPool(int64(float64(s.memory) * s.memoryFraction)),
		store:     block.NewStore(s.localDirs, func(block.Key, *block.Block) {}),
		scheduler: sched.New(s.scheduling),
		executors: map[job.ExecutorID]*member{},
		sets:      map[job.TaskSetID]*taskSet{},
		jobs:      map[job.ID]*pendingJob{},
	}
	d.timer = time.AfterFunc(time.Hour, d.tick)
	d.timer.Stop()
	if err := d.start(c); err != nil {
		d.closeWatchers()
		return nil, err
	}
	return d, nil
}

func (d *Driver) start(c *conf.Conf) error {
	if err := d.startWatchers(c); err != nil {
		return err
	}
	if !d.Local() {
		return startCluster(d, c)
	}
	startLocal(d)
	return nil
}

// AppID returns the application's id.
func (d *Driver) AppID() string { return d.backend.appID() }

// Local reports whether tasks run in this process.
func (d *Driver) Local() bool { return d.settings.localCores > 0 }

// HeapLimit returns the bytes within which this process should stay.
func (d *Driver) HeapLimit() int64 { return d.settings.heapLimit }

// ChosenParallelism returns spark.default.parallelism, if it is set.
func (d *Driver) ChosenParallelism() (n int, chosen bool) {
	return d.settings.parallelism, d.settings.parallelism > 0
}

// Parallelism returns the default number of partitions. On a cluster the first
// call waits briefly for executors.
func (d *Driver) Parallelism() int {
	if n, chosen := d.ChosenParallelism(); chosen {
		return n
	}
	return d.backend.parallelism()
}

// Executors returns how many the application has now.
func (d *Driver) Executors() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.executors)
}

// ExecutorMemory returns the accounted memory of the smallest executor, or the
// least that one could have if there is none yet.
func (d *Driver) ExecutorMemory() int64 {
	if d.Local() {
		return d.memory.Limit()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	var least int64
	for _, m := range d.executors {
		least = min(cmp.Or(least, m.remote.Memory), m.remote.Memory)
	}
	return int64(float64(cmp.Or(least, d.settings.app.ExecutorMemory, leastMemory)) * d.settings.memoryFraction)
}

// Result is the outcome of a job.
type Result struct {
	Partitions [][]byte // in the order of the job's partitions

	// Rollbacks counts the times that a shuffle in the job's lineage has been
	// recomputed with different rows. If it differs between two jobs on the
	// same data, their results do not fit together.
	Rollbacks int
}

// Run runs a job to its end, or until ctx ends.
//
// Even if the job fails, accumulate is given the updates of its lineage that no
// other job has had, in a repeatable order. Run waits for those that another job
// has had and is still applying.
func (d *Driver) Run(ctx context.Context, j *job.Job, accumulate func([]job.Update)) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	pending := &pendingJob{group: j.Group, ended: make(chan sched.JobEnded, 1)}
	d.mu.Lock()
	if d.failure != nil {
		defer d.mu.Unlock()
		return Result{}, d.failure
	}
	d.lastJob++
	id := d.lastJob
	d.jobs[id] = pending
	d.step(sched.JobSubmitted{ID: id, Job: j})
	d.mu.Unlock()

	var ended sched.JobEnded
	select {
	case ended = <-pending.ended:
	case <-ctx.Done():
		d.mu.Lock()
		d.cancel(id, context.Cause(ctx))
		d.mu.Unlock()
		ended = <-pending.ended
	}
	d.settling.Lock()
	defer d.settling.Unlock()
	d.mu.Lock()
	updates := d.ledger.settle(id, j)
	d.mu.Unlock()
	if len(updates) > 0 {
		accumulate(updates)
	}
	return Result{Partitions: ended.Results, Rollbacks: ended.Rollbacks}, ended.Err
}

func (d *Driver) cancel(id job.ID, cause error) {
	if d.jobs[id] != nil {
		d.step(sched.JobCancelled{ID: id, Cause: cause})
	}
}

// CancelGroup cancels the running jobs of a group.
func (d *Driver) CancelGroup(group string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, pending := range d.jobs {
		if pending.group == group {
			d.cancel(id, fmt.Errorf("job group %q: %w", group, context.Canceled))
		}
	}
}

// CancelAll cancels every running job.
func (d *Driver) CancelAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cancelAll(context.Canceled)
}

func (d *Driver) cancelAll(cause error) {
	for id := range d.jobs {
		d.cancel(id, cause)
	}
}

// Stop cancels the running jobs and ends the executors. The cluster records
// whether the application succeeded. Further calls do nothing.
func (d *Driver) Stop(succeeded bool) error {
	d.mu.Lock()
	stopped := d.failure == ErrStopped
	d.failure = ErrStopped
	d.cancelAll(ErrStopped)
	d.timer.Stop()
	if d.errands != nil && !d.Local() {
		d.errands.Close()
	}
	d.mu.Unlock()
	if stopped {
		return nil
	}
	defer d.store.Clear()
	err := d.backend.close(succeeded)
	d.mu.Lock()
	d.publish(event.AppEnded{Time: time.Now(), Succeeded: succeeded})
	d.listeners = nil
	d.mu.Unlock()
	return errors.Join(err, d.closeWatchers())
}
