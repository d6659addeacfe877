package sched

// lend starts a task for each pool that has none while another has several, on the core of
// one of those, which pauses meanwhile. Else a short query would wait at each of its
// stages for some long task to end. Both jobs must be [job.Job.Pausable].
func (s *Scheduler) lend() {
	for s.pools.fair && s.cluster.free == 0 && len(s.pools.ready) > 0 {
		p := s.pools.ready[0]
		if set := p.ready[0]; p.running > 0 || !set.pausable || set.spec.Barrier || !s.borrow(set) {
			return
		}
	}
}

func (s *Scheduler) borrow(set *taskSet) bool {
	lender := s.bestLender()
	if lender == nil {
		return false
	}
	worst := s.worstLocality(set)
	for level := range localities {
		if !set.offers(level, worst) {
			continue
		}
		if index, ok := set.pending.take(level, lender.executor, set.stage.failures); ok {
			lender.lends, lender.set.pool.lent = true, lender.set.pool.lent+1
			s.launch(set, placement{index: index, executor: lender.executor, locality: level, lender: lender})
			return true
		}
	}
	return false
}

// bestLender returns the newest task of the pool that has the most, if that can spare one.
func (s *Scheduler) bestLender() (best *task) {
	spare := func(t *task) int { return t.set.pool.running - t.set.pool.lent - max(t.set.pool.MinShare, 1) }
	for _, t := range s.tasks {
		// A negative weight puts a pool before all others.
		if !t.set.pausable || t.set.spec.Barrier || t.lends || t.ahead || t.lender != nil || !t.executor.usable() || t.set.pool.Weight < 0 || spare(t) < 1 {
			continue
		}
		if best == nil || spare(t) > spare(best) || spare(t) == spare(best) && t.id > best.id {
			best = t
		}
	}
	return best
}

// endLoan is for a task that has ended, whichever side of one it was on.
func (t *task) endLoan() {
	for _, side := range []*task{t, t.lender} {
		if side != nil && side.lends {
			side.lends, side.set.pool.lent = false, side.set.pool.lent-1
		}
	}
}
