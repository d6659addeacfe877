// Package index is the part of a hash table that knows nothing of keys: it maps
// hashes to the dense ids of entries that the caller keeps and compares.
//
// A hash picks a bucket, which lies within one cache line, and a one-byte tag
// picks an entry in it. All of a bucket's tags are compared at once, so a lookup
// has no branch to mispredict, and the cache misses of a batch overlap. A full
// bucket overflows into the next.
//
// Only the upper half of a hash is used. Partitioners use the lower half, which
// is therefore nearly the same for all the keys of one table.
package index

import (
	"math/bits"
	"slices"
)

// None is the id of no entry.
const None int32 = -1

// MaxEntries is the most that an index can hold.
const MaxEntries = 1 << 30

const (
	bucketSlots = 6
	maxMean     = 3 // entries per bucket; at this, one in sixty overflows
	bucketBytes = 32

	// A larger index is fetched in a pass of its own: the fewer instructions
	// between two cache misses, the more of them the processor overlaps.
	cachedBuckets = 512 << 10 / bucketBytes

	lowBits  = 0x0000_0101_0101_0101
	highBits = lowBits << 7
)

type bucket struct {
	tags uint64 // a byte for each slot, zero if it is free; the top byte counts those used
	ids  [bucketSlots]int32
}

func (b *bucket) used() uint64 { return b.tags >> 56 }

// matches has the high bit set in the byte of each slot with the tag.
func (b *bucket) matches(tag uint64) uint64 {
	x := b.tags ^ tag*lowBits
	return ^((x&^highBits + (highBits - lowBits)) | x) & highBits
}

func (b *bucket) add(tag uint64, id int32) {
	slot := b.used()
	b.ids[slot] = id
	b.tags += tag<<(8*slot&63) + 1<<56
}

// tagOf is never zero. It mixes all the bits, since those that pick the bucket
// tell its entries apart no better than chance.
func tagOf(hash uint32) uint64 { return max(uint64(hash*0x9e3779b1>>24), 1) }

// An Index starts empty. Call Reserve before anything else.
type Index struct {
	buckets []bucket
	hashes  []uint32 // by id, so that growing needs no keys
}

// Bytes returns the size of an index with room for n entries.
func Bytes(n int) int64 { return int64(bucketsFor(n)) * (bucketBytes + 4*maxMean) }

func bucketsFor(n int) int { return 1 << bits.Len(uint(max(n-1, 0)/maxMean)) }

// Of returns an index in which hashes[i] has id i.
func Of(hashes []uint64) (x Index) {
	x.hashes = make([]uint32, len(hashes))
	for i, h := range hashes {
		x.hashes[i] = uint32(h >> 32)
	}
	x.Reserve(len(hashes))
	return x
}

// Len returns the number of entries.
func (x *Index) Len() int { return len(x.hashes) }

// Clear drops the entries, and keeps the room.
func (x *Index) Clear() {
	if len(x.hashes) > 0 {
		clear(x.buckets)
		x.hashes = x.hashes[:0]
	}
}

// Room returns how many entries fit without growing.
func (x *Index) Room() int { return len(x.buckets) * maxMean }

// Reserve makes room for n entries in all.
func (x *Index) Reserve(n int) {
	if x.Room() >= max(n, 1) {
		return
	}
	x.buckets = make([]bucket, bucketsFor(n))
	x.hashes = append(make([]uint32, 0, len(x.buckets)*maxMean), x.hashes...)
	buckets, mask := x.buckets, uint32(len(x.buckets)-1)
	var fetched [256]uint64
	for start := 0; start < len(x.hashes); start += len(fetched) {
		some := x.hashes[start:min(start+len(fetched), len(x.hashes))]
		for i, hash := range some {
			fetched[i] = buckets[hash&mask].tags
		}
		for i, hash := range some {
			at := hash
			for buckets[at&mask].used() == bucketSlots {
				at++
			}
			buckets[at&mask].add(tagOf(hash), int32(start+i))
		}
	}
}

// Candidates sets ids[i] to the entry that hashes[i] most likely is, or to None
// if it certainly is none.
func (x *Index) Candidates(hashes []uint64, ids []int32) {
	buckets, mask := x.buckets, uint32(len(x.buckets)-1)
	ids = ids[:len(hashes)]
	if len(buckets) > cachedBuckets {
		for i, h := range hashes {
			ids[i] = buckets[uint32(h>>32)&mask].ids[0] // only to fetch it
		}
	}
	for i, h := range hashes {
		b := &buckets[uint32(h>>32)&mask]
		found := b.matches(tagOf(uint32(h >> 32)))
		// With no match, a full bucket offers a wrong entry rather than None,
		// so that the caller goes on to probe the next.
		id := b.ids[bits.TrailingZeros64(found|1<<47)/8]
		if found|(b.used()+8-bucketSlots)&8 == 0 {
			id = None
		}
		ids[i] = id
	}
}

// A Probe visits every entry that one hash could be.
type Probe struct {
	hash, at uint32
	found    uint64 // the matches in bucket at that are yet to be visited
}

// Probe starts a probe.
func (x *Index) Probe(hash uint64) Probe {
	p := Probe{hash: uint32(hash >> 32)}
	p.at = p.hash & uint32(len(x.buckets)-1)
	p.found = x.buckets[p.at].matches(tagOf(p.hash))
	return p
}

// Next returns the probe's next candidate, or None when there are no more.
func (x *Index) Next(p *Probe) int32 {
	for p.found == 0 {
		if x.buckets[p.at].used() < bucketSlots {
			return None
		}
		p.at = (p.at + 1) & uint32(len(x.buckets)-1)
		p.found = x.buckets[p.at].matches(tagOf(p.hash))
	}
	slot := bits.TrailingZeros64(p.found) / 8
	p.found &= p.found - 1
	return x.buckets[p.at].ids[slot]
}

// Insert adds an entry where a probe ran out of candidates, and returns its id.
// Ids count from 0.
func (x *Index) Insert(p Probe) int32 {
	id := int32(len(x.hashes))
	x.buckets[p.at].add(tagOf(p.hash), id)
	x.hashes = append(x.hashes, p.hash)
	return id
}

// Repeats appends to rows each i for which ids[i] is not the first sight of a
// new entry, given that new ones were numbered from next.
func Repeats(ids []int32, next int32, rows []int32) []int32 {
	n := len(rows)
	rows = slices.Grow(rows, len(ids))[:n+len(ids)]
	for i, id := range ids {
		rows[n] = int32(i)
		repeat := int32(uint32(id-next) >> 31) // no branch, since it is anyone's guess
		n, next = n+int(repeat), next+1-repeat
	}
	return rows[:n]
}
