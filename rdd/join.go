package rdd

// An Optional is the value from one side of an outer join, if it has one.
type Optional[T any] struct {
	Value   T
	Present bool
}

// Or returns the value if there is one, and otherwise fallback.
func (o Optional[T]) Or(fallback T) T {
	if o.Present {
		return o.Value
	}
	return fallback
}

// Join pairs each key that both sides have with what f makes of each
// combination of their values. Put the smaller side on the right: it is held in
// a hash table while the left streams past. If it does not fit, both are sorted.
func (p Pairs[K, V]) Join[W, R any](other Pairs[K, W], f func(V, W) R, by ...*Partitioner) Pairs[K, R] {
	return pairsOf[K, R](onBothKeys(p.node, other.node, "Join", by, joiner[K, V, W, R]{inner: f}).fail(present(f)))
}

// LeftOuterJoin is Join that also keeps the left pairs that have no match.
func (p Pairs[K, V]) LeftOuterJoin[W, R any](other Pairs[K, W], f func(V, Optional[W]) R, by ...*Partitioner) Pairs[K, R] {
	return pairsOf[K, R](onBothKeys(p.node, other.node, "LeftOuterJoin", by, joiner[K, V, W, R]{left: f}).fail(present(f)))
}

// RightOuterJoin is Join that also keeps the right pairs that have no match.
func (p Pairs[K, V]) RightOuterJoin[W, R any](other Pairs[K, W], f func(Optional[V], W) R, by ...*Partitioner) Pairs[K, R] {
	return pairsOf[K, R](onBothKeys(p.node, other.node, "RightOuterJoin", by, joiner[K, V, W, R]{right: f}).fail(present(f)))
}

// FullOuterJoin is Join that also keeps the pairs of either side that have no match.
func (p Pairs[K, V]) FullOuterJoin[W, R any](other Pairs[K, W], f func(Optional[V], Optional[W]) R, by ...*Partitioner) Pairs[K, R] {
	return pairsOf[K, R](onBothKeys(p.node, other.node, "FullOuterJoin", by, joiner[K, V, W, R]{full: f}).fail(present(f)))
}

// SubtractByKey keeps the pairs whose key other does not have.
func (p Pairs[K, V]) SubtractByKey[W any](other Pairs[K, W], by ...*Partitioner) Pairs[K, V] {
	const name = "SubtractByKey"
	keys := derive(other.node, name, keepsKeys, valueDropper[K, W]{})
	return pairsOf[K, V](onBothKeys(p.node, keys, name, orLikeInput(by), keyFilter[K, V]{matched: false}))
}

// Subtract keeps the rows that other does not have, duplicates included. Rows
// are compared as in [RDD.Distinct].
func (r RDD[T]) Subtract[_ OnUse](other RDD[T], by ...*Partitioner) RDD[T] {
	return rddOf[T](filterByRows[T](r.node, other.node, "Subtract", orLikeInput(by), false))
}

// Intersection keeps one of each row that both have. Rows are compared as in
// [RDD.Distinct].
func (r RDD[T]) Intersection[_ OnUse](other RDD[T], by ...*Partitioner) RDD[T] {
	return rddOf[T](filterByRows[T](r.node, other.node, "Intersection", by, true))
}

func filterByRows[T any](left, right *node, name string, by []*Partitioner, matched bool) *node {
	kept := onBothKeys(asKeys[T](left, name, true), asKeys[T](right, name, true), name, by, keyFilter[T, bool]{matched: matched})
	if matched {
		kept = combineByKey[T](kept, name, orLikeInput(nil), aggregation[bool, bool]{merge: either, combine: either})
	}
	return keysOf[T, bool](kept, name)
}

type valueDropper[K, V any] struct{}

func (valueDropper[K, V]) apply(in input[Pair[K, V]], emit sink[Pair[K, bool]]) error {
	return mapBatches(in, emit, func(rows []Pair[K, V], out []Pair[K, bool]) {
		for i := range out {
			out[i].Key = rows[i].Key
		}
	})
}

// A joiner has exactly one of its functions.
type joiner[K, V, W, R any] struct {
	inner  func(V, W) R
	left   func(V, Optional[W]) R
	right  func(Optional[V], W) R
	full   func(Optional[V], Optional[W]) R
	sorted bool
}

func (j joiner[K, V, W, R]) repeatable() any {
	j.sorted = true
	return j
}

func (j joiner[K, V, W, R]) apply(left input[Pair[K, V]], right input[Pair[K, W]], emit sink[Pair[K, R]]) error {
	m := matching[K, V, W, R]{both: j.inner, sorted: j.sorted}
	switch {
	case j.left != nil:
		m.both = func(v V, w W) R { return j.left(v, Optional[W]{w, true}) }
		m.leftOnly = func(v V) R { return j.left(v, Optional[W]{}) }
	case j.right != nil:
		m.both = func(v V, w W) R { return j.right(Optional[V]{v, true}, w) }
		m.rightOnly = func(w W) R { return j.right(Optional[V]{}, w) }
	case j.full != nil:
		m.both = func(v V, w W) R { return j.full(Optional[V]{v, true}, Optional[W]{w, true}) }
		m.leftOnly = func(v V) R { return j.full(Optional[V]{v, true}, Optional[W]{}) }
		m.rightOnly = func(w W) R { return j.full(Optional[V]{}, Optional[W]{w, true}) }
	}
	return m.run(left, right, emit)
}

// keyFilter keeps the left pairs that have a match, or those that have none.
type keyFilter[K, V any] struct{ matched, sorted bool }

func (f keyFilter[K, V]) repeatable() any {
	f.sorted = true
	return f
}

func (f keyFilter[K, V]) apply(left input[Pair[K, V]], right input[Pair[K, bool]], emit sink[Pair[K, V]]) error {
	m := matching[K, V, bool, V]{firstOnly: true, sorted: f.sorted}
	if f.matched {
		m.both = func(v V, _ bool) V { return v }
	} else {
		m.leftOnly = func(v V) V { return v }
	}
	return m.run(left, right, emit)
}
