package sched

import "time"

const (
	// aheadWork is how much work is queued per core: enough to cover a round
	// trip, and too little to matter to another pool.
	aheadWork       = time.Millisecond
	maxAheadPerSlot = 64

	// calmTasks is how many short tasks in a row show that whatever made an
	// executor return a task has passed.
	calmTasks = 32
)

// pace is what a task set has learnt about the length of its tasks.
type pace struct {
	tasks   int
	runTime time.Duration
	holdFor int // short tasks, before any is sent ahead again
}

func (p *pace) finished(runTime time.Duration) {
	p.tasks++
	p.runTime += runTime
	if p.holdFor > 0 {
		if p.holdFor--; runTime > aheadWork {
			p.holdFor = calmTasks
		}
	}
}

func (p *pace) returned() { p.holdFor = calmTasks }

// depth returns how many tasks to queue behind each running one.
func (p *pace) depth() int {
	if p.tasks == 0 || p.holdFor > 0 {
		return 0
	}
	mean := max(p.runTime/time.Duration(p.tasks), 1)
	return int(min(aheadWork/mean, maxAheadPerSlot))
}

// sendAhead tops up the queue of a remote executor that has just finished a
// task, so that its cores do not idle for a round trip between short tasks. It
// does so only while no other task set could want those cores.
func (s *Scheduler) sendAhead(e *executor) {
	set := s.pools.sole()
	if set == nil || set.spec.Barrier || !e.remote || !e.usable() || e.free() > 0 {
		return
	}
	q := &set.pending
	limit := min(set.pace.depth()*e.slots, q.count*e.slots/s.cluster.slots)
	worst := s.worstLocality(set)
	for level := range localities {
		for e.running-e.slots < limit && set.offers(level, worst) {
			index, ok := q.take(level, e, set.stage.failures)
			if !ok {
				break
			}
			s.launch(set, placement{index: index, executor: e, locality: level, ahead: true})
		}
	}
}
