package master

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/iskra-engine/iskra/internal/cluster/standalone/protocol"
)

// A simulation surrounds the master with workers and drivers, whose messages
// are delayed, and lost with their connections.
type simulation struct {
	*rapid.T
	state   *state
	now     time.Time
	nodes   []*node
	byPeer  []*node
	granted map[string]bool
}

// A node is a worker or a driver.
type node struct {
	worker *protocol.RegisterWorker // Holds is what really runs there
	app    *protocol.RegisterApp
	done   bool

	peer               peer
	connected          bool
	toMaster, incoming []protocol.Message
}

func TestSimulation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &simulation{T: t, state: newState("0"), now: time.Unix(0, 0), granted: map[string]bool{}}
		for i := range rapid.IntRange(1, 4).Draw(t, "workers") {
			s.connect(&node{worker: &protocol.RegisterWorker{
				ID: fmt.Sprint("w", i), Cores: rapid.IntRange(1, 6).Draw(t, "cores"), Memory: rapid.Int64Range(2, 8).Draw(t, "memory") << 30,
			}})
		}
		for step := range 300 {
			s.disturb(step)
			s.checkSafety()
		}
		s.settle()
		s.checkSafety()
		s.checkAgreement()
	})
}

func (s *simulation) disturb(step int) {
	n := s.nodes[rapid.IntRange(0, len(s.nodes)-1).Draw(s.T, "node")]
	switch roll := rapid.Uint64().Draw(s.T, "roll") * 0x9e3779b97f4a7c15 >> 32 % 100; {
	case roll < 70:
		s.exchange(n)
	case roll < 74:
		cores := rapid.IntRange(0, 2).Draw(s.T, "executor cores")
		s.connect(&node{app: &protocol.RegisterApp{
			TaskCores: 1, ExecutorCores: cores, CoresMax: rapid.SampledFrom([]int{0, 2, 3, 7}).Draw(s.T, "max"),
			ExecutorMemory: rapid.Int64Range(0, 3).Draw(s.T, "executor memory") << 30,
		}})
	case roll < 82 && n.worker != nil && len(n.worker.Holds) > 0:
		n.end(n.worker.Holds[0].ID)
	case roll < 82 && n.app != nil && n.app.ID != "":
		n.done = true
		n.toMaster = append(n.toMaster, protocol.FinishApp{})
	case roll < 86 && n.connected:
		n.connected = false
		s.step(disconnected{n.peer, "cut"})
	case roll < 94 && !n.done && (!n.connected || n.worker != nil || n.app.ID != ""):
		s.connect(n) // perhaps before the master has noticed the old connection go
	case roll < 99:
		s.wait(3 * time.Second)
	default:
		s.state = newState(fmt.Sprint(step + 1))
		for _, n := range s.nodes {
			n.connected = false
		}
	}
}

func (s *simulation) connect(n *node) {
	if !slices.Contains(s.nodes, n) {
		s.nodes = append(s.nodes, n)
	}
	n.peer, n.connected, n.toMaster, n.incoming = peer(len(s.byPeer)), true, nil, nil
	s.byPeer = append(s.byPeer, n)
	if n.worker != nil {
		registration := *n.worker
		registration.Holds = slices.Clone(registration.Holds)
		s.step(received{n.peer, registration})
	} else {
		n.app.Holds = s.running(n.app.ID)
		s.step(received{n.peer, *n.app})
	}
}

func (s *simulation) running(app string) (grants []protocol.Grant) {
	for _, n := range s.nodes {
		if n.worker != nil {
			grants = append(grants, n.worker.Holds...)
		}
	}
	return slices.DeleteFunc(grants, func(g protocol.Grant) bool { return g.App != app })
}

func (n *node) end(grant string) {
	n.worker.Holds = slices.DeleteFunc(n.worker.Holds, func(g protocol.Grant) bool { return g.ID == grant })
	n.toMaster = append(n.toMaster, protocol.GrantEnded{Grant: grant})
}

// exchange delivers one message to or from n, and reports whether there was any.
func (s *simulation) exchange(n *node) bool {
	var m protocol.Message
	switch {
	case !n.connected || len(n.incoming)+len(n.toMaster) == 0:
		return false
	case len(n.incoming) == 0:
		m, n.toMaster = n.toMaster[0], n.toMaster[1:]
		s.step(received{n.peer, m})
		return true
	}
	m, n.incoming = n.incoming[0], n.incoming[1:]
	switch m := m.(type) {
	case protocol.Registered:
		if n.app != nil {
			n.app.ID, n.app.Submitted = m.ID, m.Submitted
		}
	case protocol.Grant:
		n.worker.Holds = append(n.worker.Holds, m)
	case protocol.Revoke:
		n.end(m.Grant)
	}
	return true
}

func (s *simulation) wait(d time.Duration) {
	s.now = s.now.Add(d)
	s.step(tick{})
}

func (s *simulation) step(e event) {
	for _, a := range s.state.step(s.now, e) {
		switch a := a.(type) {
		case hangUp:
			if n := s.byPeer[a.peer]; n.peer == a.peer {
				n.connected = false
			}
		case send:
			n := s.byPeer[a.to]
			if _, refused := a.message.(protocol.Refused); refused || n.peer != a.to || !n.connected {
				s.Fatalf("sent %#v to connection %d", a.message, a.to)
			}
			if g, ok := a.message.(protocol.Grant); ok {
				if s.granted[g.ID] {
					s.Fatalf("grant %s was made twice", g.ID)
				}
				s.granted[g.ID] = true
			}
			n.incoming = append(n.incoming, a.message)
		}
	}
}

// settle heals every fault and lets all messages arrive.
func (s *simulation) settle() {
	live := func(app string) bool {
		return slices.ContainsFunc(s.nodes, func(n *node) bool { return n.app != nil && !n.done && n.app.ID == app })
	}
	for _, n := range s.nodes {
		if !n.connected && !n.done {
			s.connect(n)
		}
	}
	for round, busy := 0, true; busy; round++ {
		if round > 1000 {
			s.Fatal("the cluster never settles")
		}
		busy = false
		s.wait(claimTime)
		for _, n := range s.nodes {
			for s.exchange(n) {
				busy = true
			}
		}
		for _, n := range s.nodes {
			for n.worker != nil {
				i := slices.IndexFunc(n.worker.Holds, func(g protocol.Grant) bool { return !live(g.App) })
				if i < 0 {
					break
				}
				n.end(n.worker.Holds[i].ID) // its lease has gone
				busy = true
			}
		}
	}
}

func (n *node) free() (cores int, memory int64) {
	cores, memory = n.worker.Cores, n.worker.Memory
	for _, g := range n.worker.Holds {
		cores, memory = cores-g.Cores, memory-g.Memory
	}
	return cores, memory
}

func (s *simulation) checkSafety() {
	for _, n := range s.nodes {
		if n.worker == nil {
			continue
		}
		if cores, memory := n.free(); cores < 0 || memory < 0 {
			s.Fatalf("overcommitted: %+v", n.worker)
		}
	}
}

// checkAgreement compares the master's books with what really runs, and looks
// for an application that is over its limit or could be given more.
func (s *simulation) checkAgreement() {
	for _, n := range s.nodes {
		if n.worker != nil {
			w := s.state.worker(n.worker.ID)
			if cores, memory := n.free(); cores != w.freeCores() || memory != w.freeMemory() {
				s.Fatalf("the master has %+v for %+v", w, n.worker)
			}
		}
		if n.app == nil || n.done {
			continue
		}
		held, least := 0, max(n.app.ExecutorCores, 1)
		for _, g := range s.running(n.app.ID) {
			held += g.Cores
		}
		if n.app.CoresMax > 0 && held > n.app.CoresMax {
			s.Fatalf("%+v has %d cores", n.app, held)
		}
		for _, w := range s.state.workers {
			wants := n.app.CoresMax == 0 || held+least <= n.app.CoresMax
			share := w.Memory * int64(least) / int64(w.Cores)
			if wants && w.freeCores() >= least && w.freeMemory() >= max(n.app.ExecutorMemory, share) {
				s.Fatalf("%+v has only %d cores while %+v has room", n.app, held, w)
			}
		}
	}
}
