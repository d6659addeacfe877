package master

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
)

// TestScripts plays the files in testdata/stories. Each command is an event, and
// its output is what the master sends.
//
//	worker NAME cores=N memory=SIZE [platform=P] [holds=(GRANT,...)] [runs=(ATTEMPT,...)] [ended=(ATTEMPT,...)]
//	app NAME [max=N] [cores=N] [memory=SIZE] [task=N] [executors=N] [platform=P] [driver=NAME] [holds=(GRANT,...)]
//	ready GRANT | ended GRANT [crashed]
//	crash NAME times=N    the application's newest executor fails to start, N times over
//	request NAME executors=N | finish NAME | kill NAME | drop NAME
//	decommission NAME [itself]
//	submit NAME [cores=N] [memory=SIZE] [platform=P] [supervise]
//	exit ATTEMPT [state=STATE] [unheard] | status NAME
//	never NAME times=N    the driver's first N attempts fail to start
//	wait DURATION | summary | journal
//	restart [forget] | disk full | disk free | set KEY=VALUE   KEY follows spark.deploy.
//
// An ATTEMPT is a driver's name, a slash and a number. Naming a worker or an
// application again reconnects it.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata/stories", func(t *testing.T, path string) {
		s := &script{
			now: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), properties: conf.New(), journal: newMemoryJournal(),
			ids: map[string]protocol.Registered{}, grants: map[string]protocol.Grant{}, attempts: map[string]*scriptedAttempt{},
		}
		s.state = newState("a", policyOf(t, s.properties), s.journal)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s.out.Reset()
			s.run(t, d)
			return s.out.String()
		})
	})
}

func policyOf(t interface{ Fatal(...any) }, c *conf.Conf) policy {
	settings, err := readSettings(c)
	if err != nil {
		t.Fatal(err)
	}
	return settings.policy
}

type memoryJournal struct {
	noJournal
	records map[string][]byte
	// While it is full every write fails, but with anyway it takes effect too.
	full, anyway bool
}

func newMemoryJournal() *memoryJournal { return &memoryJournal{records: map[string][]byte{}} }

func (j *memoryJournal) Load() (map[string][]byte, error) { return maps.Clone(j.records), nil }
func (j *memoryJournal) Put(key string, data []byte) error {
	return j.write(func() { j.records[key] = data })
}
func (j *memoryJournal) Delete(key string) error { return j.write(func() { delete(j.records, key) }) }

func (j *memoryJournal) write(change func()) error {
	if !j.full || j.anyway {
		change()
	}
	if j.full {
		return errors.New("no space left on device")
	}
	return nil
}

type script struct {
	state      *state
	properties *conf.Conf
	journal    *memoryJournal
	now        time.Time
	peers      []string // the name behind each peer
	ids        map[string]protocol.Registered
	grants     map[string]protocol.Grant
	attempts   map[string]*scriptedAttempt
	out        strings.Builder
}

type scriptedAttempt struct {
	worker string
	launch protocol.LaunchDriver
	end    protocol.DriverEnded
}

func (s *script) run(t *testing.T, d *datadriven.TestData) {
	var name string
	if len(d.CmdArgs) > 0 {
		name = d.CmdArgs[0].Key
	}
	id := cmp.Or(s.ids[name].ID, name)
	switch d.Cmd {
	case "worker", "app", "submit":
		s.connect(name, s.introduction(t, d, name))
	case "ready":
		s.step(received{s.peer(s.grants[name].Worker), protocol.GrantReady{Grant: name}})
	case "ended":
		s.end(s.grants[name], d.HasArg("crashed"))
	case "crash":
		var times int
		d.ScanArgs(t, "times", &times)
		for range times {
			s.out.Reset() // only the last round is of interest
			held := s.state.grants[id]
			s.end(held[len(held)-1].Grant, true)
		}
	case "request":
		var m protocol.Request
		d.ScanArgs(t, "executors", &m.Executors)
		s.step(received{s.peer(name), m})
	case "finish":
		s.step(received{s.peer(name), protocol.FinishApp{Succeeded: true}})
	case "kill":
		if strings.HasPrefix(id, "app-") {
			s.step(order(func(state *state) { state.killApp(id) }))
		} else {
			s.connect(name, protocol.KillDriver{ID: id})
		}
	case "status":
		s.connect(name, protocol.AskDriver{ID: id})
	case "exit":
		a := s.attempts[name]
		a.end = protocol.DriverEnded{ID: a.launch.ID, Attempt: a.launch.Attempt, State: protocol.DriverFailed}
		d.MaybeScanArgs(t, "state", &a.end.State)
		if a.end.Reason = "it says " + a.end.State; !d.HasArg("unheard") {
			s.step(received{s.peer(a.worker), a.end})
		}
	case "never":
		var times int
		d.ScanArgs(t, "times", &times)
		for i := range times {
			s.step(received{s.peer(s.attempts[fmt.Sprint(name, "/", i)].worker), protocol.DriverEnded{ID: id, Attempt: i, State: protocol.DriverError, Reason: "no"}})
			s.now = s.now.Add(maxBackOff)
			s.step(tick{})
		}
	case "decommission":
		if d.HasArg("itself") {
			s.step(received{s.peer(name), protocol.Decommission{}})
		} else {
			s.connect("tool", protocol.DecommissionHosts{Names: []string{name}})
		}
	case "drop":
		s.step(disconnected{s.peer(name), "EOF"})
	case "wait":
		duration, _ := time.ParseDuration(name)
		s.now = s.now.Add(duration)
		s.step(tick{})
	case "restart":
		if d.HasArg("forget") {
			s.journal = newMemoryJournal()
		}
		s.state = newState(string(s.state.incarnation[0]+1), s.state.policy, s.journal)
		if err := s.state.restore(s.now); err != nil {
			t.Fatal(err)
		}
	case "disk":
		s.journal.full = name == "full"
	case "set":
		s.properties.Set("spark.deploy."+name, d.CmdArgs[0].Vals[0])
		s.state.policy = policyOf(t, s.properties)
	case "summary":
		s.summarise()
	case "journal":
		for _, key := range slices.Sorted(maps.Keys(s.journal.records)) {
			fmt.Fprintln(&s.out, s.name(key))
		}
	default:
		t.Fatalf("unknown command %s", d.Cmd)
	}
}

func (s *script) summarise() {
	summary := s.state.summary(s.now)
	if summary.Status != StatusAlive {
		fmt.Fprintln(&s.out, summary.Status)
	}
	for _, w := range summary.Workers {
		fmt.Fprintf(&s.out, "%s %s cores=%d/%d memory=%d/%d\n", w.ID, w.State, w.CoresUsed, w.Cores, w.MemoryUsed, w.Memory)
	}
	for _, a := range slices.Concat(summary.ActiveApps, summary.CompletedApps) {
		fmt.Fprintf(&s.out, "%s %s cores=%d\n", a.Name, a.State, a.Cores)
	}
	for _, d := range slices.Concat(summary.ActiveDrivers, summary.CompletedDrivers) {
		fmt.Fprintf(&s.out, "driver %s/%d %s on %s\n", d.Name, d.Attempt, d.State, d.Worker)
	}
}

func (s *script) introduction(t *testing.T, d *datadriven.TestData, name string) protocol.Message {
	m := protocol.RegisterApp{ID: s.ids[name].ID, Submitted: s.ids[name].Submitted, Name: name, Platform: "linux/amd64", TaskCores: 1}
	memory := "0"
	list := func(key string) (values []string) {
		d.MaybeScanArgs(t, key, &values)
		return values
	}
	d.MaybeScanArgs(t, "max", &m.CoresMax)
	d.MaybeScanArgs(t, "cores", &m.ExecutorCores)
	d.MaybeScanArgs(t, "task", &m.TaskCores)
	d.MaybeScanArgs(t, "platform", &m.Platform)
	d.MaybeScanArgs(t, "memory", &memory)
	if d.MaybeScanArgs(t, "driver", &m.Driver) {
		m.Driver = s.ids[m.Driver].ID
	}
	if executors := 0; d.MaybeScanArgs(t, "executors", &executors) {
		m.Executors = &executors
	}
	m.ExecutorMemory, _ = conf.ParseBytes(memory, 1)
	for _, id := range list("holds") {
		m.Holds = append(m.Holds, s.grants[id])
	}
	switch d.Cmd {
	case "submit":
		return protocol.SubmitDriver{Spec: protocol.DriverSpec{
			Name: name, Platform: m.Platform, Cores: cmp.Or(m.ExecutorCores, 1), Memory: cmp.Or(m.ExecutorMemory, 1<<30), Supervise: d.HasArg("supervise"),
		}}
	case "worker":
		w := protocol.RegisterWorker{ID: name, Platform: m.Platform, Cores: m.ExecutorCores, Memory: m.ExecutorMemory, Holds: m.Holds}
		for _, attempt := range list("runs") {
			w.Drivers = append(w.Drivers, s.attempts[attempt].launch)
		}
		for _, attempt := range list("ended") {
			w.DriversEnded = append(w.DriversEnded, s.attempts[attempt].end)
		}
		return w
	}
	return m
}

func (s *script) connect(name string, m protocol.Message) {
	s.peers = append(s.peers, name)
	s.step(received{s.peer(name), m})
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

func (s *script) name(id string) string {
	for name, registered := range s.ids {
		if registered.ID == id {
			return name
		}
	}
	return id
}

func (s *script) step(e event) {
	s.now = s.now.Add(time.Millisecond)
	for _, a := range s.state.step(s.now, e) {
		switch a := a.(type) {
		case hangUp:
			fmt.Fprintf(&s.out, "%s: hang up\n", s.peers[a.peer])
		case send:
			if text := s.deliver(s.peers[a.to], a.message); text != "" {
				fmt.Fprintf(&s.out, "%s: %s\n", s.peers[a.to], text)
			}
		}
	}
}

func (s *script) deliver(to string, m protocol.Message) string {
	switch m := m.(type) {
	case protocol.Registered:
		s.ids[to] = m
	case protocol.Grant:
		s.grants[m.ID] = m
		return fmt.Sprintf("grant %s to %s cores=%d memory=%s", m.ID, s.name(m.App), m.Cores, conf.FormatBytes(m.Memory))
	case protocol.Revoke:
		return "revoke " + m.Grant
	case protocol.Waiting:
		return "waiting: " + m.Reason
	case protocol.Refused:
		return "refused: " + m.Reason
	case protocol.Decommission:
		return "decommission"
	case protocol.Decommissioned:
		return fmt.Sprint("decommissioned ", m.Workers)
	case protocol.LaunchDriver:
		attempt := fmt.Sprintf("%s/%d", m.Spec.Name, m.Attempt)
		s.attempts[attempt] = &scriptedAttempt{worker: to, launch: m}
		return "launch " + attempt
	case protocol.KillDriver:
		return "kill " + s.name(m.ID)
	case protocol.DriverStatus:
		s.ids[to] = protocol.Registered{ID: m.ID}
		return strings.TrimSuffix(m.State+": "+m.Reason, ": ")
	}
	return ""
}
