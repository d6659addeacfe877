package sched

// dispatch fills free slots one at a time, so that every launch is made on a
// fresh ranking.
func (s *Scheduler) dispatch() {
	for s.cluster.free > 0 && s.launchBest() {
	}
	s.lend()
}

// launchBest launches from the best-ranked task set that will take a free slot.
func (s *Scheduler) launchBest() bool {
	for _, p := range s.pools.ready {
		for _, set := range p.ready {
			if !set.spec.Barrier {
				if s.launchPending(set) || s.launchSpeculative(set) {
					return true
				}
			} else if set.pending.count <= s.cluster.slots {
				// Slots are held back for it, or smaller sets could starve it for ever.
				return s.launchBarrier(set)
			}
		}
	}
	return false
}

func (s *Scheduler) launchPending(set *taskSet) bool {
	at, ok := s.place(set)
	if !ok {
		s.noteDeclined(set)
		return false
	}
	s.launch(set, at)
	s.noteLaunched(set, at.locality)
	return true
}

// place takes the pending task with the best locality on any idle executor.
func (s *Scheduler) place(set *taskSet) (at placement, ok bool) {
	q, failures := &set.pending, set.stage.failures

	// Asking the next task first spares a small job a search of a big cluster.
	if q.counts[processLocal] > 0 && s.cluster.idle.first != s.cluster.idle.last {
		if index, ok := q.nextFussy(); ok {
			if e, _ := q.preference(set.stage.partition(index), &s.cluster); e != nil && e.free() > 0 {
				if index, ok := q.take(processLocal, e, failures); ok {
					return placement{index: index, executor: e, locality: processLocal}, true
				}
			}
		}
	}
	worst := s.worstLocality(set)
	for level := range localities {
		if !set.offers(level, worst) {
			continue
		}
		at.executor = q.scans[level].find(&s.cluster.idle, func(e *executor) bool {
			at.index, ok = q.take(level, e, failures)
			return ok
		})
		if ok {
			at.locality = level
			break
		}
	}
	return at, ok
}

// offers reports whether the set has tasks that it would run at a locality.
func (set *taskSet) offers(level, worst locality) bool {
	return set.pending.counts[level] > 0 && (level <= worst || level == noPreference)
}
