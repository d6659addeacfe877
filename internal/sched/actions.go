package sched

import (
	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/job"
)

// Action is something that the caller must do, in the order given: one of the
// types below, by value. No action names an executor already reported lost.
type Action interface{ isAction() }

// Launch sends a task to an executor. The caller owes a [TaskEnded] for it, or
// an [ExecutorLost].
type Launch struct {
	Executor job.ExecutorID
	Set      *job.TaskSet
	Launch   job.Launch
}

// KillTask asks a task to stop. Its report is still owed.
type KillTask struct {
	Executor job.ExecutorID
	Task     job.TaskID
}

// KillExecutor asks for the end of a remote executor that has retired, or on which a
// killed task has outlived [Config.KillGrace]. The caller follows with [ExecutorLost].
type KillExecutor struct {
	Executor job.ExecutorID
	Reason   string
	Retired  bool
}

// HandOver has one executor copy blocks of another. The caller owes a [HandedOver]
// for it, or an [ExecutorLost] of the copier.
type HandOver struct {
	From, To job.ExecutorID
	Blocks   []job.Stored
}

// RequestExecutors says how many the application wants in all, under dynamic allocation.
type RequestExecutors struct {
	Total int
	Hosts map[string]int // how many waiting tasks have their input on each
}

// ForgetTaskSet says that no task of the set is running or will be launched.
// It comes once for every set, even one that launched nothing.
type ForgetTaskSet struct{ ID job.TaskSetID }

// TaskAccepted says that the success just reported is the one that counts for
// its partition. It comes before any [JobEnded] that the success causes. A
// partition that is recomputed is accepted again.
type TaskAccepted struct{ Task job.TaskID }

// DropOutput frees a map output that is duplicate, corrupt, stale or rolled back.
type DropOutput struct {
	Executor job.ExecutorID
	Shuffle  job.ShuffleID
	Task     job.TaskID
}

// DropBlock frees a cached block of an old version or a released cache.
type DropBlock struct {
	Executor job.ExecutorID
	Block    job.CachedBlock
}

// CommitAnswer answers [CommitRequested].
type CommitAnswer struct {
	Executor job.ExecutorID
	Task     job.TaskID
	Granted  bool
}

// JobEnded delivers a job's results, in the order of its partitions, or its error. A job
// with effects that fails also has the results that it had accepted, so that those can be undone.
type JobEnded struct {
	ID      job.ID
	Results [][]byte
	Err     error

	// Rollbacks counts the rollbacks there have ever been of shuffles in the
	// job's lineage. Two jobs over one lineage that report the same number have
	// read the same rows from its shuffles.
	Rollbacks int
}

// Publish hands an event to the application's listeners.
type Publish struct{ Event event.Event }

func (Launch) isAction()           {}
func (KillTask) isAction()         {}
func (KillExecutor) isAction()     {}
func (HandOver) isAction()         {}
func (RequestExecutors) isAction() {}
func (ForgetTaskSet) isAction()    {}
func (TaskAccepted) isAction()     {}
func (DropOutput) isAction()       {}
func (DropBlock) isAction()        {}
func (CommitAnswer) isAction()     {}
func (JobEnded) isAction()         {}
func (Publish) isAction()          {}
