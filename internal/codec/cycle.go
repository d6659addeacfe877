package codec

import "unsafe"

// Records are encoded level by level, and on a cyclic value each level can be
// wider than the last, so memory would run out long before MaxDepth is reached.
// Values that could be cyclic are therefore first walked depth first.

// A trail finds cycles by Brent's method: it remembers one reference on the
// current path, and moves on to a later one whenever the path doubles.
type trail struct {
	depth, references int
	remembered        object
}

func (p *plan) checkAcyclic(values run, t trail) error {
	if !p.open || values.n == 0 {
		return nil
	}
	if t.depth++; t.depth > MaxDepth {
		return tooDeep(p.typ)
	}
	for i := range values.n {
		for j := range p.ops {
			o := &p.ops[j]
			if !o.owner.open {
				continue
			}
			if err := o.checkAcyclic(unsafe.Add(values.index(i, p.size), o.offset), t); err != nil {
				return o.blame(err)
			}
		}
	}
	return nil
}

func (o *op) checkAcyclic(at unsafe.Pointer, t trail) error {
	switch o.kind {
	case opArray:
		return o.elem.checkAcyclic(o.elements(at), t)
	case opInterface:
		if p, value := o.dynamic(at); p != nil {
			return p.checkAcyclic(run{value, 1}, t)
		}
		return nil
	}
	target := o.object(at)
	if target == t.remembered {
		return &Error{Type: o.owner.typ, Reason: `the value is cyclic, and a record must be a tree; tag back pointers with iskra:"-"`}
	}
	if t.references++; t.references&(t.references-1) == 0 {
		t.remembered = target
	}
	if o.kind == opMap {
		return o.checkEntries(at, t)
	}
	return o.elem.checkAcyclic(target.run, t)
}

func (o *op) checkEntries(at unsafe.Pointer, t trail) error {
	for key, value := range o.eachEntry(at) {
		if err := o.key.checkAcyclic(run{key, 1}, t); err != nil {
			return err
		}
		if err := o.elem.checkAcyclic(run{value, 1}, t); err != nil {
			return err
		}
	}
	return nil
}
