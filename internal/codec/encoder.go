package codec

import (
	"encoding/binary"
	"slices"
	"time"
	"unsafe"
)

// An Encoder writes values. After an error its bytes are of no use.
//
// Values are written a column at a time: all that one op of their plan makes
// of them, then all that the next makes. Counts are unsigned varints.
//
//	numbers     the memory of each
//	string      size of the rest | (length, bytes) of each
//	array       the elements of all, as one column
//	slice       0 for nil or 1+length, of each | the elements of all, as one column
//	pointer     as a slice of one element
//	map         for each: 0 for nil, or 1+length | column of keys | column of values
//	interface   for each: 0 for nil, or type | value
//	time        for each: signed seconds | nanoseconds | location
//	marshaler   for each: length | bytes
//
// Values that would take no bytes take one each, so that a count can always be
// checked against the bytes that remain. Graphs add the tags in sharing.go.
type Encoder struct {
	plans *planner
	state any
	buf   []byte
	depth int

	types     map[unsafe.Pointer]uint64
	locations map[*time.Location]uint64
	zones     map[string]uint64
	objects   map[object]uint64
	nextID    uint64
}

// Uint writes a number.
func (e *Encoder) Uint(v uint64) { e.buf = binary.AppendUvarint(e.buf, v) }

// String writes a string.
func (e *Encoder) String(s string) {
	e.Uint(uint64(len(s)))
	e.buf = append(e.buf, s...)
}

// Bytes returns all that has been written.
func (e *Encoder) Bytes() []byte { return e.buf }

// extend returns n more bytes for the caller to fill.
func (e *Encoder) extend(n int) []byte {
	start := len(e.buf)
	e.buf = slices.Grow(e.buf, n)[:start+n]
	return e.buf[start:]
}

func (e *Encoder) run(p *plan, r run) error {
	return e.values(p, column{runs: []run{r}, n: r.n})
}

func (e *Encoder) values(p *plan, c column) error {
	if c.n == 0 {
		return nil
	}
	if p.minBytes == 0 {
		clear(e.extend(c.n))
	}
	return e.fields(p, c)
}

func (e *Encoder) fields(p *plan, c column) (err error) {
	if e.depth >= MaxDepth {
		return tooDeep(p.typ)
	}
	e.depth++
	c.stride = p.size
	for i := 0; i < len(p.ops) && err == nil; i++ {
		o := &p.ops[i]
		c.offset = o.offset
		if err = e.column(o, c); err != nil {
			err = o.blame(err)
		}
	}
	e.depth--
	return err
}

func (e *Encoder) column(o *op, c column) error {
	switch {
	case o.kind == opBytes:
		gather(e.extend(c.n*int(o.size)), c, o.size)
	case o.kind == opString:
		e.strings(c)
	case o.kind == opArray:
		return e.fields(o.elem, o.arrayElements(c))
	case (o.kind == opSlice || o.kind == opPointer) && !o.shared():
		return e.slices(o, c)
	default:
		for at := range c.all() {
			if err := e.one(o, at); err != nil {
				return err
			}
		}
	}
	return nil
}

// one writes a value of a kind that gains nothing from being written by column.
func (e *Encoder) one(o *op, at unsafe.Pointer) error {
	if o.shared() && e.backReference(o, at) {
		return nil
	}
	switch o.kind {
	case opSlice, opPointer:
		r := o.elements(at)
		e.length(r)
		return e.run(o.elem, r)
	case opMap:
		return e.entries(o, at)
	case opInterface:
		return e.boxed(o, at)
	case opTime:
		e.time(*(*time.Time)(at))
	case opLocation:
		e.location(*(**time.Location)(at))
	case opType:
		return e.typePointer(pointerAt(at))
	case opSentinel:
		return e.sentinel(o, at)
	case opMarshaler:
		data, err := o.marshal(at)
		e.String(string(data))
		return err
	case opExtension:
		return e.plans.extension.Encode(e, o.owner.value(at))
	case opRefused:
		// A zero value holds nothing local. One without a size is context.Background.
		if o.size == 0 || !o.owner.value(at).IsZero() {
			return o.refuse()
		}
	}
	return nil
}
