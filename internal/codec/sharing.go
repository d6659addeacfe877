package codec

import "unsafe"

// In a graph, each reference that may be shared starts with a tag: 0 when its
// usual form follows, and otherwise 1 plus the number of the object it repeats.
// Both sides number objects in the order they meet them. References are
// followed depth first, so an extension sees an unfinished object only on a cycle.

// An object is the target of a pointer, map or slice.
type object struct {
	run
	kind      opKind
	key, elem *plan
}

// shared reports whether the targets of o keep their identity. Slices do only
// where they could close a cycle, since matrices have a great many of them.
func (o *op) shared() bool {
	if o.plans.purpose != forGraphs {
		return false
	}
	return o.kind == opPointer || o.kind == opMap || o.kind == opSentinel || o.kind == opSlice && o.elem.open
}

func (o *op) object(at unsafe.Pointer) object { return object{o.elements(at), o.kind, o.key, o.elem} }

// withParts yields the object, then the structs inside it that what it refers
// to could point back at, as the elements of a container/list do at its root.
func (obj object) withParts(yield func(object) bool) {
	if !yield(obj) || obj.kind != opPointer {
		return
	}
	for _, part := range obj.elem.parts {
		if part.plan.open && !yield(object{run: obj.field(part.offset), kind: opPointer, elem: part.plan}) {
			return
		}
	}
}

// backReference writes the tag, and reports whether that is all there is to write.
func (e *Encoder) backReference(o *op, at unsafe.Pointer) bool {
	target := o.object(at)
	if id, ok := e.objects[target]; ok {
		e.Uint(1 + id)
		return true
	}
	e.Uint(0)
	if target.n == 0 {
		return false
	}
	if e.objects == nil {
		e.objects = map[object]uint64{}
	}
	for obj := range target.withParts {
		e.objects[obj] = e.nextID
		e.nextID++
	}
	return false
}

func (d *Decoder) backReference(o *op, at unsafe.Pointer) bool {
	tag := d.Uint()
	if tag == 0 {
		return false
	}
	if tag > uint64(len(d.objects)) {
		d.corrupt()
	} else if obj := d.objects[tag-1]; obj.kind != o.kind || obj.key != o.key || obj.elem != o.elem {
		d.corrupt()
	} else {
		o.setElements(at, obj.run)
	}
	return true
}

// remember numbers the new target of the reference at the address. It must come
// before the target's content is read, which may refer back to it.
func (d *Decoder) remember(o *op, at unsafe.Pointer) {
	if target := o.object(at); target.n > 0 {
		for obj := range target.withParts {
			d.objects = append(d.objects, obj)
		}
	}
}

func (d *Decoder) sharedElements(o *op, at unsafe.Pointer) error {
	n, isNil := d.length(o)
	if isNil {
		return d.err
	}
	elements := o.elem.allocate(n)
	o.setElements(at, elements)
	d.remember(o, at)
	return d.run(o.elem, elements)
}
