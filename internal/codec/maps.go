package codec

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"unsafe"
)

// eachEntry yields the addresses of a copy of each key and value of the map at
// the address. The next entry overwrites them.
func (o *op) eachEntry(at unsafe.Pointer) iter.Seq2[unsafe.Pointer, unsafe.Pointer] {
	return func(yield func(key, value unsafe.Pointer) bool) {
		m := o.mapAt(at)
		if m.Len() == 0 {
			return
		}
		keyAt, valueAt := o.key.allocate(1).at, o.elem.allocate(1).at
		key, value := o.key.value(keyAt), o.elem.value(valueAt)
		for it := m.MapRange(); it.Next(); {
			key.SetIterKey(it)
			value.SetIterValue(it)
			if !yield(keyAt, valueAt) {
				return
			}
		}
	}
}

func (o *op) mapAt(at unsafe.Pointer) reflect.Value {
	return reflect.ValueOf(pack(typeAddress(o.owner.typ), pointerAt(at)))
}

// entries writes a map in the order of its keys' hashes, so that equal maps
// give equal bytes.
func (e *Encoder) entries(o *op, at unsafe.Pointer) error {
	m := o.mapAt(at)
	n := m.Len()
	e.length(run{pointerAt(at), n})
	if n == 0 {
		return nil
	}
	type entry struct {
		hash       uint64
		key, value unsafe.Pointer
	}
	keys, values, order := o.key.allocate(n), o.elem.allocate(n), make([]entry, n)
	it := m.MapRange()
	for i := range order {
		if !it.Next() {
			return &Error{Type: o.owner.typ, Reason: "the map changed while it was being encoded"}
		}
		key, value := keys.index(i, o.key.size), values.index(i, o.elem.size)
		o.key.value(key).SetIterKey(it)
		o.elem.value(value).SetIterValue(it)
		order[i] = entry{o.key.hash(hashSeed, key, glance), key, value}
	}
	slices.SortFunc(order, func(a, b entry) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Compare(o.elem.hash(hashSeed, a.value, glance), o.elem.hash(hashSeed, b.value, glance))
	})
	sorted := column{runs: make([]run, n), n: n}
	for i, entry := range order {
		sorted.runs[i] = run{entry.key, 1}
	}
	if err := e.values(o.key, sorted); err != nil {
		return err
	}
	for i, entry := range order {
		sorted.runs[i] = run{entry.value, 1}
	}
	return e.values(o.elem, sorted)
}

func (d *Decoder) entries(o *op, at unsafe.Pointer) error {
	n, isNil := d.length(o)
	if isNil || !d.afford(o.key, uint64(n)) {
		return d.err
	}
	m := reflect.MakeMapWithSize(o.owner.typ, n)
	*(*unsafe.Pointer)(at) = m.UnsafePointer()
	if o.shared() {
		d.remember(o, at)
	}
	keys, values := o.key.allocate(n), o.elem.allocate(n)
	if err := d.run(o.key, keys); err != nil {
		return err
	}
	if err := d.run(o.elem, values); err != nil {
		return err
	}
	return o.insert(m, keys, values)
}

func (o *op) insert(m reflect.Value, keys, values run) (err error) {
	defer catchCorruption(&err) // a damaged interface key may hold an unhashable type
	for i := range keys.n {
		m.SetMapIndex(o.key.value(keys.index(i, o.key.size)), o.elem.value(values.index(i, o.elem.size)))
	}
	return nil
}
