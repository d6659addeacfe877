package yarn

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"
)

// A story drives a ledger whose containers are known by their numbers, all on the host a.
type story struct {
	*testing.T
	*ledger
	now time.Time
}

func newStory(t *testing.T) *story {
	s := &story{t, newLedger(map[string]string{"a": "/1", "b": "/1"}), time.Unix(1, 0)}
	s.enrol(&enrolment{Executor: demand{size: size{1024, 1}}})
	return s
}

func containerID(number uint64) message {
	return message{}.Bytes(2, message{}.Bytes(1, applicationID{1700000000000, 7}.encode()).Number(2, 1)).Number(3, number)
}

var nodeA = message{}.Text(1, "a").Number(2, 8041)

func grant(numbers ...uint64) (m message) {
	for _, n := range numbers {
		m = m.Bytes(3, message{}.Bytes(1, containerID(n)).Bytes(2, nodeA).Bytes(4, size{1024, 1}.encode()))
	}
	return m
}

func completion(number uint64, exit int64) message {
	return message{}.Bytes(4, message{}.Bytes(1, containerID(number)).Number(4, uint64(exit)))
}

func (s *story) asks(want string) {
	s.Helper()
	var got []string
	request := s.request()
	for _, ask := range request.All(1) {
		got = append(got, fmt.Sprintf("%s=%d", ask.Get(2), ask.Uint(4)))
	}
	for _, id := range request.All(2) {
		got = append(got, fmt.Sprint("release ", id.Uint(3)))
	}
	if strings.Join(got, ", ") != want {
		s.Fatalf("asked %q, want %q", got, want)
	}
}

func (s *story) hears(answer message, want string) {
	s.Helper()
	var got []string
	for _, n := range s.absorb(answer, s.now) {
		switch {
		case n.Granted != "":
			got = append(got, "granted "+n.Granted)
		case n.Ended != nil:
			got = append(got, fmt.Sprint("ended ", n.Ended.Container, " blame=", n.Ended.BlameApp))
		case n.Retiring != nil:
			got = append(got, "retiring "+n.Retiring.Container)
		case n.Waiting != "":
			got = append(got, "waiting")
		}
	}
	if strings.ReplaceAll(strings.Join(got, ", "), "container_1700000000000_0007_01_00000", "") != want {
		s.Fatalf("told the driver %q, want %q", got, want)
	}
}

func TestAWantThatCrossesAGrantAsksForNoMore(t *testing.T) {
	s := newStory(t)
	s.setWant(want{Lacking: 2}, s.now)
	s.asks("*=2")
	s.asks("")
	s.hears(grant(2), "granted 2")
	s.setWant(want{Lacking: 2}, s.now)
	s.asks("*=1")
	s.hears(grant(3, 4), "granted 3")
	s.asks("*=0, release 4")
	s.hears(completion(4, aborted), "")
}

func TestASuccessorHearsWhatIsOutstanding(t *testing.T) {
	s := newStory(t)
	s.setWant(want{Lacking: 3}, s.now)
	s.hears(grant(2, 3), "granted 2, granted 3")
	for name := range maps.Clone(s.held) {
		s.release(name)
	}
	s.request()
	s.hears(completion(2, aborted), "")
	s.restart()
	s.asks("*=1, release 3")
}

func TestWishesAreWithdrawn(t *testing.T) {
	s := newStory(t)
	s.setWant(want{Lacking: 2, Tasks: map[string]int{"a": 5, "b": 5}}, s.now)
	s.asks("*=2, /1=2, a=1, b=1")
	s.hears(grant(2), "granted 2")
	s.asks("a=0, *=1, /1=1, b=1")
	s.enrol(nil)
	s.asks("*=0, /1=0, b=0, release 2")
	s.hears(grant(3), "")
	s.asks("release 3")
}

func TestBlame(t *testing.T) {
	for exit, blamed := range map[int64]bool{0: false, 1: true, 137: true, -100: false, -101: false, -102: false, -104: true, -106: false, -1000: true} {
		s := newStory(t)
		s.setWant(want{Lacking: 1}, s.now)
		s.hears(grant(2), "granted 2")
		s.hears(completion(2, exit), fmt.Sprint("ended 2 blame=", blamed))
		s.hears(completion(2, exit), "")
	}
}

func TestWarningsAreGivenOnce(t *testing.T) {
	s := newStory(t)
	s.setWant(want{Lacking: 2}, s.now)
	s.hears(nil, "")
	s.now = s.now.Add(ordinaryWait)
	s.hears(nil, "waiting")
	s.hears(grant(2, 3), "granted 2, granted 3")
	contract := message{}.Bytes(8, message{}.Bytes(2, message{}.Bytes(2, message{}.Bytes(1, containerID(3)))))
	s.hears(contract, "retiring 3")
	s.hears(contract.Bytes(6, message{}.Bytes(1, nodeA).Text(3, "/1").Number(7, nodeDecommissioning)), "retiring 2")
}

func TestPlacement(t *testing.T) {
	racks := map[string]string{"a": "/1", "b": "/1", "c": "/2"}
	got := place(4, map[string]int{"a": 30, "b": 10, "c": 20, "10.0.0.1": 30}, map[string]int{"c": 2}, racks)
	if want := map[string]int{"*": 4, "/1": 4, "a": 3, "b": 1}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
