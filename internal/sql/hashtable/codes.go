package hashtable

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// maxCombinations bounds a code cache, which is cleared for each new dictionary.
const maxCombinations = 1 << 16

// A codeCache remembers the id for each combination of dictionary codes, so that
// a key is hashed once per dictionary rather than once per row.
type codeCache struct {
	dictionaries []uint64 // their DictIDs
	ids          []int32  // by combination: the id plus idBias, or unknown or pending

	wide *wideCodes // made on demand

	combinations []uint32 // by row
	misses       []int32
	missed       vec.Batch
}

const (
	unknown = iota
	pending
	idBias = 3 // so that None can be remembered too
)

func (c *codeCache) size() int64 {
	if c.wide != nil {
		return 4*int64(cap(c.ids)) + c.wide.size()
	}
	return 4 * int64(cap(c.ids))
}

// radix returns how many codes a key has. Zero is for null.
func radix(v *vec.Vector) int {
	if v.Encoding == vec.Constant {
		return 1
	}
	return v.Dict.Len + 1
}

// prepare reports whether the cache is worth using for n rows of keys.
func (c *codeCache) prepare(keys []*vec.Vector, n int) bool {
	count, lasting, same := 1, true, len(c.ids) > 0
	for i, v := range keys {
		if v.Encoding == vec.Flat {
			return false
		}
		if count *= radix(v); count > maxCombinations {
			return false
		}
		lasting = lasting && v.DictID != 0
		same = same && lasting && c.dictionaries[i] == v.DictID
	}
	if same {
		return true
	}
	if !lasting && count > n {
		return false
	}
	c.ids, c.dictionaries = sized(c.ids, count), c.dictionaries[:0]
	clear(c.ids)
	for _, v := range keys {
		c.dictionaries = append(c.dictionaries, v.DictID)
	}
	return true
}

// resolve sets ids, calling lookUp for the first row of each new combination. It
// does nothing and returns false if the keys are not from dictionaries.
func (c *codeCache) resolve(keys []*vec.Vector, ids []int32, lookUp func([]*vec.Vector, []int32)) bool {
	if !c.prepare(keys, len(ids)) {
		if c.wide == nil && slices.ContainsFunc(keys, func(v *vec.Vector) bool { return v.DictID != 0 }) {
			c.wide = new(wideCodes)
		}
		return c.wide != nil && c.wide.resolve(keys, ids, lookUp)
	}
	combinations := c.combine(keys, len(ids))
	if c.read(combinations, ids) {
		return true
	}
	misses := slices.Grow(c.misses[:0], len(ids)+1)[:len(ids)+1]
	n := 0
	for i, at := range combinations {
		isNew := bit(c.ids[at] == unknown)
		c.ids[at] |= int32(isNew) * pending
		misses[n] = int32(i)
		n += isNew
	}
	c.misses = misses[:n]
	c.missed.Gather(&vec.Batch{Columns: keys}, c.misses)
	lookUp(c.missed.Columns, ids[:n])
	for i, row := range c.misses {
		c.ids[combinations[row]] = ids[i] + idBias
	}
	return c.read(combinations, ids)
}

// read sets ids from the cache, and reports whether it had them all.
func (c *codeCache) read(combinations []uint32, ids []int32) bool {
	known, signs := c.ids, int32(0)
	ids = ids[:len(combinations)]
	for i, at := range combinations {
		id := known[at]
		ids[i] = id - idBias
		signs |= id - 1
	}
	return signs >= 0
}

func (c *codeCache) combine(keys []*vec.Vector, n int) []uint32 {
	c.combinations = sized(c.combinations, n)
	combinations := c.combinations
	clear(combinations)
	for _, v := range keys {
		if v.Encoding == vec.Constant {
			continue
		}
		base, codes, valid := uint32(radix(v)), v.Codes[:len(combinations)], v.Valid
		if valid == nil {
			for i, code := range codes {
				combinations[i] = combinations[i]*base + code + 1
			}
			continue
		}
		for i, code := range codes {
			combinations[i] = combinations[i]*base + (code+1)*uint32(bit(valid.Has(i)))
		}
	}
	return combinations
}
