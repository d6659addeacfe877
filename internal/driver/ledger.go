package driver

import (
	"maps"
	"slices"

	"github.com/iskra-engine/iskra/internal/job"
)

// The ledger makes each partition's additions to accumulators count once.
//
// Additions belong to what was being computed: a job's result, a shuffle's map
// output or a cached partition. Until a job that uses them ends, a later attempt
// replaces an earlier one, so totals describe the rows that were really used.
// After that, computing the partition again adds nothing.
type ledger struct {
	open    map[source]map[int]entry // by partition
	settled map[source]map[int]bool
}

// A source has exactly one field set.
type source struct {
	job     job.ID
	shuffle job.ShuffleID
	cache   job.CacheID
}

type entry struct {
	version int
	updates []job.Update
}

func (l *ledger) recordTask(set *job.TaskSet, partition int, updates []job.Update) {
	if set.Output != 0 {
		l.record(source{shuffle: set.Output}, partition, entry{updates: updates})
	} else {
		l.record(source{job: set.Job}, partition, entry{updates: updates})
	}
}

func (l *ledger) recordBlock(b job.CachedBlock, updates []job.Update) {
	l.record(source{cache: b.Cache}, b.Partition, entry{b.Version, updates})
}

func (l *ledger) record(s source, partition int, e entry) {
	old, replaces := l.open[s][partition]
	if (len(e.updates) == 0 && !replaces) || e.version < old.version || l.settled[s][partition] {
		return
	}
	if l.open == nil {
		l.open, l.settled = map[source]map[int]entry{}, map[source]map[int]bool{}
	}
	if l.open[s] == nil {
		l.open[s] = map[int]entry{}
	}
	l.open[s][partition] = e
}

// settle returns the open additions of everything in a finished job's lineage,
// parents first.
func (l *ledger) settle(id job.ID, j *job.Job) (updates []job.Update) {
	if len(l.open) == 0 {
		return nil
	}
	take := func(s source) {
		entries := l.open[s]
		delete(l.open, s)
		if len(entries) > 0 && l.settled[s] == nil {
			l.settled[s] = map[int]bool{}
		}
		for _, partition := range slices.Sorted(maps.Keys(entries)) {
			updates = append(updates, entries[partition].updates...)
			l.settled[s][partition] = true
		}
	}
	seen := map[*job.Node]bool{}
	var visit func(*job.Node)
	visit = func(n *job.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, narrow := range n.Narrow {
			visit(narrow.Parent)
		}
		for _, s := range n.Shuffles {
			visit(s.Map)
			take(source{shuffle: s.ID})
		}
		take(source{cache: n.Cache})
	}
	visit(j.Final)
	take(source{job: id})
	l.forget(source{job: id})
	return updates
}

func (l *ledger) forget(s source) {
	delete(l.open, s)
	delete(l.settled, s)
}
