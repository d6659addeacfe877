package ship

import (
	"fmt"
	"reflect"
	"unicode"
	"unsafe"

	"github.com/iskra-engine/iskra/internal/ship/manifest"
)

// A survey looks through a value before it is encoded.
type survey struct {
	globals GlobalSet
	anchors []any

	// mutable says that a task could change some memory in the value.
	mutable bool
	// entangled says that read-only captures cannot be decoded apart from the
	// rest, because they share memory with it or hold closures.
	entangled bool

	sure  bool // the functions in the value are meant to be called
	seen  map[object]mode
	queue []part
}

// A mode says what tasks may do with a part, given the way it was reached.
type mode uint8

const (
	writable mode = 1 << iota
	readOnly
	common // read-only, and in a capture that is a candidate for Parcel.common
)

// An object is the target of a pointer, map or slice.
type object struct {
	address unsafe.Pointer
	typ     reflect.Type
	length  int
}

// A part is an addressable value that is waiting to be looked at.
type part struct {
	value reflect.Value
	path  *path
	mode  mode
	// explicit says that the engine holds it directly rather than in a closure,
	// so that nothing is known about which of its methods will be called.
	explicit bool
}

func (p part) with(value reflect.Value, field string) part {
	p.value = value
	if field != "" {
		p.path = p.path.then(field)
	}
	return p
}

func surveyOf(root part, sure bool) (*survey, error) {
	s := &survey{sure: sure, seen: map[object]mode{}, queue: []part{root}}
	for len(s.queue) > 0 {
		next := s.queue[len(s.queue)-1]
		s.queue = s.queue[:len(s.queue)-1]
		if err := s.visit(next); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// visit recurses only as deep as types nest. Whatever lies behind a reference is queued.
func (s *survey) visit(p part) error {
	v, t := p.value, p.value.Type()
	tr := traitsOf(t)
	if tr.refusal != "" {
		return p.path.refuse(t, tr.refusal)
	}
	if p.explicit {
		for _, method := range tr.methods {
			if unicode.IsUpper([]rune(method.Method)[0]) {
				s.globals = s.globals.Union(method.maybe())
			}
		}
	}
	if tr.opaque {
		s.mutable = s.mutable || tr.references && p.mode == writable
		return nil
	}
	switch t.Kind() {
	case reflect.Struct:
		return s.visitStruct(p, tr)
	case reflect.Array:
		return s.visitElements(p)
	}
	if v.IsNil() {
		return nil
	}
	switch t.Kind() {
	case reflect.Chan:
		return p.path.refuse(t, channelRefusal)
	case reflect.Func:
		return s.visitFunc(p)
	case reflect.Interface:
		return s.visitInterface(p)
	case reflect.Pointer:
		return s.visitPointer(p)
	case reflect.Map:
		if s.enter(p, 0) {
			s.queueEntries(p)
		}
	case reflect.Slice:
		if v.Len() > 0 && s.enter(p, v.Len()) {
			for i := range v.Len() {
				s.queue = append(s.queue, p.with(v.Index(i), "[]"))
			}
		}
	}
	return nil
}

// enter notes that a reference is followed, and reports whether that is news.
func (s *survey) enter(p part, length int) bool {
	s.mutable = s.mutable || p.mode == writable
	target := object{p.value.UnsafePointer(), p.value.Type(), length}
	before := s.seen[target]
	modes := before | p.mode
	s.seen[target] = modes
	s.entangled = s.entangled || modes&common != 0 && modes != common
	return modes != before
}

func (s *survey) visitStruct(p part, tr *traits) error {
	t := p.value.Type()
	if t == anchorType {
		s.anchors = append(s.anchors, p.value.Interface())
	}
	for _, i := range tr.fields {
		field := p.value.Field(i)
		field = reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem() // as if exported
		if err := s.visit(p.with(field, t.Field(i).Name)); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) visitElements(p part) error {
	for i := range p.value.Len() {
		if err := s.visit(p.with(p.value.Index(i), "[]")); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) queueEntries(p part) {
	t := p.value.Type()
	skipKeys, skipValues := traitsOf(t.Key()).opaque, traitsOf(t.Elem()).opaque
	if skipKeys && skipValues {
		return
	}
	p.path = p.path.then("[]")
	for it := p.value.MapRange(); it.Next(); {
		if !skipKeys {
			s.queue = append(s.queue, p.with(addressable(it.Key()), ""))
		}
		if !skipValues {
			s.queue = append(s.queue, p.with(addressable(it.Value()), ""))
		}
	}
}

func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func (s *survey) visitPointer(p part) error {
	t := p.value.Type()
	switch elem := traitsOf(t.Elem()); {
	case t == fileType && streamNumber(p.value) >= 0:
		return nil
	case t == parcelType:
		inner := p.value.Interface().(*Parcel)
		s.globals, s.anchors = s.globals.Union(inner.globals), append(s.anchors, inner.anchors...)
		return nil
	case elem.refusal != "":
		return p.path.refuse(t, elem.refusal)
	case elem.handle:
		p.mode = readOnly
	}
	if s.enter(p, 1) {
		s.queue = append(s.queue, p.with(p.value.Elem(), ""))
	}
	return nil
}

func (s *survey) visitInterface(p part) error {
	slot, value := p.value.Type(), p.value.Elem()
	if slot == errorType {
		if program().sentinel(value.Interface().(error)) >= 0 {
			return nil
		}
		if p.mode == writable {
			p.mode = readOnly
		}
	}
	receiver := value.Type()
	if receiver.Kind() == reflect.Pointer {
		receiver = receiver.Elem()
	}
	for _, method := range program().methods[baseName(receiver)] {
		if _, ok := slot.MethodByName(method.Method); ok {
			if err := s.call(method, p.explicit); err != nil {
				return err
			}
		}
	}
	s.queue = append(s.queue, p.with(addressable(value), ""))
	return nil
}

// call adds what a unit reaches.
func (s *survey) call(u *unit, sure bool) (err error) {
	set := u.maybe()
	if sure && s.sure {
		set, err = u.surely()
	}
	s.globals = s.globals.Union(set)
	return err
}

func (s *survey) visitFunc(p part) error {
	f, err := dissect(p.value)
	if err != nil {
		return p.path.refuse(p.value.Type(), err.Error())
	}
	if f.unit == nil {
		return nil
	}
	if err := s.call(f.unit, true); err != nil || f.env == nil {
		return err
	}
	s.entangled = s.entangled || p.mode == common
	if s.seen[object{address: f.address}] != 0 {
		return nil
	}
	s.seen[object{address: f.address}] = readOnly

	for use, value := range f.captures {
		capture := part{value: value, mode: writable, path: &path{parent: p.path, capture: use, closure: f.unit}}
		switch {
		case use.Access == manifest.Assigns:
			return fmt.Errorf("cannot ship %s: it assigns to the captured variable %s at %s; %s",
				p.path.describeClosure(f.unit), use.Name, use.Pos, useAnAccumulator)
		case isCommon(use, value.Type()):
			capture.mode = common
		case use.Access == manifest.Reads:
			capture.mode = readOnly
		}
		s.queue = append(s.queue, capture)
	}
	return nil
}

// isCommon reports whether a capture can be decoded once for all tasks, and is worth it.
func isCommon(use *manifest.Use, t reflect.Type) bool {
	return use.Access == manifest.Reads && t.Kind() > reflect.Complex128 && !traitsOf(t).funcs
}
