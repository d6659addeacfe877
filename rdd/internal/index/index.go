// Package index is the part of a hash table that knows nothing of keys: it maps
// hashes to the dense ids of entries that the caller keeps and compares.
//
// Slots are open-addressed and at most half full. Each is
//
//	| upper 32 bits of the hash | id + 1 |
//
// and its position comes from those same bits, so growing needs no keys.
// Partitioners use the lower half of the hash, which is therefore no use here.
package index

// None is the id of no entry.
const None int32 = -1

// MaxEntries is the most that an index can hold.
const MaxEntries = 1 << 30

// An Index starts empty. Call Reserve before anything else.
type Index struct {
	slots []uint64
}

// Bytes returns the size of an index with room for n entries.
func Bytes(n int) int64 { return 8 * int64(slotsFor(n)) }

func slotsFor(n int) int {
	slots := 16
	for slots < 2*n {
		slots *= 2
	}
	return slots
}

// Reserve makes room for n entries in all.
func (x *Index) Reserve(n int) {
	if len(x.slots) >= max(2*n, 1) {
		return
	}
	old := x.slots
	x.slots = make([]uint64, slotsFor(n))
	mask := uint64(len(x.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			at := slot >> 32 & mask
			for x.slots[at] != 0 {
				at = (at + 1) & mask
			}
			x.slots[at] = slot
		}
	}
}

// Candidates sets ids[i] to the first entry that hashes[i] could be, or None.
// It overwrites scratch, which must be as long.
func (x *Index) Candidates(hashes, scratch []uint64, ids []int32) {
	slots, mask := x.slots, uint64(len(x.slots)-1)
	scratch, ids = scratch[:len(hashes)], ids[:len(hashes)]
	// No branch depends on these loads, so their cache misses overlap.
	for i, h := range hashes {
		scratch[i] = slots[h>>32&mask]
	}
	for i, h := range hashes {
		slot := scratch[i]
		for at := h >> 32; slot != 0 && (slot^h)>>32 != 0; {
			at++
			slot = slots[at&mask]
		}
		ids[i] = int32(slot) - 1
	}
}

// A Probe visits every entry that one hash could be.
type Probe struct{ tag, at uint64 }

// Probe starts a probe.
func (x *Index) Probe(hash uint64) Probe { return Probe{hash >> 32, hash >> 32} }

// Next returns the probe's next candidate, or None when there are no more.
func (x *Index) Next(p *Probe) int32 {
	for {
		slot := x.slots[p.at&uint64(len(x.slots)-1)]
		if slot == 0 {
			return None
		}
		p.at++
		if slot>>32 == p.tag {
			return int32(slot) - 1
		}
	}
}

// Insert adds an entry where a probe ran out of candidates.
func (x *Index) Insert(p Probe, id int32) {
	x.slots[p.at&uint64(len(x.slots)-1)] = p.tag<<32 | uint64(id+1)
}
