package sched

// localityDelay is the state of delay scheduling for one task set: it declines
// idle slots for a while in the hope of one nearer to its data.
type localityDelay struct {
	level    locality // the worst that it accepts for now
	declined bool     // a slot, since the last time that none was left idle
	timer    *timer
}

// worstLocality skips the levels at which the set has nothing to wait for.
func (s *Scheduler) worstLocality(set *taskSet) locality {
	if s.config.LocalityWait <= 0 {
		return anywhere
	}
	level := set.delay.level
	for level < anywhere && (level == noPreference || set.pending.counts[level] == 0) {
		level++
	}
	return level
}

func (s *Scheduler) noteDeclined(set *taskSet) {
	d := &set.delay
	level := s.worstLocality(set)
	if level == anywhere {
		return
	}
	d.declined = true
	if !d.timer.armed() {
		d.timer = s.after(s.config.LocalityWait, func() { d.level = level + 1 })
	}
}

// noteLaunched restarts the wait only if the set is using all that it is
// offered. Restarting at every launch would let one busy executor with a long
// queue of local tasks keep the rest of the cluster idle.
func (s *Scheduler) noteLaunched(set *taskSet, level locality) {
	if s.cluster.free > 0 {
		return
	}
	d := &set.delay
	if !d.declined && level != noPreference {
		s.timers.stop(d.timer)
		d.level = level
	}
	d.declined = false
}
