package driver

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/executor"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/sched"
	"github.com/iskra-engine/iskra/internal/ship"
)

// A member is an executor as the driver sees it. Exactly one of local and
// remote is set.
type member struct {
	id     job.ExecutorID
	local  *executor.Executor
	remote *remote
}

// send passes on a command other than Define, which alone can fail to encode.
func (m *member) send(c executor.Command) {
	if m.local != nil {
		m.local.Handle(c)
		return
	}
	data, err := ship.Marshal(c)
	if err != nil {
		panic(fmt.Sprintf("cannot encode %T: %v", c, err))
	}
	m.remote.link.Send(0, data)
}

func (d *Driver) sendTo(id job.ExecutorID, c executor.Command) {
	if m := d.executors[id]; m != nil {
		m.send(c)
	}
}

func (d *Driver) sendAll(c executor.Command) {
	for _, m := range d.executors {
		m.send(c)
	}
}

// taskSet tracks where a task set has been sent.
type taskSet struct {
	*job.TaskSet
	encoded []byte
	known   map[job.ExecutorID]bool
	barrier barrier
}

func (s *taskSet) define(m *member) (err error) {
	if s.known[m.id] {
		return nil
	}
	define := executor.Define{Set: s.TaskSet}
	if m.local != nil {
		m.local.Handle(define)
	} else {
		if s.encoded == nil {
			if s.encoded, err = ship.Marshal[executor.Command](define); err != nil {
				return err
			}
		}
		m.remote.link.Send(0, s.encoded)
	}
	s.known[m.id] = true
	return nil
}

// step gives the scheduler an event and carries out its actions. It reports
// whether the event was a success that counts. The caller holds the lock.
func (d *Driver) step(e sched.Event) (accepted bool) {
	var consequences []sched.Event
	for _, action := range d.scheduler.Handle(time.Now(), e) {
		switch a := action.(type) {
		case sched.Launch:
			if err := d.launch(a); err != nil {
				failure := &job.Failure{Message: "cannot send the task: " + err.Error(), Cause: err}
				consequences = append(consequences, sched.TaskEnded{Report: job.Report{Task: a.Launch.Task, Outcome: job.Fatal, Failure: failure}})
			}
		case sched.Publish:
			d.publish(a.Event)
		case sched.TaskAccepted:
			accepted = true
		case sched.JobEnded:
			d.jobs[a.ID].ended <- a
			delete(d.jobs, a.ID)
		case sched.ForgetTaskSet:
			d.forget(a.ID)
		case sched.KillTask:
			d.sendTo(a.Executor, executor.Kill{Task: a.Task})
		case sched.CommitAnswer:
			d.sendTo(a.Executor, executor.Answer{Task: a.Task, Granted: a.Granted})
		case sched.DropOutput:
			d.sendTo(a.Executor, executor.Drop{Key: executor.OutputKey(a.Shuffle, a.Task)})
		case sched.DropBlock:
			d.sendTo(a.Executor, executor.Drop{Key: executor.CacheKey(a.Block)})
		case sched.KillExecutor:
			if m := d.executors[a.Executor]; m != nil {
				m.remote.retired = a.Retired
				d.backend.kill(m, a.Reason)
			}
		case sched.HandOver:
			d.sendTo(a.To, executor.Adopt{From: a.From, Blocks: a.Blocks})
		case sched.RequestExecutors:
			d.backend.request(a)
		}
	}
	for _, e := range consequences {
		d.step(e)
	}
	// A timer that fires early is harmless, so it is moved only forwards.
	if at, ok := d.scheduler.Deadline(); ok && d.failure != ErrStopped && (d.timerAt.IsZero() || at.Before(d.timerAt)) {
		d.timerAt = at
		d.timer.Reset(time.Until(at))
	}
	return accepted
}

func (d *Driver) tick() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timerAt = time.Time{}
	d.step(sched.Tick{})
}

func (d *Driver) launch(a sched.Launch) error {
	set := d.sets[a.Set.ID]
	if set == nil {
		set = &taskSet{TaskSet: a.Set, known: map[job.ExecutorID]bool{}}
		d.sets[a.Set.ID] = set
	}
	m := d.executors[a.Executor]
	if err := set.define(m); err != nil {
		return err
	}
	m.send(executor.Run(a.Launch))
	return nil
}

func (d *Driver) forget(id job.TaskSetID) {
	if set := d.sets[id]; set != nil {
		delete(d.sets, id)
		for holder := range set.known {
			d.sendTo(holder, executor.Forget{Set: id})
		}
	}
}

// hear takes a notice from an executor. One that has been given up for lost is
// not heard again.
func (d *Driver) hear(from job.ExecutorID, notice executor.Notice) {
	d.mu.Lock()
	defer d.mu.Unlock()
	m := d.executors[from]
	if m == nil {
		return
	}
	switch n := notice.(type) {
	case executor.Ended:
		set := d.sets[n.Launch.Set]
		if d.step(sched.TaskEnded{Report: n.Report}) {
			d.ledger.recordTask(set.TaskSet, n.Launch.Partition, n.Updates)
			if set.Barrier {
				set.barrier.leave(d)
			}
		}
	case executor.Computed:
		d.ledger.recordBlock(n.Block, n.Updates)
		if n.Stored {
			d.step(sched.BlockStored{Executor: from, Block: n.Block, Memory: n.Memory, Disk: n.Disk})
		}
	case executor.Spilled:
		d.step(sched.BlockSpilled{Executor: from, Block: n.Block, Disk: n.Disk})
	case executor.Evicted:
		d.step(sched.BlockDropped{Executor: from, Block: n.Block})
	case executor.Damaged:
		slog.Warn("a cached partition is corrupt and will be computed again", "executor", n.Holder, "partition", n.Block.Partition)
		if n.Holder != from { // which has dropped its own, and may by now have a sound one
			d.sendTo(n.Holder, executor.Drop{Key: executor.CacheKey(n.Block)})
		}
		d.step(sched.BlockDropped{Executor: n.Holder, Block: n.Block})
	case executor.AskCommit:
		d.step(sched.CommitRequested{Task: n.Task})
	case executor.Gather:
		set := d.sets[n.Launch.Set]
		set.barrier.arrive(d, arrival{from, n}, set.Partitions)
	case executor.Adopted:
		d.step(sched.HandedOver{From: n.From, To: from, Copies: n.Copies})
	case executor.Measured:
		d.publish(event.ExecutorMeasured{
			Time: time.Now(), Executor: int(from), Heap: n.Heap, Reserved: n.Reserved, Disk: n.Disk, CPUTime: n.CPUTime, GCTime: n.GCTime,
		})
	case executor.Profiled:
		m.remote.profiles[n.Request] <- n
		delete(m.remote.profiles, n.Request)
	}
}
