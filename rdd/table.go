package rdd

import (
	"slices"
	"unsafe"

	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/index"
)

// A table maps keys to entries a batch at a time, in passes, so that the cache
// misses of different rows overlap. Entries stay in the order inserted.
type table[K, C any] struct {
	key     *codec.Key[K]
	entries []Pair[K, C]

	// One of these is in use. A table starts hashed, and looks at whether its
	// keys have become dense each time that it has doubled.
	hashed   index.Index
	dense    *index.Dense
	nextLook int

	// Of the last batch: the entry of each row, and the rows that made new ones.
	ids   []int32
	fresh []int32

	words  []uint64 // hashes, or the keys themselves if dense
	misses []int32
}

const firstLook = 1 << 10

func newTable[K, C any]() *table[K, C] {
	t := &table[K, C]{key: certain(codec.KeyOf[K]())}
	t.take()
	return t
}

// take empties the table, and returns the entries that it had.
func (t *table[K, C]) take() []Pair[K, C] {
	entries := t.entries
	t.entries, t.hashed, t.dense, t.nextLook = nil, index.Index{}, nil, firstLook
	if t.key.IntegerBits() == 0 {
		t.nextLook = index.MaxEntries
	}
	return entries
}

// find sets t.ids to the entry of each row, or index.None.
func (t *table[K, C]) find[V any](rows []Pair[K, V]) {
	if t.dense != nil {
		t.findDense(rows)
		return
	}
	t.hashed.Reserve(0)
	for _, i := range t.guess(rows) {
		if t.ids[i] != index.None {
			t.ids[i], _ = t.search(&rows[i].Key, t.words[i])
		}
	}
}

// insert is find, except that it adds an entry with no value for each new key.
// It returns those entries, whose first rows are in t.fresh.
func (t *table[K, C]) insert[V any](rows []Pair[K, V]) []Pair[K, C] {
	start := len(t.entries)
	if capacity := t.capacityFor(len(rows)); capacity > cap(t.entries) {
		t.entries = append(make([]Pair[K, C], 0, capacity), t.entries...)
	}
	t.fresh = t.fresh[:0]
	if t.roomInDense(rows) {
		t.fresh = t.dense.Insert(t.words, t.ids, int32(start), t.fresh)
		t.entries = t.entries[:start+len(t.fresh)]
		for j, i := range t.fresh {
			t.entries[start+j].Key = rows[i].Key
		}
		return t.entries[start:]
	}
	t.hashed.Reserve(start + len(rows))
	for _, i := range t.guess(rows) {
		id, probe := t.search(&rows[i].Key, t.words[i])
		if id == index.None {
			id = t.hashed.Insert(probe)
			t.entries = append(t.entries, Pair[K, C]{Key: rows[i].Key})
			t.fresh = append(t.fresh, i)
		}
		t.ids[i] = id
	}
	return t.entries[start:]
}

// repeats returns the rows of the last insert that made no new entry.
func (t *table[K, C]) repeats() []int32 {
	t.misses = index.Repeats(t.ids, int32(len(t.entries)-len(t.fresh)), t.misses[:0])
	return t.misses
}

// guess sets t.ids from each row's likeliest entry, and returns the rows for
// which that was not the right one.
func (t *table[K, C]) guess[V any](rows []Pair[K, V]) []int32 {
	t.words, t.ids = sized(t.words, len(rows)), sized(t.ids, len(rows))
	keys := t.key.In[Pair[K, V]]()
	keys.Hash(rows, t.words)
	t.hashed.Candidates(t.words, t.ids)
	t.misses = keys.Match(rows, t.entries, t.ids, t.misses[:0])
	return t.misses
}

func (t *table[K, C]) search(key *K, hash uint64) (int32, index.Probe) {
	for probe := t.hashed.Probe(hash); ; {
		if id := t.hashed.Next(&probe); id == index.None || t.key.Equal(key, &t.entries[id].Key) {
			return id, probe
		}
	}
}

func (t *table[K, C]) findDense[V any](rows []Pair[K, V]) (room bool) {
	t.words, t.ids = sized(t.words, len(rows)), sized(t.ids, len(rows))
	t.integers(rows, t.words)
	return t.dense != nil && t.dense.Find(t.words, t.ids)
}

func (t *table[K, C]) integers[V any](rows []Pair[K, V], out []uint64) {
	t.key.In[Pair[K, V]]().Prefix(rows, 0, out)
	if unused := 64 - t.key.IntegerBits(); unused > 0 {
		for i := range out {
			out[i] >>= unused
		}
	}
}

// roomInDense chooses the index for inserting rows, and reports whether it is
// the dense one, in which case t.words has their keys.
func (t *table[K, C]) roomInDense[V any](rows []Pair[K, V]) bool {
	if t.dense == nil && (len(t.entries) < t.nextLook || len(rows) == 0) {
		return false
	}
	if t.findDense(rows) {
		return true
	}
	words, wasDense := make([]uint64, len(t.entries)), t.dense != nil
	t.integers(t.entries, words)
	if t.dense = index.NewDense(words, slices.Min(t.words), slices.Max(t.words), len(words)); t.dense != nil {
		t.hashed = index.Index{}
		return true
	}
	if t.nextLook = 2 * len(t.entries); wasDense {
		t.key.In[Pair[K, C]]().Hash(t.entries, words)
		t.hashed = index.Of(words)
	}
	return false
}

func (t *table[K, C]) capacityFor(more int) int {
	if need := len(t.entries) + more; need > cap(t.entries) {
		return max(need, 2*cap(t.entries))
	}
	return cap(t.entries)
}

// bytesFor returns the table's peak size in taking more rows, apart from what
// its entries point to. A table that cannot grow that far needs all there is.
func (t *table[K, C]) bytesFor(more int) int64 {
	n := len(t.entries) + more
	if n > index.MaxEntries {
		return 1 << 60
	}
	capacity := t.capacityFor(more)
	if capacity > cap(t.entries) {
		capacity += cap(t.entries)
	}
	indexed := index.Bytes(n) * 3 / 2
	if t.dense != nil {
		indexed = max(indexed, 2*t.dense.Bytes())
	}
	return int64(capacity)*int64(unsafe.Sizeof(t.entries[0])) + indexed
}

// adopt makes rows independent of the input that they came from, and returns
// the bytes that they point to.
func adopt[T any](rows []T) int64 {
	sizer := codec.SizerFor[T]()
	if sizer.Flat() {
		return 0
	}
	sizer.Detach(rows)
	return sizer.Size(rows) - int64(len(rows))*int64(unsafe.Sizeof(rows[0]))
}
