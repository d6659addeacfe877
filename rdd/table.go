package rdd

import (
	"unsafe"

	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/rdd/internal/index"
)

// A table is a hash table that works a batch at a time, in passes, so that the
// cache misses of different rows overlap. Entries stay in the order inserted.
type table[K, C any] struct {
	key     *codec.Key[K]
	index   index.Index
	entries []Pair[K, C]

	// Of the last batch: the entry of each row, and the rows that made new ones.
	ids   []int32
	fresh []int32

	hashes, slots []uint64
	misses        []int32
}

func newTable[K, C any]() *table[K, C] { return &table[K, C]{key: certain(codec.KeyOf[K]())} }

// guess sets t.ids from each row's first candidate, and returns the rows for
// which that was not the right entry.
func (t *table[K, C]) guess[V any](rows []Pair[K, V]) []int32 {
	t.hashes, t.slots, t.ids = sized(t.hashes, len(rows)), sized(t.slots, len(rows)), sized(t.ids, len(rows))
	keys := t.key.In[Pair[K, V]]()
	keys.Hash(rows, t.hashes)
	t.index.Candidates(t.hashes, t.slots, t.ids)
	t.misses = keys.Match(rows, t.entries, t.ids, t.misses[:0])
	return t.misses
}

func (t *table[K, C]) search(key *K, hash uint64) (int32, index.Probe) {
	for probe := t.index.Probe(hash); ; {
		if id := t.index.Next(&probe); id == index.None || t.key.Equal(key, &t.entries[id].Key) {
			return id, probe
		}
	}
}

// find sets t.ids to the entry of each row, or index.None.
func (t *table[K, C]) find[V any](rows []Pair[K, V]) {
	t.index.Reserve(0)
	for _, i := range t.guess(rows) {
		if t.ids[i] != index.None {
			t.ids[i], _ = t.search(&rows[i].Key, t.hashes[i])
		}
	}
}

// insert is find, except that it adds an entry with no value for each new key.
// It returns those entries, whose first rows are in t.fresh.
func (t *table[K, C]) insert[V any](rows []Pair[K, V]) []Pair[K, C] {
	start := len(t.entries)
	t.index.Reserve(start + len(rows))
	if capacity := t.capacityFor(len(rows)); capacity > cap(t.entries) {
		t.entries = append(make([]Pair[K, C], 0, capacity), t.entries...)
	}
	t.fresh = t.fresh[:0]
	for _, i := range t.guess(rows) {
		id, probe := t.search(&rows[i].Key, t.hashes[i])
		if id == index.None {
			id = int32(len(t.entries))
			t.index.Insert(probe, id)
			t.entries = append(t.entries, Pair[K, C]{Key: rows[i].Key})
			t.fresh = append(t.fresh, i)
		}
		t.ids[i] = id
	}
	return t.entries[start:]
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
	if len(t.entries)+more > index.MaxEntries {
		return 1 << 60
	}
	capacity := t.capacityFor(more)
	if capacity > cap(t.entries) {
		capacity += cap(t.entries)
	}
	return int64(capacity)*int64(unsafe.Sizeof(t.entries[0])) + index.Bytes(len(t.entries)+more)*3/2
}

// take empties the table, and returns the entries that it had.
func (t *table[K, C]) take() []Pair[K, C] {
	entries := t.entries
	t.entries, t.index = nil, index.Index{}
	return entries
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
