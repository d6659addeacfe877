package ship

import (
	"cmp"
	"reflect"
	"unsafe"

	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/ship/manifest"
)

// A reader decodes what a [writer] wrote.
type reader struct {
	*codec.Decoder
	later  []postponed
	common []reflect.Value
}

func newReader(data []byte) *reader {
	r := new(reader)
	r.Decoder = dialect.NewDecoder(data, r)
	return r
}

func (r *reader) all(v reflect.Value) error {
	if err := r.Value(v); err != nil {
		return err
	}
	return r.finish()
}

func readCommon(data []byte, count int) ([]reflect.Value, error) {
	r := newReader(data)
	var values []reflect.Value
	for range count {
		t, err := r.Type()
		if t == nil {
			return nil, cmp.Or(err, codec.ErrCorrupt)
		}
		v := reflect.New(t).Elem()
		if err := r.Value(v); err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, r.finish()
}

func (r *reader) finish() error {
	for i := 0; i < len(r.later); i++ {
		var err error
		if next := r.later[i]; next.pointer.IsValid() {
			err = r.Value(target(next.pointer))
		} else {
			err = r.captures(&next.closure)
		}
		if err != nil {
			return err
		}
	}
	return r.Err()
}

func (r *reader) read(v reflect.Value) error {
	t := v.Type()
	if t == unencodedType {
		return nil
	}
	tag := r.Uint()
	switch {
	case t == errorType:
		return r.errorValue(v, tag)
	case tag == tagNil:
		return r.Err()
	case t == fileType:
		if tag >= uint64(len(standardStreams)) {
			return codec.ErrCorrupt
		}
		return set(v, reflect.ValueOf(*standardStreams[tag]))
	case t.Kind() == reflect.Func:
		return r.function(v, tag)
	case tag == tagNew:
		pointer := reflect.New(t.Elem())
		r.later = append(r.later, postponed{pointer: pointer})
		return set(v, pointer)
	case tag == tagCommon:
		return r.commonValue(v, r.Uint())
	case tag-tagRepeat < uint64(len(r.later)):
		return set(v, r.later[tag-tagRepeat].pointer)
	}
	return codec.ErrCorrupt
}

func set(v, to reflect.Value) error {
	if !to.IsValid() || !to.Type().AssignableTo(v.Type()) {
		return codec.ErrCorrupt
	}
	v.Set(to)
	return nil
}

func (r *reader) errorValue(v reflect.Value, tag uint64) error {
	if tag > 0 {
		if sentinels := program().sentinels; tag <= uint64(len(sentinels)) {
			return set(v, reflect.ValueOf(sentinels[tag-1]))
		}
		return codec.ErrCorrupt
	}
	var boxed any
	if err := r.Value(reflect.ValueOf(&boxed).Elem()); err != nil || boxed == nil {
		return err
	}
	return set(v, reflect.ValueOf(boxed))
}

func (r *reader) commonValue(v reflect.Value, number uint64) error {
	if number >= uint64(len(r.common)) {
		return codec.ErrCorrupt
	}
	return set(v, r.common[number])
}

func (r *reader) function(v reflect.Value, tag uint64) (err error) {
	var address unsafe.Pointer
	switch {
	case tag == tagStatic:
		address = r.address()
	case tag == tagClosure:
		address = r.closure()
	case tag-tagRepeat < uint64(len(r.later)):
		address = r.later[tag-tagRepeat].closure.address
	}
	if address == nil || r.Err() != nil {
		return codec.ErrCorrupt
	}
	*funcAt(v) = address
	return nil
}

func (r *reader) address() unsafe.Pointer {
	address, _ := codec.Address(int64(r.Uint()))
	return address
}

// closure returns a funcval whose captures are still to be read, or nil.
func (r *reader) closure() unsafe.Pointer {
	units, number := program().units, r.Uint()
	if number >= uint64(len(units)) {
		return nil
	}
	u := units[number]
	made := &funcval{code: r.address()}
	if u.Generic {
		made.dictionary = r.address()
	}
	t, _ := r.Type()
	if t == nil || t.Kind() != reflect.Pointer || made.code == nil {
		return nil
	}
	made.env = (*any)(reflect.New(t.Elem()).UnsafePointer())
	*made.env = reflect.Zero(t).Interface()

	// This process may never have made such a closure itself, yet have to encode this one.
	if code := uintptr(made.code); !manifest.Noted(code) {
		manifest.Note(code, manifest.Code{Site: u.ID, HasEnv: true})
	}
	r.later = append(r.later, postponed{closure: function{unsafe.Pointer(made), u, *made}})
	return unsafe.Pointer(made)
}

func (r *reader) captures(f *function) error {
	for _, value := range f.captures {
		var err error
		if tag := r.Uint(); tag > 0 {
			err = r.commonValue(value, tag-1)
		} else {
			err = r.Value(value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
