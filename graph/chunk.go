package graph

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/index"
	"github.com/iskra-engine/iskra/rdd"
)

// Chunks carry edges and vertices by id, on their way into a shape.
type (
	edgeChunk[E any] struct {
		ids    [2][]int64 // by end
		values []E
	}
	vertexChunk[V any] struct {
		ids    []int64
		values []V
	}
)

func (c *vertexChunk[V]) vertexIDs() []int64 { return c.ids }

// chunkRows is the most that a chunk has. Where one ends depends on nothing else, so
// that each attempt at a task makes the same ones.
func chunkRows[T any]() int {
	if codec.SizerFor[T]().Flat() {
		return 1 << 17
	}
	return 1 << 13
}

// An edgeWriter gathers edges into chunks. After an error it drops them.
type edgeWriter[E any] struct {
	keep  func(chunk any) error
	limit int
	chunk edgeChunk[E]
	err   error
}

func newEdgeWriter[E any](keep func(any) error) *edgeWriter[E] {
	return &edgeWriter[E]{keep: keep, limit: chunkRows[E](), err: encodable[E]()}
}

func (w *edgeWriter[E]) add(src, dst int64, value E) {
	c := &w.chunk
	c.ids[source], c.ids[target], c.values = append(c.ids[source], src), append(c.ids[target], dst), append(c.values, value)
	if len(c.values) == w.limit {
		w.next()
	}
}

func (w *edgeWriter[E]) addAll(edges []Edge[E]) {
	for c := &w.chunk; len(edges) > 0; {
		had, n := len(c.values), min(len(edges), w.limit-len(c.values))
		src, dst, values := slices.Grow(c.ids[source], n)[:had+n], slices.Grow(c.ids[target], n)[:had+n], slices.Grow(c.values, n)[:had+n]
		for i, e := range edges[:n] {
			src[had+i], dst[had+i], values[had+i] = e.Src, e.Dst, e.Value
		}
		if *c, edges = (edgeChunk[E]{[2][]int64{src, dst}, values}), edges[n:]; had+n == w.limit {
			w.next()
		}
	}
}

// next follows a chunk that is full.
func (w *edgeWriter[E]) next() {
	w.flush()
	w.chunk = edgeChunk[E]{[2][]int64{make([]int64, 0, w.limit), make([]int64, 0, w.limit)}, make([]E, 0, w.limit)}
}

func (w *edgeWriter[E]) flush() error {
	if full := w.chunk; len(full.values) > 0 && w.err == nil {
		codec.SizerFor[E]().Detach(full.values)
		w.err = w.keep(&full)
	}
	return w.err
}

type packingEdges[E any] struct{}

func (packingEdges[E]) Apply(in explicit.Input[Edge[E]], emit func(...row) error) error {
	w := newEdgeWriter[E](func(chunk any) error { return emit(row{Value: chunk}) })
	err := in.Batches(func(edges []Edge[E]) error {
		w.addAll(edges)
		return w.err
	})
	if err != nil {
		return err
	}
	return w.flush()
}

type packingVertices[V any] struct{}

func (packingVertices[V]) Apply(in explicit.Input[rdd.Pair[int64, V]], emit func(...row) error) error {
	if err := encodable[V](); err != nil {
		return err
	}
	c, limit := new(vertexChunk[V]), chunkRows[V]()
	flush := func() error {
		full := c
		c = new(vertexChunk[V])
		codec.SizerFor[V]().Detach(full.values)
		return emit(row{Value: full})
	}
	err := in.Batches(func(vertices []rdd.Pair[int64, V]) error {
		for _, v := range vertices {
			if c.ids, c.values = append(c.ids, v.Key), append(c.values, v.Value); len(c.ids) == limit {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func packVertices[V any](vertices rdd.Pairs[int64, V]) mail {
	return explicit.Map[rdd.Pair[int64, V], row](step("PackVertices"), rdd.Entries(vertices), packingVertices[V]{})
}

// A dealer sorts the positions of rows by their partitions. It can be used again.
type dealer struct{ places, positions []int32 }

// deal lends send the positions, of n, that belong in each partition that has some.
func (d *dealer) deal(n, partitions int, place func(i int) int, send func(to int, positions []int32) error) error {
	d.places, d.positions = slices.Grow(d.places[:0], n)[:n], slices.Grow(d.positions[:0], n)[:n]
	places, positions, bounds := d.places, d.positions, make([]int32, partitions+1)
	for i := range places {
		places[i] = int32(place(i))
		bounds[places[i]+1]++
	}
	accumulate(bounds)
	for i, to := range places {
		positions[bounds[to]] = int32(i)
		bounds[to]++
	}
	var start int32
	for to, stop := range bounds[:partitions] {
		if stop > start {
			if err := send(to, positions[start:stop]); err != nil {
				return err
			}
		}
		start = stop
	}
	return nil
}

type dealingEdges[E any] struct{ layout }

func placeEdges[E any](l layout, chunks mail) mail {
	return l.exchange(deliver(step("PlaceEdges"), dealingEdges[E]{l}, chunks))
}

func (d dealingEdges[E]) run(t *task) error {
	place, dealer := d.placer(), new(dealer)
	return receive(t, func(c *edgeChunk[E]) error {
		src, dst := c.ids[source], c.ids[target]
		return dealer.deal(len(src), d.partitions, func(i int) int { return place(src[i], dst[i]) }, func(to int, at []int32) error {
			return t.send(to, &edgeChunk[E]{[2][]int64{pick(src, at), pick(dst, at)}, pick(c.values, at)})
		})
	})
}

type dealingVertices[V any] struct{ partitions int }

func placeVertices[V any](l layout, chunks mail) mail {
	return l.exchange(deliver(step("PlaceVertices"), dealingVertices[V]{l.partitions}, chunks))
}

func (d dealingVertices[V]) run(t *task) error {
	return receive(t, func(c *vertexChunk[V]) error {
		return c.deal(d.partitions, func(to int, part *vertexChunk[V]) error { return t.send(to, part) })
	})
}

// deal calls send with the part of the chunk that is for each home.
func (c *vertexChunk[V]) deal(partitions int, send func(to int, part *vertexChunk[V]) error) error {
	return new(dealer).deal(len(c.ids), partitions, func(i int) int { return home(c.ids[i], partitions) }, func(to int, at []int32) error {
		return send(to, &vertexChunk[V]{pick(c.ids, at), pick(c.values, at)})
	})
}

// matchVertices reads chunks, and returns the first value that they have for each slot.
func matchVertices[V any](t *task) (*inbox[V], error) {
	ids := t.vertices().ids
	numbers, found := numberingOf(t, ids), newInbox(t, len(ids), func(first, _ V) V { return first })
	return found, receive(t, func(c *vertexChunk[V]) error {
		slots := make([]int32, len(c.ids))
		numbers.find(c.ids, slots)
		for i, slot := range slots {
			if slot != index.None {
				found.add(slot, c.values[i])
			}
		}
		return nil
	})
}
