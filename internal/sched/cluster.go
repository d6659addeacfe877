package sched

import (
	"time"

	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/job"
)

type executor struct {
	id      job.ExecutorID
	host    *host
	remote  bool
	slots   int // tasks that it runs at a time
	running int // more than slots when tasks were sent ahead, or have borrowed a core

	// doubtedUpTo is the last task launched before the executor was found
	// unreachable. Map outputs of tasks up to it are not to be relied on.
	doubtedUpTo job.TaskID

	lost, condemned, excluded bool
	shunned                   bool // excluded only for being out of reach

	retirement *retirement
	idleSince  time.Time // of its arrival, or the end of its latest task

	exclusion *timer      // ends the exclusion
	failures  []time.Time // that count towards one

	idleLink
}

func (e *executor) stays() bool  { return !e.lost && !e.condemned && e.retirement == nil }
func (e *executor) usable() bool { return e.stays() && !e.excluded }

func (e *executor) free() int {
	if !e.usable() {
		return 0
	}
	return max(e.slots-e.running, 0)
}

type host struct {
	name, rack string
	alone      []string // just name, as a list of preferred hosts
	executors  []*executor
}

// A cluster is the executors, with running totals so that nothing need scan them.
type cluster struct {
	executors map[job.ExecutorID]*executor
	hosts     map[string]*host // those with an executor
	idle      idleQueue        // executors with a free slot
	usable    int              // executors that have slots
	slots     int              // of those
	free      int
}

func (s *Scheduler) addExecutor(added ExecutorAdded) {
	c := &s.cluster
	if c.executors[added.ID] != nil {
		return
	}
	h := c.hosts[added.Host]
	if h == nil {
		h = &host{name: added.Host, rack: added.Rack, alone: []string{added.Host}}
		c.hosts[h.name] = h
	}
	e := &executor{id: added.ID, host: h, remote: added.Remote, idleSince: s.now}
	c.executors[e.id] = e
	h.executors = append(h.executors, e)
	c.change(e, func() { e.slots = added.Cores / s.config.TaskCores })
	s.recheckPlacement = true
	s.publish(event.ExecutorAdded{
		Time: s.now, Executor: int(e.id), Host: added.Host, Cores: added.Cores,
		Name: added.Name, Memory: added.Memory, Reservable: added.Reservable, Page: added.Page,
	})
	s.applyHostExclusion(h)
}

func (c *cluster) remove(e *executor) {
	c.change(e, func() { e.lost = true })
	delete(c.executors, e.id)
	if e.host.executors = without(e.host.executors, e); len(e.host.executors) == 0 {
		delete(c.hosts, e.host.name)
	}
}

// occupy adds to an executor's running tasks.
func (c *cluster) occupy(e *executor, tasks int) {
	if tasks > 0 {
		// Going to the back of the queue is what spreads tasks.
		c.idle.remove(e)
	}
	c.change(e, func() { e.running += tasks })
}

// change applies a change to e and keeps the totals and the idle queue true.
func (c *cluster) change(e *executor, apply func()) {
	c.count(e, -1)
	apply()
	c.count(e, +1)
	if e.free() > 0 {
		c.idle.add(e)
	} else {
		c.idle.remove(e)
	}
}

func (c *cluster) count(e *executor, sign int) {
	if e.usable() && e.slots > 0 {
		c.usable += sign
		c.slots += sign * e.slots
		c.free += sign * e.free()
	}
}
