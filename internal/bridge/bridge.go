// Package bridge lets packages sql and pybridge share the driver and the lineage of
// an rdd.Context, which neither exports them nor links anything of theirs.
package bridge

import (
	"context"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/ship"
)

// Open takes an *rdd.Context. Package rdd sets it as it is initialised.
var Open func(sc any) Application

// Owner returns the *rdd.Context of an *rdd.RDD[T]. Package rdd sets it as it is initialised.
var Owner func(rdd any) (sc any)

// HandOver makes PartitionBy with a new *rdd.Partitioner pass rows by reference within an
// executor, so neither side may change them. Package rdd sets it as it is initialised.
var HandOver func(partitioner any)

// Enter is [Application.Enter], for a caller that has none. It is nil if package rdd is not linked.
var Enter func(job.Work) job.Work

// An Application is the inside of an rdd.Context.
type Application interface {
	Driver() *driver.Driver
	Conf() *conf.Conf
	// Labels returns what rdd.WithJobName, WithPool and WithJobGroup have put in ctx.
	Labels(ctx context.Context) (name, pool, group string)
	// ClearProgress erases the progress bar, so that the program can print.
	ClearProgress()

	// Pack takes a snapshot of a user's Go function that any later job may call.
	Pack(function any) (*ship.Parcel, error)
	// Globals are the user's variables that such functions reach.
	Globals() ship.GlobalSet
	// Enter returns work within which rdd.CurrentTask, broadcasts and accumulators work.
	Enter(job.Work) job.Work

	// Export compiles an *rdd.RDD[T], for jobs whose updates are given to Accumulate.
	Export(ctx context.Context, rdd any) (Lineage, error)
	Accumulate([]job.Update) error
	// Import sets an *rdd.RDD[T]. Its first action to succeed calls define, whose
	// node may read shuffles but has no narrow parent.
	Import(rdd any, name string, define func(context.Context) (Lineage, error))
}

// A Lineage is a dataset as jobs see it.
type Lineage struct {
	Node    *job.Node
	Rows    any            // a Rows[T]
	Globals ship.GlobalSet // that its tasks, or those of its ancestors, reach
	// Secretive is as in [job.Job], for every job that reads it or what is made of it.
	Secretive bool
}

// Rows computes partitions inside tasks. It is immutable data with no closures.
type Rows[T any] interface {
	// Stream lends each batch to emit, and returns an error from emit as it is.
	Stream(t job.Task, partition int, emit func([]T) error) error
}
