package rdd

import "iter"

// Map replaces each row by what f makes of it.
func (r RDD[T]) Map[U any](f func(T) U) RDD[U] {
	return rddOf[U](derive(r.node, "Map", movesKeys, mapper[T, U](f)))
}

type mapper[T, U any] func(T) U

func (f mapper[T, U]) apply(in input[T], emit sink[U]) error {
	return mapBatches(in, emit, func(rows []T, out []U) {
		for i := range out {
			out[i] = f(rows[i])
		}
	})
}

// mapBatches is for operators that make one row of each. fill is given slices
// of equal length.
func mapBatches[T, U any](in input[T], emit sink[U], fill func(rows []T, out []U)) error {
	out := newOutlet(in.task, emit)
	return in.each(func(batch []T) error {
		for len(batch) > 0 {
			room := out.room(len(batch))
			fill(batch[:len(room)], room)
			if err := out.send(room, true); err != nil {
				return err
			}
			batch = batch[len(room):]
		}
		return nil
	})
}

// expandBatches is for operators that make any number of rows of each.
func expandBatches[T, U any](in input[T], out *outlet[U], expand func(rows []T) error) error {
	return in.each(func(batch []T) error { return out.finish(expand(batch)) })
}

// TryMap is Map for a function that can fail. An error fails the task.
func (r RDD[T]) TryMap[U any](f func(T) (U, error)) RDD[U] {
	return rddOf[U](deriveFallible(r.node, "TryMap", movesKeys, func(site place) operator[T, U] { return tryMapper[T, U]{site, f} }))
}

type tryMapper[T, U any] struct {
	place
	f func(T) (U, error)
}

func (m tryMapper[T, U]) apply(in input[T], emit sink[U]) error {
	out := newOutlet(in.task, emit)
	return expandBatches(in, out, func(rows []T) error {
		for i := range rows {
			if made, err := m.f(rows[i]); err != nil || !out.add(made) {
				return m.blame(err)
			}
		}
		return nil
	})
}

// FlatMap replaces each row by all that f makes of it.
func (r RDD[T]) FlatMap[U any](f func(T) []U) RDD[U] {
	return rddOf[U](derive(r.node, "FlatMap", movesKeys, flatMapper[T, U](f)))
}

type flatMapper[T, U any] func(T) []U

func (f flatMapper[T, U]) apply(in input[T], emit sink[U]) error {
	out := newOutlet(in.task, emit)
	return expandBatches(in, out, func(rows []T) error {
		for i := 0; i < len(rows) && out.err == nil; i++ {
			out.addAll(f(rows[i]))
		}
		return nil
	})
}

// FlatMapSeq is FlatMap for a function that returns an iterator.
func (r RDD[T]) FlatMapSeq[U any](f func(T) iter.Seq[U]) RDD[U] {
	return rddOf[U](derive(r.node, "FlatMapSeq", movesKeys, seqMapper[T, U](f)))
}

type seqMapper[T, U any] func(T) iter.Seq[U]

func (f seqMapper[T, U]) apply(in input[T], emit sink[U]) error {
	out := newOutlet(in.task, guarded(emit))
	add := out.add
	return expandBatches(in, out, func(rows []T) error {
		for i := 0; i < len(rows) && out.err == nil; i++ {
			f(rows[i])(add)
		}
		return nil
	})
}

// Filter keeps the rows for which keep returns true.
func (r RDD[T]) Filter[_ OnUse](keep func(T) bool) RDD[T] {
	return rddOf[T](derive(r.node, "Filter", keepsKeys, filter[T](keep)))
}

type filter[T any] func(T) bool

func (keep filter[T]) apply(in input[T], emit sink[T]) error {
	return filterBatches(in, emit, func(rows, kept []T) []T {
		for i := range rows {
			if keep(rows[i]) {
				kept = append(kept, rows[i])
			}
		}
		return kept
	})
}

func filterBatches[T any](in input[T], emit sink[T], choose func(rows, kept []T) []T) error {
	var kept []T
	return in.each(func(batch []T) error {
		if kept = choose(batch, kept[:0]); len(kept) == 0 {
			return nil
		}
		return emit(kept)
	})
}

// MapPartitions calls f once for each partition, to read its rows and emit any
// others. The rows can be iterated once. When emit returns false no more are
// wanted, and f should return. An error from f fails the task.
//
// Emitted rows are passed on in batches, so f must not reuse their memory.
func (r RDD[T]) MapPartitions[U any](f func(rows iter.Seq[T], emit func(U) bool) error) RDD[U] {
	return rddOf[U](mapPartitions(r.node, "MapPartitions", movesKeys, f, nil))
}

// MapPartitionsWithIndex is MapPartitions with the number of the partition.
func (r RDD[T]) MapPartitionsWithIndex[U any](f func(partition int, rows iter.Seq[T], emit func(U) bool) error) RDD[U] {
	return rddOf[U](mapPartitions(r.node, "MapPartitionsWithIndex", movesKeys, nil, f))
}

// MapPartitionsBarrier is MapPartitions in a stage whose tasks all start
// together, and all start again if one fails. They can wait for one another
// with [Task.Barrier], so the application needs a core for each.
func (r RDD[T]) MapPartitionsBarrier[U any](f func(rows iter.Seq[T], emit func(U) bool) error) RDD[U] {
	return rddOf[U](mapPartitions(r.node, "MapPartitionsBarrier", movesKeys, f, nil).asBarrier())
}

func mapPartitions[T, U any](parent *node, name string, keys placement,
	plain func(iter.Seq[T], func(U) bool) error, indexed func(int, iter.Seq[T], func(U) bool) error,
) *node {
	return deriveFallible(parent, name, keys, func(site place) operator[T, U] { return partitionMapper[T, U]{site, plain, indexed} })
}

// A partitionMapper has one of its two functions.
type partitionMapper[T, U any] struct {
	place
	plain   func(iter.Seq[T], func(U) bool) error
	indexed func(int, iter.Seq[T], func(U) bool) error
}

func (m partitionMapper[T, U]) apply(in input[T], emit sink[U]) error {
	out := newOutlet(in.task, guarded(emit))
	rows := in.rows(out)
	if m.plain != nil {
		return out.finish(m.blame(m.plain(rows, out.add)))
	}
	return out.finish(m.blame(m.indexed(in.partition, rows, out.add)))
}

// Glom returns an RDD with one row for each partition of r: all its rows.
func Glom[T any](r RDD[T]) RDD[[]T] {
	return rddOf[[]T](derive(r.node, "Glom", movesKeys, glommer[T]{}))
}

type glommer[T any] struct{}

func (glommer[T]) apply(in input[T], emit sink[[]T]) error {
	var all []T
	if err := in.each(func(batch []T) error {
		all, _ = keep(all, batch)
		return nil
	}); err != nil {
		return err
	}
	return emit([][]T{all})
}

// MapToPair replaces each row by a key and a value.
func (r RDD[T]) MapToPair[K comparable, V any](f func(T) (K, V)) Pairs[K, V] {
	return pairsOf[K, V](derive(r.node, "MapToPair", movesKeys, pairMaker[T, K, V](f)))
}

type pairMaker[T, K, V any] func(T) (K, V)

func (f pairMaker[T, K, V]) apply(in input[T], emit sink[Pair[K, V]]) error {
	return mapBatches(in, emit, func(rows []T, out []Pair[K, V]) {
		for i := range out {
			out[i].Key, out[i].Value = f(rows[i])
		}
	})
}

// FlatMapToPair replaces each row by all the pairs that f emits.
func (r RDD[T]) FlatMapToPair[K comparable, V any](f func(row T, emit func(K, V))) Pairs[K, V] {
	return pairsOf[K, V](derive(r.node, "FlatMapToPair", movesKeys, pairEmitter[T, K, V](f)))
}

type pairEmitter[T, K, V any] func(T, func(K, V))

func (f pairEmitter[T, K, V]) apply(in input[T], emit sink[Pair[K, V]]) error {
	out := newOutlet(in.task, guarded(emit))
	add := addPair(out)
	return expandBatches(in, out, func(rows []T) error {
		for i := 0; i < len(rows) && out.err == nil; i++ {
			f(rows[i], add)
		}
		return nil
	})
}

func addPair[K, V any](out *outlet[Pair[K, V]]) func(K, V) {
	return func(key K, value V) {
		if out.buffer = append(out.buffer, Pair[K, V]{key, value}); len(out.buffer) >= out.limit {
			out.flush()
		}
	}
}

// KeyBy pairs each row with the key that f gives it.
func (r RDD[T]) KeyBy[K comparable](f func(T) K) Pairs[K, T] {
	return pairsOf[K, T](derive(r.node, "KeyBy", movesKeys, keyer[T, K](f)))
}

type keyer[T, K any] func(T) K

func (f keyer[T, K]) apply(in input[T], emit sink[Pair[K, T]]) error {
	return mapBatches(in, emit, func(rows []T, out []Pair[K, T]) {
		for i := range out {
			out[i] = Pair[K, T]{f(rows[i]), rows[i]}
		}
	})
}
