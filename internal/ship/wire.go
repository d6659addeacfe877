package ship

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/iskra-engine/iskra/internal/codec"
)

// The codec writes everything but these, each of which starts with a number:
//
//	func       0 nil | 1 offset of funcval | 2 unit, code, dictionary, type of env | 3+n as the nth postponed
//	pointer    0 nil | 1 a new one | 2 n, the nth common value | 3+n as the nth postponed
//	error      0 then the value as an any | 1+n the nth of index.sentinels
//	*os.File   an index into standardStreams
//	capture    0 then the value | 1+n the nth common value
//
// The pointers meant here are those to the engine's own structs and to the types
// in twins. What they point to, and the captures of closures, follow the whole
// value in the order they were met. So neither nests, and a lineage may be far
// deeper than the codec would go.
const (
	tagNil = iota
	tagStatic
	tagClosure
	tagRepeat

	tagNew    = tagStatic
	tagCommon = tagClosure
)

// twins have the same fields and no methods. A Regexp's own text form would
// forget that it is POSIX or prefers the longest match.
type (
	regexpTwin   regexp.Regexp
	replacerTwin strings.Replacer
)

var twins = map[reflect.Type]reflect.Type{
	regexpType:   reflect.TypeFor[regexpTwin](),
	replacerType: reflect.TypeFor[replacerTwin](),
}

// target returns what a claimed pointer points to.
func target(pointer reflect.Value) reflect.Value {
	if twin := twins[pointer.Type()]; twin != nil {
		return reflect.NewAt(twin, pointer.UnsafePointer()).Elem()
	}
	return pointer.Elem()
}

// A postponed is a closure, or else a pointer, whose content comes later.
type postponed struct {
	closure function
	pointer reflect.Value
}

type extension struct{}

var dialect = codec.NewDialect(extension{})

func (extension) Claims(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Func:
		return true
	case reflect.Pointer:
		return t == fileType || twins[t] != nil || t.Elem().Kind() == reflect.Struct && isEngineName(t.Elem().PkgPath())
	}
	return t == errorType || t == unencodedType
}

func (extension) Encode(e *codec.Encoder, v reflect.Value) error { return e.State().(*writer).write(v) }
func (extension) Decode(d *codec.Decoder, v reflect.Value) error { return d.State().(*reader).read(v) }
