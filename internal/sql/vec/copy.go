package vec

import (
	"unsafe"

	"github.com/iskra-engine/iskra/internal/sql/types"
)

// Gather makes v the given rows of src, in src's encoding. A negative row is a
// null, and is allowed only if nulls is set. Strings, elements and dictionaries
// are shared with src, so v is good only for as long as src is.
func (v *Vector) Gather(src *Vector, rows []int32, nulls bool) {
	switch {
	case src.Len == 0 || src.Encoding == Dictionary && src.Dict.Len == 0:
		v.SetAllNull(len(rows))
		return
	case src.Encoding == Constant && !nulls:
		v.Alias(src)
		v.Len = len(rows)
		return
	case src.Encoding == Constant:
		v.spread(src, len(rows))
	case src.Encoding == Dictionary:
		gather(v.ResetDictionary(len(rows), src.Dict, src.DictID), src.Codes, rows)
	default:
		v.gatherValues(src, rows)
	}
	if src.Valid != nil && src.Encoding != Constant {
		valid := v.Validity()
		for i, row := range rows {
			row &^= row >> 31
			valid[i>>6] &^= (^src.Valid[row>>6] >> (row & 63) & 1) << (i & 63)
		}
	}
	if nulls {
		valid := v.Validity()
		for i, row := range rows {
			valid[i>>6] &^= uint64(uint32(row)>>31) << (i & 63)
		}
	}
}

// SetAllNull makes v a flat vector of n nulls.
func (v *Vector) SetAllNull(n int) {
	v.Reset(n)
	clear(v.data)
	clear(v.Validity())
}

// gatherValues ignores the nulls of src itself, and reads row 0 for a negative one.
func (v *Vector) gatherValues(src *Vector, rows []int32) {
	v.reset(0)
	v.Len, v.Wide, v.Buffers, v.ASCII = len(rows), src.Wide, src.Buffers, src.ASCII
	v.resize(len(rows))
	v.gatherAt(0, src, rows)
	if v.Type.Kind != types.KindStruct {
		v.Children = src.Children
		return
	}
	for i, child := range v.Children {
		child.Gather(src.Children[i], rows, false)
	}
}

// gatherAt overwrites values from start on.
func (v *Vector) gatherAt(start int, src *Vector, rows []int32) {
	switch v.Width() {
	case 1:
		gather(Values[uint8](v)[start:], Values[uint8](src), rows)
	case 2:
		gather(Values[uint16](v)[start:], Values[uint16](src), rows)
	case 4:
		gather(Values[uint32](v)[start:], Values[uint32](src), rows)
	case 8:
		gather(Values[uint64](v)[start:], Values[uint64](src), rows)
	case 16:
		gather(Values[types.Int128](v)[start:], Values[types.Int128](src), rows)
	}
}

func gather[T any](dst, src []T, rows []int32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row&^(row>>31)]
	}
}

var zeros [BatchRows]int32

// spread makes v a flat vector of n copies of a constant.
func (v *Vector) spread(constant *Vector, n int) {
	rows := zeros[:min(n, len(zeros))]
	if n > len(rows) {
		rows = make([]int32, n)
	}
	v.gatherValues(constant, rows)
	v.Restrict(constant)
}

// Flat returns v if it is flat, and otherwise makes scratch a flat vector of its
// rows that shares as Gather does.
func (v *Vector) Flat(scratch *Vector) *Vector {
	switch {
	case v.Encoding == Flat:
		return v
	case v.Encoding == Constant:
		scratch.spread(v, v.Len)
	case v.Dict.Len == 0:
		scratch.SetAllNull(v.Len)
	default:
		scratch.gatherValues(v.Dict, v.Rows())
		scratch.Restrict(v)
	}
	return scratch
}

// Rows returns the codes of a dictionary vector as rows to gather.
func (v *Vector) Rows() []int32 {
	return unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(v.Codes))), v.Len)
}

// Grow adds n rows that are not null to a flat vector that owns its memory, for
// the caller to fill. Their strings, arrays and maps are empty.
func (v *Vector) Grow(n int) {
	start := v.Len
	v.extend(n)
	clear(v.data[start*v.Width():])
	if v.Type.Kind == types.KindNull {
		clear(v.Validity())
	}
	if v.Type.Kind == types.KindStruct {
		for _, child := range v.Children {
			child.Grow(n)
		}
	}
}

func (v *Vector) extend(n int) {
	start := v.Len
	v.Len += n
	if size := v.Len * v.Width(); size > cap(v.own.data) {
		grown := aligned(size, 2*cap(v.own.data))
		copy(grown, v.data)
		v.own.data = grown
	}
	v.resize(v.Len)
	if v.Valid != nil {
		if words := (v.Len + 63) / 64; words <= cap(v.Valid) {
			v.Valid = v.Valid[:words]
		}
		valid := v.Validity()
		for i := start; i < v.Len; i++ {
			valid.Set(i)
		}
	}
}

// Reserve makes room for n rows in all.
func (v *Vector) Reserve(n int) {
	if size := n * v.Width(); size > cap(v.own.data) {
		grown := aligned(len(v.data), size)
		copy(grown, v.data)
		v.own.data, v.data = grown, grown
	}
}

// Append adds copies of some rows of src, or of all if rows is nil, to a flat
// vector that owns its memory. Afterwards it shares nothing with src.
func (v *Vector) Append(src *Vector, rows []int32) {
	if rows != nil && src.Encoding == Flat && src.Wide == v.Wide && len(v.Children) == 0 && v.Width() > 0 {
		v.appendPicked(src, rows)
		return
	}
	if rows != nil || src.Encoding != Flat {
		picked, flat := borrow(v.Type), borrow(v.Type)
		defer giveBack(picked)
		defer giveBack(flat)
		if rows != nil {
			picked.Gather(src, rows, false)
			src = picked
		}
		src = src.Flat(flat)
	}
	start := v.Len
	v.ASCII = src.ASCII && (v.ASCII || start == 0)
	if src.Wide {
		v.Widen()
	}
	v.extend(src.Len)
	if v.Wide && !src.Wide {
		wide := Values[types.Int128](v)[start:]
		for i, x := range Values[int64](src) {
			wide[i] = types.Int128Of(x)
		}
	} else {
		copy(v.data[start*v.Width():], src.data)
	}
	if src.Valid != nil {
		valid := v.Validity()
		for i := range src.Len {
			valid[(start+i)>>6] &^= (^src.Valid[i>>6] >> (i & 63) & 1) << ((start + i) & 63)
		}
	}
	v.copyReferences(src, start)
}

// appendPicked is Append for the rows that an exchange scatters, a few at a time. It copies them once.
func (v *Vector) appendPicked(src *Vector, rows []int32) {
	start := v.Len
	v.ASCII = src.ASCII && (v.ASCII || start == 0)
	v.extend(len(rows))
	v.gatherAt(start, src, rows)
	if src.Valid != nil {
		valid := v.Validity()
		for i, row := range rows {
			valid[(start+i)>>6] &^= (^src.Valid[row>>6] >> (row & 63) & 1) << ((start + i) & 63)
		}
	}
	v.copyReferences(src, start)
}

// copyStrings makes the views from start on, which point into buffers, point to copies.
func (v *Vector) copyStrings(start int, buffers [][]byte) {
	views := Values[View](v)[start:]
	if len(buffers) > manyBuffers {
		Prefetch(views, nil, buffers)
	}
	for i := range views {
		switch w := &views[i]; {
		case w.Len <= InlineBytes:
		case v.Valid != nil && !v.Valid.Has(start+i):
			*w = View{}
		case len(v.own.heap) == 0 || cap(v.own.heap)-len(v.own.heap) < int(w.Len):
			v.endHeap()
			*w = v.Store(w.Bytes(buffers))
		default: // as Store, which is much of the time for short strings
			at := len(v.own.heap)
			v.own.heap = append(v.own.heap, buffers[w.Buffer][w.Offset:][:w.Len]...)
			w.Buffer, w.Offset = uint32(len(v.Buffers)-1), uint32(at)
		}
	}
	v.endHeap()
}

func (v *Vector) endHeap() {
	if len(v.own.heap) > 0 {
		v.Buffers[len(v.Buffers)-1] = v.own.heap
	}
}

// copyReferences copies what the values from start on still point to in src.
func (v *Vector) copyReferences(src *Vector, start int) {
	switch v.Type.Layout() {
	case types.KindString, types.KindBinary:
		v.copyStrings(start, src.Buffers)
	case types.KindStruct:
		for i, child := range v.Children {
			child.Append(src.Children[i], nil)
		}
	case types.KindArray, types.KindMap:
		elements := []int32{}
		spans := Values[Span](v)[start:]
		for i, span := range spans {
			if src.IsNull(i) {
				span.Len = 0
			}
			spans[i] = Span{int32(v.Children[0].Len + len(elements)), span.Len}
			for j := range span.Len {
				elements = append(elements, span.Start+j)
			}
		}
		for i, child := range v.Children {
			child.Append(src.Children[i], elements)
		}
	}
}

// Clone returns a flat copy of some rows of b, or of all if rows is nil.
func (b *Batch) Clone(rows []int32) *Batch {
	kept := &Batch{Columns: make([]*Vector, len(b.Columns))}
	for i, v := range b.Columns {
		kept.Columns[i] = New(v.Type)
	}
	kept.Append(b, rows)
	return kept
}

// Empty leaves b with no rows, ready for [Batch.Append], and keeps its memory.
func (b *Batch) Empty() {
	b.Len = 0
	for _, v := range b.Columns {
		v.Reset(0)
	}
}

// Append is [Vector.Append] for each column.
func (b *Batch) Append(src *Batch, rows []int32) {
	for i, v := range b.Columns {
		v.Append(src.Columns[i], rows)
	}
	if rows == nil {
		b.Len += src.Len
	} else {
		b.Len += len(rows)
	}
}

// Gather is [Vector.Gather] for each column, with no nulls added. A zero batch
// makes its vectors on first use.
func (b *Batch) Gather(src *Batch, rows []int32) {
	for i, v := range src.Columns {
		if i == len(b.Columns) {
			b.Columns = append(b.Columns, New(v.Type))
		}
		b.Columns[i].Gather(v, rows, false)
	}
	b.Len = len(rows)
}

// Sequence sets rows to from, from+1, ... to-1. The result is never nil.
func Sequence(rows []int32, from, to int) []int32 {
	if cap(rows) < to-from || rows == nil {
		rows = make([]int32, to-from)
	}
	rows = rows[:to-from]
	for i := range rows {
		rows[i] = int32(from + i)
	}
	return rows
}
