package master

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// A journal keeps records where the next master will find them. Each write is
// atomic, and durable once it returns nil. One that fails may have happened.
type journal interface {
	Load() (map[string][]byte, error)
	Put(key string, data []byte) error
	Delete(key string) error
	// Locate says where a record is, for an error.
	Locate(key string) string
}

// noJournal is that of spark.deploy.recoveryMode=NONE.
type noJournal struct{}

func (noJournal) Load() (map[string][]byte, error) { return nil, nil }
func (noJournal) Put(string, []byte) error         { return nil }
func (noJournal) Delete(string) error              { return nil }
func (noJournal) Locate(string) string             { return "" }

// save writes x's record before any action of this step is performed. If that
// fails it is tried again at each tick, so most callers go on regardless.
func (s *state) save(x recorded) error {
	s.saveSoon(x)
	return s.write(x.key())
}

func (s *state) saveSoon(x recorded) { s.unsaved[x.key()] = encode(x.record()) }
func (s *state) forget(x recorded)   { s.unsaved[x.key()] = nil }

func (s *state) saveAll() {
	for _, key := range slices.Sorted(maps.Keys(s.unsaved)) {
		if s.write(key) != nil {
			return
		}
	}
	if s.saveFailed {
		s.saveFailed = false
		s.log(slog.LevelInfo, "the master's state is saved again")
	}
}

func (s *state) write(key string) (err error) {
	if data := s.unsaved[key]; data != nil {
		err = s.journal.Put(key, data)
	} else {
		err = s.journal.Delete(key)
	}
	if err == nil {
		delete(s.unsaved, key)
	} else if !s.saveFailed {
		s.saveFailed = true
		s.log(slog.LevelError, "cannot save the master's state; no driver starts until it can", "err", err)
	}
	return err
}

// retain forgets all but the newest of some completed applications or drivers.
func retain[T recorded](s *state, completed []T, limit int) []T {
	excess := max(len(completed)-limit, 0)
	for _, x := range completed[:excess] {
		s.forget(x)
	}
	return slices.Delete(completed, 0, excess)
}

// restore fills a new state from its journal, and writes nothing. What was running
// is UNKNOWN until its driver or its worker rejoins, or the recovery time is over.
func (s *state) restore(now time.Time) error {
	records, err := s.journal.Load()
	if err != nil {
		return fmt.Errorf("recovering the master's state: %w", err)
	}
	s.now, s.recoverBy = now, now.Add(s.recoveryTime)
	for _, key := range slices.Sorted(maps.Keys(records)) {
		switch r, err := decode(key, records[key]); {
		case err != nil:
			return fmt.Errorf("recovering the master's state from %s: %w, or remove it to go on without it", s.journal.Locate(key), err)
		case r.App != nil:
			s.restoreApp(r.App.restore())
		default:
			s.restoreDriver(r.Driver.restore())
		}
	}
	s.completed = retain(s, s.completed, s.retainedApps)
	s.completedDrivers = retain(s, s.completedDrivers, s.retainedDrivers)
	return nil
}

func (s *state) restoreApp(a *app) {
	if !a.ended.IsZero() {
		s.completed = inOrder(s.completed, a, func(a *app) time.Time { return a.ended })
		return
	}
	a.state, a.reason = appUnknown, "the master is waiting to hear from its driver"
	s.apps = inOrder(s.apps, a, (*app).submittedAt)
}

func (s *state) restoreDriver(d *driver) {
	switch {
	case d.hasEnded():
		s.completedDrivers = inOrder(s.completedDrivers, d, func(d *driver) time.Time { return d.ended })
		return
	case d.isPlaced() || d.lost:
		d.state, d.deadline, d.lost = protocol.DriverUnknown, s.recoverBy, false
	case d.state == protocol.DriverRelaunching:
		d.pause(s.now, backOff(d.failures))
	}
	s.drivers = inOrder(s.drivers, d, (*driver).submittedAt)
}

// recovering reports whether anything in the journal has yet to be confirmed.
func (s *state) recovering() bool {
	return s.now.Before(s.recoverBy) &&
		(slices.ContainsFunc(s.apps, func(a *app) bool { return a.state == appUnknown }) ||
			slices.ContainsFunc(s.drivers, func(d *driver) bool { return d.state == protocol.DriverUnknown && s.worker(d.worker) == nil }))
}

func (s *state) giveUpOnTheAbsent() {
	for _, a := range slices.Clone(s.apps) {
		if a.state == appUnknown && !s.now.Before(s.recoverBy) {
			s.complete(a, appKilled, "lost the driver: it did not rejoin the recovered master, and may have ended meanwhile")
		}
	}
	for _, d := range slices.Clone(s.drivers) {
		if d.state == protocol.DriverUnknown && !s.now.Before(d.deadline) {
			s.giveUpAttempt(d)
		}
	}
}

// completeUnknownAppsOf takes the end of an attempt for that of its applications,
// which had no master to tell.
func (s *state) completeUnknownAppsOf(d *driver, driverState string) {
	outcome := cmp.Or(map[string]string{protocol.DriverFinished: appFinished, protocol.DriverFailed: appFailed}[driverState], appKilled)
	for _, a := range slices.Clone(s.apps) {
		if a.state == appUnknown && a.Driver == d.id {
			s.complete(a, outcome, "its driver ended as "+driverState+" while the master was away")
		}
	}
}
