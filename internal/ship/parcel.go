package ship

import (
	"reflect"
	"sync"

	"github.com/iskra-engine/iskra/internal/ship/manifest"
)

// Instrumented reports whether this binary was built by `iskra build`.
func Instrumented() bool { return len(manifest.Packages()) > 0 }

// Reach says how far a parcel may have to go.
type Reach int

const (
	InProcess Reach = iota
	Cluster
)

// An Anchor is a field that is never encoded and arrives zero. A [Parcel] or
// [Globals] that met it keeps Value reachable.
type Anchor struct {
	Value any `iskra:"-"`
}

// DriverOnly marks a type that must not be packed, and any struct with a field
// of that type. The method is called on a zero value, and returns the reason
// and the remedy.
type DriverOnly interface{ DriverOnly() string }

// A Parcel is a snapshot of a value. It is safe for concurrent use.
type Parcel struct {
	plain unencoded

	data []byte
	// immutable says that no task could change what data decodes to.
	immutable bool
	// common holds the values that data refers to by number. Even where each
	// task needs its own copy of the rest, no task can change these.
	common      []byte
	commonCount int

	globals GlobalSet
	anchors []any `iskra:"-"`

	opened struct {
		once   sync.Once
		value  any
		common []reflect.Value
		err    error
	} `iskra:"-"`
}

// unencoded is the content of a parcel that cannot leave its process.
type unencoded struct {
	present bool
	value   any
}

// Pack takes a snapshot of v, or refuses with the variable, file and line of
// what cannot be shipped.
//
// If the binary is not instrumented, then a parcel that stays in the process is
// v itself, and one for a cluster may hold only the explicit form.
func Pack(v any, reach Reach) (*Parcel, error) {
	if reach == InProcess && !Instrumented() {
		return &Parcel{plain: unencoded{true, v}}, nil
	}
	root := reflect.ValueOf(&v).Elem()
	s, err := surveyOf(part{value: root, mode: writable, explicit: true}, true)
	if err != nil {
		return nil, err
	}
	p := &Parcel{immutable: !s.mutable, globals: s.globals.Union(program().ambient), anchors: s.anchors}
	w := newWriter()
	if !p.immutable {
		w.common, w.sharesCaptures = newWriter(), !s.entangled
	}
	if p.data, err = w.all(root); err != nil {
		return nil, err
	}
	if w.commonCount > 0 {
		p.commonCount = w.commonCount
		if p.common, err = w.common.finish(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Open returns the packed value. No change that the caller makes to it is seen
// by another caller, except to the parts that the packed code only reads, which
// are decoded once.
func (p *Parcel) Open() (any, error) {
	if p.plain.present {
		return p.plain.value, nil
	}
	p.opened.once.Do(func() {
		if p.immutable {
			p.opened.value, p.opened.err = p.decode()
		} else {
			p.opened.common, p.opened.err = readCommon(p.common, p.commonCount)
		}
	})
	if p.immutable || p.opened.err != nil {
		return p.opened.value, p.opened.err
	}
	return p.decode()
}

func (p *Parcel) decode() (v any, err error) {
	r := newReader(p.data)
	r.common = p.opened.common
	if err := r.all(reflect.ValueOf(&v).Elem()); err != nil {
		return nil, err
	}
	return v, nil
}

// Globals returns the application's package-level variables that the parcel's
// functions and methods reach.
func (p *Parcel) Globals() GlobalSet { return p.globals }

// Marshal encodes one of the engine's own structs. Any [Parcel] or [Globals] in
// it travels unopened. Shared pointers stay shared, and pointers to the
// engine's structs may form chains of any length.
func Marshal[T any](v T) ([]byte, error) { return newWriter().all(reflect.ValueOf(&v).Elem()) }

// Unmarshal decodes what [Marshal] made of a T.
func Unmarshal[T any](data []byte) (T, error) {
	var v, zero T
	if err := newReader(data).all(reflect.ValueOf(&v).Elem()); err != nil {
		return zero, err
	}
	return v, nil
}
