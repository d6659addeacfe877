// Package hashtable numbers the distinct keys of batches, for aggregates and joins.
//
// Ids count from 0 in order of first sight. Keys are equal as in GROUP BY: NULL
// equals NULL, NaN equals NaN and -0.0 equals 0.0. They may be of any type, in
// any encoding. No Go pointer is kept per key.
//
// A [Table] holds its keys in one of two ways. Whole numbers that fit in 64 bits
// together are packed into a word (packed.go), which indexes an array if the
// words are close together, and needs no index while they ascend. Other keys are
// kept as columns (columns.go), and a packed table turns into that kind when it
// meets a key that does not fit. In front of either, a cache answers for
// dictionary codes seen before (codes.go, wide_codes.go).
package hashtable

import (
	"slices"
	"sync"

	"github.com/iskra-engine/iskra/internal/index"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// None is the id of a key that is absent.
const None = index.None

// A Table maps keys to ids.
type Table struct {
	types []*types.Type

	// One of these is set.
	packed  *packedKeys
	columns *columnKeys

	indexing sync.Mutex // for the first finder to make an index that inserts did without
	expected int
	codes    codeCache
	scratch  scratch
}

// scratch is the working memory for one batch.
type scratch struct {
	words, hashes []uint64
	integers      []int64
	rows, fresh   []int32
	outside       []int32
	flat, spare   []*vec.Vector
}

func newScratch(of []*types.Type) scratch {
	return scratch{flat: make([]*vec.Vector, len(of)), spare: vec.NewAll(of)}
}

func (s *scratch) flatten(keys []*vec.Vector) []*vec.Vector {
	for i, v := range keys {
		s.flat[i] = v.Flat(s.spare[i])
	}
	return s.flat
}

func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// New returns an empty table for keys of the given types.
func New(keys []*types.Type) *Table {
	t := &Table{types: keys, scratch: newScratch(keys)}
	t.Reset()
	return t
}

// Reset empties the table and lets go of its memory. Its finders are no longer valid.
func (t *Table) Reset() {
	t.packed, t.columns, t.expected, t.codes = newPackedKeys(t.types), nil, 0, codeCache{}
	if t.packed == nil {
		t.columns = newColumnKeys(t.types)
	}
}

// Clear is Reset for a table that will take about as many keys again. It keeps
// what memory it can, and expects that many.
func (t *Table) Clear() {
	n, packed, columns := t.Len(), t.packed, t.columns
	t.Reset()
	switch t.expected = n; {
	case packed != nil:
		packed.hashed.Clear()
		t.packed.words, t.packed.hashed = packed.words[:0], packed.hashed
	case t.columns != nil:
		columns.clear()
		t.columns = columns
	}
}

// Reserve says that about n keys are coming in all, so that the table need not
// grow by steps. It may then take as much as SizeWith said for that many.
func (t *Table) Reserve(n int) { t.expected = n }

// Len returns the number of keys.
func (t *Table) Len() int {
	if t.packed != nil {
		return len(t.packed.words)
	}
	return t.columns.len
}

// Insert sets ids[i] to the id of each of the n rows, adding the keys that are new.
func (t *Table) Insert(keys []*vec.Vector, n int, ids []int32) {
	if n > 0 && !t.codes.resolve(keys, ids[:n], t.insert) {
		t.insert(keys, ids[:n])
	}
}

func (t *Table) insert(keys []*vec.Vector, ids []int32) {
	if t.packed != nil {
		if t.packed.insert(&t.scratch, keys, ids, t.expected) {
			return
		}
		t.unpack()
	}
	t.columns.insert(&t.scratch, keys, ids, t.expected)
}

// unpack moves the keys from words to columns.
func (t *Table) unpack() {
	columns, some, ids := newColumnKeys(t.types), vec.NewAll(t.types), make([]int32, vec.BatchRows)
	for from := 0; from < t.Len(); from += vec.BatchRows {
		to := min(from+vec.BatchRows, t.Len())
		t.Keys(from, to, some)
		columns.insert(&t.scratch, some, ids[:to-from], max(t.expected, t.Len()))
	}
	t.packed, t.columns = nil, columns
}

// Keys makes out flat vectors of the keys with ids from, ... to-1. They are good
// until the table changes.
func (t *Table) Keys(from, to int, out []*vec.Vector) {
	if t.packed != nil {
		for i := range t.packed.fields {
			t.packed.fields[i].unpack(t.packed.words[from:to], out[i])
		}
		return
	}
	rows := vec.Sequence(nil, from, to)
	for i, v := range t.columns.keys {
		out[i].Gather(v, rows, false)
	}
}

// Size returns the bytes held, apart from working memory for one batch.
func (t *Table) Size() int64 {
	t.indexing.Lock()
	defer t.indexing.Unlock()
	if t.packed != nil {
		return t.packed.size() + t.codes.size()
	}
	return t.columns.size() + t.codes.size()
}

// SizeWith returns the peak of Size while the table takes more keys, apart from
// what long strings and nested values among those point to.
func (t *Table) SizeWith(more int) int64 {
	n := max(t.Len()+more, t.expected)
	switch {
	case n > index.MaxEntries:
		return 1 << 60
	case t.packed != nil:
		return t.Size() + t.packed.growth(n)
	}
	return t.Size() + t.columns.growth(n)
}

// capacityFor returns the capacity that makes room for n, given the present one.
func capacityFor(n, capacity int) int {
	if n <= capacity {
		return capacity
	}
	return max(n, 2*capacity)
}

// A Finder looks keys up. Several can run at once, when inserts have ended.
type Finder struct {
	table   *Table
	codes   codeCache
	seen    int // the table's length when codes was filled
	scratch scratch
}

// NewFinder returns a finder for one goroutine.
func (t *Table) NewFinder() *Finder {
	t.indexing.Lock()
	defer t.indexing.Unlock()
	if p := t.packed; p != nil && !p.indexed {
		if p.indexed = true; len(p.words) > 0 {
			p.chooseIndex(p.words[:1], len(p.words))
		}
	}
	return &Finder{table: t, scratch: newScratch(t.types)}
}

// Find sets ids[i] to the id of each of the n rows, or to None.
func (f *Finder) Find(keys []*vec.Vector, n int, ids []int32) {
	if f.seen != f.table.Len() {
		f.seen, f.codes = f.table.Len(), codeCache{}
	}
	if n > 0 && !f.codes.resolve(keys, ids[:n], f.find) {
		f.find(keys, ids[:n])
	}
}

func (f *Finder) find(keys []*vec.Vector, ids []int32) {
	switch t := f.table; {
	case t.Len() == 0:
		for i := range ids {
			ids[i] = None
		}
	case t.packed != nil:
		t.packed.find(&f.scratch, keys, ids)
	default:
		t.columns.find(&f.scratch, keys, ids)
	}
}

// bit is 1 for true. It compiles to no branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
