package rdd

import (
	"context"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/iskra-engine/iskra/internal/extent"
)

// Union returns the rows of r and then those of each other, duplicates included.
func (r RDD[T]) Union[_ OnUse](others ...RDD[T]) RDD[T] {
	parents := []*node{r.node}
	for _, other := range others {
		parents = append(parents, other.node)
	}
	return rddOf[T](union[T](parents))
}

// Union returns the pairs of all. If they are partitioned alike, so is the result.
func (p Pairs[K, V]) Union[_ OnUse](others ...Pairs[K, V]) Pairs[K, V] {
	parents := []*node{p.node}
	for _, other := range others {
		parents = append(parents, other.node)
	}
	return pairsOf[K, V](union[Pair[K, V]](parents))
}

func union[T any](all []*node) *node {
	return all[0].must().sc.newNode("Union", all, func(_ context.Context, n *node) (*layout, error) {
		parents := slices.DeleteFunc(slices.Clone(all), func(p *node) bool { return p.layout().partitions == 0 })
		aligned := len(parents) > 0 && !slices.ContainsFunc(parents, func(p *node) bool {
			by := p.layout().partitioner
			return by == nil || !by.equal(parents[0].layout().partitioner)
		})
		l := new(layout)
		var ends []int
		for _, p := range parents {
			dep := narrow{parent: p}
			if start, end := l.partitions, l.partitions+p.layout().partitions; !aligned {
				l.partitions, ends = end, append(ends, end)
				dep.reads = func(partition int) []int {
					if partition < start || partition >= end {
						return nil
					}
					return []int{partition - start}
				}
			}
			l.narrow = append(l.narrow, dep)
		}
		if aligned {
			l.partitions, l.partitioner = parents[0].layout().partitions, parents[0].layout().partitioner
		}
		if l.partitions > MaxPartitions {
			return nil, n.explain(checkPartitions(l.partitions))
		}
		l.source = func(_ *packer, sources []any) any {
			u := &united[T]{ends: ends}
			for _, s := range sources {
				u.parents = append(u.parents, s.(source[T]))
			}
			return u
		}
		return l, nil
	})
}

type united[T any] struct {
	parents []source[T]
	ends    []int // of each parent's partitions; nil if each partition reads them all
}

func (u *united[T]) stream(t *Task, partition int, emit sink[T]) error {
	if u.ends != nil {
		i := sort.SearchInts(u.ends, partition+1)
		if i > 0 {
			partition -= u.ends[i-1]
		}
		return u.parents[i].stream(t, partition, emit)
	}
	for _, parent := range u.parents {
		if err := parent.stream(t, partition, emit); err != nil {
			return err
		}
	}
	return nil
}

// Coalesce joins neighbouring partitions until at most n are left, without a
// shuffle. All the work since the last shuffle then runs in n tasks.
func (r RDD[T]) Coalesce[_ OnUse](n int) RDD[T] { return rddOf[T](coalesce[T](r.node, n)) }

// Coalesce is [RDD.Coalesce].
func (p Pairs[K, V]) Coalesce[_ OnUse](n int) Pairs[K, V] {
	return pairsOf[K, V](coalesce[Pair[K, V]](p.node, n))
}

func coalesce[T any](parent *node, n int) *node {
	return parent.child("Coalesce", func(context.Context, *node) (*layout, error) {
		s := shrinking{from: parent.layout().partitions, to: min(n, parent.layout().partitions)}
		return &layout{
			partitions: s.to,
			narrow:     []narrow{{parent, s.reads}},
			source:     func(_ *packer, parents []any) any { return &coalesced[T]{parents[0].(source[T]), s} },
		}, nil
	}).fail(checkPartitions(n))
}

type shrinking struct{ from, to int }

func (s shrinking) reads(partition int) []int {
	return span(int(extent.Cut(uint64(s.from), partition, s.to)), int(extent.Cut(uint64(s.from), partition+1, s.to)))
}

type coalesced[T any] struct {
	parent source[T]
	shrinking
}

func (c *coalesced[T]) stream(t *Task, partition int, emit sink[T]) error {
	for _, p := range c.reads(partition) {
		if err := c.parent.stream(t, p, emit); err != nil {
			return err
		}
	}
	return nil
}

// Repartition deals the rows evenly into n partitions, with a shuffle.
func (r RDD[T]) Repartition[_ OnUse](n int) RDD[T] { return rddOf[T](repartition[T](r.node, n)) }

// Repartition is [RDD.Repartition]. To partition by key, see [Pairs.PartitionBy].
func (p Pairs[K, V]) Repartition[_ OnUse](n int) Pairs[K, V] {
	return pairsOf[K, V](repartition[Pair[K, V]](p.node, n))
}

func repartition[T any](parent *node, n int) *node {
	return parent.child("Repartition", func(context.Context, *node) (*layout, error) {
		return shuffledLayout[T](parent, n, nil, func(_ *packer, rows any) mapWork { return dealer[T]{rows.(source[T])} }), nil
	}).fail(checkPartitions(n), encodable[T]())
}

type dealer[T any] struct{ parent source[T] }

func (d dealer[T]) write(t *Task) error {
	n := int32(t.run.Set().Buckets)
	// Each task starts elsewhere, or small partitions would all fill the first.
	next := rand.New(rand.NewPCG(uint64(t.Partition()), 0)).Int32N(n)
	return writeRouted(t, d.parent, func(_ []T, buckets []int32) error {
		for i := range buckets {
			buckets[i] = next
			if next++; next == n {
				next = 0
			}
		}
		return nil
	})
}
