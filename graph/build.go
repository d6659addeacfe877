package graph

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/iskra-engine/iskra/internal/bridge"
	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/rdd"
)

// An Option says how a graph is partitioned. It is a [Strategy] or [Partitions].
type Option interface{ apply(*options) error }

type options struct {
	strategy   Strategy
	partitions int
}

// Partitions is how many a graph has. The default is one for each core, or fewer for a small
// graph, or as many more as let each fit in a task's memory.
type Partitions int

// maxPartitions is low because each partition has routes to every other.
const maxPartitions = 1 << 14

func (p Partitions) apply(o *options) error {
	if o.partitions = int(p); p < 1 || p > maxPartitions {
		return fmt.Errorf("a graph has from 1 to %d partitions, not %d", maxPartitions, p)
	}
	return nil
}

func (s Strategy) apply(o *options) error {
	if o.strategy = s; s < ByDestination || s > CanonicalRandomVertexCut {
		return fmt.Errorf("there is no partition strategy %d", s)
	}
	return nil
}

// New builds and caches a graph. A vertex that only edges name has the value missing.
// One that is listed twice has its first value.
func New[V, E any](ctx context.Context, vertices rdd.Pairs[int64, V], edges rdd.RDD[Edge[E]], missing V, how ...Option) (g Graph[V, E], _ error) {
	var o options
	for _, option := range how {
		if err := option.apply(&o); err != nil {
			return g, err
		}
	}
	sc := bridge.Owner(&edges).(*rdd.Context)
	edgeChunks := explicit.Map[Edge[E], row](step("PackEdges"), edges, packingEdges[E]{}).Cache()
	defer edgeChunks.Unpersist()
	vertexChunks := packVertices(vertices).Cache()
	defer vertexChunks.Unpersist()
	c, err := explicit.Fold[row, *census](ctx, "Census", edgeChunks.Union(vertexChunks), counting{})
	if err == nil {
		err = o.complete(sc, c)
	}
	if err != nil {
		return g, err
	}
	l := layout{partitions: o.partitions, strategy: o.strategy}
	placedEdges, placedVertices := placeEdges[E](l, edgeChunks), placeVertices[V](l, vertexChunks)
	s := assemble[E](sc, l, placedEdges, placedVertices)
	s.shuffles = append(s.shuffles, placedEdges, placedVertices)
	g = Graph[V, E]{s, deliver(userStep("VertexValues"), assigning[V]{missing}, placedVertices, s.vertices).Cache(), s.values}
	if _, err := s.measure(ctx, g.vertices); err != nil {
		g.Unpersist()
		return Graph[V, E]{}, err
	}
	return g, nil
}

// FromEdges builds and caches the graph of some edges, in which each vertex has the same value.
func FromEdges[V, E any](ctx context.Context, edges rdd.RDD[Edge[E]], value V, how ...Option) (Graph[V, E], error) {
	none := bridge.Owner(&edges).(*rdd.Context).Empty[rdd.Pair[int64, V]]()
	return New(ctx, rdd.AsPairs(none), edges, value, how...)
}

// PartitionBy builds and caches the same graph with other partitions.
func (g Graph[V, E]) PartitionBy[_ rdd.OnUse](ctx context.Context, how ...Option) (Graph[V, E], error) {
	return New(ctx, g.Vertices(), g.Edges(), *new(V), how...)
}

// assigning gives each vertex its value from some chunks.
type assigning[V any] struct{ missing V }

func (a assigning[V]) run(t *task) error {
	found, err := matchVertices[V](t)
	if err != nil {
		return err
	}
	values := found.dense()
	for slot := range values {
		if !found.present.has(int32(slot)) {
			values[slot] = a.missing
		}
	}
	return t.keep(values)
}

// A census is what partitions are chosen by.
type census struct {
	rows, bytes int64       // of edges and vertices; the bytes are those of their values
	incoming    [1024]int64 // edges, by a hash of their destinations
}

func (c *edgeChunk[E]) count(into *census) {
	into.rows += int64(len(c.values))
	into.bytes += codec.SizerFor[E]().Size(c.values)
	for _, id := range c.ids[target] {
		into.incoming[home(id, len(into.incoming))]++
	}
}

func (c *vertexChunk[V]) count(into *census) {
	into.rows += int64(len(c.values))
	into.bytes += codec.SizerFor[V]().Size(c.values)
}

type counting struct{}

func (counting) Start() *census { return new(census) }

func (counting) Add(c *census, r row) error {
	r.Value.(interface{ count(*census) }).count(c)
	return nil
}

func (counting) Merge(into, from *census) error {
	into.rows, into.bytes = into.rows+from.rows, into.bytes+from.bytes
	for i, n := range from.incoming {
		into.incoming[i] += n
	}
	return nil
}

const (
	// A partition that is chosen has between these numbers of edges, if memory allows.
	fewEdges, manyEdges = 1 << 15, 1 << 24
	// sortingBytes is what an edge takes, without its value, while its block is made.
	sortingBytes = 64
)

// complete chooses what the user has not.
func (o *options) complete(sc *rdd.Context, c *census) error {
	memory, err := memoryPerTask(sc)
	if err != nil {
		return err
	}
	most := max(1, min(manyEdges, memory/(sortingBytes+2*c.bytes/max(c.rows, 1))))
	if o.partitions == 0 {
		cores, needed := int64(sc.DefaultParallelism()), (c.rows+most-1)/most
		if needed > cores {
			needed = (needed + cores - 1) / cores * cores
		}
		o.partitions = int(min(max(needed, min(cores, c.rows/fewEdges), 1), maxPartitions))
	}
	if hub := slices.Max(c.incoming[:]) - c.rows/int64(len(c.incoming)); hub > most {
		o.strategy = cmp.Or(o.strategy, EdgePartition2D)
	}
	o.strategy = cmp.Or(o.strategy, ByDestination)
	return nil
}

// memoryPerTask is a quarter of a core's share, since the rest holds blocks and garbage.
func memoryPerTask(sc *rdd.Context) (int64, error) {
	app := bridge.Open(sc)
	if d := app.Driver(); d.Local() {
		return d.HeapLimit() / int64(d.Parallelism()) / 4, nil
	}
	r := app.Conf().Reader()
	memory, cores := r.Bytes("spark.executor.memory", 1<<30, 1<<20), r.Int("spark.executor.cores", 4)
	return memory / int64(max(cores, 1)) / 4, r.Err()
}
