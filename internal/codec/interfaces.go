package codec

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// Types and sentinel errors travel as their place in the binary:
//
//	offset varint | seal uint32
//
// Following a damaged offset would crash the process, so the seal is checked
// first. It also catches most offsets from another binary. It is no defence
// against a forger.
//
// A type is written once for each encoder. Its tag is 0 for none, 1 when its
// place follows, and otherwise 2 plus the number of types written before it.

func seal(offset int64, kind opKind) uint32 {
	return uint32(mix(mix(uint64(imageSize), uint64(kind)), uint64(offset)))
}

func (e *Encoder) static(offset int64, kind opKind) {
	e.Uint(uint64(offset))
	e.buf = binary.LittleEndian.AppendUint32(e.buf, seal(offset, kind))
}

func (d *Decoder) static(kind opKind) unsafe.Pointer {
	offset := int64(d.Uint())
	sealed := d.take(4)
	address, ok := Address(offset)
	if d.err != nil || !ok || binary.LittleEndian.Uint32(sealed) != seal(offset, kind) {
		d.corrupt()
		return nil
	}
	return address
}

// Type writes a type, which may be nil.
func (e *Encoder) Type(t reflect.Type) error { return e.typePointer(typeAddress(t)) }

// Type reads a type.
func (d *Decoder) Type() (reflect.Type, error) {
	t := typeAt(d.typePointer())
	return t, d.err
}

func (e *Encoder) typePointer(address unsafe.Pointer) error {
	if address == nil {
		e.Uint(0)
		return nil
	}
	if id, ok := e.types[address]; ok {
		e.Uint(2 + id)
		return nil
	}
	offset, ok := Offset(address)
	if !ok {
		return &Error{Type: typeAt(address), Reason: "the type was made at run time, so another process cannot find it"}
	}
	if e.types == nil {
		e.types = map[unsafe.Pointer]uint64{}
	}
	e.types[address] = uint64(len(e.types))
	e.Uint(1)
	e.static(offset, opType)
	return nil
}

func (d *Decoder) typePointer() unsafe.Pointer {
	switch tag := d.Uint(); {
	case tag == 1:
		address := d.static(opType)
		d.types = append(d.types, address)
		return address
	case tag >= 2 && tag-2 < uint64(len(d.types)):
		return d.types[tag-2]
	case tag != 0:
		d.corrupt()
	}
	return nil
}

func (e *Encoder) boxed(o *op, at unsafe.Pointer) error {
	p, value := o.dynamic(at)
	if p == nil {
		return e.Type(nil)
	}
	if err := e.Type(p.typ); err != nil {
		return err
	}
	return e.run(p, run{value, 1})
}

func (d *Decoder) boxed(o *op, at unsafe.Pointer) error {
	t, err := d.Type()
	if t == nil {
		return err
	}
	p := d.plans.of(t)
	table := o.tableFor(p)
	if table == nil || !d.afford(p, 1) {
		return d.corrupt()
	}
	h := (*interfaceHeader)(at)
	if p.direct {
		h.table = table
		return d.run(p, run{unsafe.Pointer(&h.data), 1})
	}
	*h = interfaceHeader{table, p.allocate(1).at}
	return d.run(p, run{h.data, 1})
}

// tableFor returns the first word of the interface o when it holds a p, or nil
// if it cannot hold one.
func (o *op) tableFor(p *plan) unsafe.Pointer {
	if p.typ.Kind() == reflect.Interface {
		return nil
	}
	if o.itabs == nil {
		return typeAddress(p.typ)
	}
	if table, ok := o.itabs.Load(p); ok {
		return table.(unsafe.Pointer)
	}
	if !p.typ.Implements(o.owner.typ) {
		return nil
	}
	sample := o.owner.allocate(1).at
	o.owner.value(sample).Set(reflect.Zero(p.typ))
	o.itabs.Store(p, pointerAt(sample))
	return pointerAt(sample)
}

// An error such as io.EOF is recognised by its address, so one that the linker
// laid out arrives as itself. Any other arrives as a copy, as all do in a build
// without inlining.
const (
	sentinelNil = iota
	sentinelStatic
	sentinelCopy
)

func (e *Encoder) sentinel(o *op, at unsafe.Pointer) error {
	r := o.elements(at)
	if r.at == nil {
		e.Uint(sentinelNil)
		return nil
	}
	if offset, ok := Offset(r.at); ok {
		e.Uint(sentinelStatic)
		e.static(offset, opSentinel)
		return nil
	}
	e.Uint(sentinelCopy)
	return e.run(o.elem, r)
}

func (d *Decoder) sentinel(o *op, at unsafe.Pointer) error {
	var r run
	switch d.Uint() {
	case sentinelNil:
	case sentinelStatic:
		r.at = d.static(opSentinel)
	case sentinelCopy:
		r = o.elem.allocate(1)
	default:
		return d.corrupt()
	}
	o.setElements(at, r)
	if o.shared() && r.at != nil {
		d.remember(o, at)
	}
	return d.run(o.elem, r)
}
