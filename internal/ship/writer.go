package ship

import (
	"errors"
	"reflect"
	"strings"
	"unsafe"

	"github.com/iskra-engine/iskra/internal/codec"
)

// A writer encodes the format in wire.go.
type writer struct {
	*codec.Encoder
	later   []postponed
	numbers map[object]uint64 // indexes into later

	// common, if not nil, takes the values that are decoded once for all tasks.
	common         *writer
	commonCount    int
	sharesCaptures bool
}

func newWriter() *writer {
	w := new(writer)
	w.Encoder = dialect.NewEncoder(w)
	return w
}

// all writes v as the only value.
func (w *writer) all(v reflect.Value) ([]byte, error) {
	if err := w.Value(v); err != nil {
		return nil, err
	}
	return w.finish()
}

// finish writes what was postponed.
func (w *writer) finish() ([]byte, error) {
	for i := 0; i < len(w.later); i++ {
		var err error
		if next := w.later[i]; next.pointer.IsValid() {
			err = w.Value(target(next.pointer))
		} else {
			err = w.captures(&next.closure)
		}
		if err != nil {
			return nil, err
		}
	}
	return w.Bytes(), nil
}

func (w *writer) write(v reflect.Value) error {
	switch t := v.Type(); {
	case t == unencodedType:
		if v.Interface().(unencoded).present {
			return errors.New("a parcel that was packed to stay in its process cannot be encoded")
		}
	case t == errorType:
		err, _ := v.Interface().(error)
		number := program().sentinel(err)
		if w.Uint(uint64(1 + number)); number < 0 {
			boxed := any(err)
			return w.Value(reflect.ValueOf(&boxed).Elem())
		}
	case v.IsNil():
		w.Uint(tagNil)
	case t == fileType:
		if streamNumber(v) < 0 {
			return errors.New(fileRefusal)
		}
		w.Uint(uint64(streamNumber(v)))
	case t.Kind() == reflect.Func:
		return w.function(v)
	case w.common != nil && (t == parcelType || twins[t] != nil):
		w.Uint(tagCommon)
		return w.commonValue(v, 0)
	default:
		if t == replacerType {
			v.Interface().(*strings.Replacer).Replace("") // it changes no more after its first use
		}
		if w.postpone(object{address: v.UnsafePointer(), typ: t}, postponed{pointer: reflect.NewAt(t.Elem(), v.UnsafePointer())}) {
			w.Uint(tagNew)
		}
	}
	return nil
}

// postpone reports whether an object is new, and writes a reference to it if not.
func (w *writer) postpone(key object, content postponed) bool {
	if number, ok := w.numbers[key]; ok {
		w.Uint(tagRepeat + number)
		return false
	}
	if w.numbers == nil {
		w.numbers = map[object]uint64{}
	}
	w.numbers[key] = uint64(len(w.later))
	w.later = append(w.later, content)
	return true
}

func (w *writer) function(v reflect.Value) error {
	f, err := dissect(v)
	switch {
	case err != nil:
		return err
	case f.env == nil:
		w.Uint(tagStatic)
		w.offset(f.address)
	case w.postpone(object{address: f.address}, postponed{closure: f}):
		w.Uint(tagClosure)
		w.Uint(uint64(f.unit.number))
		w.offset(f.code)
		if f.unit.Generic {
			w.offset(f.dictionary)
		}
		return w.Type(reflect.TypeOf(*f.env))
	}
	return nil
}

func (w *writer) offset(static unsafe.Pointer) {
	offset, _ := codec.Offset(static)
	w.Uint(uint64(offset))
}

func (w *writer) captures(f *function) error {
	for use, value := range f.captures {
		var err error
		if w.sharesCaptures && isCommon(use, value.Type()) {
			err = w.commonValue(value, 1)
		} else {
			w.Uint(0)
			err = w.Value(value)
		}
		if err != nil {
			return (&path{capture: use, closure: f.unit}).explain(err)
		}
	}
	return nil
}

// commonValue moves v to the common values, and writes its number plus bias.
func (w *writer) commonValue(v reflect.Value, bias int) error {
	w.Uint(uint64(bias + w.commonCount))
	w.commonCount++
	if err := w.common.Type(v.Type()); err != nil {
		return err
	}
	return w.common.Value(v)
}
