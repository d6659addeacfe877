package parquet

import (
	"encoding/binary"
	"iter"
)

// The types of Thrift's compact protocol.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
)

const maxThriftDepth = 32

// A wire reads the varints of Parquet's encodings, and Thrift's compact protocol,
// in place. After a failure it gives zeros, so a caller checks once at the end.
type wire struct {
	data   []byte
	failed bool
	kind   byte // of the Thrift value that is next; zero once that is read
}

func (w *wire) fail() { w.data, w.failed = nil, true }

func (w *wire) take(n uint64) (taken []byte) {
	if n > uint64(len(w.data)) {
		w.fail()
		return nil
	}
	taken, w.data = w.data[:n], w.data[n:]
	return taken
}

func (w *wire) byte() byte {
	if b := w.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (w *wire) uvarint() uint64 {
	x, n := binary.Uvarint(w.data)
	if n <= 0 {
		w.fail()
		return 0
	}
	w.data = w.data[n:]
	return x
}

func (w *wire) varint() int64 {
	x := w.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

// prefixed reads bytes that follow their four-byte length.
func (w *wire) prefixed() []byte {
	if length := w.take(4); length != nil {
		return w.take(uint64(binary.LittleEndian.Uint32(length)))
	}
	return nil
}

// expect marks the next value as read, and fails unless its type is in a range.
func (w *wire) expect(from, to byte) (kind byte) {
	kind, w.kind = w.kind, 0
	if kind < from || kind > to {
		w.fail()
	}
	return kind
}

func (w *wire) bool() bool { return w.expect(thriftTrue, thriftFalse) == thriftTrue }

func (w *wire) int64() int64 {
	if w.expect(thriftByte, thriftI64) == thriftByte {
		return int64(int8(w.byte()))
	}
	return w.varint()
}

func (w *wire) int() int {
	x := w.int64()
	if x != int64(int32(x)) {
		w.fail()
		return 0
	}
	return int(x)
}

func (w *wire) binary() []byte {
	w.expect(thriftBinary, thriftBinary)
	return w.take(w.uvarint())
}

// fields yields the id of each field of a struct, and skips those left unread.
func (w *wire) fields() iter.Seq[int] {
	return func(yield func(int) bool) {
		w.expect(thriftStruct, thriftStruct)
		for id := 0; w.nextField(&id) && yield(id); {
			w.skip(0)
		}
	}
}

func (w *wire) nextField(id *int) bool {
	head := w.byte()
	if *id += int(head >> 4); head != 0 && head>>4 == 0 {
		*id = int(w.varint())
	}
	w.kind = head & 15
	return head != 0
}

// elements yields once for each element of a list, and skips those left unread.
func (w *wire) elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		n, kind := w.listHeader()
		for i := 0; uint64(i) < n && !w.failed; i++ {
			if w.kind = kind; !yield(i) {
				return
			}
			w.skip(0)
		}
	}
}

func (w *wire) listHeader() (n uint64, kind byte) {
	w.expect(thriftList, thriftSet)
	head := w.byte()
	if n = uint64(head >> 4); n == 15 {
		n = w.uvarint()
	}
	return n, elementKind(head & 15)
}

// elementKind allows for a boolean taking a byte when it is not a field.
func elementKind(kind byte) byte { return max(kind, thriftByte) }

func (w *wire) skip(depth int) {
	if depth > maxThriftDepth {
		w.fail()
		return
	}
	switch w.kind {
	case 0, thriftTrue, thriftFalse:
	case thriftByte, thriftI16, thriftI32, thriftI64:
		w.int64()
	case thriftDouble:
		w.take(8)
	case thriftBinary:
		w.binary()
	case thriftList, thriftSet:
		for n, kind := w.listHeader(); n > 0 && !w.failed; n-- {
			w.kind = kind
			w.skip(depth + 1)
		}
	case thriftMap:
		if n := w.uvarint(); n > 0 {
			for kinds := w.byte(); n > 0 && !w.failed; n-- {
				w.kind = elementKind(kinds >> 4)
				w.skip(depth + 1)
				w.kind = elementKind(kinds & 15)
				w.skip(depth + 1)
			}
		}
	case thriftStruct:
		for id := 0; w.nextField(&id); {
			w.skip(depth + 1)
		}
	default:
		w.fail()
	}
	w.kind = 0
}
