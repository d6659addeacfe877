package master

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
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

	journal     *memoryJournal
	restartedAt time.Time
	submissions []*submission
	kept        []protocol.File
}

// A node is a worker, an application or a tool.
type node struct {
	worker *protocol.RegisterWorker // Holds and Drivers are what really runs there
	app    *protocol.RegisterApp
	done   bool

	peer               peer
	connected          bool
	leftAt             time.Time
	toMaster, incoming []protocol.Message
}

func TestSimulation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &simulation{T: t, now: time.Unix(0, 0), granted: map[string]bool{}, journal: newMemoryJournal()}
		s.restart("0")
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
		s.checkDrivers()
		s.checkJournal()
	})
}

func (s *simulation) disturb(step int) {
	n := s.nodes[rapid.IntRange(0, len(s.nodes)-1).Draw(s.T, "node")]
	switch roll := (rapid.Uint64().Draw(s.T, "roll") + uint64(step)) * 0x9e3779b97f4a7c15 >> 32 % 200; {
	case roll < 100:
		s.exchange(n)
	case roll < 130:
		s.disturbDrivers(roll-100, n)
	case roll < 136 && n.app != nil:
		executors := rapid.IntRange(0, 3).Draw(s.T, "executors")
		n.app.Executors = &executors
		n.toMaster = append(n.toMaster, protocol.Request{Executors: executors})
	case roll == 136 && n.worker != nil && n != s.nodes[0]:
		s.ask(protocol.DecommissionHosts{Names: []string{n.worker.ID}})
	case roll < 140:
		s.journal.full, s.journal.anyway = roll == 139, step%2 == 0
	case roll < 144:
		cores := rapid.IntRange(0, 2).Draw(s.T, "executor cores")
		s.connect(&node{app: &protocol.RegisterApp{
			TaskCores: 1, ExecutorCores: cores, CoresMax: rapid.SampledFrom([]int{0, 2, 3, 7}).Draw(s.T, "max"),
			ExecutorMemory: rapid.Int64Range(0, 3).Draw(s.T, "executor memory") << 30,
		}})
	case roll < 160 && n.worker != nil && len(n.worker.Holds) > 0:
		n.end(n.worker.Holds[0].ID)
	case roll < 160 && n.app != nil && n.app.ID != "":
		n.done = true
		n.toMaster = append(n.toMaster, protocol.FinishApp{})
	case roll < 168 && n.connected:
		n.connected, n.leftAt = false, s.now
		s.step(disconnected{n.peer, "cut"})
	case roll < 182 && !n.done && (!n.connected || n.worker != nil || n.app.ID != ""):
		s.connect(n) // perhaps before the master has noticed the old connection go
	case roll < 198:
		s.wait(2 * time.Second)
	default:
		s.restart(fmt.Sprint(step + 1))
	}
}

// restart is a kill -9: what was not saved is lost.
func (s *simulation) restart(incarnation string) {
	s.state, s.restartedAt = newState(incarnation, policyOf(s, conf.New()), s.journal), s.now
	if err := s.state.restore(s.now); err != nil {
		s.Fatal(err)
	}
	s.kept = s.state.neededFiles()
	for _, n := range s.nodes {
		if n.connected {
			n.connected, n.leftAt = false, s.now
		}
	}
}

// ask returns the master's answer to a tool.
func (s *simulation) ask(m protocol.Message) protocol.Message {
	tool := &node{peer: peer(len(s.byPeer)), connected: true}
	s.byPeer = append(s.byPeer, tool)
	s.step(received{tool.peer, m})
	if len(tool.incoming) != 1 {
		s.Fatalf("%+v was answered with %+v", m, tool.incoming)
	}
	return tool.incoming[0]
}

func (s *simulation) connect(n *node) {
	if !slices.Contains(s.nodes, n) {
		s.nodes = append(s.nodes, n)
	}
	n.peer, n.connected, n.toMaster, n.incoming = peer(len(s.byPeer)), true, nil, nil
	s.byPeer = append(s.byPeer, n)
	if n.worker != nil {
		registration := *n.worker
		registration.Holds, registration.Drivers = slices.Clone(registration.Holds), slices.Clone(registration.Drivers)
		s.step(received{n.peer, registration})
	} else {
		n.app.Holds = s.running(n.app.ID)
		s.step(received{n.peer, *n.app})
	}
}

// running leaves out the executors that are retiring.
func (s *simulation) running(app string) (grants []protocol.Grant) {
	for _, n := range s.nodes {
		if n.worker != nil && !n.worker.Decommissioned {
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
	case protocol.Decommission:
		n.worker.Decommissioned = true
	case protocol.LaunchDriver:
		s.start(n, m)
	case protocol.KillDriver:
		n.endDriver(m.ID, protocol.DriverKilled)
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
		case keep:
			s.kept = a.files
		case send:
			n := s.byPeer[a.to]
			isTool := n.worker == nil && n.app == nil
			if _, refused := a.message.(protocol.Refused); refused && !isTool || n.peer != a.to || !n.connected {
				s.Fatalf("sent %#v to connection %d", a.message, a.to)
			}
			switch m := a.message.(type) {
			case protocol.Grant:
				s.checkGrant(m)
			case protocol.LaunchDriver:
				s.checkLaunch(n, m)
			}
			n.incoming = append(n.incoming, a.message)
		}
	}
}

func (s *simulation) checkGrant(g protocol.Grant) {
	if s.granted[g.ID] || s.state.worker(g.Worker).Decommissioned {
		s.Fatalf("%+v was made twice, or on a decommissioned worker", g)
	}
	s.granted[g.ID] = true
	a := s.state.app(g.App)
	serving := slices.DeleteFunc(slices.Clone(s.state.grants[g.App]), func(g *grant) bool { return g.revoked || g.on.Decommissioned })
	if a.Executors != nil && len(serving) > *a.Executors {
		s.Fatalf("%s has %d executors, and asked for %d", a.ID, len(serving), *a.Executors)
	}
}

// settle heals every fault and lets all messages arrive.
func (s *simulation) settle() {
	live := func(app string) bool {
		return slices.ContainsFunc(s.nodes, func(n *node) bool { return n.app != nil && !n.done && n.app.ID == app })
	}
	s.journal.full = false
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
		s.wait(maxBackOff)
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
	for _, d := range n.worker.Drivers {
		cores, memory = cores-d.Spec.Cores, memory-d.Spec.Memory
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
			wants := (n.app.CoresMax == 0 || held+least <= n.app.CoresMax) &&
				(n.app.Executors == nil || len(s.running(n.app.ID)) < *n.app.Executors)
			share := w.Memory * int64(least) / int64(w.Cores)
			if wants && !w.Decommissioned && w.freeCores() >= least && w.freeMemory() >= max(n.app.ExecutorMemory, share) {
				s.Fatalf("%+v has only %d cores while %+v has room", n.app, held, w)
			}
		}
	}
}
