package vec

import (
	"slices"
	"unsafe"
)

// InlineBytes is the longest string that lies within its View.
const InlineBytes = 12

// A View is a string, in Arrow's layout. Unused bytes are zero, so two inline
// strings are equal exactly if their views are.
//
//	| length | up to 12 bytes                         |
//	| length | first 4 bytes | buffer index | offset  |
type View struct {
	Len    uint32
	Prefix [4]byte
	Buffer uint32
	Offset uint32
}

func (w *View) inline() *[InlineBytes]byte { return (*[InlineBytes]byte)(unsafe.Pointer(&w.Prefix)) }

// ViewOf returns a view of s, which if it is long lies at offset in a buffer.
func ViewOf(s []byte, buffer, offset int) (w View) {
	w.Len = uint32(len(s))
	if len(s) <= InlineBytes {
		copy(w.inline()[:], s)
	} else {
		w.Prefix, w.Buffer, w.Offset = [4]byte(s), uint32(buffer), uint32(offset)
	}
	return w
}

// Bytes returns the string, which is on loan for as long as the view and buffers are.
func (w *View) Bytes(buffers [][]byte) []byte {
	if w.Len <= InlineBytes {
		return w.inline()[:w.Len]
	}
	return buffers[w.Buffer][w.Offset:][:w.Len]
}

// Bytes returns the string at an index of a flat or constant vector, on loan.
func (v *Vector) Bytes(i int) []byte { return Values[View](v)[i].Bytes(v.Buffers) }

// Text is Bytes as a string, which is just as much on loan.
func (v *Vector) Text(i int) string { return Lend(v.Bytes(i)) }

// Lend returns some bytes as a string, with no copy. It is valid only while they stay as they are.
func Lend(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// SetText copies s to a row of a flat vector.
func (v *Vector) SetText(row int, s string) {
	v.SetBytes(row, unsafe.Slice(unsafe.StringData(s), len(s)))
}

// SetBytes copies s to a row of a flat vector.
func (v *Vector) SetBytes(row int, s []byte) { Values[View](v)[row] = v.Store(s) }

// maxHeap is the size at which a vector's string buffers stop doubling.
const maxHeap = 1 << 20

// Store copies s into the vector's memory, and returns a view of it.
func (v *Vector) Store(s []byte) View {
	if len(s) <= InlineBytes {
		return ViewOf(s, 0, 0)
	}
	heap := v.own.heap
	if cap(heap)-len(heap) < len(s) {
		heap = make([]byte, 0, max(len(s), min(2*cap(heap), maxHeap), 256))
	}
	if len(heap) == 0 {
		v.own.buffers = append(slices.Clip(v.Buffers), nil)
		v.Buffers = v.own.buffers
	}
	v.own.heap = append(heap, s...)
	v.Buffers[len(v.Buffers)-1] = v.own.heap
	return ViewOf(s, len(v.Buffers)-1, len(heap))
}

// ShareBuffers lets a vector that has just been reset hold views into the
// buffers of src, as a substring does. It can still Store strings of its own.
func (v *Vector) ShareBuffers(src *Vector) { v.Buffers = src.Buffers }

// manyBuffers are more than a processor's cache is likely to hold.
const manyBuffers = 8

// Prefetch reads a byte of each long string, or of those at some rows. Those loads do not
// depend on each other, so they miss the cache together rather than in turn as the strings are used.
//
//go:noinline
func Prefetch(views []View, rows []int32, buffers [][]byte) (sum byte) {
	touch := func(w *View) {
		if w.Len > InlineBytes {
			text := buffers[w.Buffer]
			sum += text[w.Offset] + text[w.Offset+w.Len-1]
		}
	}
	if rows == nil {
		for i := range views {
			touch(&views[i])
		}
	}
	for _, row := range rows {
		if row >= 0 {
			touch(&views[row])
		}
	}
	return sum
}
