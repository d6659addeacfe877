package vec

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/iskra-engine/iskra/internal/sql/types"
)

// An encoded batch goes only to the same binary, under a checksum, so it is the
// vectors' memory. Numbers are u64, and every part is padded to eight bytes.
//
//	batch   rows | vector ...
//	vector  rows | flags | validity part | values part | buffers | buffer part ... | child vector ...
//	part    size | bytes
const (
	flagWide = 1 << iota
	flagASCII
)

// Encode appends a batch of flat vectors that own their memory, as after Append.
func (b *Batch) Encode(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(b.Len))
	for _, v := range b.Columns {
		dst = v.encode(dst)
	}
	return dst
}

func (v *Vector) encode(dst []byte) []byte {
	var flags uint64
	if v.Wide {
		flags |= flagWide
	}
	if v.ASCII {
		flags |= flagASCII
	}
	dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, uint64(v.Len)), flags)
	dst = appendPart(dst, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v.Valid))), 8*len(v.Valid)))
	dst = binary.LittleEndian.AppendUint64(appendPart(dst, v.data), uint64(len(v.Buffers)))
	for _, buffer := range v.Buffers {
		dst = appendPart(dst, buffer)
	}
	for _, child := range v.Children {
		dst = child.encode(dst)
	}
	return dst
}

func appendPart(dst, part []byte) []byte {
	dst = append(binary.LittleEndian.AppendUint64(dst, uint64(len(part))), part...)
	return append(dst, make([]byte, -len(part)&7)...)
}

// Decode returns a batch whose vectors point into data, which must not change.
func Decode(data []byte, of []*types.Type) (*Batch, error) {
	d := decoder{data: data}
	b := &Batch{Len: int(d.number()), Columns: make([]*Vector, len(of))}
	for i, t := range of {
		b.Columns[i] = d.vector(t)
	}
	if d.short || len(d.data) > 0 {
		return nil, errors.New("an encoded batch does not have the expected columns")
	}
	return b, nil
}

type decoder struct {
	data  []byte
	short bool
}

func (d *decoder) take(n uint64) (taken []byte) {
	if n > uint64(len(d.data)) {
		d.short, d.data = true, nil
		return make([]byte, 8)
	}
	taken, d.data = d.data[:n:n], d.data[n:]
	return taken
}

func (d *decoder) number() uint64 { return binary.LittleEndian.Uint64(d.take(8)) }

func (d *decoder) part() []byte {
	size := d.number()
	part := d.take(size)
	d.take(-size & 7)
	return part
}

func (d *decoder) vector(t *types.Type) *Vector {
	v := &Vector{Type: t, Len: int(d.number())}
	flags := d.number()
	v.Wide, v.ASCII = flags&flagWide != 0, flags&flagASCII != 0
	if valid := d.part(); len(valid) > 0 {
		v.Valid = unsafe.Slice((*uint64)(unsafe.Pointer(&valid[0])), len(valid)/8)
	}
	v.data = d.part()
	for n := d.number(); n > 0 && !d.short; n-- {
		v.Buffers = append(v.Buffers, d.part())
	}
	for _, f := range t.Fields {
		v.Children = append(v.Children, d.vector(f.Type))
	}
	return v
}
