package master

import (
	"log/slog"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
)

// deadWorkerRetention is how long the summary still lists a lost worker.
const deadWorkerRetention = 15 * time.Minute

type worker struct {
	protocol.RegisterWorker
	peer   peer
	lostAt time.Time // zero while it is alive

	grants     []*grant
	attempts   []*attempt
	coresUsed  int
	memoryUsed int64
	// Until settleBy, more of a completed application's executors are about to end.
	settleBy time.Time
}

func (w *worker) alive() bool       { return w.lostAt.IsZero() }
func (w *worker) open() bool        { return w.alive() && !w.Decommissioned }
func (w *worker) freeCores() int    { return w.Cores - w.coresUsed }
func (w *worker) freeMemory() int64 { return w.Memory - w.memoryUsed }

func (w *worker) grant(id string) *grant {
	return find(w.grants, func(g *grant) bool { return g.ID == id })
}

type grant struct {
	protocol.Grant
	on      *worker
	revoked bool // it still occupies its worker, but no longer serves its application
}

// serves is false for an executor on its way out, which is replaced before it ends.
func (g *grant) serves() bool { return !g.revoked && !g.on.Decommissioned }

func (s *state) addGrant(w *worker, granted protocol.Grant) {
	g := &grant{Grant: granted, on: w}
	w.grants = append(w.grants, g)
	w.coresUsed += g.Cores
	w.memoryUsed += g.Memory
	s.grants[g.App] = append(s.grants[g.App], g)
}

func (s *state) removeGrant(g *grant) {
	g.on.grants = without(g.on.grants, g)
	g.on.coresUsed -= g.Cores
	g.on.memoryUsed -= g.Memory
	if s.grants[g.App] = without(s.grants[g.App], g); len(s.grants[g.App]) == 0 {
		delete(s.grants, g.App)
	}
}

func (s *state) worker(id string) *worker {
	return find(s.workers, func(w *worker) bool { return w.ID == id })
}

func (s *state) registerWorker(from peer, m protocol.RegisterWorker) {
	if m.ID == "" || m.Cores < 1 || m.Memory < 1 {
		s.refuse(from, "a worker needs an ID, a core and some memory")
		return
	}
	old := s.worker(m.ID)
	if old != nil {
		if old.alive() {
			s.do(hangUp{old.peer})
			s.loseWorker(old, "it reconnected")
		}
		s.workers = without(s.workers, old)
	}
	w := &worker{RegisterWorker: m, peer: from}
	s.workers = append(s.workers, w)
	s.workerAt[from] = w
	s.do(send{from, protocol.Registered{ID: m.ID, Page: s.page}})
	s.log(slog.LevelInfo, "worker joined", "worker", m.ID, "host", m.Host, "cores", m.Cores,
		"memory", conf.FormatBytes(m.Memory), "executors", len(m.Holds))
	if old != nil && old.Decommissioned && !w.Decommissioned { // the order was lost
		s.decommission([]string{w.ID})
	}
	for _, held := range m.Holds {
		s.addGrant(w, held)
		if a := s.completedApp(held.App); a != nil && a.dismissed {
			s.revokeDismissed(a)
		}
	}
	s.reconcileDrivers(w, m.Drivers, m.DriversEnded)
	w.Holds, w.Drivers, w.DriversEnded = nil, nil, nil
	for _, a := range s.apps {
		a.claims = slices.DeleteFunc(a.claims, func(claim protocol.Grant) bool { return claim.Worker == m.ID })
		s.revokeExcess(a)
	}
}

func (s *state) loseWorker(w *worker, reason string) {
	for _, g := range slices.Clone(w.grants) {
		s.removeGrant(g)
	}
	s.loseAttempts(w)
	w.lostAt = s.now
	delete(s.workerAt, w.peer)
	s.log(slog.LevelWarn, "worker lost", "worker", w.ID, "reason", reason)
}

// decommission returns the IDs of the living workers that have one of the names.
func (s *state) decommission(names []string) (ids []string) {
	for _, w := range s.workers {
		if w.alive() && (slices.Contains(names, w.ID) || slices.Contains(names, w.Host)) {
			ids = append(ids, w.ID)
			if !w.Decommissioned {
				s.do(send{w.peer, protocol.Decommission{}})
			}
			s.markDecommissioned(w)
		}
	}
	return ids
}

func (s *state) markDecommissioned(w *worker) {
	if !w.Decommissioned {
		w.Decommissioned = true
		s.log(slog.LevelInfo, "worker decommissioned", "worker", w.ID)
	}
}

func (s *state) forgetDeadWorkers() {
	s.workers = slices.DeleteFunc(s.workers, func(w *worker) bool {
		return !w.alive() && s.now.Sub(w.lostAt) > deadWorkerRetention
	})
}

func (s *state) grantReady(w *worker, m protocol.GrantReady) {
	if g := w.grant(m.Grant); g != nil {
		if a := s.app(g.App); a != nil {
			a.failures = 0
			delete(a.failuresOn, w.ID)
		}
	}
}

func (s *state) grantEnded(w *worker, m protocol.GrantEnded) {
	g := w.grant(m.Grant)
	if g == nil {
		return
	}
	s.removeGrant(g)
	if !slices.ContainsFunc(w.grants, func(g *grant) bool { return s.app(g.App) == nil }) {
		w.settleBy = time.Time{}
	}
	if a := s.app(g.App); a != nil && m.FailedToStart {
		a.failures++
		a.failuresOn[w.ID]++
		a.lastFailure = m.Reason
	}
}
