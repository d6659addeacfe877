package sched

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/job"
)

// Allocation is the policy of dynamic allocation.
type Allocation struct {
	Min, Initial, Max int     // executors
	Ratio             float64 // of waiting and running tasks, which are to have a slot
	ExecutorCores     int     // assumed while there is no executor

	// More are requested once tasks have waited for Backlog, and then every
	// SustainedBacklog, twice as many each time.
	Backlog, SustainedBacklog time.Duration

	// An executor retires when it has had no task for Idle. One that holds cached
	// blocks or map outputs stays for CachedIdle or ShuffleIdle.
	Idle, CachedIdle, ShuffleIdle time.Duration
}

// Forever is a wait that does not end.
const Forever time.Duration = math.MaxInt64

// sweepDelay bounds how long after its last block has gone an idle executor stays.
const sweepDelay = time.Second

// An allocator keeps the number of executors in step with the tasks.
type allocator struct {
	requested int
	floor     int // the initial request, until some executor proves idle
	step      int
	growth    *timer // runs while tasks wait for executors that have not been requested
	sweep     *timer
}

// allocate follows every event. A quiet one changed nothing that a sweep would see.
func (s *Scheduler) allocate(quiet bool) {
	policy, a := s.config.Allocation, &s.allocator
	if soon := s.now.Add(min(policy.Idle, sweepDelay)); !quiet && (!a.sweep.armed() || a.sweep.at.After(soon)) {
		s.sweepAt(soon)
	}
	need, staying := s.executorsNeeded(), s.staying()
	switch {
	case need <= max(a.requested, staying):
		s.timers.stop(a.growth)
		a.step = 1
		s.request(max(need, staying, a.floor))
	case a.requested == 0: // nothing could get through the backlog meanwhile
		s.grow()
	case !a.growth.armed():
		a.growth = s.after(policy.Backlog, s.grow)
	}
}

func (s *Scheduler) grow() {
	a := &s.allocator
	need, have := s.executorsNeeded(), max(a.requested, s.staying())
	s.timers.stop(a.growth)
	if need > have {
		s.request(min(have+a.step, need))
		a.step *= 2
		a.growth = s.after(s.config.Allocation.SustainedBacklog, s.grow)
	}
}

func (s *Scheduler) request(executors int) {
	policy := s.config.Allocation
	if executors = min(max(executors, policy.Min), policy.Max); executors != s.allocator.requested {
		s.allocator.requested = executors
		s.emit(RequestExecutors{Total: executors, Hosts: s.preferredHosts(executors)})
	}
}

// preferredHosts counts the waiting tasks that prefer each host, if some executors are yet to be placed.
func (s *Scheduler) preferredHosts(executors int) (tasks map[string]int) {
	if executors <= s.staying() {
		return nil
	}
	tasks = map[string]int{}
	for _, p := range s.pools.ready {
		for _, set := range p.ready {
			for host, indexes := range set.pending.byHost {
				for _, index := range *indexes {
					if set.pending.has(int(index)) {
						tasks[host]++
					}
				}
			}
		}
	}
	return tasks
}

func (s *Scheduler) staying() int { return len(s.cluster.executors) - len(s.retiring) }

// executorsNeeded is how many could run every task at once.
func (s *Scheduler) executorsNeeded() int {
	policy, c := s.config.Allocation, &s.cluster
	tasks, stuck := len(s.tasks), false
	for _, p := range s.pools.ready {
		for _, set := range p.ready {
			tasks += set.pending.count + len(set.slow.indexes)
			stuck = stuck || set.placementWait.armed()
		}
	}
	if tasks == 0 && slices.ContainsFunc(s.retiring, func(e *executor) bool { return e.retirement.wait.armed() }) {
		return 1 // to be an heir
	} else if tasks == 0 {
		return 0
	}
	slots := float64(max(policy.ExecutorCores/s.config.TaskCores, 1))
	if c.slots > 0 {
		slots = float64(c.slots) / float64(c.usable)
	}
	need := int(math.Ceil(float64(tasks)*policy.Ratio/slots)) + s.staying() - c.usable
	if stuck { // none of the present executors will do
		need = max(need, s.staying()+1)
	}
	return min(need, policy.Max)
}

func (s *Scheduler) sweepAt(at time.Time) {
	s.timers.stop(s.allocator.sweep)
	s.allocator.sweep = s.timers.add(at, s.sweep)
}

// sweep retires the executors that have been idle for long enough, newest first.
func (s *Scheduler) sweep() {
	policy := s.config.Allocation
	var patience map[job.ExecutorID]time.Duration
	next, keep := Forever, max(policy.Min, s.executorsNeeded())
	executors := inKeyOrder(s.cluster.executors)
	for i := len(executors) - 1; i >= 0 && s.staying() > keep; i-- {
		e := executors[i]
		if e.running > 0 || !e.stays() {
			continue
		}
		idle, allowed := s.now.Sub(e.idleSince), policy.Idle
		if idle >= allowed {
			if patience == nil {
				patience = s.patienceOfHolders()
			}
			allowed = max(allowed, patience[e.id])
		}
		if idle >= allowed {
			s.allocator.floor = 0
			s.retireExecutor(e, fmt.Sprintf("it was idle for %v", allowed), false)
			s.request(min(s.allocator.requested, s.staying()))
		} else if allowed != Forever {
			next = min(next, allowed-idle)
		}
	}
	if next != Forever {
		s.sweepAt(s.now.Add(next))
	}
}

// patienceOfHolders returns how long each executor that holds blocks may be idle.
func (s *Scheduler) patienceOfHolders() map[job.ExecutorID]time.Duration {
	policy, patience := s.config.Allocation, map[job.ExecutorID]time.Duration{}
	for _, sh := range s.shuffles {
		for _, out := range sh.outputs {
			patience[out.Executor] = policy.ShuffleIdle
		}
	}
	for _, c := range s.caches {
		for _, holders := range c.holders {
			for _, id := range holders {
				patience[id] = max(patience[id], policy.CachedIdle)
			}
		}
	}
	return patience
}
