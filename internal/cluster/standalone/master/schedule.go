package master

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// schedule serves drivers and then applications, each in order of submission.
// A later one takes only what the earlier ones cannot use.
func (s *state) schedule() {
	s.killStrayAttempts()
	for _, d := range s.drivers {
		s.place(d)
	}
	for _, a := range slices.Clone(s.apps) { // failApp changes s.apps
		if a.state == appUnknown {
			continue
		}
		s.supply(a)
		if s.held(a).cores > 0 || a.executorLimit() == 0 {
			a.state, a.wait = appRunning, wait{}
		} else if a.failures >= s.maxStartFailures {
			s.failApp(a, fmt.Sprintf("%d executors in a row failed to start; the last one: %s", a.failures, a.lastFailure))
		} else if err := s.checkAppPlatform(a.Platform); err != nil && !s.now.Before(a.claimsExpire) {
			s.failApp(a, err.Error())
		} else {
			s.explainWait(a)
		}
	}
}

func (a *app) executorLimit() int {
	if a.Executors == nil {
		return math.MaxInt
	}
	return max(*a.Executors, 0)
}

// supply deals what a still wants to the workers, a step at a time.
func (s *state) supply(a *app) {
	held := s.held(a)
	wanted := holding{a.executorLimit() - held.executors, cmp.Or(a.CoresMax, math.MaxInt) - held.cores}
	if wanted.executors <= 0 || wanted.cores < a.step() {
		return
	}
	workers := s.usableWorkers(a)
	cores := make([]int, len(workers))
	for dealt := true; dealt; {
		dealt = false
		for i, w := range workers {
			isNew := cores[i] == 0 || a.ExecutorCores > 0 // or else the step widens an executor
			if wanted.cores < a.step() || isNew && wanted.executors == 0 || !a.fits(w, cores[i]+a.step()) {
				continue
			}
			cores[i] += a.step()
			wanted.cores -= a.step()
			if isNew {
				wanted.executors--
			}
			if dealt = true; !s.spreadApps {
				break
			}
		}
	}
	for i, w := range workers {
		if cores[i] > 0 {
			s.grantCores(a, w, cores[i])
		}
	}
}

// usableWorkers returns those with room for an executor of a, best first.
func (s *state) usableWorkers(a *app) []*worker {
	var usable []*worker
	for _, w := range s.workers {
		// One broken worker must not fail an application that runs well on others.
		barred := a.failures >= s.maxStartFailures && a.failuresOn[w.ID] > 0
		// Cores freed one executor at a time would make several small executors.
		settling := a.ExecutorCores == 0 && s.now.Before(w.settleBy)
		if w.open() && w.Platform == a.Platform && !barred && !settling && a.fits(w, a.step()) {
			usable = append(usable, w)
		}
	}
	slices.SortStableFunc(usable, func(x, y *worker) int {
		return cmp.Or(a.failuresOn[x.ID]-a.failuresOn[y.ID], s.compareWorkers(x, y))
	})
	return usable
}

// step is the least number of cores that is of use to a.
func (a *app) step() int { return cmp.Or(a.ExecutorCores, a.TaskCores) }

// executors returns how many executors a makes of some cores on one worker, and their size.
func (a *app) executors(cores int) (count, coresEach int) {
	coresEach = cmp.Or(a.ExecutorCores, cores)
	return cores / coresEach, coresEach
}

// memoryEach is the memory that a would like for an executor on w.
func (a *app) memoryEach(w *worker, coresEach int) int64 {
	return cmp.Or(a.ExecutorMemory, w.Memory*int64(coresEach)/int64(w.Cores))
}

func (a *app) fits(w *worker, cores int) bool {
	if cores > w.freeCores() {
		return false
	}
	count, coresEach := a.executors(cores)
	needed := a.memoryEach(w, coresEach)
	if a.ExecutorMemory == 0 {
		// It asked for no amount, so it makes do when others have taken more than their share.
		needed = max(needed/2, 1)
	}
	return needed <= w.freeMemory()/int64(count)
}

func (s *state) grantCores(a *app, w *worker, cores int) {
	count, coresEach := a.executors(cores)
	memory := min(a.memoryEach(w, coresEach), w.freeMemory()/int64(count))
	for range count {
		granted := protocol.Grant{
			ID:  fmt.Sprintf("%s-%d", s.incarnation, s.grantsMade),
			App: a.ID, Worker: w.ID, LeaseAddr: a.LeaseAddr, Cores: coresEach, Memory: memory,
		}
		s.grantsMade++
		s.addGrant(w, granted)
		s.do(send{w.peer, granted})
	}
}
