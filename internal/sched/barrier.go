package sched

import "fmt"

// prepareBarrier discards what earlier attempts at a barrier stage achieved,
// since its tasks can only run all together. It reports whether they can.
func (s *Scheduler) prepareBarrier(st *stage) bool {
	if len(st.parts) < st.node.Partitions {
		s.abortStage(st, fmt.Sprintf("a barrier stage must run all its %d partitions, but the action asks for %d",
			st.node.Partitions, len(st.parts)), nil)
		return false
	}
	s.killAll(st)
	switch {
	case st.missing == len(st.parts):
	case st.job != nil:
		s.discardResults(st.job)
	default:
		s.dropAllOutputs(st.output)
		s.supersedeOutdated("a barrier stage that it reads has to run again")
	}
	return true
}

// launchBarrier launches all the set's tasks, or none. Each goes where it
// prefers if there is room, but none waits for that.
func (s *Scheduler) launchBarrier(set *taskSet) bool {
	q := &set.pending
	if q.count > s.cluster.free {
		return false
	}
	for level := range localities {
		for q.counts[level] > 0 {
			at := placement{locality: level}
			at.executor = q.scans[level].find(&s.cluster.idle, func(e *executor) (ok bool) {
				at.index, ok = q.take(level, e, nil)
				return ok
			})
			if at.executor == nil {
				break
			}
			s.launch(set, at)
		}
	}
	return true
}
