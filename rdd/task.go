package rdd

import (
	"context"
	"strconv"
	"sync"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/rdd/internal/ambient"
)

// A Task is one attempt to compute one partition of a stage.
type Task struct {
	run job.Task

	mu       sync.Mutex
	tally    *tally // of the task, or of the cached partition that it is computing
	deferred []func()
}

// CurrentTask returns the task that is calling, or that started the calling
// goroutine. On the driver it returns nil.
//
// Tasks are told apart by their profiler labels, so there is none inside
// [runtime/pprof.Do].
func CurrentTask() *Task {
	t, _ := ambient.Value().(*Task)
	return t
}

// Partition returns the partition of the stage that the task computes.
func (t *Task) Partition() int { return t.run.Launch().Partition }

// NumPartitions returns how many partitions the stage has.
func (t *Task) NumPartitions() int { return t.run.Set().Partitions }

// Attempt counts the earlier attempts at this partition of the stage.
func (t *Task) Attempt() int { return t.run.Launch().Attempt }

// ID is unique to this attempt within the application.
func (t *Task) ID() int64 { return int64(t.run.Launch().Task) }

// Stage identifies the task's stage within the application.
func (t *Task) Stage() int64 { return int64(t.run.Set().Stage) }

// StageAttempt counts the earlier attempts at the stage.
func (t *Task) StageAttempt() int { return t.run.Set().Attempt }

// Executor identifies the executor within the application, counting from 1.
func (t *Task) Executor() int { return int(t.run.Executor()) }

// Context ends when the task is cancelled or has finished. Code that blocks, or
// runs long on one row, should watch it.
func (t *Task) Context() context.Context { return t.run.Context() }

// Defer arranges for f to run when the task ends, however it ends, last first.
func (t *Task) Defer(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.deferred = append(t.deferred, f)
}

// CanCommit returns nil to only one live attempt of each partition. Call it just
// before making a write visible, and return its error if there is one.
func (t *Task) CanCommit() error { return t.run.CanCommit() }

// Barrier waits until every task of the stage has called it. It works only
// under [RDD.MapPartitionsBarrier].
func (t *Task) Barrier() error {
	_, err := t.AllGather(nil)
	return err
}

// AllGather is a Barrier that returns the message of each task, by partition.
func (t *Task) AllGather(message []byte) ([][]byte, error) { return t.run.AllGather(message) }

// perform runs the body of a task. Its additions to accumulators are sent on if
// counted is set.
func perform(run job.Task, counted bool, body func(*Task) error) error {
	t := &Task{run: run, tally: new(tally)}
	defer ambient.Bind(t, "stage", strconv.FormatInt(t.Stage(), 10)).End()
	if err := t.withDeferred(body); err != nil || !counted {
		return err
	}
	updates, err := t.swapTally(new(tally)).updates()
	run.Accumulate(updates)
	return err
}

func (t *Task) withDeferred(body func(*Task) error) error {
	defer func() {
		t.mu.Lock()
		deferred := t.deferred
		t.mu.Unlock()
		for _, f := range deferred {
			defer f()
		}
	}()
	return body(t)
}

func (t *Task) swapTally(next *tally) (previous *tally) {
	t.mu.Lock()
	defer t.mu.Unlock()
	previous, t.tally = t.tally, next
	return previous
}

func (t *Task) absorb(other *tally) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tally.partials = append(t.tally.partials, other.partials...)
}

// mapWork is the body of a map task.
type mapWork interface {
	write(t *Task) error
}

// mapStage implements [job.Work].
type mapStage struct{ work mapWork }

func (s *mapStage) Run(run job.Task) ([]byte, error) { return nil, perform(run, true, s.work.write) }
