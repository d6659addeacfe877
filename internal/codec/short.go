package codec

import (
	"encoding/binary"
	"math/bits"
	"runtime"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// Most string keys are short, and their lengths vary unpredictably. So they are
// hashed and compared as two words, with no branch on the length: sixteen bytes
// are loaded and those past the end are masked off. Like the runtime's own
// routines, this reads past a string only within its page, which cannot fault.
const (
	shortBytes   = 16
	smallestPage = 4096

	unalignedLittleEndian = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"
)

var shortMasks = func() (masks [2 * shortBytes][2]uint64) {
	for n := range shortBytes + 1 {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// loadable reports whether shortWords can take s.
func loadable(s string) bool {
	return unalignedLittleEndian && uint(len(s)-1) < shortBytes && uintptr(unsafe.Pointer(unsafe.StringData(s)))%smallestPage <= smallestPage-shortBytes
}

// shortWords returns the bytes of s, padded with zeros.
//
//go:nocheckptr
//go:norace
func shortWords(s string) (low, high uint64) {
	data, mask := (*[2]uint64)(unsafe.Pointer(unsafe.StringData(s))), &shortMasks[len(s)&(len(shortMasks)-1)]
	return data[0] & mask[0], data[1] & mask[1]
}

// hashShort is two rounds of multiplying and folding, as in wyhash.
func hashShort(low, high uint64, length int) uint64 {
	a, b := bits.Mul64(low^0xa4093822299f31d0, high^0x082efa98ec4e6c89)
	a, b = bits.Mul64(a^0x452821e638d01377^uint64(length), b^0xbe5466cf34e90c6c)
	return a ^ b
}

func hashString(s string) uint64 {
	if len(s) > shortBytes {
		return xxh3.HashString(s)
	}
	var padded [shortBytes]byte
	copy(padded[:], s)
	return hashShort(binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:]), len(s))
}

// mixStrings is mixString over a column.
func mixStrings(column run, stride uintptr, out []uint64) {
	for i, h := range out {
		if s := *(*string)(column.index(i, stride)); loadable(s) {
			low, high := shortWords(s)
			out[i] = absorb(h, hashShort(low, high, len(s)))
		} else {
			out[i] = mixString(h, s)
		}
	}
}
