package sched

import (
	"slices"
	"time"
)

// stragglers are the tasks of a stage that deserve a second, simultaneous attempt.
type stragglers struct {
	indexes []int
	scan    idleScan
	timer   *timer
}

func (s *Scheduler) watchStragglers(set *taskSet) {
	if !s.config.Speculation || set.spec.Barrier || len(set.stage.parts) < 2 {
		return
	}
	set.slow.timer = s.after(s.config.SpeculationInterval, func() {
		s.findStragglers(set)
		s.watchStragglers(set)
	})
}

func (s *Scheduler) findStragglers(set *taskSet) {
	st := set.stage
	quorum := max(int(s.config.SpeculationQuantile*float64(len(st.parts))), 1)
	if len(st.parts)-st.missing < quorum || len(st.runTimes) == 0 {
		return
	}
	slices.Sort(st.runTimes)
	median := st.runTimes[len(st.runTimes)/2]
	threshold := max(time.Duration(s.config.SpeculationMultiplier*float64(median)), s.config.SpeculationMinRuntime)

	set.slow.indexes, set.slow.scan = set.slow.indexes[:0], idleScan{}
	for i := range st.parts {
		if t := st.parts[i].soleAttempt(); t != nil && s.now.Sub(t.launched) > threshold {
			set.slow.indexes = append(set.slow.indexes, i)
		}
	}
	s.pools.update(set, 0)
}

// soleAttempt returns the partition's running task if a second one could
// overtake it, which it cannot once the first has the right to commit.
func (p *part) soleAttempt() *task {
	if p.running == nil || p.running.sibling != nil || p.committer != 0 {
		return nil
	}
	return p.running
}

// launchSpeculative copies a straggler to another host, as its own may be the cause.
func (s *Scheduler) launchSpeculative(set *taskSet) bool {
	slow, st := &set.slow, set.stage
	if len(slow.indexes) == 0 {
		return false
	}
	found := -1
	e := slow.scan.find(&s.cluster.idle, func(e *executor) bool {
		found = slices.IndexFunc(slow.indexes, func(index int) bool {
			t := st.parts[index].soleAttempt()
			return t != nil && t.executor.host.name != e.host.name && st.failures.allows(index, e)
		})
		return found >= 0
	})
	if e == nil {
		return false
	}
	index := slow.indexes[found]
	slow.indexes = slices.Delete(slow.indexes, found, found+1)
	s.launch(set, placement{index: index, executor: e, locality: anywhere, speculative: true})
	return true
}

// dropStraggler withdraws the wish to copy a task that has ended.
func (s *Scheduler) dropStraggler(t *task) {
	if set := t.set.stage.set; set != nil && len(set.slow.indexes) > 0 {
		set.slow.indexes = without(set.slow.indexes, t.index)
		s.pools.update(set, 0)
	}
}
