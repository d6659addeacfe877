// Package master is the daemon that shares a standalone cluster's workers among
// applications.
//
// Every decision is made by state, a pure machine: an event and the time go in,
// and actions come out. It keeps nothing on disk. Workers are the authority on
// what they run, so a restarted master learns everything from re-registrations.
// Its invariants:
//
//   - A grant occupies its worker until that worker says that it has ended, so
//     cores and memory are never granted twice.
//   - Unrevoked grants never exceed an application's spark.cores.max.
//
// Start with state.step, then schedule.go. Server is the shell around them.
package master

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/standalone/protocol"
)

// A peer is one connection. A process that reconnects is a new peer.
type peer int

// An event is a received, a disconnected or a tick.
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
	tick struct{}
)

// An action is a send, a hangUp or a note. The shell performs them in order.
type action any

type (
	send struct {
		to      peer
		message protocol.Message
	}
	hangUp struct{ peer peer }
	note   struct {
		level slog.Level
		text  string
		attrs []any
	}
)

type state struct {
	// incarnation is part of every ID, lest a restarted master repeat one.
	incarnation          string
	appsMade, grantsMade int

	workers   []*worker           // in order of arrival, recently dead ones too
	apps      []*app              // in order of submission
	completed []*app              // oldest first
	grants    map[string][]*grant // by application, oldest first; it may be unknown

	workerAt map[peer]*worker
	appAt    map[peer]*app

	now     time.Time
	actions []action
}

func newState(incarnation string) *state {
	return &state{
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
	case protocol.FinishApp:
		if a != nil {
			s.finishApp(a, m)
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

func (s *state) do(a action) { s.actions = append(s.actions, a) }

func (s *state) refuse(p peer, reason string) {
	s.do(send{p, protocol.Refused{Reason: reason}})
	s.do(hangUp{p})
}

func (s *state) log(level slog.Level, text string, attrs ...any) { s.do(note{level, text, attrs}) }
