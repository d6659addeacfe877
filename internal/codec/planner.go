package codec

import (
	"reflect"
	"sync"
	"unsafe"
)

// A purpose decides which types get special treatment in a plan.
type purpose uint8

const (
	forRecords purpose = iota
	forGraphs
	forKeys
	forMemory // the value as it lies in memory, with nothing skipped
)

// A planner makes and caches the plans for one purpose.
type planner struct {
	purpose   purpose
	extension Extension

	compiling sync.Mutex
	plans     sync.Map // typeAddress to *plan
}

var (
	recordPlans = &planner{purpose: forRecords}
	keyPlans    = &planner{purpose: forKeys}
	memoryPlans = &planner{purpose: forMemory}
)

func (pl *planner) cached(t reflect.Type) *plan {
	found, _ := pl.plans.Load(typeAddress(t))
	p, _ := found.(*plan)
	return p
}

func (pl *planner) of(t reflect.Type) *plan {
	if p := pl.cached(t); p != nil {
		return p
	}
	pl.compiling.Lock()
	defer pl.compiling.Unlock()
	c := compilation{planner: pl, drafts: map[reflect.Type]*draft{}}
	root := c.declare(t)
	for i := 0; i < len(c.declared); i++ {
		c.define(c.declared[i])
	}
	for _, p := range c.declared {
		c.markOpen(p)
	}
	for _, p := range c.declared {
		pl.plans.Store(typeAddress(p.typ), p)
	}
	return root
}

// A compilation makes the plans that one type needs. Types behind references
// are declared at once and defined later, which is what lets types recurse.
type compilation struct {
	*planner
	drafts   map[reflect.Type]*draft
	declared []*plan
}

type draft struct {
	plan                    *plan
	defined, entered, known bool
}

func (c *compilation) declare(t reflect.Type) *plan {
	if p := c.cached(t); p != nil {
		return p
	}
	if d := c.drafts[t]; d != nil {
		return d.plan
	}
	p := &plan{typ: t, size: t.Size(), direct: isDirect(t)}
	p.pointerType = sync.OnceValue(func() unsafe.Pointer { return typeAddress(reflect.PointerTo(t)) })
	p.refusal = sync.OnceValue(func() error { return p.findRefusal(map[*plan]bool{}) })
	c.drafts[t] = &draft{plan: p}
	c.declared = append(c.declared, p)
	return p
}

func (c *compilation) define(p *plan) *plan {
	d := c.drafts[p.typ]
	if d == nil || d.defined {
		return p
	}
	d.defined = true
	complete := true
	leaf := op{size: p.size, owner: p, plans: c.planner}
	switch t := p.typ; {
	case c.special(t, &leaf):
		p.fields = []op{leaf}
	case t.Kind() == reflect.Struct:
		complete = c.flatten(p)
	default:
		p.fields = c.leaves(t, leaf)
	}
	// Padding would make equal graphs differ; in records it buys a single copy.
	p.summarise(complete, c.purpose != forGraphs)
	return p
}

// flatten adds the fields of a struct to its plan, and reports whether copying
// the struct's memory would still leave out everything that must arrive zero.
func (c *compilation) flatten(p *plan) (complete bool) {
	complete = true
	for f := range p.typ.Fields() {
		t := fieldType(p.typ, f)
		if f.Name == "_" || c.purpose != forMemory && isSkipped(p.typ, f) {
			complete = complete && (t.Size() == 0 || f.Name == "_" && isPointerFree(t))
			p.omits = p.omits || f.Name != "_"
			continue
		}
		inner := c.define(c.declare(t))
		complete = complete && (t.Size() == 0 || inner.flat)
		p.omits = p.omits || inner.omits
		for _, o := range inner.fields {
			o.offset += f.Offset
			o.path = "." + f.Name + o.path
			p.fields = append(p.fields, o)
		}
		if t.Kind() == reflect.Struct {
			p.parts = append(p.parts, part{f.Offset, inner})
			for _, nested := range inner.parts {
				p.parts = append(p.parts, part{f.Offset + nested.offset, nested.plan})
			}
		}
	}
	return complete
}

// leaves completes o for a type that is neither special nor a struct.
func (c *compilation) leaves(t reflect.Type, o op) []op {
	switch t.Kind() {
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		o.kind = opInt
	case reflect.Float32, reflect.Float64:
		o.kind = opFloat
	case reflect.Complex64, reflect.Complex128:
		o.kind, o.size = opFloat, o.size/2
		imaginary := o
		imaginary.offset = o.size
		return []op{o, imaginary}
	case reflect.String:
		o.kind = opString
	case reflect.Array:
		if t.Len() == 0 {
			return nil
		}
		o.kind, o.count, o.elem = opArray, t.Len(), c.define(c.declare(t.Elem()))
	case reflect.Slice:
		o.kind, o.elem = opSlice, c.declare(t.Elem())
	case reflect.Pointer:
		o.kind, o.elem = opPointer, c.declare(t.Elem())
	case reflect.Map:
		o.kind, o.key, o.elem = opMap, c.declare(t.Key()), c.declare(t.Elem())
	case reflect.Interface:
		o.kind = opInterface
		if t.NumMethod() > 0 {
			o.itabs = new(sync.Map)
		}
	default:
		o.kind = opUint
	}
	return []op{o}
}

// markOpen sets and returns p.open. A plan met again while it is being visited
// lies on a cycle, and so does everything between the two visits.
func (c *compilation) markOpen(p *plan) bool {
	if p == nil {
		return false
	}
	d := c.drafts[p.typ]
	if d == nil || d.known {
		return p.open
	}
	if d.entered {
		return true
	}
	d.entered = true
	for _, o := range p.fields {
		if o.kind == opInterface || o.kind == opExtension || c.markOpen(o.key) || c.markOpen(o.elem) {
			p.open = true
		}
	}
	d.known = true
	return p.open
}
