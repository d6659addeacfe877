package sched

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/job"
)

// A taskSet is one attempt at a stage. It is open while it is its stage's set.
type taskSet struct {
	spec    *job.TaskSet
	stage   *stage
	pool    *pool
	running int  // killed tasks included
	ranked  bool // in its pool, for having tasks to launch

	secretive, pausable bool // as its job is

	sources []source
	pending pending
	delay   localityDelay
	pace    pace
	slow    stragglers

	placementWait *timer // runs while some task has nowhere to go
}

// A source is a shuffle or cache in a snapshot, by its count of losses.
type source struct {
	losses *int
	then   int
}

// outdated reports whether something in the set's snapshot has been lost.
func (set *taskSet) outdated() bool {
	for _, src := range set.sources {
		if *src.losses != src.then {
			return true
		}
	}
	return false
}

// reads reports whether the set's snapshot names an executor.
func (set *taskSet) reads(id job.ExecutorID) bool {
	for _, outputs := range set.spec.Inputs {
		if slices.ContainsFunc(outputs, func(out job.MapOutput) bool { return out.Executor == id }) {
			return true
		}
	}
	for _, state := range set.spec.Caches {
		if slices.Contains(state.Holders, id) {
			return true
		}
	}
	return false
}

func (set *taskSet) open() bool { return set.stage.set == set }

func (s *Scheduler) openSet(st *stage, view *surveyor) {
	barrier := view.barrier()
	if barrier && !s.prepareBarrier(st) {
		return
	}
	owner := st.liveOwner()
	s.lastSet++
	set := &taskSet{stage: st, pool: s.pools.join(owner.spec.Pool), secretive: owner.spec.Secretive, pausable: owner.spec.Pausable, spec: &job.TaskSet{
		ID: s.lastSet, Job: owner.id, Stage: s.stageID(st), Attempt: st.history.attempts,
		Partitions: st.node.Partitions, Barrier: barrier, Work: st.work, Setup: owner.spec.Setup,
	}}
	if st.output != nil {
		set.spec.Output, set.spec.Buckets = st.output.id, st.output.buckets
	}
	set.takeSnapshot(view)
	st.history.attempts++
	st.set = set

	set.pending.init(len(st.parts), view.locate())
	for i := len(st.parts) - 1; i >= 0; i-- {
		// A partition that an older attempt is still running is left to it.
		if p := &st.parts[i]; !p.done && p.running == nil {
			set.pending.push(i, st.partition(i), &s.cluster)
		}
	}
	s.pools.update(set, 0)
	s.watchStragglers(set)
	s.recheckPlacement = s.recheckPlacement || s.mayLackPlacement(set)
	s.publish(event.StageStarted{
		Time: s.now, Job: int64(owner.id), Stage: int64(set.spec.Stage), Attempt: set.spec.Attempt,
		Writes: int64(set.spec.Output), Name: st.name, Pool: set.pool.Name, Tasks: st.missing, Partitions: len(st.parts),
	})
}

func (set *taskSet) takeSnapshot(view *surveyor) {
	if len(view.inputs) > 0 {
		set.spec.Inputs = make(map[job.ShuffleID][]job.MapOutput, len(view.inputs))
	}
	for _, in := range view.inputs {
		set.spec.Inputs[in.spec.ID] = in.shuffle.snapshot()
		set.sources = append(set.sources, source{&in.shuffle.losses, in.shuffle.losses})
	}
	for i := range view.nodes {
		c := view.nodes[i].cache
		if c == nil {
			continue
		}
		if set.spec.Caches == nil {
			set.spec.Caches = map[job.CacheID]job.CacheState{}
		}
		set.spec.Caches[c.id] = c.snapshot()
		set.sources = append(set.sources, source{&c.losses, c.losses})
	}
}

// closeSet stops the stage's open set, if any, from launching tasks. An empty
// problem means that the stage is complete.
func (s *Scheduler) closeSet(st *stage, problem string) {
	set := st.set
	if set == nil {
		return
	}
	st.set = nil
	s.timers.stop(set.delay.timer)
	s.timers.stop(set.slow.timer)
	s.timers.stop(set.placementWait)
	set.sources, set.pending, set.slow = nil, pending{}, stragglers{}
	s.pools.update(set, 0)
	s.publish(event.StageEnded{Time: s.now, Stage: int64(set.spec.Stage), Attempt: set.spec.Attempt, Error: shown(problem, set.secretive)})
	s.forgetIfSpent(set)
}

func (s *Scheduler) forgetIfSpent(set *taskSet) {
	if set.running == 0 && !set.open() {
		s.pools.leave(set.pool)
		s.emit(ForgetTaskSet{ID: set.spec.ID})
	}
}

// requeue makes an unfinished partition pending again, unless an attempt at it
// is still running. With no open set there is nothing to do: the next one takes
// up whatever is unfinished.
func (s *Scheduler) requeue(st *stage, index int) {
	set := st.set
	if set == nil || st.parts[index].done || st.parts[index].running != nil {
		return
	}
	if set.spec.Barrier {
		s.abandonAttempt(st, "one of its barrier tasks was lost")
		return
	}
	set.pending.push(index, st.partition(index), &s.cluster)
	s.pools.update(set, 0)
	s.recheckPlacement = s.recheckPlacement || s.mayLackPlacement(set)
}
