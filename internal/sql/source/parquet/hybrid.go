package parquet

import (
	"encoding/binary"
	"sort"
	"unsafe"

	"github.com/parquet-go/bitpack"

	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// minUnpack is the fewest values for which the vectorised routines pay.
const minUnpack = 8

// A hybrid is numbers in runs that are either repeated or bit-packed: levels,
// dictionary codes or booleans. Its runs are indexed, so it is read in any order.
type hybrid struct {
	data  []byte // with its padding
	width int
	runs  []run
	count int
	last  int // the run that was found last
}

type run struct {
	start, end int32
	offset     int32 // of the packed bits in data; -1 if value is repeated
	value      uint32
}

// reset indexes up to limit numbers.
func (h *hybrid) reset(data []byte, width, limit int) error {
	if width > 32 {
		return corruption("packed numbers are wider than 32 bits")
	}
	h.data, h.width, h.runs, h.count, h.last = data[:cap(data)], width, h.runs[:0], 0, 0
	for at := 0; at < len(data) && h.count < limit; {
		header, size := uint64(data[at]), 1
		if header >= 0x80 {
			if header, size = binary.Uvarint(data[at:]); size <= 0 {
				return corruption("the header of a run is cut short")
			}
		}
		at += size
		r, n := run{start: int32(h.count), offset: -1}, int(min(header>>1, maxPageValues))
		if header&1 == 0 {
			r.value = uint32(binary.LittleEndian.Uint64(h.data[at:]) & (1<<width - 1))
			if at += (width + 7) / 8; at > len(data) {
				return corruption("a run has no value")
			}
		} else if n *= 8; width > 0 {
			r.offset = int32(at)
			if at += n / 8 * width; at > len(data) { // some writers leave out the end of the last group
				n = (len(data) - int(r.offset)) * 8 / width
			}
		}
		if n > 0 {
			h.count = min(h.count+n, limit)
			r.end = int32(h.count)
			h.runs = append(h.runs, r)
		}
	}
	return nil
}

// isAll reports whether the numbers are one value, repeated.
func (h *hybrid) isAll(value uint32) bool {
	for _, r := range h.runs {
		if r.offset >= 0 || r.value != value {
			return false
		}
	}
	return true
}

func (h *hybrid) find(i int) int {
	if r := h.runs[h.last]; i < int(r.start) || i >= int(r.end) {
		h.last = sort.Search(len(h.runs), func(j int) bool { return int(h.runs[j].end) > i })
	}
	return h.last
}

// read sets out, which is not empty, to the numbers that start at from. They must exist.
func (h *hybrid) read(from int, out []uint32) {
	for i := h.find(from); len(out) > 0; i++ {
		r := &h.runs[i]
		n := min(int(r.end)-from, len(out))
		if r.offset < 0 {
			fill(out, n, r.value)
		} else {
			unpack(out[:n], h.data[r.offset:], from-int(r.start), h.width)
		}
		from, out, h.last = from+n, out[n:], i
	}
}

// fill sets at least the first n of out. Most runs are short, and overshooting them
// saves a mispredicted branch.
func fill(out []uint32, n int, value uint32) {
	four, i := [4]uint32{value, value, value, value}, 0
	for ; i < n && i+16 <= len(out); i += 16 {
		to := (*[4][4]uint32)(unsafe.Pointer(&out[i]))
		to[0], to[1], to[2], to[3] = four, four, four, four
	}
	for ; i < n; i++ {
		out[i] = value
	}
}

// unpack sets out to the packed numbers that start at index from.
func unpack(out []uint32, packed []byte, from, width int) {
	odd := len(out)
	if odd >= minUnpack {
		odd = -from & 7
		bitpack.Unpack(out[odd:], packed[(from+odd)/8*width:], uint(width))
	}
	mask := uint64(1)<<width - 1
	for i := range out[:odd] {
		out[i] = uint32(bitsAt(packed, (from+i)*width) & mask)
	}
}

// bitsAt returns at least 57 bits. The caller has checked that the first is in data.
func bitsAt(data []byte, bit int) uint64 {
	word := (*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), bit>>3))
	return binary.LittleEndian.Uint64(word[:]) >> (bit & 7)
}

// pick sets out to the numbers at from+picks[i], which must exist and not descend.
func (h *hybrid) pick(from int, picks []int32, out []uint32) {
	out = out[:len(picks)]
	data, width, mask := h.data, h.width, uint64(1)<<h.width-1
	at := h.find(from + int(picks[0]))
	for i := 0; i < len(picks); {
		for int(h.runs[at].end) <= from+int(picks[i]) {
			at++
		}
		r := h.runs[at]
		end := r.end - int32(from)
		if r.offset < 0 {
			for ; i < len(picks) && picks[i] < end; i++ {
				out[i] = r.value
			}
			continue
		}
		base := 8*int(r.offset) + (from-int(r.start))*width
		for ; i < len(picks) && picks[i] < end; i++ {
			out[i] = uint32(bitsAt(data, base+int(picks[i])*width) & mask)
		}
	}
	h.last = at
}

// bitmap returns numbers that are one bit wide. Bits past the last are clear.
func (h *hybrid) bitmap(reuse vec.Bitmap) vec.Bitmap {
	words := h.count/64 + 2
	bits := append(reuse[:0], make(vec.Bitmap, words)...)
	for _, r := range h.runs {
		if r.offset < 0 && r.value == 0 {
			continue
		}
		const step = 56
		for at := int(r.start); at < int(r.end); at += step {
			some := uint64(1)<<min(step, int(r.end)-at) - 1
			if r.offset >= 0 {
				some &= bitsAt(h.data[r.offset:], at-int(r.start))
			}
			bits[at>>6] |= some << (at & 63)
			bits[at>>6+1] |= some >> (64 - at&63)
		}
	}
	return bits
}

// allBelow reports whether each code is less than limit, which is at most 1<<31.
// It tests two at a time: adding 1<<31 - limit sets the top bit of one that is not.
func allBelow(codes []uint32, limit int) bool {
	excess := (1<<31 - uint64(limit)) * lanes
	var seen uint64
	for ; len(codes) >= 8; codes = codes[8:] {
		pairs := (*[4]uint64)(unsafe.Pointer(&codes[0]))
		a, b, c, d := pairs[0], pairs[1], pairs[2], pairs[3]
		seen |= (a | b | c | d) | ((a + excess) | (b + excess)) | ((c + excess) | (d + excess))
	}
	for _, code := range codes {
		seen |= uint64(code) | (uint64(code)+excess)&(1<<31)
	}
	return seen&(1<<31*lanes) == 0
}
