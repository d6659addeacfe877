package codec

import (
	"reflect"
	"sync"
	"unsafe"
)

// A plan describes the values of one type. Structs are flattened into it, so
// only references and arrays lead to other plans. It never changes once published.
type plan struct {
	typ  reflect.Type
	size uintptr

	fields []op   // one for each leaf, in declaration order
	ops    []op   // fields, with adjacent numbers merged into opBytes
	parts  []part // the structs nested in this one

	minBytes int  // what a value takes at least, not counting what it refers to
	flat     bool // a value is encoded by copying its memory
	dense    bool // flat, and without padding
	mutable  bool // a copy shares memory that can be changed
	open     bool // the type alone does not bound how deeply values nest
	omits    bool // a field is left out
	direct   bool // an interface holds the value itself rather than its address

	pointerType func() unsafe.Pointer
	refusal     func() error // why some value of the type could be refused, or nil
}

type part struct {
	offset uintptr
	plan   *plan
}

// An op handles the memory at one offset in a value.
type op struct {
	kind   opKind
	offset uintptr
	size   uintptr
	path   string // from the value to this leaf
	owner  *plan  // of the leaf's own type

	elem   *plan     // opArray, opSlice, opPointer, opMap
	key    *plan     // opMap
	count  int       // opArray
	reason string    // opRefused
	plans  *planner  // the source of the plans of dynamic types
	itabs  *sync.Map // opInterface with methods: *plan to method table
}

type opKind uint8

const (
	opUint opKind = iota // also bool
	opInt
	opFloat // a complex number is two
	opBytes
	opString
	opArray
	opSlice
	opPointer
	opMap
	opInterface
	opTime
	opLocation // *time.Location
	opType     // the pointer inside a reflect.Type
	opSentinel // the pointer that errors.New returns
	opMarshaler
	opExtension
	opRefused
)

func (k opKind) isNumber() bool { return k <= opFloat }

// copied reports whether the op is encoded by copying its memory.
func (o *op) copied() bool { return o.kind.isNumber() || o.kind == opArray && o.elem.dense }

// step names the way from a value to the elements of o.
func (o *op) step() string {
	switch o.kind {
	case opArray, opSlice, opMap:
		return o.path + "[]"
	}
	return o.path
}

// blame attributes err, met in o or in its elements, to its place in the value.
func (o *op) blame(err error) error { return within(err, o.step(), o.owner.typ) }

// summarise derives the rest of a plan from its fields. complete says that no
// field was dropped.
func (p *plan) summarise(complete, copyPadding bool) {
	p.flat = complete && p.size > 0
	var copiedBytes uintptr
	for _, f := range p.fields {
		p.mutable = p.mutable || f.mutable()
		p.minBytes += f.minBytes()
		if !f.copied() {
			p.flat = p.flat && f.kind == opArray && f.elem.flat
			p.ops = append(p.ops, f)
			continue
		}
		copiedBytes += f.size
		if last := len(p.ops) - 1; last >= 0 && p.ops[last].kind == opBytes && p.ops[last].offset+p.ops[last].size == f.offset {
			p.ops[last].size += f.size
		} else {
			p.ops = append(p.ops, op{kind: opBytes, offset: f.offset, size: f.size, path: f.path, owner: f.owner})
		}
	}
	p.dense = p.flat && copiedBytes == p.size
	p.flat = p.dense || p.flat && copyPadding
	if p.flat {
		p.ops = []op{{kind: opBytes, size: p.size, owner: p}}
		p.minBytes = int(p.size)
	}
}

func (o *op) minBytes() int {
	switch {
	case o.copied():
		return int(o.size)
	case o.kind == opArray:
		return o.count * o.elem.minBytes
	case o.kind == opRefused, o.kind == opExtension:
		return 0
	}
	return 1
}

func (o *op) mutable() bool {
	switch o.kind {
	case opSlice, opPointer, opMap, opInterface:
		return true
	case opArray:
		return o.elem.mutable
	case opMarshaler:
		return memoryPlans.of(o.owner.typ).mutable
	}
	return false
}

// findRefusal returns an error for the first refused type that p can reach.
func (p *plan) findRefusal(seen map[*plan]bool) error {
	if p == nil || seen[p] {
		return nil
	}
	seen[p] = true
	for i := range p.fields {
		o := &p.fields[i]
		if o.kind == opRefused {
			return o.blame(o.refuse())
		}
		for _, next := range []*plan{o.key, o.elem} {
			if err := next.findRefusal(seen); err != nil {
				return o.blame(err)
			}
		}
	}
	return nil
}

func (o *op) refuse() error { return &Error{Type: o.owner.typ, Reason: o.reason} }
