package executor

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/mem"
)

type work func(job.Task) error

func (w work) Run(t job.Task) ([]byte, error) { return []byte("result"), w(t) }

func succeed(job.Task) error { return nil }

// A fixture is an executor of one slot, on a fake clock.
type fixture struct {
	*Executor
	notices chan Notice
	last    job.TaskID
}

func withExecutor(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{notices: make(chan Notice, 100)}
		f.Executor = New(Config{
			ID: 1, Slots: 1, Memory: mem.NewPool(8 << 20), LocalDirs: []string{t.TempDir()},
			Notify: func(n Notice) { f.notices <- n },
		})
		defer f.Close()
		test(t, f)
	})
}

func (f *fixture) launch(w work, ahead bool) job.TaskID {
	f.last++
	set := &job.TaskSet{
		ID: job.TaskSetID(f.last), Work: w,
		Inputs: map[job.ShuffleID][]job.MapOutput{7: {{Executor: 1, Task: 99}}},
	}
	f.Handle(Define{set})
	f.Handle(Run{Task: f.last, Set: set.ID, Ahead: ahead})
	return f.last
}

// next skips notices until one of type N.
func next[N Notice](f *fixture) N {
	for {
		if n, ok := (<-f.notices).(N); ok {
			return n
		}
	}
}

func (f *fixture) requireEnd(t *testing.T, task job.TaskID, outcome job.Outcome) Ended {
	t.Helper()
	ended := next[Ended](f)
	if r := ended.Report; r.Task != task || r.Outcome != outcome {
		t.Fatalf("task %d ended with outcome %d (%v), want task %d with %d", r.Task, r.Outcome, r.Failure, task, outcome)
	}
	return ended
}

func TestFailedTaskLeavesNothingButItsReport(t *testing.T) {
	for _, c := range []struct {
		fail    work
		outcome job.Outcome
		message string
	}{
		{func(job.Task) error { return errors.New("bad row") }, job.Failed, "bad row"},
		{func(job.Task) error { return job.Permanent(errors.New("bad row")) }, job.Fatal, "bad row"},
		{func(job.Task) error { panic("bad row") }, job.Failed, "executor_test.go"},
		{func(job.Task) error { runtime.Goexit(); return nil }, job.Failed, "Goexit"},
		{func(t job.Task) error { t.ReadShuffle(7, 0, nil); return nil }, job.FetchFailed, "output 0 of shuffle 7"},
	} {
		withExecutor(t, func(t *testing.T, f *fixture) {
			ended := f.requireEnd(t, f.launch(func(t job.Task) error {
				t.Accumulate([]job.Update{{Accumulator: 1}})
				t.Reserve().Resize(1000)
				t.Output().Append(0, block.Page{Data: make([]byte, 1000)})
				return c.fail(t)
			}, false), c.outcome)
			if failure := ended.Report.Failure.Error(); !strings.Contains(failure, c.message) {
				t.Errorf("the failure %q lacks %q", failure, c.message)
			}
			if used := f.config.Memory.Used(); ended.Report.Result != nil || ended.Updates != nil || used != 0 {
				t.Errorf("after %q, %d bytes are in use and the driver hears %+v", c.message, used, ended)
			}
			f.requireEnd(t, f.launch(succeed, false), job.Succeeded)
		})
	}
}

func TestTaskSentAheadRunsOnlyIfItsTurnComesSoon(t *testing.T) {
	withExecutor(t, func(t *testing.T, f *fixture) {
		sleep := func(d time.Duration) work { return func(job.Task) error { time.Sleep(d); return nil } }
		short, behindShort := f.launch(sleep(aheadWait/2), false), f.launch(succeed, true)
		f.requireEnd(t, short, job.Succeeded)
		f.requireEnd(t, behindShort, job.Succeeded)

		long, behindLong, firm := f.launch(sleep(time.Minute), false), f.launch(succeed, true), f.launch(succeed, false)
		sent := time.Now()
		if f.requireEnd(t, behindLong, job.Returned); time.Since(sent) != aheadWait {
			t.Errorf("it was returned after %v, want %v", time.Since(sent), aheadWait)
		}
		f.requireEnd(t, long, job.Succeeded)
		f.requireEnd(t, firm, job.Succeeded)
	})
}

func TestKilledTaskNeverSucceeds(t *testing.T) {
	withExecutor(t, func(t *testing.T, f *fixture) {
		running := f.launch(func(t job.Task) error { t.CanCommit(); return nil }, false)
		queued := f.launch(func(job.Task) error { t.Error("a killed task was started"); return nil }, false)
		next[AskCommit](f)
		f.Handle(Kill{queued})
		f.Handle(Kill{running})
		f.requireEnd(t, running, job.Killed)
		f.requireEnd(t, queued, job.Killed)
	})
}

func TestDeniedCommitCannotBeIgnored(t *testing.T) {
	withExecutor(t, func(t *testing.T, f *fixture) {
		for granted, outcome := range map[bool]job.Outcome{true: job.Succeeded, false: job.CommitDenied} {
			task := f.launch(func(t job.Task) error { t.CanCommit(); return nil }, false)
			f.Handle(Answer{Task: next[AskCommit](f).Task, Granted: granted})
			f.requireEnd(t, task, outcome)
		}
	})
}

func TestSharedValueIsDecodedOnceAndAccountedUntilDropped(t *testing.T) {
	withExecutor(t, func(t *testing.T, f *fixture) {
		driver := block.NewStore(nil, nil)
		driver.Create(SharedKey(5), block.InMemory, mem.NewPool(0).NewAccount().Reserve(mem.Cache, 0)).Finish()
		f.ReadFrom(driver)
		decoded := 0
		for range 2 {
			f.requireEnd(t, f.launch(func(t job.Task) error {
				_, err := t.SharedValue(5, func([]byte) (any, int64, error) { decoded++; return nil, 1000, nil })
				return err
			}, false), job.Succeeded)
		}
		held := f.config.Memory.Used()
		f.Handle(DropAll{Kind: block.Shared, ID: 5})
		if synctest.Wait(); decoded != 1 || held < 1000 || f.config.Memory.Used() != 0 {
			t.Errorf("it was decoded %d times, and held %d bytes and then %d", decoded, held, f.config.Memory.Used())
		}
	})
}
