package sched

import (
	"cmp"
	"fmt"
	"time"

	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/job"
)

// A task is one attempt at one partition, from its launch to its report.
type task struct {
	id        job.TaskID
	set       *taskSet
	executor  *executor
	index     int // in the stage
	partition int
	launched  time.Time
	sibling   *task // another attempt at the partition
	ahead     bool
	lender    *task // whose core it has
	lends     bool

	killed bool // and so no longer part of its stage
	grace  *timer
}

// A placement pairs a task index with an executor.
type placement struct {
	index       int
	executor    *executor
	locality    locality
	ahead       bool
	speculative bool
	lender      *task
}

func (s *Scheduler) launch(set *taskSet, at placement) {
	st := set.stage
	p := &st.parts[at.index]
	s.lastTask++
	t := &task{
		id: s.lastTask, set: set, executor: at.executor,
		index: at.index, partition: st.partition(at.index), launched: s.now, sibling: p.running, ahead: at.ahead, lender: at.lender,
	}
	var borrows job.TaskID
	if at.lender != nil {
		borrows = at.lender.id
	}
	s.tasks[t.id], p.running = t, t
	st.running++
	attempt := int(st.history.launches[t.index])
	st.history.launches[t.index]++
	if st.job != nil && st.job.spec.Effects {
		st.job.irrevocable = true
	}
	s.cluster.occupy(t.executor, +1)
	s.pools.update(set, +1)

	s.emit(Launch{Executor: t.executor.id, Set: set.spec, Launch: job.Launch{
		Task: t.id, Set: set.spec.ID, Partition: t.partition, Attempt: attempt, Ahead: at.ahead, Borrows: borrows,
	}})
	s.publish(event.TaskStarted{
		Time: s.now, Task: int64(t.id), Stage: int64(set.spec.Stage), StageAttempt: set.spec.Attempt,
		Partition: t.partition, Attempt: attempt, Executor: int(t.executor.id),
		Locality: localityNames[at.locality], Speculative: at.speculative,
	})
}

var outcomeNames = [...]event.Outcome{
	job.Succeeded:    event.Succeeded,
	job.Failed:       event.Failed,
	job.Fatal:        event.Failed,
	job.FetchFailed:  event.FetchFailed,
	job.CommitDenied: event.CommitDenied,
	job.Killed:       event.Killed,
	job.Returned:     event.Returned,
	job.CacheDamaged: event.FetchFailed,
}

// taskEnded handles a report, and returns the task's executor if the task has
// finished a partition.
func (s *Scheduler) taskEnded(r *job.Report) *executor {
	t := s.tasks[r.Task]
	if t == nil {
		return nil
	}
	set, st := t.set, t.set.stage
	succeeded := r.Outcome == job.Succeeded
	doubted := set.spec.Output != 0 && t.id <= t.executor.doubtedUpTo
	ended := event.TaskEnded{
		Outcome: outcomeNames[r.Outcome],
		Counted: succeeded && !t.killed && !doubted,
		Metrics: event.Metrics{
			RunTime: r.Metrics.RunTime, Spilled: r.Metrics.Spilled,
			ShuffleRead: r.Metrics.ShuffleRead, ShuffleWritten: r.Metrics.ShuffleWritten,
			InputBytes: r.Metrics.InputBytes, ResultBytes: int64(len(r.Result)), PeakMemory: r.Metrics.PeakMemory,
		},
	}
	if r.Failure != nil {
		ended.Error = shown(r.Failure.Error(), set.secretive)
	}
	if ended.Counted {
		s.emit(TaskAccepted{Task: t.id})
	} else if succeeded && set.spec.Output != 0 {
		s.emit(DropOutput{Executor: t.executor.id, Shuffle: set.spec.Output, Task: t.id})
	}
	s.retire(t, ended)

	switch {
	case t.killed:
	case ended.Counted:
		s.accept(t, r)
		return t.executor
	case r.Outcome == job.Failed || r.Outcome == job.Fatal:
		s.taskFailed(t, cmp.Or(r.Failure, &job.Failure{Message: "no reason was given"}), r.Outcome == job.Fatal)
	case r.Outcome == job.FetchFailed:
		s.fetchFailed(t, r.Missing, r.Failure)
	case r.Outcome == job.Returned:
		st.history.launches[t.index]--
		set.pace.returned()
		s.requeue(st, t.index)
	default:
		s.requeue(st, t.index)
	}
	return nil
}

// retire frees the core of a task that has ended, and publishes how it did.
func (s *Scheduler) retire(t *task, ended event.TaskEnded) {
	delete(s.tasks, t.id)
	s.timers.stop(t.grace)
	t.endLoan()
	if !t.killed {
		t.detach()
		s.dropStraggler(t)
	}
	s.cluster.occupy(t.executor, -1)
	t.executor.idleSince = s.now
	if r := t.executor.retirement; r != nil {
		r.unsure = true
	}
	s.pools.update(t.set, -1)

	ended.Time, ended.Task, ended.Partition, ended.Executor = s.now, int64(t.id), t.partition, int(t.executor.id)
	ended.Stage, ended.StageAttempt = int64(t.set.spec.Stage), t.set.spec.Attempt
	s.publish(ended)
	s.forgetIfSpent(t.set)
}

// detach takes t out of its stage, along with any right to commit.
func (t *task) detach() {
	st := t.set.stage
	p := &st.parts[t.index]
	link := &p.running
	for *link != t {
		link = &(*link).sibling
	}
	*link, t.sibling = t.sibling, nil
	st.running--
	if p.committer == t.id {
		p.committer = 0
	}
}

func (s *Scheduler) accept(t *task, r *job.Report) {
	st := t.set.stage
	st.parts[t.index].done = true
	st.missing--
	s.killAttempts(&st.parts[t.index])
	t.set.pace.finished(r.Metrics.RunTime)
	if s.config.Speculation {
		st.runTimes = append(st.runTimes, r.Metrics.RunTime)
	}
	sh, changed := st.output, false
	if sh != nil {
		changed = sh.keep(t, r)
		s.publishOutput(sh, t.partition, r.Memory, r.Disk)
	} else {
		s.keepResult(st.job, t.index, r.Result)
	}
	if !st.ended && st.missing == 0 {
		s.completeStage(st)
	}
	if changed {
		s.rollBack(sh, st.name, t.partition)
	}
}

func (s *Scheduler) taskFailed(t *task, failure *job.Failure, fatal bool) {
	st := t.set.stage
	p := &st.parts[t.index]
	p.failures++
	if failures := int(p.failures); fatal || failures >= s.config.MaxTaskFailures {
		s.giveUpOn(t, failures, failure)
		return
	}
	if t.set.spec.Barrier {
		reason := fmt.Sprintf("barrier partition %d failed on executor %d", t.partition, t.executor.id)
		s.abandonAttempt(st, reason)
		s.chargeStage(st, 0, reason, failure)
		return
	}
	s.noteFailure(t, failure)
	s.requeue(st, t.index)
}

// giveUpOn fails the jobs that need a task's partition.
func (s *Scheduler) giveUpOn(t *task, attempts int, failure *job.Failure) {
	st := t.set.stage
	s.failJobs(st, func(name string) error {
		return &TaskError{
			Job: name, Stage: t.set.spec.Stage, StageName: st.name,
			Partition: t.partition, Attempts: attempts, Executor: t.executor.id, Failure: failure,
		}
	})
}

func (s *Scheduler) killAll(st *stage) {
	for i := 0; st.running > 0; i++ {
		s.killAttempts(&st.parts[i])
	}
}

func (s *Scheduler) killAttempts(p *part) {
	for p.running != nil {
		t := p.running
		t.detach()
		t.killed = true
		if t.executor.lost {
			continue
		}
		s.emit(KillTask{Executor: t.executor.id, Task: t.id})
		if t.executor.remote && s.config.KillGrace > 0 {
			t.grace = s.after(s.config.KillGrace, func() { s.condemn(t) })
		}
	}
}

// condemn gives up on a task that ignores its kill. A goroutine cannot be
// stopped from outside, so only the end of the process frees its core.
func (s *Scheduler) condemn(t *task) {
	if e := t.executor; !e.condemned {
		s.cluster.change(e, func() { e.condemned = true })
		s.emit(KillExecutor{
			Executor: e.id,
			Reason:   fmt.Sprintf("task %d was still running %v after it was killed", t.id, s.config.KillGrace),
		})
	}
}
