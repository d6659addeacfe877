// Package source is the interface between queries and the data that they read.
// Formats and connectors are the packages beneath it.
package source

import (
	"context"
	"time"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// A Table is something that a query can read, as it was when the query began.
// It stays on the driver, and is safe for concurrent use.
type Table interface {
	Name() string
	Schema() []types.Field
	// Statistics is cheap: it reads metadata at most.
	Statistics(ctx context.Context) (Statistics, error)
	// Plan divides a read into splits, leaving out those that no row could match.
	Plan(ctx context.Context, r Request) (Scan, error)
}

// A Sampler is a table that can cheaply give some of its rows, for estimates.
type Sampler interface {
	// Sample returns a few thousand rows of some fields, from several places.
	Sample(ctx context.Context, fields []int) (*vec.Batch, error)
}

// A Local table is rows that the driver holds. Users can see how it is split, so that is as in Spark.
type Local interface {
	Rows() int
	// IsSliced reports whether its partitions are fixed, as those of an RDD are.
	IsSliced() bool
}

// A Lister is a table that is some files.
type Lister interface {
	// Files returns their URIs, in order.
	Files() []string
	// Title is a short name for people, such as that of their folder.
	Title() string
}

// Statistics are estimates, and never decide a result.
type Statistics struct {
	Rows    float64
	Columns []ColumnStatistics // by field; nil if nothing is known
}

// ColumnStatistics have zero for what is unknown.
type ColumnStatistics struct {
	Min, Max any
	Nulls    float64
	Distinct float64
	Width    float64 // mean bytes of a value
}

// A Request says what to read.
type Request struct {
	// Columns[i] is field Fields[i] of the schema. Only the first Emit of them
	// are returned; the rest are for the filters.
	Columns []expr.Column
	Fields  []int
	Emit    int

	// Filters must all be applied. One that can fail must see only the rows that
	// those before it have kept.
	Filters []*expr.Expr

	Cores int // that will share the splits
	// Limit, if not zero, is the most rows that are wanted of any split. Heeding it is optional.
	Limit int64
}

// A Scan travels to executors, so it is immutable data with no closures.
type Scan interface {
	Splits() int
	// Read emits the rows of a split, in order, in batches that are not empty.
	// An error from emit is returned as it is. It counts the bytes that it reads from files.
	Read(t Task, split int, hints []*RuntimeFilter, emit func(*vec.Batch) error) error
}

// A Locator is a scan of files, each split of which lies in one file.
type Locator interface {
	Locate(split int) Location
}

// A Placer is a scan whose splits are best read on certain machines.
type Placer interface {
	// Hosts returns those of each split, or nil.
	Hosts() [][]string
}

// A Fetcher is a scan of files that may be remote.
type Fetcher interface {
	Extent(split int) vfs.Extent
	// Stretches returns what [Scan.Read] will read of a split, at most.
	Stretches(split int, hints []*RuntimeFilter) []vfs.Stretch
}

// A Location is what input_file_name and the _metadata column say of a split.
type Location struct {
	URI, Name     string
	Size          int64
	Modified      time.Time
	Start, Length int64 // of the split, in bytes
}

// A RuntimeFilter says which values of a column a join further on can match, or a
// top-N can still use. Applying it is optional. It belongs to one task.
type RuntimeFilter struct {
	Column   expr.ColumnID
	Min, Max any // nil if unknown

	// Excludes, if not nil, reports whether no value from low to high is of use any more, nor
	// NULL if there may be one. A bound is nil if unknown. Its answers change as rows go by.
	Excludes func(low, high any, nulls bool) bool

	// Select appends to rows, in order, the rows of v that may match. v is in any
	// encoding. It may be nil.
	Select func(v *vec.Vector, rows []int32) []int32
}
