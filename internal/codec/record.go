package codec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// FormatVersion identifies the layout of frames, which checkpoints store:
//
//	+-----------+------------------------+---------------------+
//	| version 1 | rows, little-endian  7 | columns ...         |
//	+-----------+------------------------+---------------------+
//
// [Encoder] draws the columns. Pointer-free rows are one column, their memory
// as it is, and the header's eight bytes keep it aligned.
const FormatVersion = 1

const headerSize = 8

// A Codec encodes batches of records. It is safe for concurrent use.
type Codec[T any] plan

// For returns the codec of T, or an [*Error] naming a part of T that cannot be
// encoded. What interfaces hold is checked only when it is met.
func For[T any]() (*Codec[T], error) {
	p, err := recordPlans.accepted(reflect.TypeFor[T]())
	return (*Codec[T])(p), err
}

func (pl *planner) accepted(t reflect.Type) (*plan, error) {
	p := pl.of(t)
	if err := p.refusal(); err != nil {
		return nil, err
	}
	return p, nil
}

// Append adds one frame that holds rows to dst. On an error it returns dst.
func (c *Codec[T]) Append(dst []byte, rows []T) ([]byte, error) {
	return (*plan)(c).appendFrame(dst, runOf(rows))
}

// Decode adds the rows of a frame to dst. On an error it returns dst.
//
// Their strings alias frame, which must never change afterwards. The slices of
// one column share an allocation, but appending to one cannot reach another.
func (c *Codec[T]) Decode(dst []T, frame []byte) ([]T, error) {
	n, err := (*plan)(c).frameRows(frame)
	if err != nil {
		return dst, err
	}
	var all []T
	if c.flat && n <= cap(dst)-len(dst) {
		all = dst[:len(dst)+n] // about to be overwritten whole, so not cleared
	} else {
		all = append(dst, make([]T, n)...)
	}
	if err := (*plan)(c).decodeFrame(runOf(all[len(dst):]), frame, true); err != nil {
		return dst, err
	}
	return all, nil
}

// View returns the rows of a frame without copying them, if they are
// pointer-free and aligned and need no decoding. They must not be changed.
func (c *Codec[T]) View(frame []byte) ([]T, bool) {
	r, ok := (*plan)(c).viewFrame(frame)
	return unsafe.Slice((*T)(r.at), r.n), ok
}

// Mutable reports whether a copy of a T shares memory that can be changed.
func (c *Codec[T]) Mutable() bool { return c.mutable }

// Clone replaces each row by what another process would receive of it, which is
// a deep copy. It does nothing unless the type is Mutable.
func (c *Codec[T]) Clone(rows []T) error {
	if !c.mutable {
		return nil
	}
	frame, err := c.Append(nil, rows)
	if err != nil {
		return err
	}
	clear(rows)
	return (*plan)(c).decodeFrame(runOf(rows), frame, false)
}

// Lossless reports whether every value is sure to survive encoding whole: the
// type has no field that is left out, and nothing that hides its own.
func (c *Codec[T]) Lossless() bool { return (*plan)(c).lossless(map[*plan]bool{}) }

func (p *plan) lossless(seen map[*plan]bool) bool {
	if p == nil || seen[p] {
		return true
	}
	seen[p] = true
	return !p.omits && !slices.ContainsFunc(p.fields, func(o op) bool {
		return o.kind == opInterface || o.kind == opMarshaler || !o.elem.lossless(seen) || !o.key.lossless(seen)
	})
}

// Digest sets out[i] to a hash of rows[i] that is the same in every process and
// survives encoding. It is blind to padding and map order, and like [Key] to the
// sign of zero, the location of a time, and nil versus empty. Of a value that
// cannot be encoded it hashes what it can.
func (c *Codec[T]) Digest(rows []T, out []uint64) { (*plan)(c).digest(runOf(rows), out) }

// Schema describes the layout of T. Frames can be read by any binary in which
// it is the same. It fails if frames make sense only to this binary.
func (c *Codec[T]) Schema() (string, error) { return (*plan)(c).schema() }

// Encoders and decoders escape to the heap, because extensions receive them.
var (
	idleEncoders = sync.Pool{New: func() any { return new(Encoder) }}
	idleDecoders = sync.Pool{New: func() any { return new(Decoder) }}
)

func recycle[T any](idle *sync.Pool, used *T) {
	*used = *new(T)
	idle.Put(used)
}

func (p *plan) appendFrame(dst []byte, rows run) ([]byte, error) {
	if err := p.checkAcyclic(rows, trail{}); err != nil {
		return dst, err
	}
	e := idleEncoders.Get().(*Encoder)
	defer recycle(&idleEncoders, e)
	e.plans, e.buf = recordPlans, dst
	if cap(dst)-len(dst) < headerSize+rows.n*p.minBytes {
		e.buf = slices.Grow(dst, p.frameSizeHint(rows))
	}
	e.buf = binary.LittleEndian.AppendUint64(e.buf, uint64(rows.n)<<8|FormatVersion)
	if err := e.run(p, rows); err != nil {
		return dst, err
	}
	return e.buf, nil
}

// frameSizeHint is enough for a frame of numbers, strings and slices of numbers.
func (p *plan) frameSizeHint(rows run) int {
	size := headerSize + rows.n*p.minBytes
	for i := range p.ops {
		o := &p.ops[i]
		c := column{[]run{rows}, rows.n, p.size, o.offset}
		switch o.kind {
		case opString:
			size += binary.MaxVarintLen64 + stringsSize(c) - c.n
		case opSlice, opPointer:
			for at := range c.all() {
				n := o.elements(at).n
				size += varintSize(n+1) - 1 + n*o.elem.minBytes
			}
		}
	}
	return size
}

// frameRows returns the number of rows in a frame, if the frame could hold them.
func (p *plan) frameRows(frame []byte) (int, error) {
	if len(frame) < headerSize {
		return 0, within(ErrCorrupt, "", p.typ)
	}
	if frame[0] != FormatVersion {
		return 0, within(fmt.Errorf("%w, or of format %d where this build reads %d", ErrCorrupt, frame[0], FormatVersion), "", p.typ)
	}
	n := binary.LittleEndian.Uint64(frame) >> 8
	if d := (Decoder{credit: len(frame) - headerSize}); !d.afford(p, n) {
		return 0, within(ErrCorrupt, "", p.typ)
	}
	return int(n), nil
}

func (p *plan) decodeFrame(rows run, frame []byte, aliasStrings bool) error {
	d := idleDecoders.Get().(*Decoder)
	defer recycle(&idleDecoders, d)
	d.plans, d.data, d.aliasStrings = recordPlans, frame[headerSize:], aliasStrings
	d.credit = len(d.data) - rows.n*p.minBytes
	err := d.run(p, rows)
	if err == nil {
		err = d.finish()
	}
	return within(err, "", p.typ)
}

func (p *plan) viewFrame(frame []byte) (run, bool) {
	if !p.flat {
		return run{}, false
	}
	n, err := p.frameRows(frame)
	if err != nil || len(frame) != headerSize+n*int(p.size) {
		return run{}, false
	}
	if n == 0 {
		return run{}, true
	}
	at := unsafe.Pointer(&frame[headerSize])
	if uintptr(at)%uintptr(p.typ.Align()) != 0 {
		return run{}, false
	}
	return run{at, n}, true
}
