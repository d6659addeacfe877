package master

import (
	"fmt"
	"reflect"
	"slices"

	"pgregory.net/rapid"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// A submission is what really became of a driver. Its binary is named by its number.
type submission struct {
	id       string // empty if it was refused
	spec     protocol.DriverSpec
	starts   int
	launched map[int]bool // by attempt
	killed   bool         // and the master could record that
}

func (s *simulation) submission(spec protocol.DriverSpec) *submission {
	return find(s.submissions, func(sub *submission) bool { return sub.spec.Binary == spec.Binary })
}

func (s *simulation) disturbDrivers(roll uint64, n *node) {
	switch {
	case roll < 6:
		sub := &submission{launched: map[int]bool{}, spec: protocol.DriverSpec{
			Cores: rapid.IntRange(1, 2).Draw(s.T, "driver cores"), Memory: 1 << 30, Supervise: roll%3 > 0,
			Binary: protocol.File{SHA256: fmt.Sprint(len(s.submissions))},
		}}
		s.submissions = append(s.submissions, sub)
		status, accepted := s.ask(protocol.SubmitDriver{Spec: sub.spec}).(protocol.DriverStatus)
		if sub.id = status.ID; accepted == s.journal.full {
			s.Fatalf("accepted is %v while full is %v", accepted, s.journal.full)
		}
	case roll < 8 && len(s.submissions) > 0:
		sub := rapid.SampledFrom(s.submissions).Draw(s.T, "victim")
		s.ask(protocol.KillDriver{ID: sub.id})
		sub.killed = sub.killed || sub.id != "" && len(s.state.unsaved) == 0
	case n.worker != nil && len(n.worker.Drivers) > 0:
		outcomes := []string{protocol.DriverFailed, protocol.DriverFailed, protocol.DriverError, protocol.DriverFinished}
		n.endDriver(n.worker.Drivers[0].ID, outcomes[roll%4])
	}
}

func (n *node) runs(driver string) int {
	return slices.IndexFunc(n.worker.Drivers, func(d protocol.LaunchDriver) bool { return d.ID == driver })
}

func (n *node) endDriver(id, outcome string) {
	if i := n.runs(id); i >= 0 {
		end := protocol.DriverEnded{ID: id, Attempt: n.worker.Drivers[i].Attempt, State: outcome}
		n.worker.Drivers = slices.Delete(n.worker.Drivers, i, i+1)
		n.worker.DriversEnded = append(n.worker.DriversEnded, end)
		n.toMaster = append(n.toMaster, end)
	}
}

func (s *simulation) runners(driver string) (runners []*node) {
	for _, n := range s.nodes {
		if n.worker != nil && n.runs(driver) >= 0 {
			runners = append(runners, n)
		}
	}
	return runners
}

func (s *simulation) start(n *node, m protocol.LaunchDriver) {
	n.worker.Drivers = append(n.worker.Drivers, m)
	sub := s.submission(m.Spec)
	if sub.starts++; sub.starts > 1 && !sub.spec.Supervise {
		s.Fatalf("%s is not supervised, and has started twice", m.ID)
	}
}

// checkLaunch judges a decision as it is made.
func (s *simulation) checkLaunch(on *node, m protocol.LaunchDriver) {
	sub := s.submission(m.Spec)
	if sub.killed || sub.launched[m.Attempt] || on.worker.Decommissioned || !slices.Contains(s.kept, m.Spec.Binary) {
		s.Fatalf("launched %+v of %+v on %+v, with the files %v", m, sub, on.worker, s.kept)
	}
	sub.launched[m.Attempt] = true
	if r, err := decode(m.ID, s.journal.records[m.ID]); err != nil || r.Driver.Attempt != m.Attempt || r.Driver.Worker != on.worker.ID {
		s.Fatalf("launched %+v while the journal has %+v, %v", m, r.Driver, err)
	}
	for _, n := range s.runners(m.ID) {
		isLatest := n.worker.Drivers[n.runs(m.ID)].Attempt == m.Attempt-1 // or else it was given up before
		if n.connected || isLatest && s.now.Sub(n.leftAt) < rejoinTime {
			s.Fatalf("launched %+v while it runs on %s, which is not given up", m, n.worker.ID)
		}
		if isLatest && s.state.worker(n.worker.ID) == nil && s.now.Sub(s.restartedAt) < s.state.recoveryTime {
			s.Fatalf("launched %+v during recovery, while it runs on %s", m, n.worker.ID)
		}
	}
}

// checkDrivers compares the master's books with what really runs once all is quiet.
func (s *simulation) checkDrivers() {
	for _, sub := range s.submissions {
		if sub.id == "" {
			continue
		}
		status, known := s.ask(protocol.AskDriver{ID: sub.id}).(protocol.DriverStatus)
		runners := s.runners(sub.id)
		ended := protocol.DriverHasEnded(status.State)
		ok := false
		switch status.State {
		case protocol.DriverRunning:
			ok = len(runners) == 1 && runners[0].worker.ID == status.Worker
		case protocol.DriverSubmitted, protocol.DriverRelaunching:
			ok = len(runners) == 0 && status.Reason != "" && !s.idleWorkerFits(sub.spec)
		case protocol.DriverFinished:
			ok = len(runners) == 0 && sub.starts > 0
		case protocol.DriverFailed:
			ok = len(runners) == 0 && !sub.spec.Supervise
		default:
			ok = len(runners) == 0 && ended
		}
		if !known || !ok || sub.killed && !ended || slices.Contains(s.kept, sub.spec.Binary) == ended {
			s.Fatalf("%+v is %+v with %d running, and the files are %v", sub, status, len(runners), s.kept)
		}
	}
}

// idleWorkerFits reports whether a worker could run a driver and an executor too.
func (s *simulation) idleWorkerFits(spec protocol.DriverSpec) bool {
	return slices.ContainsFunc(s.nodes, func(n *node) bool {
		if n.worker == nil || n.worker.Decommissioned {
			return false
		}
		cores, memory := n.free()
		return cores > spec.Cores && memory > spec.Memory
	})
}

// checkJournal restarts the master, which must remember every ending and every driver.
func (s *simulation) checkJournal() {
	remembered := func() map[string]any {
		all, summary := map[string]any{}, s.state.summary(s.now)
		for _, a := range summary.CompletedApps {
			all[a.ID] = a
		}
		for _, d := range summary.CompletedDrivers {
			all[d.ID] = d
		}
		for _, d := range summary.ActiveDrivers {
			all[d.ID] = [2]any{d.Worker, d.Attempt}
		}
		return all
	}
	s.wait(0)
	before := remembered()
	s.restart("last")
	if after := remembered(); !reflect.DeepEqual(before, after) {
		s.Fatalf("before the restart: %+v\nafter: %+v", before, after)
	}
}
