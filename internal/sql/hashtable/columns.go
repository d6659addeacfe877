package hashtable

import (
	"github.com/iskra-engine/iskra/internal/index"
	"github.com/iskra-engine/iskra/internal/sql/kernel"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// columnKeys has keys of any types, as a vector for each with a row for each id.
type columnKeys struct {
	keys          []*vec.Vector
	len, capacity int
	hashed        index.Index
	floats        []floatColumn
}

// A floatColumn is a key, or a part of one, in which -0.0 is to be kept as 0.0.
type floatColumn struct {
	*vec.Vector
	done int
}

func newColumnKeys(of []*types.Type) *columnKeys {
	c := &columnKeys{keys: vec.NewAll(of)}
	c.findFloats(c.keys)
	return c
}

func (c *columnKeys) findFloats(in []*vec.Vector) {
	for _, v := range in {
		if c.findFloats(v.Children); v.Type.Floating() {
			c.floats = append(c.floats, floatColumn{Vector: v})
		}
	}
}

func (f *floatColumn) normalise() {
	for ; f.done < f.Len; f.done++ {
		if f.Type.Kind == types.KindFloat {
			vec.Values[float32](f.Vector)[f.done] += 0
		} else {
			vec.Values[float64](f.Vector)[f.done] += 0
		}
	}
}

func (c *columnKeys) clear() {
	c.len = 0
	c.hashed.Clear()
	for _, v := range c.keys {
		v.Reset(0)
	}
	for i := range c.floats {
		c.floats[i].done = 0
	}
}

func (c *columnKeys) size() int64 {
	return (&vec.Batch{Columns: c.keys}).Size() + index.Bytes(c.hashed.Room())
}

// growth returns the most that is allocated in making room for n keys.
func (c *columnKeys) growth(n int) (size int64) {
	if n > c.hashed.Room() {
		size = index.Bytes(n)
	}
	if n > c.capacity {
		for _, v := range c.keys {
			size += int64(capacityFor(n, c.capacity)) * int64(v.Width()+1)
		}
	}
	return size
}

func (c *columnKeys) insert(s *scratch, keys []*vec.Vector, ids []int32, expected int) {
	expected = max(expected, c.len+len(ids))
	c.hashed.Reserve(expected)
	c.capacity = capacityFor(expected, c.capacity)
	misses := c.guess(s, keys, ids)
	if len(misses) == 0 {
		return
	}
	// New keys are copied together at the end, so until then they are in the batch.
	fresh, kept, pending := s.fresh[:0], rowsOf(s.flat, c.keys), rowsOf(s.flat, s.flat)
	for _, i := range misses {
		probe := c.hashed.Probe(s.hashes[i])
		for {
			id := c.hashed.Next(&probe)
			if id == None {
				id, fresh = c.hashed.Insert(probe), append(fresh, i)
			} else if int(id) < c.len && !kept.equal(i, id) || int(id) >= c.len && !pending.equal(i, fresh[int(id)-c.len]) {
				continue
			}
			ids[i] = id
			break
		}
	}
	if s.fresh = fresh; len(fresh) == 0 {
		return
	}
	c.len += len(fresh)
	for k, v := range c.keys {
		v.Reserve(c.capacity)
		v.Append(s.flat[k], fresh)
	}
	for i := range c.floats {
		c.floats[i].normalise()
	}
}

func (c *columnKeys) find(s *scratch, keys []*vec.Vector, ids []int32) {
	misses := undecided(c.guess(s, keys, ids), ids)
	kept := rowsOf(s.flat, c.keys)
	for _, i := range misses {
		probe := c.hashed.Probe(s.hashes[i])
		for ids[i] = c.hashed.Next(&probe); ids[i] != None && !kept.equal(i, ids[i]); {
			ids[i] = c.hashed.Next(&probe)
		}
	}
}

// guess sets ids from each row's likeliest entry, and returns the rows for which
// that was none or the wrong one. It leaves the keys in s.flat.
func (c *columnKeys) guess(s *scratch, keys []*vec.Vector, ids []int32) []int32 {
	s.hashes = sized(s.hashes, len(ids))
	for k, v := range keys {
		kernel.Hash(v, s.hashes, k == 0)
	}
	c.hashed.Candidates(s.hashes, ids)
	s.rows, s.outside = vec.Sequence(s.rows, 0, len(ids)), sized(s.outside, len(ids))
	right := undecided(s.rows, ids)
	for k, v := range s.flatten(keys) {
		right = matching(v, c.keys[k], right, ids)
	}
	if len(right) == len(ids) {
		return nil
	}
	isRight := s.outside
	clear(isRight)
	for _, i := range right {
		isRight[i] = 1
	}
	misses, n := s.rows, 0
	for i, yes := range isRight {
		misses[n] = int32(i)
		n += int(1 - yes)
	}
	return misses[:n]
}

// matching keeps those of some rows of v that equal row ids[row] of kept. It may
// also drop a few that do, such as NaNs with other bits.
func matching(v, kept *vec.Vector, rows, ids []int32) []int32 {
	switch {
	case v.Type.Nested() || v.Width() == 0 || v.Wide != kept.Wide:
		n, compare := 0, kernel.Comparer(v, kept)
		for _, i := range rows {
			rows[n] = i
			n += bit(compare(int(i), int(ids[i])) == 0)
		}
		return rows[:n]
	case isText(v):
		return matchingText(v, kept, rows, ids)
	case v.Width() == 1:
		return matchingBits[uint8](v, kept, rows, ids)
	case v.Width() == 2:
		return matchingBits[uint16](v, kept, rows, ids)
	case v.Width() == 4:
		return matchingBits[uint32](v, kept, rows, ids)
	case v.Width() == 8:
		return matchingBits[uint64](v, kept, rows, ids)
	}
	return matchingBits[types.Int128](v, kept, rows, ids)
}

func isText(v *vec.Vector) bool {
	return v.Type.Kind == types.KindString || v.Type.Layout() == types.KindBinary
}

func matchingBits[T comparable](v, kept *vec.Vector, rows, ids []int32) []int32 {
	a, b, n := vec.Values[T](v), vec.Values[T](kept), 0
	if v.Valid == nil && kept.Valid == nil {
		for _, i := range rows {
			rows[n] = i
			n += bit(a[i] == b[ids[i]])
		}
		return rows[:n]
	}
	for _, i := range rows {
		nullA, nullB := bit(isNull(v.Valid, i)), bit(isNull(kept.Valid, ids[i]))
		rows[n] = i
		n += nullA&nullB | bit(a[i] == b[ids[i]])&^(nullA|nullB)
	}
	return rows[:n]
}

func isNull(valid vec.Bitmap, row int32) bool { return valid != nil && !valid.Has(int(row)) }

func matchingText(v, kept *vec.Vector, rows, ids []int32) []int32 {
	a, b, n := vec.Values[vec.View](v), vec.Values[vec.View](kept), 0
	if len(kept.Buffers) > 0 {
		vec.Prefetch(b, ids, kept.Buffers)
	}
	for _, i := range rows {
		rows[n] = i
		if nullA, nullB := isNull(v.Valid, i), isNull(kept.Valid, ids[i]); nullA || nullB {
			n += bit(nullA == nullB)
		} else if x, y := kernel.Halves(&a[i]), kernel.Halves(&b[ids[i]]); a[i].Len <= vec.InlineBytes {
			n += bit(x[0]^y[0]|(x[1]^y[1]) == 0)
		} else {
			n += bit(kernel.EqualViews(&a[i], &b[ids[i]], v.Buffers, kept.Buffers))
		}
	}
	return rows[:n]
}

// A rowPair compares single rows of two sets of columns.
type rowPair struct {
	a, b      []*vec.Vector
	comparers []func(i, j int) int // made on first use
}

func rowsOf(a, b []*vec.Vector) rowPair { return rowPair{a: a, b: b} }

func (p *rowPair) equal(i, j int32) bool {
	for k := len(p.comparers); k < len(p.a); k++ {
		p.comparers = append(p.comparers, kernel.Comparer(p.a[k], p.b[k]))
	}
	for _, compare := range p.comparers {
		if compare(int(i), int(j)) != 0 {
			return false
		}
	}
	return true
}
