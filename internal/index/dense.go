package index

import "slices"

// A Dense index serves keys that are whole numbers close together, as ids
// usually are. It is an array by key, so it needs neither hashing nor comparing,
// and takes a fraction of the cache.
type Dense struct {
	base uint64
	ids  []int32 // one more than the id of key base+i, so that zero is None
}

// roomFor is the longest array worth having for n entries. A large one takes no
// more memory than an [Index] does while it grows.
func roomFor(n int) uint64 { return uint64(8*n + min(8*n, 1<<18)) }

// NewDense returns an index in which words[i] has id i, with room for any words
// from low to high, or nil if they are too far apart to be worth it for n entries.
func NewDense(words []uint64, low, high uint64, n int) *Dense {
	for _, w := range words {
		low, high = min(low, w), max(high, w)
	}
	// The margins save building it again for each key that is a little further out.
	span, room := high-low, roomFor(n)
	if span >= room*2/3 {
		return nil
	}
	margin := span / 4
	d := &Dense{base: low - margin, ids: make([]int32, span+1+2*margin)}
	for id, w := range words {
		d.ids[w-d.base] = int32(id) + 1
	}
	return d
}

// Extend makes room for any words from low to high, if they lie no lower than
// those before and it is worth it for n entries. For keys that ascend, this is
// much cheaper than a new index.
func (d *Dense) Extend(low, high uint64, n int) bool {
	need, room := high-d.base, roomFor(n)
	if low-d.base > need || need >= room*3/4 {
		return false
	}
	ids := make([]int32, max(min(4*need, room), uint64(len(d.ids))))
	copy(ids, d.ids)
	d.ids = ids
	return true
}

// DenseBytes returns the most that an index for n entries can take.
func DenseBytes(n int) int64 { return 4 * int64(roomFor(n)+1) }

// Bytes returns the size of the index.
func (d *Dense) Bytes() int64 { return 4 * int64(len(d.ids)) }

// Covers reports whether there is room to insert all of words.
func (d *Dense) Covers(words []uint64) bool {
	base, size := d.base, uint64(len(d.ids))
	for _, w := range words {
		if w-base >= size {
			return false
		}
	}
	return true
}

// Find sets ids[i] to the entry of words[i], or None, and reports whether there
// is room to insert them all.
func (d *Dense) Find(words []uint64, ids []int32) (room bool) {
	room, ids = true, ids[:len(words)]
	for i, w := range words {
		if at := w - d.base; at < uint64(len(d.ids)) {
			ids[i] = d.ids[at] - 1
		} else {
			ids[i], room = None, false
		}
	}
	return room
}

// Insert sets ids[i] to the entry of words[i], numbering new ones from next. It
// appends to fresh each i that made one. There must be room.
func (d *Dense) Insert(words []uint64, ids []int32, next int32, fresh []int32) []int32 {
	ids = ids[:len(words)]
	n := len(fresh)
	fresh = slices.Grow(fresh, len(words))[:n+len(words)]
	for i, w := range words {
		slot := &d.ids[w-d.base]
		isNew := int32(uint32(*slot-1) >> 31)
		next += isNew
		*slot |= next & -isNew
		ids[i], fresh[n] = *slot-1, int32(i)
		n += int(isNew)
	}
	return fresh[:n]
}
