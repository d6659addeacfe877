package hashtable

import (
	"math/bits"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

const (
	maxWideCodes = 1 << 16 // combinations, after which the cache starts again
	// It rests for restBatches once nearly all of trialBatches have missed it.
	trialBatches, restBatches = 4, 256
)

// wideCodes is a codeCache for dictionaries with too many combinations for an array, and for whole
// numbers beside them. It keeps those in a table of their own. Columns that a join took from
// the same rows have the same codes, so a dozen strings may come to one number.
type wideCodes struct {
	shape, next []keyShape
	table       *Table
	ids         []int32 // by the id of a combination

	batches, rows, misses int // in this trial; batches is negative during a rest

	small, codes []*vec.Vector
	nulls        *vec.Vector
	combinations []int32
	fresh        []int32
	missed       vec.Batch
}

// A keyShape says how one key is cached.
type keyShape struct {
	dictionary uint64 // zero for a number
	sameCodes  bool   // as an earlier key
}

func (c *wideCodes) size() int64 {
	if c.table == nil {
		return 0
	}
	return c.table.Size() + 4*int64(cap(c.ids))
}

// describe reports false unless the keys are lasting dictionaries and numbers, and of the former at least one.
func (c *wideCodes) describe(keys []*vec.Vector) (suits bool) {
	c.next = c.next[:0]
	for i, v := range keys {
		switch {
		case isText(v) && v.Encoding == vec.Dictionary && v.DictID != 0 && i < 32:
			suits = true
			same := func(other *vec.Vector) bool {
				return isText(other) && other.Encoding == vec.Dictionary && slices.Equal(other.Codes[:other.Len], v.Codes[:v.Len])
			}
			c.next = append(c.next, keyShape{v.DictID, slices.ContainsFunc(keys[:i], same)})
		case v.Type.Integral() || v.Type.Kind == types.KindDate:
			c.next = append(c.next, keyShape{})
		default:
			return false
		}
	}
	return suits
}

// shrink returns numbers that are equal only where the keys are.
func (c *wideCodes) shrink(keys []*vec.Vector, n int) []*vec.Vector {
	if c.nulls == nil {
		c.nulls, c.codes = vec.New(types.Int), vec.NewAll(slices.Repeat([]*types.Type{types.Int}, len(keys)))
	}
	c.nulls.Reset(n)
	nulls := vec.Values[uint32](c.nulls)
	clear(nulls)
	c.small = append(c.small[:0], c.nulls)
	for k, v := range keys {
		if c.shape[k].dictionary == 0 {
			c.small = append(c.small, v)
			continue
		}
		if !c.shape[k].sameCodes {
			c.codes[k].Reset(n)
			copy(vec.Values[uint32](c.codes[k]), v.Codes)
			c.small = append(c.small, c.codes[k])
		}
		for word := 0; v.Valid != nil && word*64 < n; word++ {
			for missing := ^v.Valid[word]; missing != 0; missing &= missing - 1 {
				if row := word*64 + bits.TrailingZeros64(missing); row < n {
					nulls[row] |= 1 << k
				}
			}
		}
	}
	return c.small
}

// resolve is as that of a codeCache.
func (c *wideCodes) resolve(keys []*vec.Vector, ids []int32, lookUp func([]*vec.Vector, []int32)) bool {
	if c.batches < 0 {
		c.batches++
		return false
	}
	if !c.describe(keys) {
		return false
	}
	stale := !slices.Equal(c.shape, c.next) || len(c.ids) > maxWideCodes
	c.shape = append(c.shape[:0], c.next...)
	small := c.shrink(keys, len(ids))
	if stale {
		of := make([]*types.Type, len(small))
		for i, v := range small {
			of[i] = v.Type
		}
		c.table, c.ids = New(of), c.ids[:0]
	}
	c.combinations = sized(c.combinations, len(ids))
	c.table.Insert(small, len(ids), c.combinations)
	c.fresh = c.fresh[:0]
	for row, combination := range c.combinations {
		if int(combination) == len(c.ids)+len(c.fresh) { // ids count in order of first sight
			c.fresh = append(c.fresh, int32(row))
		}
	}
	if len(c.fresh) > 0 {
		c.missed.Gather(&vec.Batch{Columns: keys}, c.fresh)
		lookUp(c.missed.Columns, ids[:len(c.fresh)])
		c.ids = append(c.ids, ids[:len(c.fresh)]...)
	}
	for row, combination := range c.combinations {
		ids[row] = c.ids[combination]
	}
	c.judge(len(ids))
	return true
}

func (c *wideCodes) judge(rows int) {
	if c.batches, c.rows, c.misses = c.batches+1, c.rows+rows, c.misses+len(c.fresh); c.batches < trialBatches {
		return
	}
	if c.batches = 0; 4*c.misses > 3*c.rows {
		c.batches = -restBatches
	}
	c.rows, c.misses = 0, 0
}
