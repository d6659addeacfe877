package graph

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/iskra-engine/iskra/internal/index"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/radix"
	"github.com/iskra-engine/iskra/rdd"
)

// assemble makes a shape from chunks of edges and of vertices that are in their partitions.
// It also has any other vertex that an edge names.
func assemble[E any](sc *rdd.Context, l layout, edges, vertices mail) *shape {
	s := &shape{layout: l, sc: sc}
	s.edges = deliver(step("Edges"), sortingEdges[E]{l.partitions}, edges).Cache()
	s.values = compute(step("EdgeValues"), builtValues{}, s.edges)
	rosters := l.exchange(compute(step("Rosters"), announcing{}, s.edges))
	// The edges are an input so that both blocks of a partition are on one executor.
	s.vertices = deliver(step("Vertices"), routing{l.partitions}, concatenate(rosters, vertices), s.edges).Cache()
	s.shuffles = []mail{rosters}
	return s
}

// reassemble makes a shape with other edges, in which each vertex has the slot that it had.
func reassemble[E any](s *shape, l layout, edges mail) *shape {
	return assemble[E](s.sc, l, edges, compute(step("VertexIDs"), listingVertices{}, s.vertices))
}

type listingVertices struct{}

func (listingVertices) run(t *task) error {
	ids := t.vertices().ids
	return t.keep(&vertexChunk[struct{}]{ids, make([]struct{}, len(ids))})
}

type builtValues struct{}

func (builtValues) run(t *task) error { return t.keep(t.edges().values) }

// maxBlock keeps the positions in a block, of edges or of all replicas, within int32.
const maxBlock = index.MaxEntries / 2

func checkBlock(n int, what string) error {
	if n > maxBlock {
		return job.Permanent(fmt.Errorf("a partition of the graph has more than %d %s; use more partitions, or EdgePartition2D", maxBlock, what))
	}
	return nil
}

type sortingEdges[E any] struct{ partitions int }

func (s sortingEdges[E]) run(t *task) error {
	var (
		ids    [2][][]int64
		values [][]E
		edges  int
	)
	err := receive(t, func(c *edgeChunk[E]) error {
		for _, e := range bothEnds {
			ids[e] = append(ids[e], c.ids[e])
		}
		values, edges = append(values, c.values), edges+len(c.values)
		return checkBlock(edges, "edges")
	})
	b := new(edgeBlock)
	for e := source; e <= target && err == nil; e++ {
		b.replicas[e], b.ends[e] = renumber(t, ids[e], s.partitions)
		ids[e], err = nil, t.Err()
	}
	if err != nil {
		return err
	}
	b.values = pick(slices.Concat(values...), b.sort(t))
	return t.keep(b)
}

// sort puts the ends in order, and returns where each edge was. Parallel edges keep their order.
//
// It deals the edges into piles by the upper bits of their sources, so that each pile is sorted within the cache.
func (b *edgeBlock) sort(t *task) (order []int32) {
	const pileBits = 9
	type entry struct{ source, target, edge int32 }
	sources, targets, replicas := b.ends[source], b.ends[target], len(b.replicas[source].ids)
	shift, ends := max(bits.Len(uint(replicas))-pileBits, 0)&31, [1<<pileBits + 1]int32{}
	for _, from := range sources {
		ends[from>>shift+1]++
	}
	accumulate(ends[:])
	piled := allocate[entry](t, b.len())
	for edge, from := range sources {
		piled[ends[from>>shift]] = entry{from, targets[edge], int32(edge)}
		ends[from>>shift]++
	}

	order, b.starts = allocate[int32](t, b.len()), allocate[int32](t, replicas+1)
	var sorter radix.Sorter
	var pile []radix.Entry
	at, width := 0, bits.Len(uint(len(b.replicas[target].ids)))&31
	for _, end := range ends {
		if pile = pile[:0]; int(end)-at > cap(pile) {
			t.claim(int64(int(end)-at-cap(pile)) * 2 * radix.EntryBytes) // with the sorter's
			pile = slices.Grow(pile, int(end)-at)
		}
		for _, e := range piled[at:end] {
			pile = append(pile, radix.Entry{Word: uint64(e.source)<<width | uint64(e.target), Row: uint32(e.edge)})
		}
		sorter.Sort(pile)
		for _, e := range pile {
			sources[at], targets[at], order[at] = int32(e.Word>>width), int32(e.Word&(1<<width-1)), int32(e.Row)
			b.starts[sources[at]+1] = int32(at + 1) // since every replica has an edge
			at++
		}
	}
	return order
}

// A roster tells a home which of its vertices a block of edges has at one end, and how often.
type roster struct {
	from    int
	end     end
	ids     []int64
	degrees []int32
}

type announcing struct{}

func (announcing) run(t *task) error {
	b := t.edges()
	for _, e := range bothEnds {
		r, degrees := b.replicas[e], b.degrees(e)
		for home, lo := range r.bounds[:len(r.bounds)-1] {
			if hi := r.bounds[home+1]; hi > lo {
				if err := t.send(home, &roster{t.partition, e, r.ids[lo:hi:hi], degrees[lo:hi:hi]}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *roster) vertexIDs() []int64 { return r.ids }

// routing makes a vertexBlock from rosters and chunks of vertices.
type routing struct{ partitions int }

func (r routing) run(t *task) error {
	var lists [][]int64
	var rosters []*roster // of each list, or nil
	listed := 0
	err := receive(t, func(list interface{ vertexIDs() []int64 }) error {
		from, _ := list.(*roster)
		lists, rosters, listed = append(lists, list.vertexIDs()), append(rosters, from), listed+len(list.vertexIDs())
		return checkBlock(listed, "replicas of vertices")
	})
	if err != nil {
		return err
	}
	sorted, slots := renumber(t, lists, 1)
	b := &vertexBlock{ids: sorted.ids}
	for _, e := range bothEnds {
		b.routes[e], b.degrees[e] = make([][]int32, r.partitions), allocate[int64](t, len(b.ids))
	}
	for i, from := range rosters {
		route := slots[:len(lists[i])]
		if slots = slots[len(route):]; from == nil {
			continue
		}
		b.routes[from.end][from.from] = slices.Clone(route)
		for at, slot := range route {
			b.degrees[from.end][slot] += int64(from.degrees[at])
		}
	}
	return t.keep(b)
}
