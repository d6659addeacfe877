package sched

import (
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/job"
)

func TestQueueAheadIsBoundedAndRecoversFromReturns(t *testing.T) {
	const cores = 2
	r := newRig(DefaultConfig(), 1, cores)
	r.runTime = time.Microsecond
	expect := func(when string, want int) {
		t.Helper()
		if len(r.running) != want {
			t.Fatalf("%s, the executor has %d tasks, want %d", when, len(r.running), want)
		}
	}
	r.submit(wholeJob(&job.Node{Partitions: 10_000}))
	r.finishOne()
	expect("after a tiny task", cores*(1+maxAheadPerSlot))

	queued := r.running[cores:]
	r.running = r.running[:cores:cores]
	for _, id := range queued {
		r.send(TaskEnded{job.Report{Task: id, Outcome: job.Returned}})
	}
	for range calmTasks - 1 {
		r.finishOne()
		expect("soon after returning some", cores)
	}
	r.finishOne()
	expect("once calm", cores*(1+maxAheadPerSlot))
}
