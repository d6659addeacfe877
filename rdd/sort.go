package rdd

import (
	"context"
	"errors"
)

// A SortOption adjusts a sort: [Descending] or [Partitions].
type SortOption interface{ applyToSort(*sortOptions) }

type sortOptions struct {
	descending bool
	partitions int
	chosen     bool
}

type descending struct{}

// Descending puts the largest keys first.
func Descending() SortOption { return descending{} }

func (descending) applyToSort(o *sortOptions) { o.descending = true }

type partitionCount int

// Partitions sorts into at most n partitions, instead of as many as the input has.
func Partitions(n int) SortOption { return partitionCount(n) }

func (n partitionCount) applyToSort(o *sortOptions) { o.partitions, o.chosen = int(n), true }

// SortByKey sorts the pairs across all partitions, keeping those with equal keys
// in their order. Strings sort by their bytes, NaN comes after every number, and
// structs and arrays sort by each part in turn.
//
// It reads its input twice, first to sample the keys. Cache a costly input.
func (p Pairs[K, V]) SortByKey[_ OnUse](options ...SortOption) Pairs[K, V] {
	return pairsOf[K, V](sortPairs[K, V](p.node, "SortByKey", nil, options))
}

// SortBy sorts the rows by the key that f gives each, as [Pairs.SortByKey] does.
func (r RDD[T]) SortBy[K comparable](f func(T) K, options ...SortOption) RDD[T] {
	const name = "SortBy"
	keyed := derive(r.node, name, movesKeys, keyer[T, K](f))
	return rddOf[T](valuesOf[K, T](sortPairs[K, T](keyed, name, nil, options), name))
}

// SortFunc sorts the rows as [slices.SortStableFunc] would. SortBy is faster.
func (r RDD[T]) SortFunc[_ OnUse](compare func(a, b T) int, options ...SortOption) RDD[T] {
	const name = "SortFunc"
	sorted := sortPairs[T, bool](asKeys[T](r.node, name, true), name, compare, options)
	return rddOf[T](keysOf[T, bool](sorted, name).fail(present(compare)))
}

func sortPairs[K, V any](parent *node, name string, compare func(a, b K) int, options []SortOption) *node {
	var o sortOptions
	for _, option := range options {
		option.applyToSort(&o)
	}
	n := parent.child(name, func(ctx context.Context, n *node) (*layout, error) {
		by := &Partitioner{kind: byRange, partitions: o.partitions, descending: o.descending}
		if !o.chosen {
			by.partitions = max(parent.layout().partitions, 1)
		}
		if compare != nil {
			by.function = compare
		}
		in, err := placed[K, V](ctx, parent, by, n)
		if err != nil {
			return nil, err
		}
		return in.followed(keepsKeys, func(p *packer, parents []any) any {
			return &sortedSource[K, V]{parents[0].(source[Pair[K, V]]), routingOf[K](by, p)}
		}), nil
	}).fail(encodable[Pair[K, V]]())
	if o.chosen {
		n.fail(checkPartitions(o.partitions))
	}
	if compare == nil {
		return n.fail(keyable[K]())
	}
	if o.descending {
		n.fail(errors.New("the order is the function's; swap its arguments instead of passing Descending"))
	}
	return n
}

// SortWithinPartitions sorts each partition by key, without a shuffle. After
// PartitionBy, it is Spark's repartitionAndSortWithinPartitions.
func (p Pairs[K, V]) SortWithinPartitions[_ OnUse](options ...SortOption) Pairs[K, V] {
	var o sortOptions
	for _, option := range options {
		option.applyToSort(&o)
	}
	n := p.node.oneToOne("SortWithinPartitions", keepsKeys, func(_ *packer, parents []any) any {
		return &sortedSource[K, V]{parents[0].(source[Pair[K, V]]), routing[K]{descending: o.descending}}
	})
	if o.chosen {
		n.fail(errors.New("it keeps the partitions; call PartitionBy first instead of passing Partitions"))
	}
	return pairsOf[K, V](n.fail(keyable[K](), encodable[V]()))
}

// sortedSource sorts in the order of a routing, so that the two cannot differ.
type sortedSource[K, V any] struct {
	parent  source[Pair[K, V]]
	routing routing[K]
}

func (s *sortedSource[K, V]) stream(t *Task, partition int, emit sink[Pair[K, V]]) error {
	rows := newSorter[K, V](t, s.routing.order())
	if err := s.parent.stream(t, partition, rows.add); err != nil {
		return err
	}
	return rows.each(emit)
}
