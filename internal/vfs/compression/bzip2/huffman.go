package bzip2

const maxCodeBits = 20

// A huffmanCode is a canonical prefix code: the codes of one length are
// consecutive numbers, in the order of their symbols.
type huffmanCode struct {
	symbols  []uint16 // by length, then by value
	shortest int
	limit    [maxCodeBits + 1]int // by length: the first code that is too large
	offset   [maxCodeBits + 1]int // by length: from a code to its index in symbols
}

// read reads the length of each symbol's code, as steps up or down from the
// one before, and reports whether they are valid.
func (h *huffmanCode) read(b *bitReader, symbols int) bool {
	var byLength [maxCodeBits + 1][]uint16
	length := b.read(5)
	h.shortest = maxCodeBits
	for symbol := range symbols {
		for ; ; length += 1 - 2*b.read(1) {
			if length < 1 || length > maxCodeBits {
				return false
			}
			if b.read(1) == 0 {
				break
			}
		}
		byLength[length] = append(byLength[length], uint16(symbol))
		h.shortest = min(h.shortest, length)
	}
	first := 0
	for length, group := range byLength {
		h.limit[length], h.offset[length] = first+len(group), len(h.symbols)-first
		h.symbols = append(h.symbols, group...)
		first = 2 * h.limit[length]
	}
	return true
}

// decode returns the next symbol, or -1 if the bits are no code. Looking ahead
// is safe, because a longer trailer follows the last symbol of a stream.
func (h *huffmanCode) decode(b *bitReader) int {
	ahead := b.peek(maxCodeBits)
	for length := h.shortest; length <= maxCodeBits; length++ {
		if code := ahead >> (maxCodeBits - length); code < h.limit[length] {
			b.count -= length
			return int(h.symbols[code+h.offset[length]])
		}
	}
	return -1
}
