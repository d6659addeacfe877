package driver

import (
	"testing"

	"github.com/iskra-engine/iskra/internal/job"
)

// lineage is a map stage, a shuffle, a cache and a result.
var (
	lineage = &job.Job{Final: &job.Node{Narrow: []job.Narrow{{
		Parent: &job.Node{Cache: 2, Shuffles: []*job.Shuffle{{ID: 1, Map: &job.Node{}}}},
	}}}}
	mapSet = &job.TaskSet{Job: 1, Output: 1}
)

func adds(text string) []job.Update { return []job.Update{{Data: []byte(text)}} }

func requireSettled(t *testing.T, l *ledger, id job.ID, j *job.Job, want string) {
	t.Helper()
	got := ""
	for _, u := range l.settle(id, j) {
		got += string(u.Data)
	}
	if got != want {
		t.Errorf("job %d adds %q, want %q", id, got, want)
	}
}

func TestLedgerSettlesParentsFirstAndByPartition(t *testing.T) {
	var l ledger
	l.recordTask(&job.TaskSet{Job: 1}, 0, adds("d"))
	l.recordBlock(job.CachedBlock{Cache: 2}, adds("c"))
	l.recordTask(mapSet, 1, adds("b"))
	l.recordTask(mapSet, 0, adds("a"))
	requireSettled(t, &l, 2, &job.Job{Final: &job.Node{}}, "")
	requireSettled(t, &l, 1, lineage, "abcd")
}

func TestLedgerKeepsTheAttemptWhoseRowsWereUsed(t *testing.T) {
	var l ledger
	l.recordTask(mapSet, 0, adds("x"))
	l.recordTask(mapSet, 0, adds("a"))
	l.recordTask(mapSet, 1, adds("x"))
	l.recordTask(mapSet, 1, nil)
	l.recordBlock(job.CachedBlock{Cache: 2, Version: 1}, adds("b"))
	l.recordBlock(job.CachedBlock{Cache: 2, Version: 0}, adds("x")) // late, from before a rollback
	requireSettled(t, &l, 1, lineage, "ab")
}

func TestLedgerIgnoresRecomputationInALaterJob(t *testing.T) {
	var l ledger
	for id, want := range []string{"abc", "c"} {
		l.recordTask(mapSet, 0, adds("a"))
		l.recordBlock(job.CachedBlock{Cache: 2}, adds("b"))
		l.recordTask(&job.TaskSet{Job: job.ID(id + 1)}, 0, adds("c"))
		requireSettled(t, &l, job.ID(id+1), lineage, want)
	}
	l.forget(source{shuffle: 1})
	l.forget(source{cache: 2})
	if len(l.open)+len(l.settled) > 0 {
		t.Errorf("with everything released, the ledger holds %v", l)
	}
}
