package sched

import (
	"fmt"

	"github.com/iskra-engine/iskra/internal/job"
)

// TaskError ends a job one of whose tasks failed too often, or beyond hope.
type TaskError struct {
	Job       string
	Stage     job.StageID
	StageName string
	Partition int
	Attempts  int            // that failed
	Executor  job.ExecutorID // of the last one
	Failure   *job.Failure
}

func (e *TaskError) Error() string {
	times := "on"
	if e.Attempts > 1 {
		times = fmt.Sprintf("%d times, last on", e.Attempts)
	}
	return fmt.Sprintf("job %q, stage %d (%s): partition %d failed %s executor %d: %v",
		e.Job, e.Stage, e.StageName, e.Partition, times, e.Executor, e.Failure)
}

func (e *TaskError) Unwrap() error { return e.Failure }

// StageError ends a job one of whose stages failed too often or has nowhere to run.
type StageError struct {
	Job       string
	Stage     job.StageID
	StageName string
	Problem   string
	Failure   *job.Failure // the last one behind the problem; may be nil
}

func (e *StageError) Error() string {
	text := fmt.Sprintf("job %q, stage %d (%s): %s", e.Job, e.Stage, e.StageName, e.Problem)
	if e.Failure == nil {
		return text
	}
	return text + ": " + e.Failure.Error()
}

func (e *StageError) Unwrap() error {
	if e.Failure == nil {
		return nil
	}
	return e.Failure
}

// RollbackError ends a job whose input changed after its tasks had begun to act
// on the outside world, so that running them again could lose or double rows.
type RollbackError struct {
	Job         string
	Shuffle     job.ShuffleID
	ShuffleName string
	Partition   int // of the map stage
}

func (e *RollbackError) Error() string {
	return fmt.Sprintf("job %q: partition %d of shuffle %d (%s) was lost and came out different when recomputed, "+
		"after tasks had acted on the old rows; make the steps before that shuffle deterministic, or checkpoint them",
		e.Job, e.Partition, e.Shuffle, e.ShuffleName)
}

// ResultSizeError ends a job whose results exceed [Config.MaxResultBytes].
type ResultSizeError struct {
	Job          string
	Bytes, Limit int64
}

func (e *ResultSizeError) Error() string {
	return fmt.Sprintf("job %q: its results have reached %d bytes, over the limit of %d; "+
		"bring less to the driver, or raise spark.driver.maxResultSize", e.Job, e.Bytes, e.Limit)
}
