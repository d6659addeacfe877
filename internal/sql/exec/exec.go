// Package exec has the operators that tasks run.
//
// A stage is a tree of [Operator] values. Each pushes batches to the one above
// it. An operator is immutable plain data, since it travels to executors and is
// shared by the tasks there; all its state is made inside Run.
//
// An operator reserves memory before it keeps rows, and spills if it is refused.
// For the same input it gives the same rows, whenever it happens to spill.
package exec

import (
	"errors"
	"slices"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// An Operator computes the partitions of some columns.
type Operator interface {
	Columns() []expr.Column
	// Run emits one partition. An error from emit is returned as it is, since it
	// may only be a request to stop.
	Run(r Run, emit Emit) error
}

// Emit takes a batch, on loan, of from 1 to vec.BatchRows rows.
type Emit = func(*vec.Batch) error

// A batchFeed calls take with each batch of something.
type batchFeed = func(take Emit) error

// Run is one request to an operator.
type Run struct {
	Task job.Task
	// Partition is the operator's own, which under a union or a coalesce is not the
	// task's. As in Spark, it is what seeds rand and monotonically_increasing_id.
	Partition int

	// Hints say which rows a join or a top-N above has no use for. An operator passes them
	// to an input only if dropping such rows there changes no other output row.
	Hints []*source.RuntimeFilter

	watch *stopwatch // if the stage is measured
}

// WithoutHints returns the request for an input that hints must not reach.
func (r Run) WithoutHints() Run {
	r.Hints = nil
	return r
}

// While runs an operator for as long as more returns true.
func While(op Operator, r Run, more func(*vec.Batch) (bool, error)) error {
	enough := errors.New("no more rows are wanted")
	err := op.Run(r, func(b *vec.Batch) error {
		if goOn, err := more(b); err != nil || goOn {
			return err
		}
		return enough
	})
	if err == enough {
		return nil
	}
	return err
}

// resize returns a slice of n arbitrary values, reusing s if it can.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
