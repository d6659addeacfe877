// Package radix sorts references to rows by one word of their keys.
package radix

import "math/bits"

// An Entry stands for a row.
type Entry struct {
	Word uint64
	Row  uint32
}

// EntryBytes is the size of an Entry.
const EntryBytes = 16

const (
	maxBits   = 11 // more buckets than this thrash the cache and the TLB
	smallSort = 24
)

// A Sorter sorts entries. It keeps its scratch space between calls.
type Sorter struct {
	scratch []Entry
}

// Sort sorts entries by Word, keeping equal ones in their order. It needs
// scratch space as large as entries.
func (s *Sorter) Sort(entries []Entry) {
	if len(entries) > smallSort {
		s.distribute(entries)
	}
	insertionSort(entries)
}

// distribute leaves entries sorted, except within runs of at most smallSort.
func (s *Sorter) distribute(entries []Entry) {
	lowest, highest := entries[0].Word, entries[0].Word
	for _, e := range entries {
		lowest, highest = min(lowest, e.Word), max(highest, e.Word)
	}
	if lowest == highest {
		return
	}
	if len(s.scratch) < len(entries) {
		s.scratch = make([]Entry, len(entries))
	}
	// Digits span only the range that is present, whatever bits it lies in.
	width := min(maxBits, bits.Len(uint(len(entries))))
	shift := uint(max(bits.Len64(highest-lowest)-width, 0)) & 63
	buckets := int((highest-lowest)>>shift) + 1

	var ends [1 << maxBits]uint32
	for _, e := range entries {
		ends[(e.Word-lowest)>>shift%(1<<maxBits)]++
	}
	var start, largest uint32
	for b, count := range ends[:buckets] {
		ends[b] = start
		start += count
		largest = max(largest, count)
	}
	source := s.scratch[:len(entries)]
	copy(source, entries)
	for _, e := range source {
		end := &ends[(e.Word-lowest)>>shift%(1<<maxBits)]
		entries[*end] = e
		*end++
	}
	if shift == 0 || largest <= smallSort {
		return
	}
	start = 0
	for _, end := range ends[:buckets] {
		if end-start > smallSort {
			s.distribute(entries[start:end])
		}
		start = end
	}
}

func insertionSort(entries []Entry) {
	for i := 1; i < len(entries); i++ {
		if e := entries[i]; e.Word < entries[i-1].Word {
			j := i
			for ; j > 0 && e.Word < entries[j-1].Word; j-- {
				entries[j] = entries[j-1]
			}
			entries[j] = e
		}
	}
}
