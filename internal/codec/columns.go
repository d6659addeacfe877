package codec

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// This file holds the hot loops of encoding, each beside its inverse.

// gather packs size bytes from each value of c into dst.
func gather(dst []byte, c column, size uintptr) {
	for _, r := range c.runs {
		n := uintptr(r.n) * size
		copyStrided(unsafe.Pointer(&dst[:n][0]), size, unsafe.Add(r.at, c.offset), c.stride, uintptr(r.n), size)
		dst = dst[n:]
	}
}

func scatter(c column, src []byte, size uintptr) {
	for _, r := range c.runs {
		n := uintptr(r.n) * size
		copyStrided(unsafe.Add(r.at, c.offset), c.stride, unsafe.Pointer(&src[:n][0]), size, uintptr(r.n), size)
		src = src[n:]
	}
}

func copyStrided(dst unsafe.Pointer, dstStride uintptr, src unsafe.Pointer, srcStride, n, size uintptr) {
	switch {
	case dstStride == srcStride:
		copy(bytesAt(dst, n*size), bytesAt(src, n*size))
	case size == 4:
		copyEach[[4]byte](dst, dstStride, src, srcStride, n)
	case size == 8:
		copyEach[[8]byte](dst, dstStride, src, srcStride, n)
	case size == 16:
		copyEach[[16]byte](dst, dstStride, src, srcStride, n)
	default:
		for i := range n {
			copy(bytesAt(unsafe.Add(dst, i*dstStride), size), bytesAt(unsafe.Add(src, i*srcStride), size))
		}
	}
}

func copyEach[Bytes any](dst unsafe.Pointer, dstStride uintptr, src unsafe.Pointer, srcStride, n uintptr) {
	for i := range n {
		*(*Bytes)(unsafe.Add(dst, i*dstStride)) = *(*Bytes)(unsafe.Add(src, i*srcStride))
	}
}

func varintSize(v int) int { return (bits.Len(uint(v)|1) + 6) / 7 }

func stringsSize(c column) (size int) {
	for at := range c.all() {
		n := len(*(*string)(at))
		size += n + 1
		if n >= 0x80 {
			size += varintSize(n) - 1
		}
	}
	return size
}

func (e *Encoder) strings(c column) {
	size := stringsSize(c)
	e.Uint(uint64(size))
	dst, next := e.extend(size), 0
	for at := range c.all() {
		s := *(*string)(at)
		next += binary.PutUvarint(dst[next:], uint64(len(s)))
		next += copy(dst[next:], s)
	}
}

func (d *Decoder) strings(c column) {
	src := d.take(d.Uint())
	if !d.aliasStrings && len(src) > c.n {
		src = bytes.Clone(src)
	}
	next := 0
	for at := range c.all() {
		if next >= len(src) {
			d.corrupt()
			return
		}
		length, width := uint64(src[next]), 1
		if length >= 0x80 {
			length, width = binary.Uvarint(src[next:])
		}
		next += width
		if width <= 0 || length > uint64(len(src)-next) {
			d.corrupt()
			return
		}
		if length > 0 {
			*(*string)(at) = unsafe.String(&src[next], length)
			next += int(length)
		}
	}
	if next != len(src) {
		d.corrupt()
	}
}

// arrayElements returns the elements of all the arrays in c.
func (o *op) arrayElements(c column) column {
	elements := column{runs: make([]run, 0, c.n)}
	for at := range c.all() {
		elements.add(o.elements(at))
	}
	return elements
}

func (e *Encoder) length(r run) {
	if r.at == nil {
		e.Uint(0)
	} else {
		e.Uint(uint64(r.n) + 1)
	}
}

// length reads the length of a slice, pointer or map, and charges for its elements.
func (d *Decoder) length(o *op) (n int, isNil bool) {
	tag := d.Uint()
	if tag == 0 {
		return 0, true
	}
	if o.kind == opPointer && tag != 2 || !d.afford(o.elem, tag-1) {
		d.corrupt()
		return 0, true
	}
	return int(tag - 1), false
}

// slices writes a column of slices or pointers.
func (e *Encoder) slices(o *op, c column) error {
	for at := range c.all() {
		e.length(o.elements(at))
	}
	if o.elem.flat {
		for at := range c.all() {
			r := o.elements(at)
			e.buf = append(e.buf, bytesAt(r.at, uintptr(r.n)*o.elem.size)...)
		}
		return nil
	}
	elements := column{runs: make([]run, 0, c.n)}
	for at := range c.all() {
		elements.add(o.elements(at))
	}
	return e.values(o.elem, elements)
}

// noElements gives empty slices an address that keeps nothing alive.
var noElements [1]uint64

func (d *Decoder) slices(o *op, c column) error {
	lengths, total := d.data, 0
	for range c.n {
		n, _ := d.length(o)
		total += n
	}
	if d.err != nil {
		return d.err
	}
	elements, next := o.elem.allocate(total), 0
	for at := range c.all() {
		tag, width := binary.Uvarint(lengths)
		lengths = lengths[width:]
		if n := int(tag) - 1; n > 0 {
			o.setElements(at, run{elements.index(next, o.elem.size), n})
			next += n
		} else if n == 0 {
			o.setElements(at, run{at: unsafe.Pointer(&noElements)})
		}
	}
	return d.run(o.elem, elements)
}
