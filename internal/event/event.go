// Package event describes what happens in an application, for progress bars,
// status pages and logs.
//
// Events are plain values that share no memory with the engine, so a listener
// may keep them. They are published in the order in which they happened, and
// each Started event is followed by exactly one matching Ended event. A task
// that was killed may end after its stage and its job.
package event

import "time"

// Event is one of the struct types of this package, by value.
type Event interface {
	// When returns the time at which the driver learnt of the event.
	When() time.Time
}

// A Listener receives events one at a time. It must not block.
type Listener func(Event)

// JobStarted says that an action has submitted a job.
type JobStarted struct {
	Time  time.Time
	Job   int64
	Name  string
	Pool  string
	Group string
}

// JobEnded says that a job has succeeded, failed or been cancelled.
type JobEnded struct {
	Time  time.Time
	Job   int64
	Error string // empty on success
}

// StageStarted says that an attempt at a stage is ready to launch tasks.
type StageStarted struct {
	Time       time.Time
	Job        int64 // one of the jobs that need the stage
	Stage      int64
	Attempt    int
	Name       string
	Pool       string
	Tasks      int // the partitions still to compute
	Partitions int // all that the stage has to compute, finished ones included
}

// StageEnded says that an attempt at a stage will launch no more tasks.
type StageEnded struct {
	Time    time.Time
	Stage   int64
	Attempt int
	Error   string // empty if the stage is complete
}

// TaskStarted says that a task has been sent to an executor.
type TaskStarted struct {
	Time         time.Time
	Task         int64
	Stage        int64
	StageAttempt int
	Partition    int
	Attempt      int
	Executor     int
	Locality     Locality
	Speculative  bool
}

// TaskEnded says that a task no longer occupies its executor.
type TaskEnded struct {
	Time         time.Time
	Task         int64
	Stage        int64
	StageAttempt int
	Partition    int
	Executor     int
	Outcome      Outcome
	Counted      bool // this success is the one that counts for its partition
	Error        string
	Metrics      Metrics
}

// Metrics measure one task.
type Metrics struct {
	RunTime        time.Duration
	ShuffleRead    int64 // bytes
	ShuffleWritten int64 // bytes
	Spilled        int64 // bytes
}

// Locality says how near to its input a task runs, in Spark's words.
type Locality string

const (
	ProcessLocal Locality = "PROCESS_LOCAL"
	NodeLocal    Locality = "NODE_LOCAL"
	NoPreference Locality = "NO_PREF"
	RackLocal    Locality = "RACK_LOCAL"
	Anywhere     Locality = "ANY"
)

// Outcome says how a task ended.
type Outcome string

const (
	Succeeded    Outcome = "succeeded"
	Failed       Outcome = "failed"
	FetchFailed  Outcome = "fetch failed"
	CommitDenied Outcome = "commit denied"
	Killed       Outcome = "killed"
	Returned     Outcome = "returned" // was queued on a busy executor and never ran
	Lost         Outcome = "lost"     // with its executor
)

// ExecutorAdded says that an executor is ready for tasks.
type ExecutorAdded struct {
	Time     time.Time
	Executor int
	Host     string
	Cores    int
}

// ExecutorRemoved says that an executor has gone, with all that it held.
type ExecutorRemoved struct {
	Time     time.Time
	Executor int
	Reason   string
}

// ExecutorExcluded says that an executor gets no tasks because too many have
// failed on it or on its host.
type ExecutorExcluded struct {
	Time     time.Time
	Executor int
	Stage    int64     // the stage it is excluded from; zero means all
	Until    time.Time // when Stage is zero
}

// ShuffleRolledBack says that a recomputed map output differs from the one that
// tasks have read, so that everything derived from the shuffle is discarded.
type ShuffleRolledBack struct {
	Time      time.Time
	Shuffle   int64
	Stage     int64 // that writes the shuffle
	Name      string
	Partition int
}

func (e JobStarted) When() time.Time        { return e.Time }
func (e JobEnded) When() time.Time          { return e.Time }
func (e StageStarted) When() time.Time      { return e.Time }
func (e StageEnded) When() time.Time        { return e.Time }
func (e TaskStarted) When() time.Time       { return e.Time }
func (e TaskEnded) When() time.Time         { return e.Time }
func (e ExecutorAdded) When() time.Time     { return e.Time }
func (e ExecutorRemoved) When() time.Time   { return e.Time }
func (e ExecutorExcluded) When() time.Time  { return e.Time }
func (e ShuffleRolledBack) When() time.Time { return e.Time }
