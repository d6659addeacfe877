package rdd

import (
	"context"

	"github.com/iskra-engine/iskra/internal/codec"
)

// ReduceByKey merges the values of each key with f, which must be associative
// and commutative. It may change its first argument and return it.
func (p Pairs[K, V]) ReduceByKey[_ OnUse](f func(a, b V) V, by ...*Partitioner) Pairs[K, V] {
	return pairsOf[K, V](combineByKey[K](p.node, "ReduceByKey", by, aggregation[V, V]{merge: f, combine: f}))
}

// FoldByKey is AggregateByKey with one function for both steps.
func (p Pairs[K, V]) FoldByKey[_ OnUse](zero V, f func(a, b V) V, by ...*Partitioner) Pairs[K, V] {
	return pairsOf[K, V](aggregateByKey[K](p.node, "FoldByKey", by, zero, f, f))
}

// AggregateByKey merges the values of each key into copies of zero, and combines
// those. How many copies there are is not fixed, so zero must be neutral. Both
// functions may change their first argument and return it.
func (p Pairs[K, V]) AggregateByKey[C any](zero C, merge func(C, V) C, combine func(a, b C) C, by ...*Partitioner) Pairs[K, C] {
	return pairsOf[K, C](aggregateByKey[K](p.node, "AggregateByKey", by, zero, merge, combine))
}

// CombineByKey is AggregateByKey that starts from what create makes of a value.
func (p Pairs[K, V]) CombineByKey[C any](create func(V) C, merge func(C, V) C, combine func(a, b C) C, by ...*Partitioner) Pairs[K, C] {
	return pairsOf[K, C](combineByKey[K](p.node, "CombineByKey", by, aggregation[V, C]{create: create, merge: merge, combine: combine}).fail(present(create)))
}

func aggregateByKey[K, V, C any](parent *node, name string, by []*Partitioner, zero C, merge func(C, V) C, combine func(C, C) C) *node {
	frame, err := encodeOne(zero)
	return combineByKey[K](parent, name, by, aggregation[V, C]{zero: frame, merge: merge, combine: combine}).fail(err)
}

func encodeOne[T any](v T) ([]byte, error) {
	if err := encodable[T](); err != nil {
		return nil, err
	}
	return certain(codec.For[T]()).Append(nil, []T{v})
}

func decodeOne[T any](frame []byte) T { return certain(certain(codec.For[T]()).Decode(nil, frame))[0] }

func combineByKey[K, V, C any](parent *node, name string, by []*Partitioner, a aggregation[V, C]) *node {
	return onKeys[K](parent, name, by, func(ctx context.Context, n *node, by *Partitioner) (*layout, error) {
		if by.equal(parent.layout().partitioner) {
			return parent.followed(keepsKeys, unarySource(combineAll[K, V, C]{aggregation: a, borrowed: true})), nil
		}
		in, err := shuffleFor[K, V, C](ctx, parent, by, n, func(p *packer, rows any) mapWork {
			return &combineBeforeShuffle[K, V, C]{rows.(source[Pair[K, V]]), routingOf[K](by, p), pack(p, a)}
		})
		if err != nil {
			return nil, err
		}
		return in.followed(keepsKeys, unarySource(combineAll[K, C, C]{aggregation: a.ofCombined()})), nil
	}).fail(encodable[C](), present(a.merge, a.combine))
}

// Distinct keeps one of each set of equal rows. Rows are compared as the keys
// of [Pairs] are, and slices by their elements.
func (r RDD[T]) Distinct[_ OnUse](by ...*Partitioner) RDD[T] {
	return rddOf[T](distinct[T](r.node, by))
}

// Distinct keeps one of each set of equal pairs.
func (p Pairs[K, V]) Distinct[_ OnUse]() Pairs[K, V] {
	return pairsOf[K, V](distinct[Pair[K, V]](p.node, nil))
}

func distinct[T any](parent *node, by []*Partitioner) *node {
	const name = "Distinct"
	counted := combineByKey[T](asKeys[T](parent, name, true), name, orLikeInput(by), aggregation[bool, bool]{merge: either, combine: either})
	return keysOf[T, bool](counted, name)
}

func either(a, b bool) bool { return a || b }
func plus(a, b int64) int64 { return a + b }

// asKeys pairs each row with the same value.
func asKeys[T, V any](parent *node, name string, value V) *node {
	return derive(parent, name, movesKeys, keyMaker[T, V]{value})
}

type keyMaker[T, V any] struct{ value V }

func (m keyMaker[T, V]) apply(in input[T], emit sink[Pair[T, V]]) error {
	return mapBatches(in, emit, func(rows []T, out []Pair[T, V]) {
		for i := range out {
			out[i] = Pair[T, V]{rows[i], m.value}
		}
	})
}

// CountByValue returns each distinct row with the number of times that it occurs.
func (r RDD[T]) CountByValue[_ OnUse](ctx context.Context) ([]Pair[T, int64], error) {
	return countEach[T](ctx, r.node, "CountByValue")
}

// CountByKey returns the number of pairs with each key.
func (p Pairs[K, V]) CountByKey[_ OnUse](ctx context.Context) (map[K]int64, error) {
	counts, err := countEach[K](ctx, keysOf[K, V](p.node, "CountByKey"), "CountByKey")
	return asMap(counts), err
}

func countEach[T any](ctx context.Context, parent *node, name string) ([]Pair[T, int64], error) {
	n := combineByKey[T](asKeys[T](parent, name, int64(1)), name, nil, aggregation[int64, int64]{merge: plus, combine: plus})
	counts, _, err := fetch[Pair[T, int64]](ctx, request{node: n})
	return counts, err
}
