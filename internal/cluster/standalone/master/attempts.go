package master

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

const (
	// rejoinTime is how long a lost worker has to come back to its drivers.
	rejoinTime = 3 * time.Second

	// The pause before a relaunch doubles with each attempt in a row that ends within steadyTime.
	firstBackOff = time.Second
	maxBackOff   = time.Minute
	steadyTime   = time.Minute
	// maxErrors is how many attempts in a row may fail to start, even under supervision.
	maxErrors = 10
)

// An attempt sets part of a worker aside for a driver's process, until DriverEnded.
type attempt struct {
	driver string
	number int
	cores  int
	memory int64
	killed bool // its worker has been told
}

func (w *worker) addAttempt(launch protocol.LaunchDriver) {
	w.attempts = append(w.attempts, &attempt{driver: launch.ID, number: launch.Attempt, cores: launch.Spec.Cores, memory: launch.Spec.Memory})
	w.coresUsed += launch.Spec.Cores
	w.memoryUsed += launch.Spec.Memory
}

func (w *worker) removeAttempt(a *attempt) {
	w.attempts = without(w.attempts, a)
	w.coresUsed -= a.cores
	w.memoryUsed -= a.memory
}

func (w *worker) holds(d *driver) bool {
	return find(w.attempts, func(a *attempt) bool { return a.driver == d.id }) != nil
}

// awaits reports whether d's fate hangs on a certain attempt on w.
func (d *driver) awaits(w *worker, number int) bool {
	return d != nil && d.worker == w.ID && d.attempt == number && (d.isPlaced() || d.lost)
}

func (d *driver) nextAttempt() int {
	if d.worker == "" {
		return 0
	}
	return d.attempt + 1
}

func (d *driver) run(w *worker, number int, now time.Time) {
	d.state, d.attempt, d.worker, d.host, d.started = protocol.DriverRunning, number, w.ID, w.Host, now
	d.lost, d.reason, d.exitStatus, d.waiting, d.ended = false, "", 0, "", time.Time{}
}

// place launches d if it is waiting, or else notes why it cannot be.
func (s *state) place(d *driver) {
	if d.isPlaced() || s.now.Before(d.deadline) {
		return
	}
	w, reason := s.workerFor(d)
	if d.waiting = reason; w == nil {
		return
	}
	running := *d
	running.run(w, d.nextAttempt(), s.now)
	if err := s.save(&running); err != nil {
		d.waiting, d.deadline = "the master cannot record its launch: "+err.Error(), s.now.Add(firstBackOff)
		s.saveSoon(d)
		return
	}
	if d.lost {
		s.dismissAppsOf(d, fmt.Sprintf("its driver was superseded by attempt %d", running.attempt))
	}
	*d = running
	launch := protocol.LaunchDriver{ID: d.id, Attempt: d.attempt, Submitted: d.submitted, Spec: d.spec}
	w.addAttempt(launch)
	s.do(send{w.peer, launch})
	s.log(slog.LevelInfo, "driver launched", "driver", d.id, "attempt", d.attempt, "worker", w.ID)
}

// workerFor returns the best worker for d, or why there is none.
func (s *state) workerFor(d *driver) (best *worker, reason string) {
	var roomy []*worker
	running := 0
	for _, w := range s.workers {
		if w.holds(d) {
			return nil, "an earlier attempt has yet to end on " + w.ID
		}
		running += len(w.attempts)
		if w.open() && w.Platform == d.spec.Platform && w.freeCores() >= d.spec.Cores && w.freeMemory() >= d.spec.Memory {
			roomy = append(roomy, w)
		}
	}
	switch {
	case running >= s.maxDrivers:
		return nil, fmt.Sprintf("spark.deploy.maxDrivers allows only %d to run at once", s.maxDrivers)
	case roomy == nil:
		return nil, s.noRoomReason(d)
	}
	// Drivers that filled the cluster would wait for executors for ever.
	roomy = slices.DeleteFunc(roomy, func(w *worker) bool { return running > 0 && !s.leavesRoomForExecutors(d, w) })
	if len(roomy) == 0 {
		return nil, "it would leave no room for executors, so it waits for another driver to end"
	}
	if d.errors > 0 && len(roomy) > 1 { // its last worker may be to blame
		roomy = without(roomy, s.worker(d.worker))
	}
	return slices.MinFunc(roomy, func(x, y *worker) int {
		if !s.spreadDrivers {
			return cmp.Compare(x.ID, y.ID)
		}
		return y.freeCores() - x.freeCores()
	}), ""
}

// leavesRoomForExecutors reports whether, with d on target, some worker has a
// core and memory that no driver holds.
func (s *state) leavesRoomForExecutors(d *driver, target *worker) bool {
	return slices.ContainsFunc(s.workers, func(w *worker) bool {
		cores, memory := w.Cores, w.Memory
		for _, a := range w.attempts {
			cores, memory = cores-a.cores, memory-a.memory
		}
		if w == target {
			cores, memory = cores-d.spec.Cores, memory-d.spec.Memory
		}
		return w.open() && w.Platform == d.spec.Platform && cores > 0 && memory > 0
	})
}

// killStrayAttempts ends those that were superseded, or whose driver was killed.
func (s *state) killStrayAttempts() {
	for _, w := range s.workers {
		for _, a := range w.attempts {
			if d := s.driver(a.driver); !a.killed && (!d.awaits(w, a.number) || d.killed) {
				a.killed = true
				s.do(send{w.peer, protocol.KillDriver{ID: a.driver}})
			}
		}
	}
}

func (s *state) driverEnded(w *worker, m protocol.DriverEnded) {
	if a := find(w.attempts, func(a *attempt) bool { return a.driver == m.ID && a.number == m.Attempt }); a != nil {
		w.removeAttempt(a)
	}
	d := s.driver(m.ID)
	if !d.awaits(w, m.Attempt) {
		return
	}
	if !protocol.DriverHasEnded(m.State) {
		m.State = protocol.DriverError
	}
	s.completeUnknownAppsOf(d, m.State)
	if s.now.Sub(d.started) >= steadyTime {
		d.failures, d.errors = 0, 0
	}
	d.lost, d.exitStatus = false, m.ExitStatus
	d.failures++
	if d.errors++; m.State != protocol.DriverError {
		d.errors = 0
	}
	s.attemptEnded(d, m.State, m.Reason, backOff(d.failures))
}

func backOff(failures int) time.Duration {
	return min(firstBackOff<<min(max(failures-1, 0), 16), maxBackOff)
}

func (s *state) attemptEnded(d *driver, outcome, reason string, pause time.Duration) {
	switch {
	case d.killed && outcome != protocol.DriverFinished:
		s.endDriver(d, protocol.DriverKilled, killedOnRequest)
	case !d.spec.Supervise || outcome == protocol.DriverFinished:
		s.endDriver(d, outcome, reason)
	case d.errors >= maxErrors:
		s.endDriver(d, outcome, fmt.Sprintf("%d attempts in a row could not run; the last one: %s", d.errors, reason))
	default:
		d.state, d.reason = protocol.DriverRelaunching, reason
		d.pause(s.now, pause)
		s.save(d)
		s.log(slog.LevelWarn, "driver to be relaunched", "driver", d.id, "attempt", d.attempt, "reason", reason, "pause", pause)
	}
}

func (d *driver) pause(now time.Time, pause time.Duration) {
	d.deadline, d.waiting = now.Add(pause), fmt.Sprintf("the next follows a pause of %v", pause)
}

func (s *state) loseAttempts(w *worker) {
	for _, a := range slices.Clone(w.attempts) {
		w.removeAttempt(a)
		if d := s.driver(a.driver); d.awaits(w, a.number) {
			d.state, d.deadline = protocol.DriverUnknown, s.now.Add(rejoinTime)
		}
	}
}

// giveUpAttempt is for a driver whose worker has not come back in time.
func (s *state) giveUpAttempt(d *driver) {
	d.lost = !d.killed
	s.attemptEnded(d, protocol.DriverError, "lost "+d.worker, 0)
}

// reconcileDrivers squares the master's books with what a joining worker says.
func (s *state) reconcileDrivers(w *worker, running []protocol.LaunchDriver, ended []protocol.DriverEnded) {
	for _, m := range ended {
		s.driverEnded(w, m)
	}
	for _, launch := range running {
		w.addAttempt(launch)
		s.adopt(w, launch)
	}
	for _, d := range slices.Clone(s.drivers) {
		if !d.awaits(w, d.attempt) || w.holds(d) {
			continue
		}
		// The launch never arrived, so even an unsupervised driver has yet to run.
		if d.lost = false; d.killed {
			s.endDriver(d, protocol.DriverKilled, killedOnRequest)
		} else {
			d.state, d.deadline = protocol.DriverSubmitted, time.Time{}
			s.saveSoon(d)
		}
	}
}

// adopt makes an attempt that w runs its driver's latest, unless it is a stray.
func (s *state) adopt(w *worker, launch protocol.LaunchDriver) {
	d, started := s.driver(launch.ID), s.now
	switch {
	case d == nil:
		// Either the journal is off or new, or the driver ended so long ago that it was forgotten.
		if len(s.completedDrivers) >= s.retainedDrivers || !isID("driver", launch.ID) {
			return
		}
		d = &driver{id: launch.ID, submitted: launch.Submitted}
	case d.awaits(w, launch.Attempt):
		started = d.started
	case d.hasEnded() || launch.Attempt < d.nextAttempt():
		return
	}
	d.spec = launch.Spec
	d.run(w, launch.Attempt, started)
	if !slices.Contains(s.drivers, d) {
		s.completedDrivers = without(s.completedDrivers, d)
		s.activate(d)
	}
	s.saveSoon(d)
}
