package codec

import (
	"context"
	"encoding"
	"errors"
	"reflect"
	"strings"
	"time"
)

var (
	timeType        = reflect.TypeFor[time.Time]()
	locationType    = reflect.TypeFor[*time.Location]()
	rtypeType       = reflect.TypeOf(timeType)
	sentinelType    = reflect.TypeOf(errors.ErrUnsupported)
	contextType     = reflect.TypeFor[context.Context]()
	marshalerType   = reflect.TypeFor[encoding.BinaryMarshaler]()
	unmarshalerType = reflect.TypeFor[encoding.BinaryUnmarshaler]()
)

// special completes o if t is not simply taken apart according to its kind.
func (c *compilation) special(t reflect.Type, o *op) bool {
	encodes := c.purpose == forRecords || c.purpose == forGraphs
	switch {
	case c.extension != nil && c.extension.Claims(t):
		o.kind = opExtension
	case t.Kind() == reflect.Struct && t.ConvertibleTo(timeType):
		o.kind = opTime
	case c.purpose == forKeys && t.Kind() == reflect.Pointer:
		o.kind, o.reason = opRefused, "a pointer cannot be part of a key, since its address means nothing in another process; use the value it points to"
	case c.purpose == forKeys && t.Kind() == reflect.Map:
		o.kind, o.reason = opRefused, "a map cannot be part of a key; use a sorted slice"
	case t == locationType:
		o.kind = opLocation
	case t == rtypeType:
		o.kind = opType
	case encodes && t == sentinelType:
		o.kind, o.elem = opSentinel, c.declare(t.Elem())
	case encodes && marshalsItself(t):
		o.kind = opMarshaler
	default:
		o.kind, o.reason = opRefused, whyLocal(t)
		return o.reason != ""
	}
	return true
}

// whyLocal explains why values of t cannot leave their process, or returns "".
func whyLocal(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Chan:
		return "a channel cannot leave its process"
	case reflect.Func:
		return "a function cannot be encoded as data"
	case reflect.UnsafePointer:
		return "an unsafe.Pointer cannot leave its process"
	}
	if t == contextType || t.PkgPath() == "context" && reflect.PointerTo(t).Implements(contextType) {
		return "a context cannot leave its process"
	}
	switch genericName(t) {
	case "os.File", "os.Root", "os.Process", "net.netFD", "internal/poll.FD":
		return "an open file, connection or process cannot leave its process; open it where it is used"
	case "sync.WaitGroup", "sync.Cond":
		return "goroutines in different processes cannot wait for each other"
	case "sync.Map":
		return "a sync.Map cannot be encoded; use a plain map"
	case "unique.Handle", "weak.Pointer":
		return "a handle means nothing in another process; use the value it stands for"
	case "reflect.Value":
		return "a reflect.Value cannot be encoded; use the value it holds"
	}
	return ""
}

// genericName is the import path and name of t, without type arguments.
func genericName(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return t.PkgPath() + "." + name
}

// isSkipped reports whether a field of the struct t is left out and arrives zero.
func isSkipped(t reflect.Type, f reflect.StructField) bool {
	switch genericName(t) {
	case "sync.Mutex", "sync.RWMutex":
		return true
	case "sync.Pool":
		return f.Name != "New"
	case "strings.Builder":
		return f.Name == "addr" // points at the builder itself, and is set again on first use
	}
	return f.Tag.Get("iskra") == "-"
}

// fieldType is the type of a field of the struct t, seeing through the
// unsafe.Pointer in which an atomic.Pointer[T] keeps its *T.
func fieldType(t reflect.Type, f reflect.StructField) reflect.Type {
	if f.Type.Kind() == reflect.UnsafePointer && genericName(t) == "sync/atomic.Pointer" {
		return t.Field(0).Type.Elem() // _ [0]*T
	}
	return f.Type
}

// marshalsItself reports whether t has a pair of marshaling methods that are
// surely its own. A promoted method would drop the other fields, and reflection
// cannot tell it from one that overrides it.
func marshalsItself(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface {
		return false
	}
	if p := reflect.PointerTo(t); !p.Implements(marshalerType) || !p.Implements(unmarshalerType) {
		return false
	}
	if t.Kind() != reflect.Struct {
		return true
	}
	for f := range t.Fields() {
		for _, embedded := range []reflect.Type{f.Type, reflect.PointerTo(f.Type)} {
			if f.Anonymous && (embedded.Implements(marshalerType) || embedded.Implements(unmarshalerType)) {
				return false
			}
		}
	}
	return true
}

func isPointerFree(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() == 0 || isPointerFree(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !isPointerFree(f.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128
}
