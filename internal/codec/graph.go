package codec

import (
	"reflect"
	"unsafe"
)

// An Extension takes over the encoding of some types in a [Dialect].
type Extension interface {
	// Claims is asked once for each type, before anything else is considered.
	// It must be a pure function of t, and must not use the dialect.
	Claims(t reflect.Type) bool
	// Encode writes v, which is addressable and usable even if it was reached
	// through unexported fields.
	Encode(e *Encoder, v reflect.Value) error
	// Decode reads into v, which is settable and zero.
	Decode(d *Decoder, v reflect.Value) error
}

// A Dialect encodes object graphs for processes that run the same binary.
// It is safe for concurrent use; its encoders and decoders are not.
//
// Cycles, and the sharing of pointers and maps, are kept across all the values
// of one encoder. Overlapping slices, and in general pointers into the middle
// of another value, arrive as separate copies. Nothing decoded aliases the input.
type Dialect struct{ plans planner }

// NewDialect returns a dialect with an extension, which may be nil.
func NewDialect(ext Extension) *Dialect {
	return &Dialect{planner{purpose: forGraphs, extension: ext}}
}

// NewEncoder returns an encoder that carries state for the extension.
func (d *Dialect) NewEncoder(state any) *Encoder { return &Encoder{plans: &d.plans, state: state} }

// NewDecoder returns a decoder of data that carries state for the extension.
func (d *Dialect) NewDecoder(data []byte, state any) *Decoder {
	return &Decoder{plans: &d.plans, state: state, data: data, credit: len(data)}
}

// Marshal encodes one value, with no state.
func (d *Dialect) Marshal[T any](v T) ([]byte, error) { return d.marshal(reflect.ValueOf(&v).Elem()) }

// Unmarshal decodes what Marshal made of a T.
func (d *Dialect) Unmarshal[T any](data []byte) (v T, err error) {
	err = d.unmarshal(data, reflect.ValueOf(&v).Elem())
	return v, err
}

func (d *Dialect) marshal(v reflect.Value) ([]byte, error) {
	e := d.NewEncoder(nil)
	if err := e.Value(v); err != nil {
		return nil, err
	}
	return e.Bytes(), nil
}

func (d *Dialect) unmarshal(data []byte, v reflect.Value) error {
	decoder := d.NewDecoder(data, nil)
	err := decoder.Value(v)
	if err == nil {
		err = within(decoder.finish(), "", v.Type())
	}
	if err != nil {
		v.SetZero()
	}
	return err
}

// State returns what was given to NewEncoder.
func (e *Encoder) State() any { return e.state }

// State returns what was given to NewDecoder.
func (d *Decoder) State() any { return d.state }

// Value writes v but not its type, which the reader must know. If v was reached
// through an unexported field it must be addressable.
func (e *Encoder) Value(v reflect.Value) error {
	if !v.CanAddr() {
		addressable := reflect.New(v.Type()).Elem()
		addressable.Set(v)
		v = addressable
	}
	return e.run(e.plans.of(v.Type()), run{unsafe.Pointer(v.UnsafeAddr()), 1})
}

// Value replaces v, which must be addressable, by the next value.
func (d *Decoder) Value(v reflect.Value) error {
	p, at := d.plans.of(v.Type()), unsafe.Pointer(v.UnsafeAddr())
	p.value(at).SetZero()
	return within(d.run(p, run{at, 1}), "", p.typ)
}
