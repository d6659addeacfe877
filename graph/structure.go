package graph

import (
	"cmp"
	"slices"

	"github.com/iskra-engine/iskra/internal/index"
	"github.com/iskra-engine/iskra/rdd"
)

// This file has the operators that make a new shape. None of them moves one of its edges to another partition.

// Reverse turns each edge around.
func (g Graph[V, E]) Reverse[_ rdd.OnUse]() Graph[V, E] {
	l := g.shape.layout
	l.reversed = !l.reversed
	s := reassemble[E](g.shape, l, compute(step("Reverse"), reversing[E]{}, g.shape.edges, g.edges))
	return Graph[V, E]{s, g.vertices, s.values}
}

// GroupEdges makes one edge of those with the same source and destination, by merging their values.
func (g Graph[V, E]) GroupEdges[_ rdd.OnUse](merge func(a, b E) E) Graph[V, E] {
	s := reassemble[E](g.shape, g.shape.layout, compute(userStep("GroupEdges"), grouping[E]{merge}, g.shape.edges, g.edges))
	return Graph[V, E]{s, g.vertices, s.values}
}

// Subgraph keeps the vertices that one function accepts, and those edges between them that the
// other does. A nil function accepts all.
func (g Graph[V, E]) Subgraph[_ rdd.OnUse](vertex func(id int64, value V) bool, edge func(Triplet[V, E]) bool) Graph[V, E] {
	fields := AllFields
	if edge == nil {
		fields = EdgeOnly
	}
	kept := compute(userStep("FilterVertices"), filteringVertices[V]{vertex}, g.shape.vertices, g.vertices).Cache()
	parcels := g.shape.exchange(publish[V](g.shape, kept, Both.needs(fields)))
	edges := deliver(userStep("FilterEdges"), filteringEdges[V, E]{edge}, parcels, g.shape.edges, g.edges)
	return g.part(kept, edges, parcels)
}

// Mask keeps the vertices whose ids another graph has, and the edges whose source and destination one of its
// edges has. The values are g's. The two graphs need not be partitioned alike.
func (g Graph[V, E]) Mask[W, F any](other Graph[W, F]) Graph[V, E] {
	l := g.shape.layout
	ids := placeVertices[struct{}](l, compute(step("VertexIDs"), listingVertices{}, other.shape.vertices))
	ends := placeEdges[struct{}](l, compute(step("EdgeEnds"), listingEnds{}, other.shape.edges))
	kept := deliver(step("MaskVertices"), maskingVertices[V]{}, ids, g.shape.vertices, g.vertices).Cache()
	return g.part(kept, deliver(step("MaskEdges"), maskingEdges[E]{}, ends, g.shape.edges, g.edges), ids, ends)
}

// part returns the graph of the active vertices of a cached frontier, and of chunks of edges between them.
func (g Graph[V, E]) part(kept blocks, edges mail, shuffles ...mail) Graph[V, E] {
	vertices := compute(step("VertexChunks"), chunkingVertices[V]{}, g.shape.vertices, kept)
	s := assemble[E](g.shape.sc, g.shape.layout, edges, vertices)
	s.shuffles, s.caches = append(s.shuffles, shuffles...), []blocks{kept}
	return Graph[V, E]{s, compute(step("Subgraph"), chunkValues[V]{}, vertices), s.values}
}

type reversing[E any] struct{}

func (reversing[E]) run(t *task) error {
	edgeAt, w := edgesOf[E](t), newEdgeWriter[E](t.keep)
	return cmp.Or(eachEdge(t, func(edges []int32) {
		for _, edge := range edges {
			e := edgeAt(edge)
			w.add(e.Dst, e.Src, e.Value)
		}
	}), w.flush())
}

type grouping[E any] struct{ merge func(a, b E) E }

func (g grouping[E]) run(t *task) error {
	b, values, w := t.edges(), input[[]E](t), newEdgeWriter[E](t.keep)
	var merged E
	return cmp.Or(eachEdge(t, func(edges []int32) {
		for _, edge := range edges {
			if b.repeats(edge) {
				merged = g.merge(merged, values[edge])
			} else {
				merged = values[edge]
			}
			if int(edge)+1 == b.len() || !b.repeats(edge+1) {
				w.add(b.id(source, edge), b.id(target, edge), merged)
			}
		}
	}), w.flush())
}

type filteringVertices[V any] struct{ accept func(int64, V) bool }

func (f filteringVertices[V]) run(t *task) error {
	kept := &frontier[V]{values: input[[]V](t)}
	if f.accept != nil {
		kept.active = newBitset(len(kept.values))
		for slot, id := range t.vertices().ids {
			if f.accept(id, kept.values[slot]) {
				kept.active.add(int32(slot))
			}
			if slot%edgeBatch == 0 && t.Err() != nil {
				return t.Err()
			}
		}
	}
	return t.keep(kept)
}

type filteringEdges[V, E any] struct{ accept func(Triplet[V, E]) bool }

func (f filteringEdges[V, E]) run(t *task) error {
	v, err := look[V](t)
	if err != nil {
		return err
	}
	edgeAt, tripletAt, w := edgesOf[E](t), tripletsOf[V, E](t, v), newEdgeWriter[E](t.keep)
	return cmp.Or(eachActiveEdge(t, Both, v.active, func(edges []int32) {
		for _, edge := range edges {
			if f.accept == nil || f.accept(tripletAt(edge)) {
				e := edgeAt(edge)
				w.add(e.Src, e.Dst, e.Value)
			}
		}
	}), w.flush())
}

type listingEnds struct{}

func (listingEnds) run(t *task) error {
	b, w := t.edges(), newEdgeWriter[struct{}](t.keep)
	return cmp.Or(eachEdge(t, func(edges []int32) {
		for _, edge := range edges {
			if !b.repeats(edge) {
				w.add(b.id(source, edge), b.id(target, edge), struct{}{})
			}
		}
	}), w.flush())
}

type maskingVertices[V any] struct{}

func (maskingVertices[V]) run(t *task) error {
	found, err := matchVertices[struct{}](t)
	if err != nil {
		return err
	}
	return t.keep(&frontier[V]{input[[]V](t), found.present})
}

type maskingEdges[E any] struct{}

func (maskingEdges[E]) run(t *task) error {
	b, edgeAt, w := t.edges(), edgesOf[E](t), newEdgeWriter[E](t.keep)
	numbers := [2]*numbering{numberingOf(t, b.replicas[source].ids), numberingOf(t, b.replicas[target].ids)}
	err := receive(t, func(c *edgeChunk[struct{}]) error {
		var ends [2][]int32
		for _, e := range bothEnds {
			ends[e] = make([]int32, len(c.ids[e]))
			numbers[e].find(c.ids[e], ends[e])
		}
		for i, from := range ends[source] {
			if from == index.None {
				continue
			}
			first, last := b.starts[from], b.starts[from+1]
			at, _ := slices.BinarySearch(b.ends[target][first:last], ends[target][i])
			for edge := first + int32(at); edge < last && b.ends[target][edge] == ends[target][i]; edge++ {
				e := edgeAt(edge)
				w.add(e.Src, e.Dst, e.Value)
			}
		}
		return w.err
	})
	return cmp.Or(err, w.flush())
}

type chunkValues[V any] struct{}

func (chunkValues[V]) run(t *task) error { return t.keep(input[*vertexChunk[V]](t).values) }
