package master

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/cluster/standalone/protocol"
)

// maxStartFailures is how many executors in a row may fail to start.
const maxStartFailures = 10

// schedule serves applications in order of submission. A later one takes only
// what the earlier ones cannot use.
func (s *state) schedule() {
	for _, a := range slices.Clone(s.apps) { // failApp changes s.apps
		s.supply(a)
		if s.coresHeld(a) > 0 {
			a.state, a.wait = appRunning, wait{}
		} else if a.failures >= maxStartFailures {
			s.failApp(a, fmt.Sprintf("%d executors in a row failed to start; the last one: %s", a.failures, a.lastFailure))
		} else if err := s.checkPlatform(a.Platform); err != nil && !s.now.Before(a.claimsExpire) {
			s.failApp(a, err.Error())
		} else {
			s.explainWait(a)
		}
	}
}

// supply spreads what a still wants over the workers, a step at a time.
func (s *state) supply(a *app) {
	wanted := cmp.Or(a.CoresMax, math.MaxInt) - s.coresHeld(a)
	if wanted < a.step() {
		return
	}
	workers := s.usableWorkers(a)
	cores := make([]int, len(workers))
	for dealt := true; dealt; {
		dealt = false
		for i, w := range workers {
			if wanted >= a.step() && a.fits(w, cores[i]+a.step()) {
				cores[i] += a.step()
				wanted -= a.step()
				dealt = true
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
		barred := a.failures >= maxStartFailures && a.failuresOn[w.ID] > 0
		// Cores freed one executor at a time would make several small executors.
		settling := a.ExecutorCores == 0 && s.now.Before(w.settleBy)
		if w.alive() && w.Platform == a.Platform && !barred && !settling && a.fits(w, a.step()) {
			usable = append(usable, w)
		}
	}
	slices.SortStableFunc(usable, func(x, y *worker) int {
		return cmp.Or(a.failuresOn[x.ID]-a.failuresOn[y.ID], y.freeCores()-x.freeCores())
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
