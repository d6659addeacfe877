package hashtable

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/iskra-engine/iskra/internal/index"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// packedKeys has a word for each key. The fields are laid out for the values
// seen so far, and again whenever one falls outside.
type packedKeys struct {
	fields []field
	words  []uint64 // by id

	// For as long as words arrive in order, a word is new unless it is the last,
	// and there is no index.
	indexed bool

	// Then one of these is in use. A hashed table looks at whether its words have
	// become dense each time that it has doubled.
	dense    *index.Dense
	hashed   index.Index
	nextLook int
}

// minDenseKeys is how many keys even the smallest table may have an array for.
const minDenseKeys = 4096

// newPackedKeys returns nil if such keys cannot be packed.
func newPackedKeys(of []*types.Type) *packedKeys {
	if slices.ContainsFunc(of, func(t *types.Type) bool { return !packable(t) }) {
		return nil
	}
	if len(of) == 1 {
		return &packedKeys{fields: []field{wholeWord}}
	}
	return &packedKeys{fields: make([]field, len(of))}
}

func unsigned(values []int64) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

func (p *packedKeys) size() int64 {
	if p.dense != nil {
		return 8*int64(cap(p.words)) + p.dense.Bytes()
	}
	if !p.indexed { // the index that a finder would make
		return 8*int64(cap(p.words)) + index.Bytes(max(p.hashed.Room(), len(p.words)))
	}
	return 8*int64(cap(p.words)) + index.Bytes(p.hashed.Room())
}

// growth returns the most that is allocated in making room for n keys. One key
// can always call for another index.
func (p *packedKeys) growth(n int) int64 {
	size := max(index.Bytes(n), index.DenseBytes(max(n, minDenseKeys)))
	if n > cap(p.words) {
		size += 8 * int64(capacityFor(n, cap(p.words)))
	}
	return size
}

// insert returns false, having done nothing, if the keys do not fit in a word.
func (p *packedKeys) insert(s *scratch, keys []*vec.Vector, ids []int32, expected int) bool {
	words := s.pack(p.fields, keys, len(ids))
	if len(s.outside) > 0 {
		if !p.layOut(s) {
			return false
		}
		words = s.pack(p.fields, keys, len(ids))
	}
	start := len(p.words)
	expected = max(expected, start+len(ids))
	if expected > cap(p.words) {
		p.words = append(make([]uint64, 0, capacityFor(expected, cap(p.words))), p.words...)
	}
	if !p.indexed && p.insertAscending(words, ids) {
		return true
	}
	if p.chooseIndex(words, expected); p.dense != nil {
		s.fresh = p.dense.Insert(words, ids, int32(start), s.fresh[:0])
		p.words = p.words[:start+len(s.fresh)]
		for j, i := range s.fresh {
			p.words[start+j] = words[i]
		}
		return true
	}
	p.hashed.Reserve(expected)
	for _, i := range p.guess(s, words, ids) {
		id, probe := p.search(words[i], s.hashes[i])
		if id == None {
			id = p.hashed.Insert(probe)
			p.words = append(p.words, words[i])
		}
		ids[i] = id
	}
	return true
}

// insertAscending returns false, having added nothing, if a word is out of order.
func (p *packedKeys) insertAscending(words []uint64, ids []int32) bool {
	kept, id, last, disorder := p.words[:cap(p.words)], len(p.words)-1, words[0], 0
	if id < 0 {
		id = 0
	} else {
		last = kept[id]
	}
	if ids = ids[:len(words)]; words[0] < last {
		return false
	}
	for i, w := range words {
		disorder |= bit(w < last)
		id += bit(w != last)
		kept[id], ids[i], last = w, int32(id), w
	}
	if disorder == 0 {
		p.words = kept[:id+1]
	}
	return disorder == 0
}

// layOut changes the fields so that they hold the keys in s.flat too, and drops
// the index. It reports whether there are such fields.
func (p *packedKeys) layOut(s *scratch) bool {
	s.outside = s.outside[:0]
	extents := make([]extent, len(p.fields))
	for k, f := range p.fields {
		e := extent{math.MaxInt64, math.MinInt64}
		for i, x := range s.integersOf(s.flat[k]) {
			if !s.flat[k].IsNull(i) {
				e.add(x)
			}
		}
		for _, word := range p.words {
			if x, valid := f.get(word); valid {
				e.add(x)
			}
		}
		extents[k] = e
	}
	fields := fieldsFor(extents)
	if fields == nil || len(s.outside) > 0 {
		return false
	}
	for id, old := range p.words {
		var word uint64
		for k, f := range fields {
			code := f.mask
			if x, valid := p.fields[k].get(old); valid {
				code = uint64(x - f.base)
			}
			word |= code << f.shift
		}
		p.words[id] = word
	}
	*p = packedKeys{fields: fields, words: p.words, indexed: p.indexed || !slices.IsSorted(p.words)}
	return true
}

// chooseIndex makes sure of an index of the kind that suits inserting words.
func (p *packedKeys) chooseIndex(words []uint64, expected int) {
	p.indexed = true
	if p.dense != nil && p.dense.Covers(words) || p.dense == nil && len(p.words) < p.nextLook {
		return
	}
	low, high, expected := slices.Min(words), slices.Max(words), max(expected, minDenseKeys)
	if p.dense != nil && p.dense.Extend(low, high, expected) {
		return
	}
	if p.dense = index.NewDense(p.words, low, high, expected); p.dense != nil {
		p.hashed = index.Index{}
	} else if p.nextLook = max(2*len(p.words), minDenseKeys); p.hashed.Len() < len(p.words) {
		p.hashed = index.Of(hashWords(nil, p.words))
	}
}

func hashWords(hashes, words []uint64) []uint64 {
	hashes = sized(hashes, len(words))
	for i, w := range words {
		high, low := bits.Mul64(w, 0x9e3779b97f4a7c15)
		hashes[i] = (high ^ low) * 0xd6e8feb86659fd93
	}
	return hashes
}

// guess sets ids from each word's likeliest entry, and returns the rows for which
// that was none or the wrong one.
func (p *packedKeys) guess(s *scratch, words []uint64, ids []int32) []int32 {
	s.hashes = hashWords(s.hashes, words)
	p.hashed.Candidates(s.hashes, ids)
	if len(p.words) == 0 {
		s.rows = vec.Sequence(s.rows, 0, len(ids))
		return s.rows
	}
	s.rows = sized(s.rows, len(ids))
	rows, kept, n := s.rows, p.words, 0
	for i, id := range ids {
		rows[n] = int32(i)
		n += bit(kept[id&^(id>>31)] != words[i]) | bit(id < 0)
	}
	return rows[:n]
}

func (p *packedKeys) search(word, hash uint64) (int32, index.Probe) {
	for probe := p.hashed.Probe(hash); ; {
		if id := p.hashed.Next(&probe); id == None || p.words[id] == word {
			return id, probe
		}
	}
}

func (p *packedKeys) find(s *scratch, keys []*vec.Vector, ids []int32) {
	words := s.pack(p.fields, keys, len(ids))
	if p.dense != nil {
		p.dense.Find(words, ids)
	} else {
		for _, i := range undecided(p.guess(s, words, ids), ids) {
			ids[i], _ = p.search(words[i], s.hashes[i])
		}
	}
	for _, i := range s.outside {
		ids[i] = None
	}
}

// undecided keeps those of some rows that have a candidate.
func undecided(rows, ids []int32) []int32 {
	n := 0
	for _, i := range rows {
		rows[n] = i
		n += bit(ids[i] != None)
	}
	return rows[:n]
}
