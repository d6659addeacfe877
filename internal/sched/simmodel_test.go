package sched

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"

	"github.com/iskra-engine/iskra/internal/job"
)

// The simulation's model of data. Rows are not modelled, only their provenance:
// which version of each map partition they were computed from.

type mapPartition struct {
	shuffle   job.ShuffleID
	partition int
}

type provenance map[mapPartition]uint64

// absorb adds other to p, and fails if they disagree about a map partition.
func (p provenance) absorb(other provenance) error {
	for key, version := range other {
		if mine, ok := p[key]; ok && mine != version {
			return fmt.Errorf("two versions of partition %d of shuffle %d are mixed", key.partition, key.shuffle)
		}
		p[key] = version
	}
	return nil
}

func (p provenance) digest(salt uint64) (sum uint64) {
	for key, version := range p {
		h := fnv.New64a()
		fmt.Fprint(h, key, version, salt)
		sum += h.Sum64()
	}
	return sum + salt
}

// A dataset is the description from which each job builds nodes of its own. Its
// id also names its cache and the shuffle of its rows.
type dataset struct {
	id, partitions   int
	narrow, shuffled []*dataset
	cached, barrier  bool
	random           bool // shuffles differently from one attempt to the next
	hosts            [][]string
}

func (d *dataset) Run(job.Task) ([]byte, error) { panic("the scheduler ran a task itself") }

func (d *dataset) reads(parent *dataset, partition int) []int {
	var read []int
	for p := partition; p < parent.partitions; p += d.partitions {
		read = append(read, p)
	}
	return read
}

func randomDatasets(rng *rand.Rand) []*dataset {
	var all []*dataset
	for id := range 3 + rng.IntN(8) {
		d := &dataset{id: id + 1, partitions: 1 + rng.IntN(6), cached: rng.IntN(3) == 0, random: rng.IntN(2) == 0}
		switch rng.IntN(30) {
		case 0:
			d.partitions = 0
		case 1, 2:
			d.partitions = 40
		case 3:
			d.barrier = true
		}
		for range min(id, 1+rng.IntN(2)) {
			if parent := all[id-1-rng.IntN(min(id, 3))]; rng.IntN(2) == 0 {
				d.narrow = append(d.narrow, parent)
			} else {
				d.shuffled = append(d.shuffled, parent)
			}
		}
		for p := 0; id == 0 && p < d.partitions; p++ {
			d.hosts = append(d.hosts, []string{hostName(rng.IntN(4))})
		}
		all = append(all, d)
	}
	return all
}

func (d *dataset) node(built map[*dataset]*job.Node) *job.Node {
	if built[d] != nil {
		return built[d]
	}
	n := &job.Node{Name: fmt.Sprint("d", d.id), Partitions: d.partitions, Barrier: d.barrier, Hosts: d.hosts}
	if d.cached {
		n.Cache = job.CacheID(d.id)
	}
	for _, parent := range d.narrow {
		dep := job.Narrow{Parent: parent.node(built)}
		if parent.partitions != d.partitions {
			dep.Reads = func(p int) []int { return d.reads(parent, p) }
		}
		n.Narrow = append(n.Narrow, dep)
	}
	for _, parent := range d.shuffled {
		n.Shuffles = append(n.Shuffles, &job.Shuffle{ID: job.ShuffleID(parent.id), Map: parent.node(built), Work: parent})
	}
	built[d] = n
	return n
}

// compute does what an executor would, using only what the task set tells it.
func (w *world) compute(t *simTask, d *dataset, partition int) (provenance, *job.Missing) {
	state, cached := t.set.Caches[job.CacheID(d.id)]
	block := job.CachedBlock{Cache: job.CacheID(d.id), Version: state.Version, Partition: partition}
	if cached {
		for _, holder := range []*simExecutor{t.executor, w.executors[state.Holders[partition]]} {
			if holder != nil && !holder.dead && holder.blocks[block] != nil {
				w.fired["cache hit"]++
				return holder.blocks[block], nil
			}
		}
	}
	rows := provenance{}
	for _, parent := range d.narrow {
		for _, p := range d.reads(parent, partition) {
			from, missing := w.compute(t, parent, p)
			if missing != nil {
				return nil, missing
			}
			w.absorb(t, rows, from)
		}
	}
	for _, parent := range d.shuffled {
		id := job.ShuffleID(parent.id)
		if len(t.set.Inputs[id]) != parent.partitions {
			w.fatalf("set %d lists %d outputs of shuffle %d", t.set.ID, len(t.set.Inputs[id]), id)
		}
		for p, out := range t.set.Inputs[id] {
			holder := w.executors[out.Executor]
			silent := holder != nil && (holder.dead || holder != t.executor && w.fault("network glitch", 0.001))
			if holder == nil || silent || holder.outputs[out.Task] == nil || holder.corrupt[out.Task] {
				if holder == nil {
					w.fired["hidden shuffle needed"]++
				}
				return nil, &job.Missing{Shuffle: id, Partition: p, Output: out, Unreachable: silent}
			}
			w.absorb(t, rows, holder.outputs[out.Task])
		}
	}
	if cached {
		t.executor.blocks[block] = rows
		w.tell(t.executor, BlockStored{Executor: t.executor.id, Block: block})
	}
	return rows, nil
}

func (w *world) absorb(t *simTask, rows, from provenance) {
	if err := rows.absorb(from); err != nil {
		w.fatalf("in task %d: %v", t.Task, err)
	}
}

// write stores a map task's output and returns its fingerprint.
func (w *world) write(t *simTask, d *dataset, rows provenance) uint64 {
	var salt uint64
	if d.random {
		salt = w.rng.Uint64N(4)
	}
	fingerprint := rows.digest(salt)
	output := maps.Clone(rows)
	output[mapPartition{t.set.Output, t.Partition}] = fingerprint
	t.executor.outputs[t.Task] = output
	return fingerprint
}
