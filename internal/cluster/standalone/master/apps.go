package master

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

const (
	// claimTime is how long a worker has to confirm what a rejoined driver holds on it.
	claimTime = 10 * time.Second
	// settleTime bounds the wait for a completed application's executors to end.
	settleTime = time.Second
)

// The states of an application, under Spark's names.
const (
	appWaiting  = "WAITING"
	appRunning  = "RUNNING"
	appFinished = "FINISHED"
	appFailed   = "FAILED"
	appKilled   = "KILLED"
	appUnknown  = "UNKNOWN" // recovered from the journal, and its driver has yet to rejoin
)

type app struct {
	protocol.RegisterApp
	peer  peer // unless its state is appUnknown
	state string

	// claims are grants that the driver holds on workers that have yet to rejoin.
	claims       []protocol.Grant
	claimsExpire time.Time

	// Executors that have failed to start since one last succeeded, anywhere and by worker.
	failures    int
	failuresOn  map[string]int
	lastFailure string

	wait wait // zero while it has an executor

	ended      time.Time
	coresAtEnd int
	reason     string
	dismissed  bool // it was killed on purpose, and may not rejoin
}

func (a *app) submittedAt() time.Time { return a.Submitted }

func (s *state) app(id string) *app {
	return find(s.apps, func(a *app) bool { return a.ID == id })
}

func (s *state) completedApp(id string) *app {
	return find(s.completed, func(a *app) bool { return a.ID == id })
}

// A holding is what counts against an application's limits.
type holding struct{ executors, cores int }

func (s *state) held(a *app) (h holding) {
	for _, g := range s.grants[a.ID] {
		if g.serves() {
			h = holding{h.executors + 1, h.cores + g.Cores}
		}
	}
	for _, claim := range a.claims {
		h = holding{h.executors + 1, h.cores + claim.Cores}
	}
	return h
}

// checkRequest refuses an application that no cluster could satisfy.
func checkRequest(m protocol.RegisterApp) error {
	switch {
	case m.CoresMax < 0 || m.ExecutorCores < 0 || m.ExecutorMemory < 0 || m.TaskCores < 1:
		return errors.New("spark.cores.max, spark.executor.cores, spark.executor.memory and spark.task.cpus must be positive")
	case m.ExecutorCores > 0 && m.ExecutorCores < m.TaskCores:
		return fmt.Errorf("spark.executor.cores (%d) is less than spark.task.cpus (%d)", m.ExecutorCores, m.TaskCores)
	case m.CoresMax > 0 && m.CoresMax < m.ExecutorCores:
		return fmt.Errorf("spark.cores.max (%d) is less than spark.executor.cores (%d)", m.CoresMax, m.ExecutorCores)
	case m.CoresMax > 0 && m.CoresMax < m.TaskCores:
		return fmt.Errorf("spark.cores.max (%d) is less than spark.task.cpus (%d)", m.CoresMax, m.TaskCores)
	}
	return nil
}

func (s *state) registerApp(from peer, m protocol.RegisterApp) {
	err := checkRequest(m)
	if old := s.completedApp(m.ID); old != nil && old.dismissed {
		err = errors.New(old.reason)
	} else if d := s.driver(m.Driver); d != nil && d.state == protocol.DriverKilled {
		err = errors.New(driverKilled)
	} else if d != nil && m.Attempt < d.attempt {
		err = fmt.Errorf("its driver was superseded by attempt %d", d.attempt)
	} else if m.ID != "" && !isID("app", m.ID) {
		err = fmt.Errorf("%q is not an application's ID", m.ID)
	} else if err == nil && m.ID == "" {
		err = s.checkAppPlatform(m.Platform)
	}
	if err != nil {
		s.refuse(from, err.Error())
		return
	}
	a := &app{RegisterApp: m, peer: from, state: appWaiting, failuresOn: map[string]int{}}
	if a.CoresMax == 0 && s.defaultCores > 0 {
		a.CoresMax = max(s.defaultCores, a.step())
	}
	if m.ID == "" {
		a.ID, a.Submitted = s.newID("app", &s.appsMade), s.now
	} else {
		s.rejoin(a)
	}
	s.apps = inOrder(s.apps, a, (*app).submittedAt)
	s.appAt[from] = a
	s.saveSoon(a) // its driver can repeat all of this, and need not wait for the disk
	s.do(send{from, protocol.Registered{ID: a.ID, Submitted: a.Submitted}})
	s.log(slog.LevelInfo, "application joined", "app", a.ID, "name", a.Name, "executors", len(m.Holds))
	s.revokeExcess(a)
}

// rejoin replaces any record of a, whose driver or master has been away.
func (s *state) rejoin(a *app) {
	if old := s.app(a.ID); old != nil {
		if old.state != appUnknown {
			s.do(hangUp{old.peer})
		}
		s.remove(old)
	}
	s.completed = slices.DeleteFunc(s.completed, func(old *app) bool { return old.ID == a.ID })
	for _, held := range a.Holds {
		a.state = appRunning
		if w := s.worker(held.Worker); w == nil || !w.alive() {
			a.claims = append(a.claims, held)
		}
	}
	a.claimsExpire = s.now.Add(claimTime)
}

func (s *state) remove(a *app) {
	if a.state != appUnknown {
		delete(s.appAt, a.peer)
	}
	s.apps = without(s.apps, a)
}

func (s *state) expireClaims() {
	for _, a := range s.apps {
		if !s.now.Before(a.claimsExpire) {
			a.claims = nil
		}
	}
}

// revokeExcess ends executors that were replaced while their worker was away.
func (s *state) revokeExcess(a *app) {
	kept := 0
	for _, g := range s.grants[a.ID] {
		switch {
		case !g.serves():
		case a.CoresMax == 0 || kept+g.Cores <= a.CoresMax:
			kept += g.Cores
		default:
			s.revoke(g, "killed by the master, which had already replaced it")
		}
	}
}

func (s *state) revoke(g *grant, reason string) {
	if !g.revoked {
		g.revoked = true
		s.do(send{g.on.peer, protocol.Revoke{Grant: g.ID, Reason: reason}})
	}
}

// killApp reports whether the application was active.
func (s *state) killApp(id string) bool {
	a := s.app(id)
	if a != nil {
		s.dismiss(a, "the application was killed from the master's page")
	}
	return a != nil
}

// dismiss ends an application for good, even one that the master has only lost sight of.
func (s *state) dismiss(a *app, reason string) {
	a.dismissed = true
	if a.ended.IsZero() {
		if a.state != appUnknown {
			s.refuse(a.peer, reason)
		}
		s.complete(a, appKilled, reason)
	} else {
		a.reason = reason
		s.save(a)
	}
	s.revokeDismissed(a)
}

func (s *state) revokeDismissed(a *app) {
	for _, g := range s.grants[a.ID] {
		s.revoke(g, "killed by the master: "+a.reason)
	}
}

func (s *state) finishApp(a *app, m protocol.FinishApp) {
	s.do(hangUp{a.peer})
	if m.Succeeded {
		s.complete(a, appFinished, "it succeeded")
	} else {
		s.complete(a, appFailed, "its driver reported a failure")
	}
}

func (s *state) failApp(a *app, reason string) {
	s.refuse(a.peer, reason)
	s.complete(a, appFailed, reason)
}

// complete stops granting to a. It revokes nothing: executors end with their
// leases, and a driver that is cut off only from the master may still use them.
func (s *state) complete(a *app, outcome, reason string) {
	s.remove(a)
	a.state, a.reason, a.ended, a.coresAtEnd = outcome, reason, s.now, s.held(a).cores
	for _, g := range s.grants[a.ID] {
		g.on.settleBy = s.now.Add(settleTime)
	}
	s.save(a)
	s.completed = retain(s, append(s.completed, a), s.retainedApps)
	s.log(slog.LevelInfo, "application ended", "app", a.ID, "state", outcome, "reason", reason)
}
