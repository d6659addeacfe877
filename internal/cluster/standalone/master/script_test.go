package master

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/iskra-engine/iskra/internal/cluster/standalone/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
)

// TestScripts plays the files in testdata. Each command is an event, and its
// output is what the master sends.
//
//	worker NAME cores=N memory=SIZE [platform=P] [holds=(GRANT,...)]
//	app NAME [max=N] [cores=N] [memory=SIZE] [task=N] [platform=P] [holds=(GRANT,...)]
//	ready GRANT | ended GRANT [crashed]
//	crash NAME times=N    the application's newest executor fails to start, N times over
//	finish NAME | drop NAME | wait DURATION | restart | summary
//
// Naming a worker or an application again reconnects it.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		s := &script{
			state: newState("a"), now: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC),
			apps: map[string]protocol.Registered{}, grants: map[string]protocol.Grant{},
		}
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s.out.Reset()
			s.run(t, d)
			return s.out.String()
		})
	})
}

type script struct {
	state  *state
	now    time.Time
	peers  []string // the name behind each peer
	apps   map[string]protocol.Registered
	grants map[string]protocol.Grant
	out    strings.Builder
}

func (s *script) run(t *testing.T, d *datadriven.TestData) {
	var name string
	if len(d.CmdArgs) > 0 {
		name = d.CmdArgs[0].Key
	}
	switch d.Cmd {
	case "worker", "app":
		s.peers = append(s.peers, name)
		s.step(received{s.peer(name), s.registration(t, d, name)})
	case "ready":
		s.step(received{s.peer(s.grants[name].Worker), protocol.GrantReady{Grant: name}})
	case "ended":
		s.end(s.grants[name], d.HasArg("crashed"))
	case "crash":
		var times int
		d.ScanArgs(t, "times", &times)
		for range times {
			s.out.Reset() // only the last round is of interest
			held := s.state.grants[s.apps[name].ID]
			s.end(held[len(held)-1].Grant, true)
		}
	case "finish":
		s.step(received{s.peer(name), protocol.FinishApp{Succeeded: true}})
	case "drop":
		s.step(disconnected{s.peer(name), "EOF"})
	case "wait":
		duration, _ := time.ParseDuration(name)
		s.now = s.now.Add(duration)
		s.step(tick{})
	case "restart":
		s.state = newState(string(s.state.incarnation[0] + 1))
	case "summary":
		summary := s.state.summary(s.now, "")
		for _, w := range summary.Workers {
			fmt.Fprintf(&s.out, "%s %s cores=%d/%d memory=%d/%d\n", w.ID, w.State, w.CoresUsed, w.Cores, w.MemoryUsed, w.Memory)
		}
		for _, a := range slices.Concat(summary.ActiveApps, summary.CompletedApps) {
			fmt.Fprintf(&s.out, "%s %s cores=%d\n", a.Name, a.State, a.Cores)
		}
	default:
		t.Fatalf("unknown command %s", d.Cmd)
	}
}

func (s *script) registration(t *testing.T, d *datadriven.TestData, name string) protocol.Message {
	m := protocol.RegisterApp{ID: s.apps[name].ID, Submitted: s.apps[name].Submitted, Name: name, Platform: "linux/amd64", TaskCores: 1}
	memory, holds := "0", []string(nil)
	d.MaybeScanArgs(t, "max", &m.CoresMax)
	d.MaybeScanArgs(t, "cores", &m.ExecutorCores)
	d.MaybeScanArgs(t, "task", &m.TaskCores)
	d.MaybeScanArgs(t, "platform", &m.Platform)
	d.MaybeScanArgs(t, "memory", &memory)
	d.MaybeScanArgs(t, "holds", &holds)
	m.ExecutorMemory, _ = conf.ParseBytes(memory, 1)
	for _, id := range holds {
		m.Holds = append(m.Holds, s.grants[id])
	}
	if d.Cmd == "worker" {
		return protocol.RegisterWorker{ID: name, Platform: m.Platform, Cores: m.ExecutorCores, Memory: m.ExecutorMemory, Holds: m.Holds}
	}
	return m
}

func (s *script) end(g protocol.Grant, crashed bool) {
	s.step(received{s.peer(g.Worker), protocol.GrantEnded{Grant: g.ID, Reason: "exit status 2", FailedToStart: crashed}})
}

// peer returns name's newest connection.
func (s *script) peer(name string) peer {
	for i, candidate := range slices.Backward(s.peers) {
		if candidate == name {
			return peer(i)
		}
	}
	panic("nobody is called " + name)
}

func (s *script) step(e event) {
	s.now = s.now.Add(time.Millisecond)
	for _, a := range s.state.step(s.now, e) {
		switch a := a.(type) {
		case hangUp:
			fmt.Fprintf(&s.out, "%s: hang up\n", s.peers[a.peer])
		case send:
			s.deliver(s.peers[a.to], a.message)
		}
	}
}

func (s *script) deliver(to string, m protocol.Message) {
	switch m := m.(type) {
	case protocol.Registered:
		s.apps[to] = m
	case protocol.Grant:
		s.grants[m.ID] = m
		fmt.Fprintf(&s.out, "%s: grant %s to %s cores=%d memory=%s\n", to, m.ID, s.state.app(m.App).Name, m.Cores, conf.FormatBytes(m.Memory))
	case protocol.Revoke:
		fmt.Fprintf(&s.out, "%s: revoke %s\n", to, m.Grant)
	case protocol.Waiting:
		fmt.Fprintf(&s.out, "%s: waiting: %s\n", to, m.Reason)
	case protocol.Refused:
		fmt.Fprintf(&s.out, "%s: refused: %s\n", to, m.Reason)
	}
}
