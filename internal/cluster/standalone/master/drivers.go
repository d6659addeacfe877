package master

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// A driver is a program submitted in cluster mode.
//
//	SUBMITTED -> RUNNING <-> UNKNOWN -> FINISHED, FAILED, KILLED or ERROR
//	                ^           |
//	                +- RELAUNCHING, if it is supervised
type driver struct {
	id        string
	submitted time.Time
	spec      protocol.DriverSpec
	state     string
	killed    bool

	// Its latest attempt. The worker is empty until there has been one.
	attempt      int
	worker, host string
	started      time.Time
	reason       string // why that ended
	exitStatus   int
	// lost is set if the attempt was given up with its worker. It is taken back
	// if the worker returns before another is launched.
	lost bool

	failures, errors int // short attempts in a row, and those that never started

	deadline time.Time // for an absent worker to return by, or of a back-off
	waiting  string    // why it is not running

	ended time.Time
}

func (d *driver) submittedAt() time.Time { return d.submitted }
func (d *driver) hasEnded() bool         { return protocol.DriverHasEnded(d.state) }

// isPlaced reports whether its latest attempt is believed to run.
func (d *driver) isPlaced() bool {
	return d.state == protocol.DriverRunning || d.state == protocol.DriverUnknown
}

func (d *driver) status() protocol.DriverStatus {
	status := protocol.DriverStatus{ID: d.id, State: d.state, Attempt: d.attempt, Worker: d.worker, Host: d.host}
	switch {
	case d.hasEnded():
		status.Reason, status.ExitStatus = d.reason, d.exitStatus
	case d.state == protocol.DriverUnknown:
		status.Reason = "the master is waiting to hear from " + d.worker
	case d.killed:
		status.Reason = "it is being killed"
	case d.state == protocol.DriverRelaunching:
		status.Reason = fmt.Sprintf("attempt %d ended (%s); %s", d.attempt, d.reason, d.waiting)
	case d.state == protocol.DriverSubmitted:
		status.Reason = d.waiting
	}
	return status
}

// driver returns an active or a completed one.
func (s *state) driver(id string) *driver {
	hasID := func(d *driver) bool { return d.id == id }
	if d := find(s.drivers, hasID); d != nil {
		return d
	}
	return find(s.completedDrivers, hasID)
}

func filesOf(spec protocol.DriverSpec) []protocol.File {
	return append([]protocol.File{spec.Binary}, spec.Files...)
}

// neededFiles may list a file more than once.
func (s *state) neededFiles() (files []protocol.File) {
	for _, d := range s.drivers {
		files = append(files, filesOf(d.spec)...)
	}
	return files
}

// checkDriver is also called before a driver's files are fetched.
func (s *state) checkDriver(spec protocol.DriverSpec) error {
	if spec.Cores < 1 || spec.Memory < 1 {
		return errors.New("spark.driver.cores and spark.driver.memory must be positive")
	}
	if size := len(encode((&driver{spec: spec}).record())); size > maxSpecSize {
		return fmt.Errorf("the driver's arguments, properties and file names take %d KB, and the limit is %d KB: "+
			"put large values in a file, and send it with --files", size>>10, maxSpecSize>>10)
	}
	if other, flags := s.otherPlatform(spec.Platform); other != "" {
		return fmt.Errorf("the application is built for %s, but the workers are %s: build it with iskra build %s", spec.Platform, other, flags)
	}
	return nil
}

func (s *state) submitDriver(from peer, spec protocol.DriverSpec) {
	if err := s.checkDriver(spec); err != nil {
		s.refuse(from, err.Error())
		return
	}
	d := &driver{id: s.newID("driver", &s.driversMade), submitted: s.now, spec: spec, state: protocol.DriverSubmitted}
	if err := s.save(d); err != nil {
		s.forget(d)
		s.refuse(from, "the master cannot record the driver: "+err.Error())
		return
	}
	s.activate(d)
	s.log(slog.LevelInfo, "driver submitted", "driver", d.id, "name", spec.Name, "supervise", spec.Supervise)
	s.schedule() // so that the answer says where it runs, or why it waits
	s.do(send{from, d.status()})
}

func (s *state) activate(d *driver) {
	s.drivers = inOrder(s.drivers, d, (*driver).submittedAt)
	s.do(keep{s.neededFiles()})
}

func (s *state) tellStatus(to peer, id string) {
	if d := s.driver(id); d != nil {
		s.do(send{to, d.status()})
	} else {
		s.refuse(to, fmt.Sprintf("the master knows no driver %q", id))
	}
}

const (
	killedOnRequest = "it was killed on request"
	driverKilled    = "its driver was killed on request"
)

// killDriver reports whether the driver was active. One that runs ends when its worker says so.
func (s *state) killDriver(id string) bool {
	d := s.driver(id)
	if d == nil || d.hasEnded() && !d.lost {
		return false
	}
	d.killed, d.lost = true, false
	if d.isPlaced() {
		s.save(d)
	} else {
		s.endDriver(d, protocol.DriverKilled, killedOnRequest)
	}
	return true
}

// endDriver may also correct how a lost driver ended.
func (s *state) endDriver(d *driver, outcome, reason string) {
	d.state, d.reason, d.ended = outcome, reason, s.now
	d.spec.Files, d.spec.Args, d.spec.Properties = nil, nil, nil // they may hold credentials
	s.save(d)
	s.drivers = without(s.drivers, d)
	s.completedDrivers = retain(s, append(without(s.completedDrivers, d), d), s.retainedDrivers)
	s.do(keep{s.neededFiles()})
	s.log(slog.LevelInfo, "driver ended", "driver", d.id, "state", outcome, "reason", reason)
	if d.killed {
		s.dismissAppsOf(d, driverKilled)
	}
}

// dismissAppsOf stops an attempt that its worker cannot be told to kill from
// doing any more with the cluster.
func (s *state) dismissAppsOf(d *driver, reason string) {
	for _, a := range slices.Concat(s.apps, s.completed) {
		mayRun := a.ended.IsZero() || a.state == appKilled && !a.dismissed
		if a.Driver == d.id && mayRun {
			s.dismiss(a, reason)
		}
	}
}
