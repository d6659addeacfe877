package codec

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"unsafe"
)

// Every length at every distance from a page that cannot be read, among bytes
// that must not count.
func TestShortStringsIgnoreTheirNeighbours(t *testing.T) {
	size := os.Getpagesize()
	pages := must(syscall.Mmap(-1, 0, 2*size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE))
	defer syscall.Munmap(pages)
	if err := syscall.Mprotect(pages[size:], syscall.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	for i := range size {
		pages[i] = byte(i)
	}
	column := must(KeyOf[string]()).In[string]()
	for length := 1; length <= shortBytes+2; length++ {
		for gap := range shortBytes + 2 {
			s := unsafe.String(&pages[size-gap-length], length)
			entries := []string{strings.Clone(s), s + "\x00", s[:length-1] + "?", s[:length-1]}
			if got := hashes(s, entries[0]); got[0] != got[1] || got[0] != mixString(hashSeed, s) {
				t.Fatalf("%d bytes, %d from the end: hashes are %x", length, gap, got)
			}
			misses := column.Match([]string{s, s, s, s, s}, entries, []int32{0, 1, 2, 3, -1}, nil)
			if len(misses) != 4 || misses[0] != 1 {
				t.Fatalf("%d bytes, %d from the end: misses are %v", length, gap, misses)
			}
		}
	}
}
