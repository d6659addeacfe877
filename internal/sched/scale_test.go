package sched

import (
	"runtime"
	"testing"
	"weak"

	"github.com/iskra-engine/iskra/internal/job"
)

// The graphs here are so deep that a quadratic walk would time the test out.
const depth = 100_000

func shuffled(id job.ShuffleID, parent *job.Node) *job.Node {
	return &job.Node{Partitions: 1, Shuffles: []*job.Shuffle{{ID: id, Map: parent, Buckets: 1}}}
}

func TestDeepLineage(t *testing.T) {
	same := func(p int) []int { return []int{p} }
	diamond := func(n *job.Node, reads func(int) []int) *job.Node {
		side := &job.Node{Partitions: n.Partitions, Narrow: []job.Narrow{{Parent: n, Reads: reads}}}
		return &job.Node{Partitions: n.Partitions, Narrow: []job.Narrow{{Parent: side}, {Parent: n}}}
	}
	for _, test := range []struct {
		name  string
		step  func(r *rig, i int, n *job.Node) *job.Node
		tasks int
	}{
		{"diamonds", func(_ *rig, _ int, n *job.Node) *job.Node { return diamond(n, nil) }, 2},
		{"diamonds that map partitions", func(_ *rig, _ int, n *job.Node) *job.Node { return diamond(n, same) }, 2},
		{"caches", func(r *rig, i int, n *job.Node) *job.Node {
			r.send(CacheAdded{job.CacheID(i)})
			return &job.Node{Partitions: 2, Cache: job.CacheID(i), Narrow: []job.Narrow{{Parent: n}}}
		}, 2},
		{"shuffles read twice", func(_ *rig, i int, n *job.Node) *job.Node {
			return diamond(shuffled(job.ShuffleID(i), n), nil)
		}, depth + 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(DefaultConfig(), 2, 1)
			n := &job.Node{Partitions: 2, Hosts: [][]string{{hostName(1)}, nil}}
			for i := range depth {
				n = test.step(r, i+1, n)
			}
			r.submit(wholeJob(n))
			r.drain(t)
			if r.launches != test.tasks {
				t.Errorf("launched %d tasks, want %d", r.launches, test.tasks)
			}
		})
	}
}

func TestDeepJobIsCancelledWhole(t *testing.T) {
	r := newRig(DefaultConfig(), 1, 1)
	n := &job.Node{Partitions: 1}
	for i := range depth {
		n = shuffled(job.ShuffleID(i+1), n)
	}
	r.submit(wholeJob(n))
	r.send(JobCancelled{ID: r.lastJob})
	if len(r.stages) != 0 {
		t.Errorf("%d stages remain", len(r.stages))
	}
}

func TestPreferenceSurvivesLongNarrowChain(t *testing.T) {
	r := newRig(DefaultConfig(), 3, 1)
	n := &job.Node{Partitions: 1, Hosts: [][]string{{hostName(2)}}}
	for range 10 * maxLocatorSteps {
		n = &job.Node{Partitions: 1, Narrow: []job.Narrow{{Parent: n}, {Parent: n}}}
	}
	r.submit(wholeJob(n))
	if got := r.tasks[r.running[0]].executor.host.name; got != hostName(2) {
		t.Errorf("the task went to %s, want %s", got, hostName(2))
	}
}

// Shuffles are released when their descriptions are collected, so the
// scheduler must let go of those even while it remembers the outputs.
func TestEndedJobsLeaveTheirGraphsToTheCollector(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"finished": func(r *rig) { r.drain(t) },
		"cancelled, with a task still running": func(r *rig) {
			r.finishOne()
			r.send(JobCancelled{ID: r.lastJob})
		},
	} {
		r := newRig(DefaultConfig(), 1, 1)
		r.send(CacheAdded{1})
		source := &job.Node{Partitions: 1, Cache: 1, Hosts: [][]string{{hostName(0)}}}
		final := shuffled(2, shuffled(1, source))
		node, shuffle := weak.Make(source), weak.Make(final.Shuffles[0])
		r.submit(wholeJob(final))
		end(r)
		runtime.GC()
		if node.Value() != nil || shuffle.Value() != nil {
			t.Errorf("%s: the graph is still reachable", name)
		}
		runtime.KeepAlive(r)
	}
}
