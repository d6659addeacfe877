package graph

import (
	"context"

	"github.com/iskra-engine/iskra/internal/bridge"
	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/rdd"
)

// An end is one of the two of an edge.
type end uint8

const (
	source end = iota
	target
)

var bothEnds = [2]end{source, target}

func (e end) other() end { return 1 - e }

// An edgeBlock is a partition of edges, sorted by source and then by target.
type edgeBlock struct {
	replicas [2]replicas // by end
	ends     [2][]int32  // by end and edge: its replica
	starts   []int32     // by replica of a source, and one more: its first edge
	values   any         // the []E that it was built with
}

// replicas are the vertices at one end of a block's edges, in order of home and id.
type replicas struct {
	ids    []int64
	bounds []int32 // by home, and one more: its first replica
}

func (b *edgeBlock) len() int { return len(b.ends[source]) }

// id returns that of the vertex at an end of an edge.
func (b *edgeBlock) id(e end, edge int32) int64 { return b.replicas[e].ids[b.ends[e][edge]] }

// degrees counts the edges of each replica at one end.
func (b *edgeBlock) degrees(e end) []int32 {
	counts := make([]int32, len(b.replicas[e].ids))
	for _, replica := range b.ends[e] {
		counts[replica]++
	}
	return counts
}

// repeats reports whether an edge has the ends of the one before.
func (b *edgeBlock) repeats(edge int32) bool {
	return edge > 0 && b.ends[target][edge] == b.ends[target][edge-1] && b.ends[source][edge] == b.ends[source][edge-1]
}

// A vertexBlock is a partition of vertices. The position of one is its slot.
type vertexBlock struct {
	ids     []int64      // in order
	degrees [2][]int64   // by end and slot
	routes  [2][][]int32 // by end and partition of edges: the slots of its replicas from here
}

// A layout says how a graph is partitioned.
type layout struct {
	partitions int // of vertices and of edges alike
	strategy   Strategy
	reversed   bool // the edges have been turned around since the strategy placed them
}

// A shape is a graph without its values.
type shape struct {
	layout
	sc       *rdd.Context
	edges    blocks // *edgeBlock
	vertices blocks // *vertexBlock
	values   blocks // the []E within edges

	// What it was built from is of use again only if a block is lost.
	shuffles []mail
	caches   []blocks
}

func (s *shape) app() bridge.Application { return bridge.Open(s.sc) }

// exchange moves mail to the partitions that it is for.
func (l layout) exchange(m mail) mail { return explicit.Hand(m, l.partitions) }

// size is what a shape holds.
type size struct{ vertices, edges int64 }

type measuring struct{}

func (measuring) run(t *task) error {
	return t.keep(size{int64(len(t.vertices().ids)), int64(t.edges().len())})
}

// measure computes the shape, if that has not been done, and frees what it was built from.
func (s *shape) measure(ctx context.Context, others ...blocks) (total size, _ error) {
	sizes, err := compute(step("Measure"), measuring{}, append([]blocks{s.edges, s.vertices}, others...)...).Collect(ctx)
	if err != nil {
		return total, err
	}
	for _, r := range sizes {
		total.vertices += r.Value.(size).vertices
		total.edges += r.Value.(size).edges
	}
	ids, err := s.shufflesOf(ctx, s.shuffles)
	s.drop(ids)
	return total, err
}

func (s *shape) unpersist() {
	for _, b := range append([]blocks{s.edges, s.vertices}, s.caches...) {
		b.Unpersist()
	}
}

// lineageOf returns the shuffle of mail that has just been exchanged.
func (s *shape) lineageOf(ctx context.Context, m mail) (bridge.Lineage, error) {
	l, err := s.app().Export(ctx, &m)
	for err == nil && len(l.Node.Shuffles) == 0 {
		l.Node = l.Node.Narrow[0].Parent
	}
	return l, err
}

func (s *shape) shufflesOf(ctx context.Context, exchanged []mail) (ids []job.ShuffleID, _ error) {
	for _, m := range exchanged {
		l, err := s.lineageOf(ctx, m)
		if err != nil {
			return nil, err
		}
		ids = append(ids, l.Node.Shuffles[0].ID)
	}
	return ids, nil
}

// drop frees the output of shuffles, which a job that needs it will compute again.
func (s *shape) drop(ids []job.ShuffleID) {
	for _, id := range ids {
		s.app().Driver().DropShuffle(id)
	}
}
