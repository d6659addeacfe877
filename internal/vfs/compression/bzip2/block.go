package bzip2

import "slices"

const (
	minCodes, maxCodes = 2, 6
	symbolsPerSelector = 50
	runSymbols         = 2 // the two lowest symbols are the digits of a run's length
	literalRun         = 4 // after this many equal bytes comes a count of more
)

// A blockDecoder keeps its buffers from one block to the next.
type blockDecoder struct {
	sorted []byte
	links  []uint32
	output []byte
}

// decode reads the block that follows a CRC. The result is valid until the next call.
func (d *blockDecoder) decode(b *bitReader, blockSize int) ([]byte, error) {
	randomised, origin := b.read(1) == 1, b.read(24)
	alphabet := readAlphabet(b)
	codes, err := readCodes(b, len(alphabet)+runSymbols)
	if err != nil {
		return nil, err
	}
	if len(alphabet) == 0 || !d.readSymbols(b, codes, alphabet, blockSize) || origin >= len(d.sorted) {
		return nil, errBlock
	}
	data := d.unsort(origin)
	if randomised {
		derandomise(data)
	}
	d.output = expandRuns(d.output[:0], data)
	return d.output, nil
}

// readAlphabet reads the two-level bitmap of the bytes that occur.
func readAlphabet(b *bitReader) (alphabet []byte) {
	rows := b.read(16)
	for row := range 16 {
		if rows&(0x8000>>row) == 0 {
			continue
		}
		for column := range 16 {
			if b.read(1) == 1 {
				alphabet = append(alphabet, byte(16*row+column))
			}
		}
	}
	return alphabet
}

// readCodes returns the code of each group of symbolsPerSelector symbols.
func readCodes(b *bitReader, symbols int) ([]*huffmanCode, error) {
	count := b.read(3)
	if count < minCodes || count > maxCodes {
		return nil, errBlock
	}
	codes, recent := make([]huffmanCode, count), []byte{0, 1, 2, 3, 4, 5}
	selected := make([]*huffmanCode, b.read(15))
	for i := range selected {
		rank := 0
		for b.read(1) == 1 {
			if rank++; rank == count {
				return nil, errBlock
			}
		}
		selected[i] = &codes[moveToFront(recent, rank)]
	}
	for i := range codes {
		if !codes[i].read(b, symbols) {
			return nil, errBlock
		}
	}
	return selected, nil
}

func moveToFront(list []byte, rank int) byte {
	value := list[rank]
	copy(list[1:], list[:rank])
	list[0] = value
	return value
}

// readSymbols fills sorted, undoing the Huffman, zero-run and move-to-front
// codings. It reports whether the block ended properly.
func (d *blockDecoder) readSymbols(b *bitReader, codes []*huffmanCode, alphabet []byte, blockSize int) bool {
	d.sorted = d.sorted[:0]
	endOfBlock, weight := len(alphabet)+1, 1
	for _, code := range codes {
		for range symbolsPerSelector {
			switch symbol := code.decode(b); {
			case symbol < 0:
				return false
			case symbol == endOfBlock:
				return len(d.sorted) <= blockSize
			case symbol < runSymbols:
				run := weight << symbol
				if len(d.sorted)+run > blockSize {
					return false
				}
				d.sorted, weight = appendRun(d.sorted, alphabet[0], run), 2*weight
			default:
				d.sorted, weight = append(d.sorted, moveToFront(alphabet, symbol-1)), 1
			}
		}
	}
	return false
}

// unsort inverts the Burrows-Wheeler transform, overwriting sorted.
func (d *blockDecoder) unsort(origin int) []byte {
	data := d.sorted
	var starts [256]uint32
	for _, value := range data {
		starts[value]++
	}
	var total uint32
	for value, count := range starts {
		starts[value], total = total, total+count
	}
	// A link holds a byte and the index of the link after it: one cache miss each.
	d.links = slices.Grow(d.links[:0], len(data))[:len(data)]
	for i, value := range data {
		d.links[starts[value]] = uint32(i)<<8 | uint32(value)
		starts[value]++
	}
	next := uint32(origin)
	for i := range data {
		link := d.links[next]
		data[i], next = byte(link), link>>8
	}
	return data
}

func expandRuns(output, data []byte) []byte {
	var last byte
	equal := 0
	for _, value := range data {
		switch {
		case equal == literalRun:
			output, equal = appendRun(output, last, int(value)), 0
		case value == last:
			output, equal = append(output, value), equal+1
		default:
			output, last, equal = append(output, value), value, 1
		}
	}
	return output
}

func appendRun(data []byte, value byte, count int) []byte {
	for range count {
		data = append(data, value)
	}
	return data
}
