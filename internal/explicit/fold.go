package explicit

import (
	"context"
	"math"

	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/rdd"
)

// A Pass reduces rows to a state, which is usually a pointer to a struct. Fields of it that
// are only scratch should have the tag `iskra:"-"`, so that they stay behind.
type Pass[T, S any] interface {
	// Start returns the state of no rows.
	Start() S
	// Add is lent a row.
	Add(state S, row T) error
	// Merge adds a later state to an earlier one.
	Merge(into, from S) error
}

// directStates is the most states that the driver merges by itself. They are few, since one can be as large as a model.
const directStates = 8

// Fold runs a pass as one job. States are merged in the order of their partitions, so the
// same partitions give the same result to the last bit.
func Fold[T, S any](ctx context.Context, name string, rows rdd.RDD[T], pass Pass[T, S]) (total S, _ error) {
	partitions, err := rows.NumPartitions(ctx)
	if err != nil {
		return total, err
	}
	step, group := Step{Name: name}, int(math.Ceil(math.Sqrt(float64(partitions))))
	states := Map[T, rdd.Pair[int, S]](step, rows, folding[T, S]{pass, group})
	if partitions > directStates {
		states = Map[rdd.Pair[int, S], rdd.Pair[int, S]](step, Exchange(states, (partitions+group-1)/group), merging[T, S]{pass})
	}
	all, err := states.Collect(ctx)
	if err != nil {
		return total, err
	} else if len(all) == 0 {
		return pass.Start(), nil
	}
	for i := 1; i < len(all) && err == nil; i++ {
		err = pass.Merge(all[0].Value, all[i].Value)
	}
	return all[0].Value, err
}

type folding[T, S any] struct {
	pass  Pass[T, S]
	group int // partitions whose states meet before they go to the driver
}

func (f folding[T, S]) Apply(in Input[T], emit func(...rdd.Pair[int, S]) error) error {
	state, memory, sized := f.pass.Start(), in.Task.Reserve(), false
	defer memory.Release()
	err := in.Each(func(row T) error {
		err := f.pass.Add(state, row)
		if !sized { // A state cannot spill, but stored blocks can make way for it.
			memory.Resize(codec.SizerFor[S]().Size([]S{state}))
			sized = true
		}
		return err
	})
	if err != nil {
		return err
	}
	return emit(rdd.Pair[int, S]{Key: in.Partition / f.group, Value: state})
}

type merging[T, S any] struct{ pass Pass[T, S] }

func (m merging[T, S]) Apply(in Input[rdd.Pair[int, S]], emit func(...rdd.Pair[int, S]) error) error {
	state := m.pass.Start() // since the shuffle's own must not be changed
	if err := in.Each(func(row rdd.Pair[int, S]) error { return m.pass.Merge(state, row.Value) }); err != nil {
		return err
	}
	return emit(rdd.Pair[int, S]{Value: state})
}
