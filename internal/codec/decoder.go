package codec

import (
	"encoding/binary"
	"math/bits"
	"time"
	"unsafe"
)

// A Decoder reads what an [Encoder] wrote, given the same calls in the same
// order. Once it has met damage it returns only zeros and errors.
//
// Its unexported methods mirror the Encoder's, and decode into zeroed memory.
type Decoder struct {
	plans        *planner
	state        any
	data         []byte // what is still to be read
	aliasStrings bool
	credit       int // bytes of input that no allocation has been charged to
	depth        int
	err          error

	types     []unsafe.Pointer
	locations []*time.Location
	objects   []object
}

// Uint reads a number.
func (d *Decoder) Uint() uint64 {
	v, n := binary.Uvarint(d.data)
	if n <= 0 {
		d.corrupt()
		return 0
	}
	d.data = d.data[n:]
	return v
}

// String reads a string.
func (d *Decoder) String() string { return string(d.take(d.Uint())) }

// Err reports whether the decoder has met damage or run out of data.
func (d *Decoder) Err() error { return d.err }

func (d *Decoder) corrupt() error {
	d.data, d.err = nil, ErrCorrupt
	return d.err
}

// finish checks that the input has been used up.
func (d *Decoder) finish() error {
	if len(d.data) > 0 {
		return d.corrupt()
	}
	return d.err
}

// take returns the next n bytes, or none if there are fewer.
func (d *Decoder) take(n uint64) []byte {
	if n > uint64(len(d.data)) {
		d.corrupt()
		return nil
	}
	taken := d.data[:n:n]
	d.data = d.data[n:]
	return taken
}

// afford reports whether the input is long enough to hold n more values of p.
// No byte pays twice, which keeps nested counts from multiplying.
func (d *Decoder) afford(p *plan, n uint64) bool {
	overflow, price := bits.Mul64(n, uint64(max(p.minBytes, 1)))
	if d.err != nil || overflow != 0 || price > uint64(d.credit) {
		d.corrupt()
		return false
	}
	d.credit -= int(price)
	return true
}

func (d *Decoder) run(p *plan, r run) error {
	if r.n == 0 {
		return d.err
	}
	if p.minBytes == 0 {
		d.take(uint64(r.n))
	}
	return d.fields(p, column{runs: []run{r}, n: r.n})
}

func (d *Decoder) fields(p *plan, c column) (err error) {
	if d.depth >= MaxDepth {
		return tooDeep(p.typ)
	}
	d.depth++
	c.stride = p.size
	err = d.err
	for i := 0; i < len(p.ops) && err == nil; i++ {
		o := &p.ops[i]
		c.offset = o.offset
		if err = d.column(o, c); err != nil {
			err = o.blame(err)
		}
	}
	d.depth--
	return err
}

func (d *Decoder) column(o *op, c column) error {
	switch {
	case o.kind == opBytes:
		if src := d.take(uint64(c.n) * uint64(o.size)); d.err == nil {
			scatter(c, src, o.size)
		}
	case o.kind == opString:
		d.strings(c)
	case o.kind == opArray:
		return d.fields(o.elem, o.arrayElements(c))
	case (o.kind == opSlice || o.kind == opPointer) && !o.shared():
		return d.slices(o, c)
	default:
		for at := range c.all() {
			if err := d.one(o, at); err != nil {
				return err
			}
		}
	}
	return d.err
}

func (d *Decoder) one(o *op, at unsafe.Pointer) error {
	if o.shared() && d.backReference(o, at) {
		return d.err
	}
	var err error
	switch o.kind {
	case opSlice, opPointer:
		err = d.sharedElements(o, at)
	case opMap:
		err = d.entries(o, at)
	case opInterface:
		err = d.boxed(o, at)
	case opTime:
		*(*time.Time)(at) = d.time()
	case opLocation:
		*(**time.Location)(at) = d.location()
	case opType:
		*(*unsafe.Pointer)(at) = d.typePointer()
	case opSentinel:
		err = d.sentinel(o, at)
	case opMarshaler:
		if data := d.take(d.Uint()); d.err == nil {
			err = o.unmarshal(at, data)
		}
	case opExtension:
		err = d.plans.extension.Decode(d, o.owner.value(at))
	}
	if err != nil {
		return err
	}
	return d.err
}
