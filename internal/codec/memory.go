package codec

import (
	"iter"
	"reflect"
	"unsafe"
)

// A run is n values that lie one after another, like the elements of a slice.
type run struct {
	at unsafe.Pointer
	n  int
}

func runOf[T any](rows []T) run { return run{unsafe.Pointer(unsafe.SliceData(rows)), len(rows)} }

func (r run) index(i int, stride uintptr) unsafe.Pointer {
	return unsafe.Add(r.at, uintptr(i)*stride)
}

// field returns the run that starts offset bytes into the first value of r.
func (r run) field(offset uintptr) run { return run{unsafe.Add(r.at, offset), r.n} }

// A column is the same field of many values. None of its runs is empty.
type column struct {
	runs           []run
	n              int // values in all the runs
	stride, offset uintptr
}

func (c *column) add(r run) {
	if r.n > 0 {
		c.runs = append(c.runs, r)
		c.n += r.n
	}
}

// all yields the address of the field in each value.
func (c column) all() iter.Seq[unsafe.Pointer] {
	return func(yield func(unsafe.Pointer) bool) {
		for _, r := range c.runs {
			for i := range uintptr(r.n) {
				if !yield(unsafe.Add(r.at, c.offset+i*c.stride)) {
					return
				}
			}
		}
	}
}

type sliceHeader struct {
	at       unsafe.Pointer
	len, cap int
}

// An interfaceHeader starts with a type if the interface has no methods, and
// otherwise with a method table.
type interfaceHeader struct{ table, data unsafe.Pointer }

type methodTable struct{ interfaceType, dynamicType unsafe.Pointer }

func pointerAt(at unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(at) }

func bytesAt(at unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(at), size) }

func stringAt(at unsafe.Pointer, size uintptr) string { return unsafe.String((*byte)(at), size) }

// elements returns what the array, slice or pointer at the address holds.
// Its address is nil if the slice or pointer is.
func (o *op) elements(at unsafe.Pointer) run {
	switch {
	case o.kind == opArray:
		return run{at, o.count}
	case o.kind == opSlice:
		return run{(*sliceHeader)(at).at, (*sliceHeader)(at).len}
	case pointerAt(at) == nil:
		return run{}
	}
	return run{pointerAt(at), 1}
}

// setElements makes the slice, pointer or map at the address refer to r.
func (o *op) setElements(at unsafe.Pointer, r run) {
	if o.kind == opSlice {
		*(*sliceHeader)(at) = sliceHeader{r.at, r.n, r.n}
	} else {
		*(*unsafe.Pointer)(at) = r.at
	}
}

// holdsBytes reports whether the elements of o order and hash like a string.
func (o *op) holdsBytes() bool {
	return o.elem.size == 1 && len(o.elem.fields) == 1 && o.elem.fields[0].kind == opUint
}

// dynamic returns the plan and the address of the value in the interface at
// the address. The plan is nil if the interface is.
func (o *op) dynamic(at unsafe.Pointer) (*plan, unsafe.Pointer) {
	h := (*interfaceHeader)(at)
	typ := h.table
	if typ == nil {
		return nil, nil
	}
	if o.itabs != nil {
		typ = (*methodTable)(typ).dynamicType
	}
	p := o.plans.of(typeAt(typ))
	if o.plans.purpose == forKeys && p.refusal() != nil {
		panic(within(p.refusal(), o.path+".("+p.typ.String()+")", p.typ))
	}
	if p.direct {
		return p, unsafe.Pointer(&h.data)
	}
	return p, h.data
}

func isDirect(t reflect.Type) bool {
	if t.Size() != unsafe.Sizeof(uintptr(0)) || t.Kind() == reflect.Interface {
		return false
	}
	zero := reflect.Zero(t).Interface()
	return (*interfaceHeader)(unsafe.Pointer(&zero)).data == nil
}

func typeAddress(t reflect.Type) unsafe.Pointer { return (*interfaceHeader)(unsafe.Pointer(&t)).data }

func typeAt(address unsafe.Pointer) reflect.Type { return reflect.TypeOf(pack(address, nil)) }

func pack(typ, data unsafe.Pointer) (v any) {
	*(*interfaceHeader)(unsafe.Pointer(&v)) = interfaceHeader{typ, data}
	return v
}

// pointer returns the address as a typed pointer. It is reflect.NewAt without the look-up.
func (p *plan) pointer(at unsafe.Pointer) any { return pack(p.pointerType(), at) }

// value returns the settable value at the address.
func (p *plan) value(at unsafe.Pointer) reflect.Value { return reflect.ValueOf(p.pointer(at)).Elem() }

// allocate returns n zero values. Its address is not nil, even if n is 0.
func (p *plan) allocate(n int) run { return run{newArray(typeAddress(p.typ), n), n} }

// newArray is reflect.MakeSlice without a second allocation for the header.
// The runtime promises to keep it: see go.dev/issue/67401.
//
//go:linkname newArray reflect.unsafe_NewArray
func newArray(typ unsafe.Pointer, n int) unsafe.Pointer
