// Package job is the contract between the engine and the libraries on it.
//
// A library describes a computation as a graph of [Node] values joined by
// narrow dependencies and shuffles, and hands the driver a [Job]. The scheduler
// cuts the graph into stages and launches each attempt of one as a [TaskSet].
// An executor calls the stage's [Work] once per partition and answers with a
// [Report]. Nothing here knows what a record is.
//
// Every value of this package is immutable once the driver has seen it.
package job

import (
	"errors"
	"fmt"
)

// Identifiers are unique within an application and start at 1. Zero means none.
type (
	ID         int64
	StageID    int64
	ShuffleID  int64
	CacheID    int64
	TaskSetID  int64
	TaskID     int64 // one attempt at one partition
	ExecutorID int32
)

// A Job computes some partitions of a node and returns one result for each.
type Job struct {
	Name       string
	Final      *Node
	Partitions []int // of Final, distinct; results come back in this order
	Work       Work  // what a result task does

	// Setup, if not nil, prepares an executor process for the job's tasks.
	Setup Setup

	Pool  string // FAIR pool; empty means the default
	Group string
	Query int64 // that the job is part of, for status pages

	// Secretive says that its errors could quote a credential, so events have only their conditions.
	Secretive bool

	// Pausable says that its tasks call [Task.Err] often, and can wait there without harm.
	// Under FAIR scheduling such jobs lend each other cores.
	Pausable bool

	// Effects says that result tasks act on the outside world, so that one
	// which has started cannot be taken back when its input turns out to
	// have changed.
	Effects bool
}

// A Node is one partitioned dataset in a job's lineage. Nodes are compared by
// address; a graph may share them but has no cycles.
type Node struct {
	Name       string
	Partitions int
	Narrow     []Narrow   // parents computed inside the same task
	Shuffles   []*Shuffle // parents computed by earlier stages

	// Cache, if not zero, says that executors keep the partitions they compute.
	Cache CacheID

	// Barrier makes the tasks of any stage that computes this node start
	// together and fail together.
	Barrier bool

	// Hosts, if not nil, lists for each partition the hosts that hold its input.
	Hosts [][]string
	// Holders, if not nil, has for each partition the executor that last ran it, which has something that it needs.
	Holders []ExecutorID
}

// Narrow is a dependency on a few known partitions of a parent.
type Narrow struct {
	Parent *Node

	// Reads returns the parent's partitions that a partition reads, which may
	// be none. It is cheap, pure and never user code. Nil means one to one.
	Reads func(partition int) []int
}

// A Shuffle redistributes a node's rows into buckets. Each partition of Map
// is one map task, whose output outlives the job.
type Shuffle struct {
	ID      ShuffleID
	Name    string
	Map     *Node
	Buckets int
	Work    Work // what a map task does

	// Aligned says that each map task fills only the bucket of its own number, so that
	// a task for each bucket is best run where that is.
	Aligned bool

	// Lasting says that the output is a dataset which the user keeps, so that status pages list it.
	Lasting bool
}

// Work is the body of a stage. It travels to each executor once, and Run is
// then called for many partitions at a time.
type Work interface {
	Run(t Task) (result []byte, err error)
}

// Setup is process-wide state that a job's tasks expect. It is applied only in
// executors that do not share the driver's process.
type Setup interface {
	// Apply runs before the first task of each of the job's task sets.
	Apply() error
	// Verify runs after each task, and fails it if it changed that state.
	Verify() error
}

// maxTaskResult keeps a result within one message, whatever the user allows.
const maxTaskResult = 2000 << 20

// CheckResultSize fails a task whose result has grown too large. A limit of zero
// is none.
func CheckResultSize(size int, limit int64) error {
	switch {
	case limit > 0 && int64(size) > limit:
		return Permanent(fmt.Errorf("the result is over spark.driver.maxResultSize (%d bytes); read it in parts, or save it to files", limit))
	case size > maxTaskResult:
		return Permanent(errors.New("one partition's result is over 2000 MiB; use more partitions"))
	}
	return nil
}
