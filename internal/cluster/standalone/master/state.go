// Package master is the daemon that shares a standalone cluster's workers among
// applications.
//
// Every decision is made by state, a deterministic machine: an event and the time
// go in, and actions come out. Its only call outwards is to its journal, so that it
// can decline to do what it could not record. Workers are the authority on what
// they run; the journal holds what nobody else knows: see recovery.go.
// Its invariants:
//
//   - A grant or an attempt occupies its worker until that worker says that it has
//     ended, so cores and memory are never granted twice.
//   - The grants that serve an application never exceed its spark.cores.max.
//   - An attempt at a driver is recorded before it is launched, and is not launched
//     while a connected worker holds another. Any but the latest is killed on sight.
//
// Start with state.step, then schedule.go and attempts.go. Server is the shell around them.
package master

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// A peer is one connection. A process that reconnects is a new peer.
type peer int

// An event is a received, a disconnected, a tick or an order.
type event any

type (
	received struct {
		from    peer
		message protocol.Message
	}
	disconnected struct {
		peer   peer
		reason string
	}
	tick  struct{}
	order func(*state) // an operator's, from the master's page
)

// An action is a send, a hangUp, a keep or a note. The shell performs them in order.
type action any

type (
	send struct {
		to      peer
		message protocol.Message
	}
	hangUp struct{ peer peer }
	keep   struct{ files []protocol.File } // all that drivers still need
	note   struct {
		level slog.Level
		text  string
		attrs []any
	}
)

type state struct {
	policy
	// incarnation is part of every ID, lest a restarted master repeat one.
	incarnation                       string
	appsMade, grantsMade, driversMade int

	workers   []*worker           // in order of arrival, recently dead ones too
	apps      []*app              // in order of submission
	completed []*app              // oldest first
	grants    map[string][]*grant // by application, oldest first; it may be unknown

	drivers          []*driver // in order of submission
	completedDrivers []*driver // oldest first

	journal    journal
	unsaved    map[string][]byte // by key; nil for a record to delete
	saveFailed bool
	recoverBy  time.Time

	workerAt map[peer]*worker
	appAt    map[peer]*app

	now     time.Time
	actions []action
}

func newState(incarnation string, p policy, j journal) *state {
	return &state{
		policy:      p,
		journal:     j,
		unsaved:     map[string][]byte{},
		incarnation: incarnation,
		grants:      map[string][]*grant{},
		workerAt:    map[peer]*worker{},
		appAt:       map[peer]*app{},
	}
}

// step applies one event. A peer sends no more events once it has been hung up on.
func (s *state) step(now time.Time, e event) []action {
	s.now, s.actions = now, nil
	switch e := e.(type) {
	case received:
		s.receive(e.from, e.message)
	case disconnected:
		if w := s.workerAt[e.peer]; w != nil {
			s.loseWorker(w, e.reason)
		} else if a := s.appAt[e.peer]; a != nil {
			s.complete(a, appKilled, "lost the driver: "+e.reason)
		}
	case tick:
		s.forgetDeadWorkers()
		s.expireClaims()
		s.giveUpOnTheAbsent()
		s.saveAll()
	case order:
		e(s)
	}
	s.schedule()
	return s.actions
}

func (s *state) receive(from peer, m protocol.Message) {
	w, a := s.workerAt[from], s.appAt[from]
	stranger := w == nil && a == nil
	switch m := m.(type) {
	case protocol.RegisterWorker:
		if stranger {
			s.registerWorker(from, m)
			return
		}
	case protocol.RegisterApp:
		if stranger {
			s.registerApp(from, m)
			return
		}
	case protocol.GrantReady:
		if w != nil {
			s.grantReady(w, m)
			return
		}
	case protocol.GrantEnded:
		if w != nil {
			s.grantEnded(w, m)
			return
		}
	case protocol.DriverEnded:
		if w != nil {
			s.driverEnded(w, m)
			return
		}
	case protocol.Decommission:
		if w != nil {
			s.markDecommissioned(w)
			return
		}
	case protocol.Request:
		if a != nil {
			a.Executors = &m.Executors
			return
		}
	case protocol.FinishApp:
		if a != nil {
			s.finishApp(a, m)
			return
		}
	default:
		if stranger && s.answerTool(from, m) {
			return
		}
	}
	reason := fmt.Sprintf("the master did not expect a %T", m)
	switch {
	case w != nil:
		s.refuse(from, reason)
		s.loseWorker(w, reason)
	case a != nil:
		s.failApp(a, reason)
	default:
		s.refuse(from, reason)
	}
}

// answerTool reports whether m is something that a tool may ask.
func (s *state) answerTool(from peer, m protocol.Message) bool {
	switch m := m.(type) {
	case protocol.SubmitDriver:
		s.submitDriver(from, m.Spec)
	case protocol.AskDriver:
		s.tellStatus(from, m.ID)
	case protocol.KillDriver:
		s.killDriver(m.ID)
		s.tellStatus(from, m.ID)
	case protocol.DecommissionHosts:
		s.do(send{from, protocol.Decommissioned{Workers: s.decommission(m.Names)}})
	default:
		return false
	}
	return true
}

// newID names an application or a driver, and counts it.
func (s *state) newID(kind string, made *int) string {
	*made++
	return fmt.Sprintf("%s-%s-%04d-%s", kind, s.now.Format("20060102150405"), *made-1, s.incarnation)
}

func (s *state) do(a action) { s.actions = append(s.actions, a) }

func (s *state) refuse(p peer, reason string) {
	s.do(send{p, protocol.Refused{Reason: reason}})
	s.do(hangUp{p})
}

func (s *state) log(level slog.Level, text string, attrs ...any) { s.do(note{level, text, attrs}) }

// find returns the first element that matches, or nil.
func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

func without[T comparable](list []T, unwanted T) []T {
	return slices.DeleteFunc(list, func(x T) bool { return x == unwanted })
}

// inOrder inserts x behind all that are no later.
func inOrder[T any](list []T, x T, when func(T) time.Time) []T {
	position := slices.IndexFunc(list, func(other T) bool { return when(other).After(when(x)) })
	if position < 0 {
		position = len(list)
	}
	return slices.Insert(list, position, x)
}
