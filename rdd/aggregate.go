package rdd

import (
	"context"
	"fmt"
	"iter"
	"math"
)

// Count returns the number of rows.
func (d Dataset[T]) Count(ctx context.Context) (int64, error) {
	counts, err := fetchAll(ctx, d.node, "Count", counter[T]{})
	var total int64
	for _, count := range counts {
		total += count
	}
	return total, err
}

type counter[T any] struct{}

func (counter[T]) apply(in input[T], emit sink[int64]) error {
	count := []int64{0}
	if err := in.each(func(batch []T) error {
		count[0] += int64(len(batch))
		return nil
	}); err != nil {
		return err
	}
	return emit(count)
}

// Reduce merges all the rows with f, or returns [ErrEmpty]. f must be
// associative, and may change its first argument and return it. Rows are merged
// in their order, so a sum of floats is the same on every run.
func (d Dataset[T]) Reduce[_ OnUse](ctx context.Context, f func(a, b T) T) (T, error) {
	return reduceTree(ctx, derive(d.node, "Reduce", movesKeys, reducer[T](f)), 1, f)
}

// TreeReduce is Reduce that merges as [Dataset.TreeAggregate] does.
func (d Dataset[T]) TreeReduce[_ OnUse](ctx context.Context, depth int, f func(a, b T) T) (T, error) {
	return reduceTree(ctx, derive(d.node, "TreeReduce", movesKeys, reducer[T](f)), depth, f)
}

// Fold is Aggregate with one function for both steps.
func (d Dataset[T]) Fold[_ OnUse](ctx context.Context, zero T, f func(a, b T) T) (T, error) {
	return aggregate(ctx, d.node, "Fold", 1, zero, f, f)
}

// Aggregate merges the rows of each partition into a copy of zero, and then
// combines the results, in order, into one more copy. So zero should be neutral.
// Both functions may change their first argument and return it.
func (d Dataset[T]) Aggregate[U any](ctx context.Context, zero U, merge func(U, T) U, combine func(a, b U) U) (U, error) {
	return aggregate(ctx, d.node, "Aggregate", 1, zero, merge, combine)
}

// TreeAggregate is Aggregate that combines in depth rounds, all but the last on
// the executors, so that the driver receives fewer results. Two is usual.
func (d Dataset[T]) TreeAggregate[U any](ctx context.Context, depth int, zero U, merge func(U, T) U, combine func(a, b U) U) (U, error) {
	return aggregate(ctx, d.node, "TreeAggregate", depth, zero, merge, combine)
}

func aggregate[T, U any](ctx context.Context, parent *node, name string, depth int, zero U, merge func(U, T) U, combine func(U, U) U) (result U, _ error) {
	frame, err := encodeOne(zero)
	n := derive(parent, name, movesKeys, folder[T, U]{frame, merge}).fail(err, present(merge, combine))
	partials, err := mergeTree(ctx, n, depth, combine)
	if err == nil {
		err = n.onDriver(func() { result = fold(decodeOne[U](frame), partials, combine) })
	}
	return result, err
}

func fold[T, U any](result U, rows []T, merge func(U, T) U) U {
	for i := range rows {
		result = merge(result, rows[i])
	}
	return result
}

type folder[T, U any] struct {
	zero  []byte
	merge func(U, T) U
}

func (f folder[T, U]) apply(in input[T], emit sink[U]) error {
	result := []U{decodeOne[U](f.zero)}
	started := false
	if err := in.each(func(batch []T) error {
		if !started && len(batch) > 0 {
			first := []T{batch[0]}
			if err := protect[T, U](first); err != nil {
				return err
			}
			result[0], batch, started = f.merge(result[0], first[0]), batch[1:], true
		}
		result[0] = fold(result[0], batch, f.merge)
		return nil
	}); err != nil {
		return err
	}
	return emit(result)
}

type reducer[T any] func(a, b T) T

func (f reducer[T]) apply(in input[T], emit sink[T]) error {
	var result []T
	if err := in.each(func(batch []T) error {
		if len(batch) == 0 {
			return nil
		}
		if result == nil {
			first, err := clone(batch[0])
			if err != nil {
				return Permanent(err)
			}
			result, batch = []T{first}, batch[1:]
		}
		result[0] = fold(result[0], batch, f)
		return nil
	}); err != nil || result == nil {
		return err
	}
	return emit(result)
}

func reduceTree[T any](ctx context.Context, partials *node, depth int, f func(a, b T) T) (T, error) {
	rows, err := mergeTree(ctx, partials, depth, f)
	result, err := only(rows, err)
	if err == nil {
		err = partials.onDriver(func() { result = fold(result, rows[1:], f) })
	}
	return result, err
}

// mergeTree returns the rows of partials, having merged those of neighbouring
// partitions in all but the last of depth rounds.
func mergeTree[T any](ctx context.Context, partials *node, depth int, f reducer[T]) ([]T, error) {
	if depth < 1 {
		return nil, partials.explain(fmt.Errorf("the depth is %d, but must be at least 1", depth))
	}
	l, err := partials.resolve(ctx)
	if err != nil {
		return nil, err
	}
	width := max(int(math.Ceil(math.Pow(float64(l.partitions), 1/float64(depth)))), 2)
	// A round is worth a shuffle only if it spares the driver more than it adds.
	for n := l.partitions; n > width+(n+width-1)/width; {
		n = (n + width - 1) / width
		partials = derive(funnel[T](partials, n, width), partials.op, movesKeys, f)
	}
	rows, _, err := fetch[T](ctx, request{node: partials})
	return rows, err
}

// funnel shuffles each width neighbouring partitions into one of n.
func funnel[T any](parent *node, n, width int) *node {
	return parent.child(parent.op, func(context.Context, *node) (*layout, error) {
		return shuffledLayout[T](parent, n, nil, func(_ *packer, rows any) mapWork { return funneller[T]{rows.(source[T]), width} }), nil
	}).fail(encodable[T]())
}

type funneller[T any] struct {
	parent source[T]
	width  int
}

func (f funneller[T]) write(t *Task) error {
	return writeRouted(t, f.parent, func(_ []T, buckets []int32) error {
		for i := range buckets {
			buckets[i] = int32(t.Partition() / f.width)
		}
		return nil
	})
}

// Foreach calls f with each row, on the executors. If a task fails or is lost,
// f meets some rows again.
func (d Dataset[T]) Foreach[_ OnUse](ctx context.Context, f func(T)) error {
	return runForEffect(ctx, derive(d.node, "Foreach", movesKeys, visitor[T](f)))
}

// ForeachPartition calls f with the rows of each partition, on the executors.
// An error fails the task. [Task.CanCommit] helps to make a write happen once.
func (d Dataset[T]) ForeachPartition[_ OnUse](ctx context.Context, f func(rows iter.Seq[T]) error) error {
	return runForEffect(ctx, deriveFallible(d.node, "ForeachPartition", movesKeys, func(site place) operator[T, bool] {
		return partitionVisitor[T]{site, f}
	}))
}

func runForEffect(ctx context.Context, n *node) error {
	_, _, err := fetch[bool](ctx, request{node: n, effects: true})
	return err
}

type visitor[T any] func(T)

func (f visitor[T]) apply(in input[T], _ sink[bool]) error {
	return in.each(func(batch []T) error {
		for i := range batch {
			f(batch[i])
		}
		return nil
	})
}

type partitionVisitor[T any] struct {
	place
	f func(iter.Seq[T]) error
}

func (v partitionVisitor[T]) apply(in input[T], emit sink[bool]) error {
	out := newOutlet(in.task, emit)
	return out.finish(v.blame(v.f(in.rows(out))))
}
