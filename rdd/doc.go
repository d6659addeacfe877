// Package rdd gives Go programs Spark's resilient distributed datasets, with
// compile-time types and ordinary closures.
//
// An [RDD] is an immutable, partitioned collection, and [Pairs] is one of keys
// and values. A [Context] makes them from files and slices. Transformations,
// such as Map and ReduceByKey, make new ones and compute nothing. Actions, the
// methods of [Dataset], run a job and return its result or its error. Start
// with [Main].
//
// # Closures
//
// Run a program with `iskra submit`, or build it with `iskra build`. Then the
// variables that a function captures are copied when a job starts, each task has
// its own copy, and the answer is the same on one machine and on many. What
// cannot be copied is refused, with the variable, file and line. Tasks report
// back through an [Accumulator], and share a large value through a [Broadcast].
//
// The functions beneath a shuffle or a cache are copied by the first job that
// needs them, so that a lost partition comes back the same.
//
// Under plain `go run` and `go test` only local mode works, and tasks share the
// closures with the driver and one another, as goroutines would.
//
// # Rows
//
// Rows pass from one function to the next in batches, so calls to different
// functions are not interleaved row by row. A function must not reuse the memory
// of a row that it has returned, or change what its argument points to, unless
// its documentation allows it.
//
// A row that is shuffled, cached or collected is encoded, unexported fields and
// all. It cannot hold a channel, a function or a cycle. A field tagged
// `iskra:"-"` is left out.
//
// # Failures
//
// A panic or an error in a function fails its task. On a cluster the task is
// tried four times, unless the error is [Permanent]; then the action fails. Lost
// partitions are computed again from their lineage. If that gives different rows,
// everything that read the old ones is computed again too, so no row is lost or
// doubled.
package rdd
