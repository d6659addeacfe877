package rdd

import "iter"

// Map replaces each pair by what f makes of it.
func (p Pairs[K, V]) Map[U any](f func(K, V) U) RDD[U] {
	return rddOf[U](derive(p.node, "Map", movesKeys, pairMapper[K, V, U](f)))
}

type pairMapper[K, V, U any] func(K, V) U

func (f pairMapper[K, V, U]) apply(in input[Pair[K, V]], emit sink[U]) error {
	return mapBatches(in, emit, func(rows []Pair[K, V], out []U) {
		for i := range out {
			out[i] = f(rows[i].Key, rows[i].Value)
		}
	})
}

// MapToPair replaces each pair by another.
func (p Pairs[K, V]) MapToPair[L comparable, W any](f func(K, V) (L, W)) Pairs[L, W] {
	return pairsOf[L, W](derive(p.node, "MapToPair", movesKeys, rekeyer[K, V, L, W](f)))
}

type rekeyer[K, V, L, W any] func(K, V) (L, W)

func (f rekeyer[K, V, L, W]) apply(in input[Pair[K, V]], emit sink[Pair[L, W]]) error {
	return mapBatches(in, emit, func(rows []Pair[K, V], out []Pair[L, W]) {
		for i := range out {
			out[i].Key, out[i].Value = f(rows[i].Key, rows[i].Value)
		}
	})
}

// FlatMapToPair replaces each pair by all that f emits.
func (p Pairs[K, V]) FlatMapToPair[L comparable, W any](f func(key K, value V, emit func(L, W))) Pairs[L, W] {
	return pairsOf[L, W](derive(p.node, "FlatMapToPair", movesKeys, pairExpander[K, V, L, W](f)))
}

type pairExpander[K, V, L, W any] func(K, V, func(L, W))

func (f pairExpander[K, V, L, W]) apply(in input[Pair[K, V]], emit sink[Pair[L, W]]) error {
	out := newOutlet(in.task, guarded(emit))
	add := addPair(out)
	return expandBatches(in, out, func(rows []Pair[K, V]) error {
		for i := 0; i < len(rows) && out.err == nil; i++ {
			f(rows[i].Key, rows[i].Value, add)
		}
		return nil
	})
}

// MapValues replaces each value by what f makes of it. It keeps the partitioning.
func (p Pairs[K, V]) MapValues[W any](f func(V) W) Pairs[K, W] {
	return pairsOf[K, W](derive(p.node, "MapValues", keepsKeys, valueMapper[K, V, W](f)))
}

type valueMapper[K, V, W any] func(V) W

func (f valueMapper[K, V, W]) apply(in input[Pair[K, V]], emit sink[Pair[K, W]]) error {
	return mapBatches(in, emit, func(rows []Pair[K, V], out []Pair[K, W]) {
		for i := range out {
			out[i] = Pair[K, W]{rows[i].Key, f(rows[i].Value)}
		}
	})
}

// FlatMapValues pairs each key with all that f makes of its value. It keeps the
// partitioning.
func (p Pairs[K, V]) FlatMapValues[W any](f func(V) []W) Pairs[K, W] {
	return pairsOf[K, W](derive(p.node, "FlatMapValues", keepsKeys, valueExpander[K, V, W](f)))
}

type valueExpander[K, V, W any] func(V) []W

func (f valueExpander[K, V, W]) apply(in input[Pair[K, V]], emit sink[Pair[K, W]]) error {
	out := newOutlet(in.task, emit)
	return expandBatches(in, out, func(rows []Pair[K, V]) error {
		for i := range rows {
			for _, value := range f(rows[i].Value) {
				if !out.add(Pair[K, W]{rows[i].Key, value}) {
					return nil
				}
			}
		}
		return nil
	})
}

// MapPartitions is [RDD.MapPartitions].
func (p Pairs[K, V]) MapPartitions[U any](f func(rows iter.Seq[Pair[K, V]], emit func(U) bool) error) RDD[U] {
	return rddOf[U](mapPartitions(p.node, "MapPartitions", movesKeys, f, nil))
}

// MapPartitionValues is [RDD.MapPartitions] for a function that emits only keys
// of the partition that it was given. It keeps the partitioning, on that trust.
func (p Pairs[K, V]) MapPartitionValues[W any](f func(rows iter.Seq[Pair[K, V]], emit func(Pair[K, W]) bool) error) Pairs[K, W] {
	return pairsOf[K, W](mapPartitions(p.node, "MapPartitionValues", keepsKeys, f, nil))
}

// Filter keeps the pairs for which keep returns true. It keeps the partitioning.
func (p Pairs[K, V]) Filter[_ OnUse](keep func(K, V) bool) Pairs[K, V] {
	return pairsOf[K, V](derive(p.node, "Filter", keepsKeys, pairFilter[K, V](keep)))
}

type pairFilter[K, V any] func(K, V) bool

func (keep pairFilter[K, V]) apply(in input[Pair[K, V]], emit sink[Pair[K, V]]) error {
	return filterBatches(in, emit, func(rows, kept []Pair[K, V]) []Pair[K, V] {
		for i := range rows {
			if keep(rows[i].Key, rows[i].Value) {
				kept = append(kept, rows[i])
			}
		}
		return kept
	})
}

// Keys returns the key of each pair.
func (p Pairs[K, V]) Keys[_ OnUse]() RDD[K] { return rddOf[K](keysOf[K, V](p.node, "Keys")) }

func keysOf[K, V any](n *node, name string) *node {
	return derive(n, name, movesKeys, keyTaker[K, V]{})
}

type keyTaker[K, V any] struct{}

func (keyTaker[K, V]) apply(in input[Pair[K, V]], emit sink[K]) error {
	return mapBatches(in, emit, func(rows []Pair[K, V], out []K) {
		for i := range out {
			out[i] = rows[i].Key
		}
	})
}

// Values returns the value of each pair.
func (p Pairs[K, V]) Values[_ OnUse]() RDD[V] { return rddOf[V](valuesOf[K, V](p.node, "Values")) }

func valuesOf[K, V any](n *node, name string) *node {
	return derive(n, name, movesKeys, valueTaker[K, V]{})
}

type valueTaker[K, V any] struct{}

func (valueTaker[K, V]) apply(in input[Pair[K, V]], emit sink[V]) error {
	return mapBatches(in, emit, func(rows []Pair[K, V], out []V) {
		for i := range out {
			out[i] = rows[i].Value
		}
	})
}
