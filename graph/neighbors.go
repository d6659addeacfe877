package graph

import (
	"cmp"
	"fmt"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/rdd"
)

// CollectNeighbors gives each vertex the id and value at the far end of each of its edges: those that go [Out] of it,
// those that come [In], or [Either]. So a neighbour is listed once for each edge, and the list may be empty.
//
// The lists of a partition must fit in memory. [Graph.AggregateMessages] needs none.
func (g Graph[V, E]) CollectNeighbors[_ rdd.OnUse](d Direction) rdd.Pairs[int64, []rdd.Pair[int64, V]] {
	fields := AllFields
	switch d {
	case Out:
		fields = DstOnly
	case In:
		fields = SrcOnly
	}
	op := listingNeighbors[rdd.Pair[int64, V]]{d, withValue[V]{}}
	return op.collect(g.shape, deliver(step("Neighbors"), op, g.published(fields), g.shape.edges))
}

// CollectNeighborIDs is [Graph.CollectNeighbors] without the values.
func (g Graph[V, E]) CollectNeighborIDs[_ rdd.OnUse](d Direction) rdd.Pairs[int64, []int64] {
	op := listingNeighbors[int64]{d, onlyID{}}
	return op.collect(g.shape, compute(step("Neighbors"), op, g.shape.edges))
}

// A describer returns a function that makes the entry of a replica in a list.
type describer[T any] interface {
	describe(*task) (func(e end, replica int32) T, error)
}

type onlyID struct{}

func (onlyID) describe(t *task) (func(end, int32) int64, error) {
	b := t.edges()
	return func(e end, replica int32) int64 { return b.replicas[e].ids[replica] }, nil
}

type withValue[V any] struct{}

func (withValue[V]) describe(t *task) (func(end, int32) rdd.Pair[int64, V], error) {
	b := t.edges()
	v, err := look[V](t)
	return func(e end, replica int32) rdd.Pair[int64, V] {
		return rdd.Pair[int64, V]{Key: b.replicas[e].ids[replica], Value: v.values[e][replica]}
	}, err
}

// listingNeighbors reports the list that a block of edges has for each replica.
type listingNeighbors[T any] struct {
	direction Direction
	describer[T]
}

func (l listingNeighbors[T]) collect(s *shape, reports mail) rdd.Pairs[int64, []T] {
	lists := deliver(step("Neighbors"), joiningLists[T]{}, s.exchange(reports), s.vertices)
	return pairsOf[[]T]("CollectNeighbors", compute(step("VertexChunks"), chunkingVertices[[]T]{}, s.vertices, lists))
}

func (l listingNeighbors[T]) run(t *task) error {
	if l.direction >= Both {
		return job.Permanent(fmt.Errorf("neighbours are collected Out, In or Either way, and not in the Direction %d", l.direction))
	}
	b := t.edges()
	entry, err := l.describe(t)
	for e := source; e <= target && err == nil; e++ {
		if l.direction.requires(e.other()) {
			continue
		}
		all, lists := allocate[T](t, b.len()), allocate[[]T](t, len(b.replicas[e].ids))
		for replica, degree := range b.degrees(e) {
			lists[replica], all = all[:0:degree], all[degree:]
		}
		for edge, replica := range b.ends[e] {
			lists[replica] = append(lists[replica], entry(e.other(), b.ends[e.other()][edge]))
		}
		err = cmp.Or(t.Err(), report(t, e, lists, nil))
	}
	return err
}

type joiningLists[T any] struct{}

func (joiningLists[T]) run(t *task) error {
	v := t.vertices()
	lists := allocate[[]T](t, len(v.ids))
	err := receive(t, func(p *parcel[[]T]) error {
		for i, slot := range p.slots(v) {
			lists[slot] = append(lists[slot], p.values[i]...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.keep(lists)
}
