package codec

import "unsafe"

// Records are encoded level by level, and on a cyclic value each level can be
// wider than the last, so memory would run out long before MaxDepth is reached.
// Values that could be cyclic are therefore first walked depth first.

// A trail finds cycles by Brent's method: it remembers one place on the current
// path, and moves it down whenever the depth doubles.
type trail struct {
	depth int
	plan  *plan
	place run
}

func (t trail) enter(p *plan, place run) (trail, error) {
	if t.plan == p && t.place == place {
		return t, &Error{Type: p.typ, Reason: `the value is cyclic, and a record must be a tree; tag back pointers with iskra:"-"`}
	}
	if t.depth++; t.depth > MaxDepth {
		return t, tooDeep(p.typ)
	}
	if t.depth&(t.depth-1) == 0 {
		t.plan, t.place = p, place
	}
	return t, nil
}

func (p *plan) checkAcyclic(values run, t trail) error {
	if !p.open || values.n == 0 {
		return nil
	}
	t, err := t.enter(p, values)
	if err != nil {
		return err
	}
	return p.checkFields(values, t)
}

func (p *plan) checkFields(values run, t trail) error {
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
	case opArray, opSlice, opPointer:
		return o.elem.checkAcyclic(o.elements(at), t)
	case opInterface:
		if p, value := o.dynamic(at); p != nil {
			return p.checkAcyclic(run{value, 1}, t)
		}
	case opMap:
		return o.checkEntries(at, t)
	}
	return nil
}

// checkEntries puts the map itself on the trail, since its entries are only copies.
func (o *op) checkEntries(at unsafe.Pointer, t trail) error {
	if o.mapAt(at).Len() == 0 {
		return nil
	}
	t, err := t.enter(o.owner, run{at: pointerAt(at)})
	if err != nil {
		return err
	}
	for key, value := range o.eachEntry(at) {
		if err := o.key.checkFields(run{key, 1}, t); err != nil {
			return err
		}
		if err := o.elem.checkFields(run{value, 1}, t); err != nil {
			return err
		}
	}
	return nil
}
