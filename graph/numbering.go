package graph

import (
	"math/bits"
	"slices"

	"github.com/iskra-engine/iskra/internal/index"
	"github.com/iskra-engine/iskra/internal/radix"
)

// hash is SplitMix64's finaliser. A home takes its lower half, and an index its upper.
func hash(id int64) uint64 {
	x := uint64(id) + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// home returns the partition of a vertex.
func home(id int64, partitions int) int {
	return int(uint64(uint32(hash(id))) * uint64(partitions) >> 32)
}

// A numbering gives ids the numbers from 0, in the order that it first meets them.
type numbering struct {
	ids   []int64
	index index.Index
}

// numberingOf numbers distinct ids by their positions.
func numberingOf(t *task, ids []int64) *numbering {
	t.claim(index.Bytes(len(ids)))
	hashes := make([]uint64, len(ids))
	for i, id := range ids {
		hashes[i] = hash(id)
	}
	return &numbering{slices.Clip(ids), index.Of(hashes)}
}

// add sets numbers[i] to that of ids[i], which it gives one if need be.
func (n *numbering) add(ids []int64, numbers []int32) { n.look(ids, numbers, true) }

// find sets numbers[i] to that of ids[i], or to [index.None].
func (n *numbering) find(ids []int64, numbers []int32) { n.look(ids, numbers, false) }

func (n *numbering) look(ids []int64, numbers []int32, adds bool) {
	var hashes [256]uint64
	for some := range slices.Chunk(ids, len(hashes)) {
		if adds {
			n.index.Reserve(len(n.ids) + len(some))
		}
		for i, id := range some {
			hashes[i] = hash(id)
		}
		n.index.Candidates(hashes[:len(some)], numbers)
		for i, id := range some {
			if at := numbers[i]; at == index.None && !adds || at != index.None && n.ids[at] == id {
				continue
			}
			probe := n.index.Probe(hashes[i])
			at := n.index.Next(&probe)
			for at != index.None && n.ids[at] != id {
				at = n.index.Next(&probe)
			}
			if at == index.None && adds {
				at, n.ids = n.index.Insert(probe), append(n.ids, id)
			}
			numbers[i] = at
		}
		numbers = numbers[len(some):]
	}
}

// renumber orders the distinct ids of some lists by home and then by value, and returns the place
// among those of each element of each list in turn.
//
// It takes the ids a group at a time, since one index of them all would miss the cache at every look.
func renumber(t *task, lists [][]int64, partitions int) (replicas, []int32) {
	const groupSize = 1 << 15
	n := 0
	for _, list := range lists {
		n += len(list)
	}
	mask := uint8(1<<min(bits.Len(uint(n/groupSize)), 8) - 1)
	groups, starts := allocate[uint8](t, n)[:0], [257]int32{}
	for _, list := range lists {
		for _, id := range list {
			group := uint8(hash(id)) & mask
			groups = append(groups, group)
			starts[int(group)+1]++
		}
	}
	accumulate(starts[:])
	grouped, next, rest := allocate[int64](t, n), starts, groups
	for _, list := range lists {
		for i, group := range rest[:len(list)] {
			grouped[next[group]] = list[i]
			next[group]++
		}
		rest = rest[len(list):]
	}

	var one numbering
	var firsts [256]int // of each group among the distinct
	numbers, distinct := allocate[int32](t, n), grouped[:0]
	for group := range int(mask) + 1 {
		one.ids = one.ids[:0]
		one.index.Clear()
		one.add(grouped[starts[group]:starts[group+1]], numbers[starts[group]:])
		firsts[group], distinct = len(distinct), append(distinct, one.ids...)
	}
	r, moved := inOrder(t, distinct, partitions)
	for group := range int(mask) + 1 {
		own, moved := numbers[starts[group]:starts[group+1]], moved[firsts[group]:]
		for i, number := range own {
			own[i] = moved[number]
		}
	}
	places := allocate[int32](t, n)
	for i, group := range groups {
		places[i] = numbers[starts[group]]
		starts[group]++
	}
	return r, places
}

// inOrder orders distinct ids by home and then by value, and says where each has gone.
func inOrder(t *task, ids []int64, partitions int) (r replicas, moved []int32) {
	t.claim(int64(len(ids)) * radix.EntryBytes) // for the sorter
	entries := allocate[radix.Entry](t, len(ids))
	r = replicas{ids: allocate[int64](t, len(ids)), bounds: make([]int32, partitions+1)}
	for i, id := range ids {
		entries[i] = radix.Entry{Word: uint64(id) ^ 1<<63, Row: uint32(i)}
		r.bounds[home(id, partitions)+1]++
	}
	new(radix.Sorter).Sort(entries)
	accumulate(r.bounds)
	next := slices.Clone(r.bounds)
	moved = allocate[int32](t, len(ids))
	for _, e := range entries {
		id := int64(e.Word ^ 1<<63)
		at := &next[home(id, partitions)]
		r.ids[*at], moved[e.Row] = id, *at
		*at++
	}
	return r, moved
}

// accumulate adds to each count those before it.
func accumulate(counts []int32) {
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
}

// pick returns the values at some positions.
func pick[T any](values []T, positions []int32) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = values[at]
	}
	return picked
}
