package exec

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/iskra-engine/iskra/internal/sql/hashtable"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

const (
	// joinMaxRows is the most rows of one table, whose positions are int32.
	joinMaxRows = math.MaxInt32 - vec.BatchRows
	// joinBytesPerRow covers a table's groups, filters and bitmap of matches.
	joinBytesPerRow = 16
)

// joinTable is build rows and the means to find them by key. Once complete has
// returned it never changes.
type joinTable struct {
	spec *joinSpec
	rows *vec.Batch

	// Of a shared table, partition p is rows starts[p] to starts[p+1].
	starts []int

	filters []*keyFilter // by key; nil where there is none
	index   joinIndex
	groups  joinGroups
	dicts   []joinDict // by column

	// The steps make the index and the filters, in any order and each just once.
	steps         []func()
	claimed, done atomic.Int32
}

// A joinIndex gives each distinct key of a table an id, from 0 to Len-1.
type joinIndex interface {
	Len() int
	// finder returns a function, for one goroutine, that sets the id of each of n
	// rows, or a negative one.
	finder() joinFind
}

type joinFind = func(keys []*vec.Vector, n int, ids []int32)

// joinGroups has the rows of each key id, in order.
type joinGroups struct {
	// The rows of id are rows[starts[id]:starts[id+1]].
	starts []int32 // nil if no key has two rows, and then starts[id] would be id
	rows   []int32 // nil if rows[i] would be i
}

// maxCodedRows is the size of a large dimension. What is cached by code should stay small.
const maxCodedRows = 1 << 18

// joinDict is a string column of a small table as a dictionary, coded by row.
type joinDict struct {
	values *vec.Vector
	id     uint64
}

// newJoinTable takes over some rows. If hinting, it makes runtime filters too.
func newJoinTable(spec *joinSpec, rows *vec.Batch, hinting bool) *joinTable {
	t := &joinTable{spec: spec, rows: rows, filters: make([]*keyFilter, len(spec.build.keys))}
	t.dicts = t.makeDicts()
	keys := spec.build.keysOf(rows, nil)
	var exact []func() *keyFilter
	for i, key := range keys {
		filter := sync.OnceValue(func() *keyFilter { return newKeyFilter(key, spec.Shared) })
		exact = append(exact, filter)
		if hinting && spec.canHint(i) {
			t.steps = append(t.steps, sync.OnceFunc(func() {
				filter().approximate(key)
				t.filters[i] = filter()
			}))
		}
	}
	t.steps = slices.Insert(t.steps, 0, sync.OnceFunc(func() {
		switch {
		case len(keys) == 0:
			t.indexWithoutKeys()
		case len(keys) == 1 && !spec.nullSafe[0] && exact[0]().bitmap != nil:
			t.indexByRank(exact[0](), keys)
		default:
			t.indexByHash(keys)
		}
	}))
	return t
}

// makeDicts returns a dictionary for each string column, if there are few rows.
func (t *joinTable) makeDicts() []joinDict {
	dicts := make([]joinDict, t.spec.build.payload)
	for i, v := range t.rows.Columns[:len(dicts)] {
		if t.rows.Len > 0 && t.rows.Len <= maxCodedRows && isString(v.Type) {
			dicts[i] = joinDict{vec.New(v.Type), vec.NewDictID()}
			dicts[i].values.Alias(v)
			dicts[i].values.Valid = nil
		}
	}
	return dicts
}

// work takes the steps that no other task has begun.
func (t *joinTable) work() {
	for int(t.claimed.Load()) < len(t.steps) {
		if i := int(t.claimed.Add(1)); i <= len(t.steps) {
			t.steps[i-1]()
			t.done.Add(1)
		}
	}
}

func (t *joinTable) ready() bool { return int(t.done.Load()) == len(t.steps) }

// complete returns once all the steps are done.
func (t *joinTable) complete() {
	t.work()
	for _, wait := range t.steps {
		wait()
	}
}

// joinTableSize estimates the bytes of a table of some rows.
func joinTableSize(spec *joinSpec, rows *vec.Batch) int64 {
	size := rows.Size() + joinBytesPerRow*int64(rows.Len)
	if len(spec.build.keys) > 0 {
		size += hashtable.New(spec.build.keyTypes()).SizeWith(rows.Len)
	}
	for _, at := range spec.build.keys {
		if key := rows.Columns[at]; isString(key.Type) || key.Type.Nested() {
			size += key.Size() // which the hash table copies
		}
	}
	return size
}

// joinOneKey is the index of a nested loop, in which every row has the same key.
type joinOneKey struct{ rows int }

func (k joinOneKey) Len() int { return min(k.rows, 1) }

func (k joinOneKey) finder() joinFind {
	return func(_ []*vec.Vector, n int, ids []int32) {
		for i := range ids[:n] {
			ids[i] = int32(k.Len() - 1)
		}
	}
}

func (t *joinTable) indexWithoutKeys() {
	t.index = joinOneKey{t.rows.Len}
	if t.rows.Len > 1 {
		t.groups.starts = []int32{0, int32(t.rows.Len)}
	}
}

type joinHashIndex struct{ *hashtable.Table }

func (h joinHashIndex) finder() joinFind { return h.NewFinder().Find }

func (t *joinTable) indexByHash(keys []*vec.Vector) {
	table := hashtable.New(t.spec.build.keyTypes())
	table.Reserve(t.rows.Len)
	t.index = joinHashIndex{table}
	t.group(t.number(keys, table.Insert))
}

func (t *joinTable) indexByRank(f *keyFilter, keys []*vec.Vector) {
	t.index = newJoinRankIndex(f)
	if t.spec.needsBuildRows() {
		t.group(t.number(keys, t.index.finder()))
	}
}

// number returns each row's key id, which is negative if a NULL bars any match.
func (t *joinTable) number(keys []*vec.Vector, find joinFind) []int32 {
	all := &vec.Batch{Len: t.rows.Len, Columns: keys}
	ids, found := make([]int32, all.Len), make([]int32, min(all.Len, vec.BatchRows))
	var part vec.Batch
	var rows []int32
	for from := 0; from < all.Len; from += vec.BatchRows {
		rows = vec.Sequence(rows, from, min(from+vec.BatchRows, all.Len))
		for _, row := range rows {
			ids[row] = -1
		}
		for i, key := range keys {
			if !t.spec.nullSafe[i] {
				rows = dropNulls(key, rows)
			}
		}
		if len(rows) == 0 {
			continue
		}
		part.Gather(all, rows)
		find(part.Columns, len(rows), found[:len(rows)])
		for i, row := range rows {
			ids[row] = found[i]
		}
	}
	return ids
}

// group sorts the rows by key id, by counting.
func (t *joinTable) group(ids []int32) {
	if !t.spec.needsBuildRows() {
		return
	}
	keyed, ordered := 0, true
	for row, id := range ids {
		keyed += int(^uint32(id) >> 31)
		ordered = ordered && id >= ids[max(row-1, 0)]
	}
	ordered = ordered && keyed == len(ids)
	if !ordered {
		t.groups.rows = make([]int32, keyed)
	}
	if keyed == t.index.Len() {
		for row := 0; !ordered && row < len(ids); row++ {
			if ids[row] >= 0 {
				t.groups.rows[ids[row]] = int32(row)
			}
		}
		return
	}
	starts := make([]int32, t.index.Len()+2)
	for _, id := range ids {
		if id >= 0 {
			starts[id+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	if ordered {
		t.groups.starts = starts[1:]
		return
	}
	for row, id := range ids {
		if id >= 0 {
			t.groups.rows[starts[id+1]] = int32(row)
			starts[id+1]++
		}
	}
	t.groups.starts = starts[:len(starts)-1]
}

// span returns the positions of a key's rows.
func (g *joinGroups) span(id int32) (from, to int32) {
	if g.starts == nil {
		return id, id + 1
	}
	return g.starts[id], g.starts[id+1]
}

// resolve turns positions into rows, and leaves negative ones so.
func (g *joinGroups) resolve(positions []int32) {
	if len(g.rows) == 0 {
		return
	}
	for i, at := range positions {
		positions[i] = g.rows[at&^(at>>31)] | at>>31
	}
}

// gather makes v some rows of a column. If nulls, a negative row is NULL.
func (t *joinTable) gather(v *vec.Vector, column int, rows []int32, nulls bool) {
	src := t.rows.Columns[column]
	switch dict := t.dicts[column]; {
	case t.rows.Len == 1 && !nulls:
		v.Alias(src)
		v.Repeat(len(rows))
	case dict.values != nil:
		codes := v.ResetDictionary(len(rows), dict.values, dict.id)
		for i, row := range rows {
			codes[i] = uint32(row &^ (row >> 31))
		}
		if nulls || src.Valid != nil {
			valid := v.Validity()
			for i, row := range rows {
				if row < 0 || src.IsNull(int(row)) {
					valid.Clear(i)
				}
			}
		}
	default:
		v.Gather(src, rows, nulls)
	}
}

// row is resolve for one position.
func (g *joinGroups) row(at int32) int {
	if g.rows == nil {
		return int(at)
	}
	return int(g.rows[at])
}
