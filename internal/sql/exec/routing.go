package exec

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/iskra-engine/iskra/internal/radix"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/kernel"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A Routing says to which bucket of a shuffle each row goes.
type Routing interface {
	router(input []expr.Column, partition, buckets int) (router, error)
}

// A router returns the bucket of each row, on loan, or a single one for them all.
type router func(*vec.Batch) ([]int32, error)

// ByTask keeps each of Tasks map tasks' rows together, and in their order overall.
type ByTask struct{ Tasks int }

func (r ByTask) router(_ []expr.Column, partition, buckets int) (router, error) {
	only := []int32{int32(partition * buckets / r.Tasks)}
	return func(*vec.Batch) ([]int32, error) { return only, nil }, nil
}

// InRuns cuts the rows of each map task into runs of Rows, which go to the buckets from First on.
type InRuns struct {
	First []int32
	Rows  []int64
}

func (r InRuns) router(_ []expr.Column, partition, buckets int) (router, error) {
	var seen int64
	var routes []int32
	return func(b *vec.Batch) ([]int32, error) {
		routes = routes[:0]
		for range b.Len { // the input may have grown, if it had to be computed again
			routes, seen = append(routes, min(r.First[partition]+int32(seen/r.Rows[partition]), int32(buckets-1))), seen+1
		}
		return routes, nil
	}, nil
}

// InTurn deals rows evenly.
type InTurn struct{}

func (InTurn) router(_ []expr.Column, partition, buckets int) (router, error) {
	next := partition % buckets
	var routes []int32
	return func(b *vec.Batch) ([]int32, error) {
		routes = routes[:0]
		for range b.Len {
			routes, next = append(routes, int32(next)), (next+1)%buckets
		}
		return routes, nil
	}, nil
}

// keyRouter is for routings that go by some expressions.
func keyRouter(keys []*expr.Expr, input []expr.Column, partition int, route func(keys []*vec.Vector, routes []int32)) (router, error) {
	program, err := expr.Compile(keys, input, partition)
	var routes []int32
	return func(b *vec.Batch) ([]int32, error) {
		values, err := program.Eval(b)
		if err != nil {
			return nil, err
		}
		routes = slices.Grow(routes[:0], b.Len)[:b.Len]
		route(values, routes)
		return routes, nil
	}, err
}

// ByHash brings equal keys together.
type ByHash struct{ Keys []*expr.Expr }

func (r ByHash) router(input []expr.Column, partition, buckets int) (router, error) {
	hashes := make([]uint64, vec.BatchRows)
	return keyRouter(r.Keys, input, partition, func(keys []*vec.Vector, routes []int32) {
		for i, key := range keys {
			kernel.Hash(key, hashes[:len(routes)], i == 0)
		}
		for i := range routes {
			routes[i] = int32(uint64(uint32(hashes[i])) * uint64(buckets) >> 32)
		}
	})
}

// ByValue sends each row to its value of an INT expression, modulo the buckets.
type ByValue struct{ Value *expr.Expr }

func (r ByValue) router(input []expr.Column, partition, buckets int) (router, error) {
	flat := vec.New(r.Value.Type)
	return keyRouter([]*expr.Expr{r.Value}, input, partition, func(keys []*vec.Vector, routes []int32) {
		for i, x := range vec.Values[int32](keys[0].Flat(flat)) {
			routes[i] = int32((int(x)%buckets + buckets) % buckets)
		}
	})
}

// ByRange sends each row to the first bucket whose bound it does not come after.
type ByRange struct {
	Keys   []plan.SortKey
	Bounds [][]any // by key, then by bucket, for all but the last
}

// NewByRange chooses bounds that divide a sample of the keys evenly. No two are
// equal, so any buckets that are left over come last.
func NewByRange(keys []plan.SortKey, sample *vec.Batch, buckets int) ByRange {
	r := ByRange{Keys: keys, Bounds: make([][]any, len(keys))}
	compare, last := rowComparer(keys, sample.Columns, sample.Columns), -1
	for i, row := range sortRows(keys, sample.Columns, sample.Len) {
		next := len(r.Bounds[0]) + 1
		if next < buckets && (i+1)*buckets >= next*sample.Len && (last < 0 || compare(last, int(row)) != 0) {
			last = int(row)
			for k, v := range sample.Columns {
				r.Bounds[k] = append(r.Bounds[k], v.Get(last))
			}
		}
	}
	return r
}

func (r ByRange) router(input []expr.Column, partition, _ int) (router, error) {
	var exprs []*expr.Expr
	var bounds []*vec.Vector
	for k, key := range r.Keys {
		exprs, bounds = append(exprs, key.Expr), append(bounds, vec.Of(key.Expr.Type, r.Bounds[k]...))
	}
	var entries []radix.Entry
	var words []uint64
	// The first word of the first key mostly decides, and is far cheaper to compare.
	wordsOf := func(v *vec.Vector, n int) bool {
		entries = resize(entries, n)
		for i := range entries {
			entries[i].Row = uint32(i)
		}
		_, ok := setWords(entries, v, 0)
		for i := 0; r.Keys[0].Descending && i < n; i++ {
			entries[i].Word = ^entries[i].Word
		}
		return ok && v.Valid == nil
	}
	if wordsOf(bounds[0], bounds[0].Len) {
		for _, e := range entries {
			words = append(words, e.Word)
		}
	}
	flat := vec.New(bounds[0].Type)
	return keyRouter(exprs, input, partition, func(keys []*vec.Vector, routes []int32) {
		compare, byWord := rowComparer(r.Keys, keys, bounds), words != nil && wordsOf(keys[0].Flat(flat), len(routes))
		for i := range routes {
			from, to := 0, bounds[0].Len
			if byWord {
				from = firstAtLeast(words, entries[i].Word)
				if to = from; from < len(words) && words[from] == entries[i].Word {
					to += sort.Search(len(words)-from, func(j int) bool { return words[from+j] > entries[i].Word })
				}
			}
			routes[i] = int32(from + sort.Search(to-from, func(j int) bool { return compare(i, from+j) <= 0 }))
		}
	})
}

// firstAtLeast is a binary search with no branch to mispredict.
func firstAtLeast(sorted []uint64, x uint64) (at int) {
	n := len(sorted)
	for ; n > 1; n -= n / 2 {
		_, less := bits.Sub64(sorted[at+n/2-1], x, 0)
		at += n / 2 & -int(less)
	}
	if n == 1 && sorted[at] < x {
		at++
	}
	return at
}
