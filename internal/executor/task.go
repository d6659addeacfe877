package executor

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/mem"
)

var errCommitDenied = errors.New("another attempt of this task has the right to commit")

// task implements [job.Task].
type task struct {
	executor *Executor
	launch   job.Launch
	set      *taskSet
	queuedAt time.Time

	ctx    context.Context
	cancel context.CancelCauseFunc
	killed atomic.Bool
	pause  atomic.Pointer[context.Context] // while it has lent its core
	resume func()                          // guarded by executor.mu
	input  atomic.Int64
	answer chan Answer // while it waits for one; guarded by executor.mu

	memory  *mem.Account
	writers []*block.Writer
	output  *block.Writer
	updates []job.Update
	report  job.Report

	// verdict, if not Succeeded, is the outcome whatever the work returns.
	verdict job.Outcome
}

func (t *task) Launch() job.Launch       { return t.launch }
func (t *task) Set() *job.TaskSet        { return t.set.TaskSet }
func (t *task) Executor() job.ExecutorID { return t.executor.config.ID }
func (t *task) Context() context.Context { return t.ctx }

func (t *task) Err() error {
	if pause := t.pause.Load(); pause != nil {
		<-(*pause).Done()
	}
	if t.killed.Load() {
		return errKilled
	}
	return nil
}

func (t *task) kill() {
	t.killed.Store(true)
	t.cancel(errKilled)
}

func (t *task) CountInput(bytes int64) { t.input.Add(bytes) }

func (t *task) Accumulate(updates []job.Update) { t.updates = append(t.updates, updates...) }

func (t *task) run() {
	start := time.Now()
	t.report = job.Report{Task: t.launch.Task, Fingerprint: uint64(t.launch.Task)}
	var err error
	returned := false
	defer func() {
		if value := recover(); value != nil {
			err = job.Recovered(value)
		} else if !returned {
			err = errors.New("the task called runtime.Goexit")
			if t.launch.Borrows == 0 {
				go t.executor.slot() // in place of this goroutine, which is ending
			}
		}
		t.conclude(err)
		t.release()
		t.report.Metrics.RunTime = time.Since(start)
		t.executor.finish(Ended{Launch: t.launch, Report: t.report, Updates: t.updates})
	}()
	err = t.work()
	returned = true
}

func (t *task) work() (err error) {
	if err := t.Err(); err != nil {
		return err
	}
	if t.set.setup != nil {
		if err := t.set.setup(); err != nil {
			return job.Permanent(err)
		}
	}
	if t.report.Result, err = t.set.Work.Run(t); err != nil || t.verdict != job.Succeeded {
		return err
	}
	// Work that dropped the news of its killing may have stopped short.
	if err := t.Err(); err != nil {
		return err
	}
	if t.set.setup != nil {
		if err := t.set.Setup.Verify(); err != nil {
			return job.Permanent(err)
		}
	}
	if t.set.Output == 0 {
		return nil
	}
	output, err := t.Output().Finish()
	if err != nil {
		return err
	}
	t.report.Metrics.ShuffleWritten = output.Bytes()
	t.report.Empty = job.BucketsExcept(t.set.Buckets, output.Buckets())
	t.report.Memory, t.report.Disk = output.Footprint()
	output.Release()
	return nil
}

func (t *task) conclude(err error) {
	r := &t.report
	switch {
	case err == nil && t.verdict == job.Succeeded:
		return
	case t.killed.Load():
		r.Outcome = job.Killed
	case t.verdict != job.Succeeded:
		r.Outcome = t.verdict
	case job.IsPermanent(err):
		r.Outcome, r.Failure = job.Fatal, asFailure(err)
	default:
		r.Outcome, r.Failure = job.Failed, asFailure(err)
	}
	r.Result, t.updates = nil, nil
}

func asFailure(err error) *job.Failure {
	if f, ok := err.(*job.Failure); ok {
		return f
	}
	return &job.Failure{Message: err.Error(), Cause: err}
}

func (t *task) release() {
	t.cancel(nil)
	for _, w := range t.writers {
		t.report.Metrics.Spilled += w.Spilled()
		w.Discard()
	}
	if t.memory != nil {
		t.report.Metrics.PeakMemory = t.memory.Peak()
		t.memory.Close()
	}
	t.report.Metrics.InputBytes = t.input.Load()
}

// ask sends a question to the driver and waits for its answer.
func (t *task) ask(question Notice) (Answer, error) {
	answer := make(chan Answer, 1)
	t.executor.mu.Lock()
	t.answer = answer
	t.executor.mu.Unlock()
	t.executor.config.Notify(question)
	select {
	case a := <-answer:
		return a, nil
	case <-t.ctx.Done():
		return Answer{}, context.Cause(t.ctx)
	}
}

func (t *task) CanCommit() error {
	a, err := t.ask(AskCommit{t.launch.Task})
	if err == nil && !a.Granted {
		t.verdict = job.CommitDenied
		return errCommitDenied
	}
	return err
}

func (t *task) AllGather(message []byte) ([][]byte, error) {
	if !t.set.Barrier {
		return nil, job.Permanent(errors.New("only the tasks of a barrier stage can wait for each other"))
	}
	a, err := t.ask(Gather{t.launch, message})
	if err == nil && !a.Granted {
		return nil, job.Permanent(errors.New("another task of this barrier stage ended without reaching the barrier"))
	}
	return a.Messages, err
}
