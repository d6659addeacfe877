package rdd

import (
	"cmp"
	"context"
	"iter"
)

// GroupByKey calls f once for each key with all its values, in the order of the
// input, and pairs the key with the result. The values can be iterated any
// number of times until f returns, and stream from disk if there are too many.
//
// To sum or otherwise fold the values, ReduceByKey and AggregateByKey are faster.
func (p Pairs[K, V]) GroupByKey[R any](f func(key K, values iter.Seq[V]) R, by ...*Partitioner) Pairs[K, R] {
	return pairsOf[K, R](groupByKey(p.node, "GroupByKey", by, f))
}

// GroupBy is KeyBy followed by [Pairs.GroupByKey].
func (r RDD[T]) GroupBy[K comparable, R any](key func(T) K, f func(key K, rows iter.Seq[T]) R, by ...*Partitioner) Pairs[K, R] {
	return pairsOf[K, R](groupByKey(derive(r.node, "GroupBy", movesKeys, keyer[T, K](key)), "GroupBy", by, f))
}

func groupByKey[K, V, R any](parent *node, name string, by []*Partitioner, f grouper[K, V, R]) *node {
	return onKeys[K](parent, name, by, func(ctx context.Context, n *node, by *Partitioner) (*layout, error) {
		in, err := placed[K, V](ctx, parent, by, n)
		if err != nil {
			return nil, err
		}
		return in.followed(keepsKeys, unarySource(f)), nil
	}).fail(encodable[V](), present(f))
}

type grouper[K, V, R any] func(K, iter.Seq[V]) R

func (f grouper[K, V, R]) apply(in input[Pair[K, V]], emit sink[Pair[K, R]]) error {
	g := newGroups[K, V](in.task)
	defer g.release()
	if err := g.fill(in); err != nil {
		return err
	}
	out := newOutlet(in.task, emit)
	for g.more() && out.err == nil {
		key := g.batch[0].Key
		if err := g.take(&key); err != nil {
			return err
		}
		result := f(key, g.values.all())
		if g.values.err != nil {
			return g.values.err
		}
		out.add(Pair[K, R]{key, result})
	}
	return out.flush()
}

// groups sorts pairs, and then yields the values of one key at a time.
type groups[K, V any] struct {
	*sorter[K, V]
	next   batches[Pair[K, V]]
	batch  []Pair[K, V] // what is left of the last one; empty only at the end
	values *buffer[V]
	key    K
}

func newGroups[K, V any](t *Task) *groups[K, V] {
	return &groups[K, V]{sorter: newSorter[K, V](t, naturalOrder[K](false)), values: newBuffer[V](t)}
}

func (g *groups[K, V]) release() {
	g.sorter.release()
	g.values.release()
}

func (g *groups[K, V]) fill(in input[Pair[K, V]]) error {
	if err := in.each(g.add); err != nil {
		return err
	}
	return g.start()
}

// start ends the input.
func (g *groups[K, V]) start() (err error) {
	if g.next, err = g.sorted(); err == nil {
		g.batch, err = g.next()
	}
	return err
}

func (g *groups[K, V]) more() bool { return len(g.batch) > 0 }

// take moves the values of key, which is not above the next key, to g.values.
func (g *groups[K, V]) take(key *K) (err error) {
	values := g.values
	values.reset()
	g.key = *key // so that the caller's need not escape
	for g.more() {
		n := 0
		for ; n < len(g.batch) && g.order.key.Equal(&g.key, &g.batch[n].Key); n++ {
			values.rows = append(values.rows, g.batch[n].Value)
		}
		if g.batch = g.batch[n:]; g.more() {
			break
		}
		if err := cmp.Or(values.account(), g.task.run.Err()); err != nil {
			return err
		}
		if g.batch, err = g.next(); err != nil {
			return err
		}
	}
	return values.seal()
}

// cogroup calls visit for each key of either side, with the values of each in
// its buffer, until visit returns an error.
func cogroup[K, V, W any](left *groups[K, V], right *groups[K, W], visit func(key K) error) error {
	for left.more() || right.more() {
		var key K
		if !right.more() || left.more() && left.order.compare(&left.batch[0].Key, &right.batch[0].Key) <= 0 {
			key = left.batch[0].Key
		} else {
			key = right.batch[0].Key
		}
		if err := cmp.Or(left.take(&key), right.take(&key)); err != nil {
			return err
		}
		if err := cmp.Or(visit(key), left.values.err, right.values.err); err != nil {
			return err
		}
	}
	return nil
}

// Cogroup is GroupByKey over two sets of pairs: it calls f once for each key
// that is in either, with the values that each has for it.
func (p Pairs[K, V]) Cogroup[W, R any](other Pairs[K, W], f func(key K, left iter.Seq[V], right iter.Seq[W]) R, by ...*Partitioner) Pairs[K, R] {
	return pairsOf[K, R](onBothKeys(p.node, other.node, "Cogroup", by, cogrouper[K, V, W, R](f)))
}

// onBothKeys makes a node that applies op to partitions with the same keys.
func onBothKeys[K, V, W, R any](left, right *node, name string, by []*Partitioner, op binaryOperator[Pair[K, V], Pair[K, W], R]) *node {
	return onKeysOfAll[K]([]*node{left, right}, name, by, func(ctx context.Context, n *node, by *Partitioner) (*layout, error) {
		a, err := placed[K, V](ctx, left, by, n)
		if err != nil {
			return nil, err
		}
		b, err := placed[K, W](ctx, right, by, n)
		if err != nil {
			return nil, err
		}
		l := a.followed(keepsKeys, binarySource(op, 0))
		l.narrow = append(l.narrow, narrow{parent: b})
		return l, nil
	}).fail(encodable[V](), encodable[W](), present(op))
}

type cogrouper[K, V, W, R any] func(K, iter.Seq[V], iter.Seq[W]) R

func (f cogrouper[K, V, W, R]) apply(left input[Pair[K, V]], right input[Pair[K, W]], emit sink[Pair[K, R]]) error {
	a, b := newGroups[K, V](left.task), newGroups[K, W](left.task)
	defer a.release()
	defer b.release()
	if err := a.fill(left); err != nil {
		return err
	}
	if err := b.fill(right); err != nil {
		return err
	}
	out := newOutlet(left.task, emit)
	if err := cogroup(a, b, func(key K) error {
		out.add(Pair[K, R]{key, f(key, a.values.all(), b.values.all())})
		return out.err
	}); err != nil {
		return err
	}
	return out.flush()
}
