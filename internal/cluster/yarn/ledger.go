package yarn

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

const executorPriority = 1

// The values of NodeStateProto that matter here.
const nodeRunning, nodeDecommissioning = 2, 7

// A container is one that YARN has granted.
type container struct {
	id, token        message
	name, host, node string // node is the node manager's host:port
	web              string // and that of its pages
	retiring         bool
}

// A ledger is what an application master has asked of YARN, and has got. It is a pure state
// machine: it makes each AllocateRequestProto, and turns each answer into news for the driver.
//
// A request gives the number still wanted at each place, which the resource manager counts down as it grants.
// Its count can thus be off by what is on the way here, so a surplus is released, and the numbers are then said again.
type ledger struct {
	racks map[string]string

	driver  *enrolment // nil while there is none
	want    want
	granted int // to this driver

	held      map[string]*container
	releasing map[string]message // until YARN says that they have ended, since it may fail over first
	toRelease []string
	nodeKeys  map[string]message // the token for each node manager

	asked    map[string]int // as last said
	askedFor *enrolment     // whose sizes those were
	excluded []string       // as last said
	stale    bool           // the numbers must be said again
	answerID uint64

	waitingSince time.Time // or zero, once the driver has been told
}

func newLedger(racks map[string]string) *ledger {
	return &ledger{racks: racks, held: map[string]*container{}, releasing: map[string]message{}, nodeKeys: map[string]message{}}
}

// enrol takes a new driver, or nil, and gives back whatever the last one had.
func (l *ledger) enrol(driver *enrolment) {
	for name := range l.held {
		l.release(name)
	}
	l.driver, l.granted = driver, 0
	l.setWant(want{}, time.Time{})
}

func (l *ledger) setWant(w want, now time.Time) {
	if l.lacking() == 0 {
		l.waitingSince = now
	}
	l.want, l.stale = w, true
}

func (l *ledger) lacking() int { return max(l.want.Lacking-(l.granted-l.want.Heard), 0) }

func (l *ledger) release(name string) {
	if c := l.held[name]; c != nil {
		delete(l.held, name)
		l.releasing[name], l.toRelease = c.id, append(l.toRelease, name)
	}
}

// restart follows a registration: a resource manager that has taken over knows only of running containers.
func (l *ledger) restart() {
	l.asked, l.excluded, l.stale, l.answerID = nil, nil, true, 0
	l.toRelease = slices.Sorted(maps.Keys(l.releasing))
}

// refused follows a request that YARN will never meet. It took none of it.
func (l *ledger) refused() {
	answerID := l.answerID
	l.restart()
	l.want, l.answerID = want{}, answerID
}

func (l *ledger) request() message {
	m := message{}.Number(4, l.answerID)
	for _, name := range l.toRelease {
		m = m.Bytes(2, l.releasing[name])
	}
	if l.toRelease = nil; l.stale {
		m, l.stale = l.appendExclusions(l.appendAsks(m)), false
	}
	return m
}

func (l *ledger) appendAsks(m message) message {
	var wishes map[string]int
	if l.lacking() > 0 {
		executors := map[string]int{}
		for _, c := range l.held {
			executors[c.host]++
		}
		wishes = place(l.lacking(), l.want.Tasks, executors, l.racks)
	}
	ask := func(e *enrolment, where string, count int) {
		m = m.Bytes(1, resourceRequest(executorPriority, where, e.Executor.size, count, e.Label))
	}
	for _, where := range slices.Sorted(maps.Keys(l.asked)) {
		if wishes[where] == 0 || l.askedFor != l.driver {
			ask(l.askedFor, where, 0)
		}
	}
	for _, where := range slices.Sorted(maps.Keys(wishes)) {
		ask(l.driver, where, wishes[where])
	}
	l.asked, l.askedFor = wishes, l.driver
	return m
}

func (l *ledger) appendExclusions(m message) message {
	if l.driver == nil || slices.Equal(l.excluded, l.driver.Excluded) {
		return m
	}
	var changes message
	for _, host := range l.driver.Excluded {
		changes = changes.Text(1, host)
	}
	for _, host := range l.excluded {
		if !slices.Contains(l.driver.Excluded, host) {
			changes = changes.Text(2, host)
		}
	}
	l.excluded = l.driver.Excluded
	return m.Bytes(3, changes)
}

// absorb takes an AllocateResponseProto.
func (l *ledger) absorb(answer message, now time.Time) (all []news) {
	l.answerID = answer.Uint(2)
	for _, key := range answer.All(9) {
		l.nodeKeys[nodeAddress(key.Get(1))] = key.Get(2)
	}
	for _, m := range answer.All(3) {
		c := &container{id: m.Get(1), token: m.Get(6), name: containerName(m.Get(1)), host: string(m.Get(2).Get(1)), node: nodeAddress(m.Get(2)), web: string(m.Get(3))}
		if l.held[c.name] != nil || l.releasing[c.name] != nil {
			continue
		}
		l.held[c.name], l.stale, l.waitingSince = c, true, now
		if l.lacking() == 0 || sizeIn(m.Get(4)).MiB < l.driver.Executor.MiB { // which an earlier driver asked for
			l.release(c.name)
		} else {
			l.granted, all = l.granted+1, append(all, news{Granted: c.name})
		}
	}
	for _, status := range answer.All(4) {
		name := containerName(status.Get(1))
		if c := l.held[name]; c != nil {
			all = append(all, news{Ended: new(fateOf(status, c.host))})
		}
		delete(l.held, name)
		delete(l.releasing, name)
	}
	l.toRelease = slices.DeleteFunc(l.toRelease, func(name string) bool { return l.releasing[name] == nil })
	all = append(all, l.warnings(answer)...)
	if l.lacking() > 0 && len(l.held) == 0 && !l.waitingSince.IsZero() && now.Sub(l.waitingSince) >= ordinaryWait {
		l.waitingSince = time.Time{}
		all = append(all, news{Waiting: l.explainWait(answer)})
	}
	return all
}

func (l *ledger) explainWait(answer message) string {
	label := ""
	if l.driver.Label != "" {
		label = " on a node labelled " + l.driver.Label
	}
	return fmt.Sprintf("YARN has granted no container of %v%s; the application's headroom in its queue is %v, and there are %d nodes",
		l.driver.Executor.size, label, sizeIn(answer.Get(5)), answer.Uint(7))
}

// warnings are of containers that are about to be preempted, or whose nodes are being decommissioned.
func (l *ledger) warnings(answer message) (all []news) {
	retire := func(c *container, reason string) {
		if c != nil && !c.retiring {
			c.retiring, all = true, append(all, news{Retiring: &fate{Container: c.name, Reason: reason}})
		}
	}
	preemption := answer.Get(8)
	for _, marked := range slices.Concat(preemption.Get(1).All(1), preemption.Get(2).All(2)) {
		retire(l.held[containerName(marked.Get(1))], "YARN is about to preempt its container")
	}
	for _, node := range answer.All(6) {
		l.racks[string(node.Get(1).Get(1))] = string(node.Get(3))
		for _, c := range l.held {
			if c.node == nodeAddress(node.Get(1)) && node.Uint(7) == nodeDecommissioning {
				retire(c, "YARN is decommissioning its node")
			}
		}
	}
	return all
}
