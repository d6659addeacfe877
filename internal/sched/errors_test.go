package sched

import (
	"errors"
	"io"
	"testing"

	"github.com/iskra-engine/iskra/internal/job"
)

func TestJobErrorsWrapTheirCauses(t *testing.T) {
	failure := &job.Failure{Message: "boom", Cause: io.ErrShortWrite}
	for _, outcome := range []job.Outcome{job.Fatal, job.FetchFailed} {
		config := DefaultConfig()
		config.MaxStageAttempts = 1
		r := newRig(config, 1, 1)
		r.submit(wholeJob(&job.Node{Partitions: 1}))
		r.send(TaskEnded{job.Report{Task: r.running[0], Outcome: outcome, Failure: failure}})
		err := r.ended[0].Err
		if got, _ := errors.AsType[*job.Failure](err); got != failure || !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%q does not wrap the task's failure", err)
		}
	}
}
