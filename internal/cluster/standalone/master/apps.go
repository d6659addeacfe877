package master

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/standalone/protocol"
)

const (
	retainedApps = 200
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
)

type app struct {
	protocol.RegisterApp
	peer  peer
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
}

func (s *state) app(id string) *app {
	if i := slices.IndexFunc(s.apps, func(a *app) bool { return a.ID == id }); i >= 0 {
		return s.apps[i]
	}
	return nil
}

func (s *state) coresHeld(a *app) (cores int) {
	for _, g := range s.grants[a.ID] {
		if !g.revoked {
			cores += g.Cores
		}
	}
	for _, claim := range a.claims {
		cores += claim.Cores
	}
	return cores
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
	if err == nil && m.ID == "" {
		err = s.checkPlatform(m.Platform)
	}
	if err != nil {
		s.refuse(from, err.Error())
		return
	}
	a := &app{RegisterApp: m, peer: from, state: appWaiting, failuresOn: map[string]int{}}
	if m.ID == "" {
		a.ID = fmt.Sprintf("app-%s-%04d-%s", s.now.Format("20060102150405"), s.appsMade, s.incarnation)
		a.Submitted = s.now
		s.appsMade++
	} else {
		s.rejoin(a)
	}
	position := slices.IndexFunc(s.apps, func(other *app) bool { return other.Submitted.After(a.Submitted) })
	if position < 0 {
		position = len(s.apps)
	}
	s.apps = slices.Insert(s.apps, position, a)
	s.appAt[from] = a
	s.do(send{from, protocol.Registered{ID: a.ID, Submitted: a.Submitted}})
	s.log(slog.LevelInfo, "application joined", "app", a.ID, "name", a.Name, "executors", len(m.Holds))
	s.revokeExcess(a)
}

// rejoin replaces any record of a, whose driver or master has been away.
func (s *state) rejoin(a *app) {
	if old := s.app(a.ID); old != nil {
		s.do(hangUp{old.peer})
		delete(s.appAt, old.peer)
		s.apps = without(s.apps, old)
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
		case g.revoked:
		case a.CoresMax == 0 || kept+g.Cores <= a.CoresMax:
			kept += g.Cores
		default:
			g.revoked = true
			s.do(send{g.on.peer, protocol.Revoke{Grant: g.ID}})
		}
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
	a.state, a.ended, a.coresAtEnd = outcome, s.now, s.coresHeld(a)
	for _, g := range s.grants[a.ID] {
		g.on.settleBy = s.now.Add(settleTime)
	}
	delete(s.appAt, a.peer)
	s.apps = without(s.apps, a)
	if s.completed = append(s.completed, a); len(s.completed) > retainedApps {
		s.completed = slices.Delete(s.completed, 0, 1)
	}
	s.log(slog.LevelInfo, "application ended", "app", a.ID, "state", outcome, "reason", reason)
}
