package ship

import (
	"context"
	"encoding"
	"errors"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"
)

var (
	anchorType    = reflect.TypeFor[Anchor]()
	parcelType    = reflect.TypeFor[*Parcel]()
	unencodedType = reflect.TypeFor[unencoded]()
	errorType     = reflect.TypeFor[error]()
	fileType      = reflect.TypeFor[*os.File]()
	regexpType    = reflect.TypeFor[*regexp.Regexp]()
	replacerType  = reflect.TypeFor[*strings.Replacer]()
)

// constantTypes refer to memory, but to none that their users can change.
var constantTypes = map[reflect.Type]bool{
	regexpType:                            true,
	replacerType:                          true,
	reflect.TypeFor[time.Time]():          true,
	reflect.TypeFor[*time.Location]():     true,
	reflect.TypeOf(errors.ErrUnsupported): true,
	reflect.TypeOf(errorType):             true,
}

// traits is what a survey needs to know about a type.
type traits struct {
	refusal string // why no value of it can be shipped
	handle  bool   // it is a struct with an Anchor
	fields  []int  // of a struct: those that are shipped

	// opaque says that there is no need to look inside a value: it holds nothing
	// that could be refused, and no pointers or maps whose sharing matters.
	opaque     bool
	references bool // a copy of a value shares memory with the original
	funcs      bool // it has a function type somewhere inside it

	methods []*unit // of the application's types inside it
}

var knownTraits sync.Map // reflect.Type to *traits

func traitsOf(t reflect.Type) *traits {
	if known, ok := knownTraits.Load(t); ok {
		return known.(*traits)
	}
	tr := &traits{refusal: refusalOf(t), handle: isHandle(t), fields: shippedFields(t), opaque: true}
	seen := map[reflect.Type]bool{}
	var visit func(t reflect.Type)
	visit = func(t reflect.Type) {
		if seen[t] || constantTypes[t] {
			return
		}
		seen[t] = true
		tr.methods = append(tr.methods, program().methods[baseName(t)]...)
		if marshalsItself(t) {
			tr.references = true
			return
		}
		if refusalOf(t) != "" {
			tr.opaque = false
		}
		switch t.Kind() {
		case reflect.Func:
			tr.opaque, tr.funcs = false, true
		case reflect.Interface, reflect.Chan:
			tr.opaque = false
		case reflect.Map:
			visit(t.Key())
			fallthrough
		case reflect.Pointer:
			tr.opaque = false
			fallthrough
		case reflect.Slice:
			tr.references = true
			fallthrough
		case reflect.Array:
			visit(t.Elem())
		case reflect.Struct:
			tr.opaque = tr.opaque && t != anchorType
			for _, i := range shippedFields(t) {
				visit(t.Field(i).Type)
			}
		}
	}
	visit(t)
	knownTraits.Store(t, tr)
	return tr
}

// baseName is the import path and name of t, without type arguments.
func baseName(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return t.PkgPath() + "." + name
}

func shippedFields(t reflect.Type) (fields []int) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for f := range t.Fields() {
		if f.Name != "_" && f.Tag.Get("iskra") != "-" {
			fields = append(fields, f.Index[0])
		}
	}
	return fields
}

func isHandle(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Type == anchorType {
				return true
			}
		}
	}
	return false
}

// hasOwn reports whether *t implements I other than through an embedded field.
func hasOwn[I any](t reflect.Type) bool {
	iface := reflect.TypeFor[I]()
	if !reflect.PointerTo(t).Implements(iface) {
		return false
	}
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Anonymous && (f.Type.Implements(iface) || reflect.PointerTo(f.Type).Implements(iface)) {
				return false
			}
		}
	}
	return true
}

func marshalsItself(t reflect.Type) bool {
	return hasOwn[encoding.BinaryMarshaler](t) && hasOwn[encoding.BinaryUnmarshaler](t)
}

const (
	useAnAccumulator = "the driver and other tasks would not see the change, so use an accumulator or return the value"
	channelRefusal   = "a channel cannot leave its process; return values from the task, or use an accumulator"
	fileRefusal      = "an open file cannot leave its process; capture its path and open it in the task, as in MapPartitions"
)

func refusalOf(t reflect.Type) string {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Type.Size() == 0 && hasOwn[DriverOnly](f.Type) {
				return refusalOf(f.Type)
			}
		}
	}
	switch name := baseName(t); {
	case hasOwn[DriverOnly](t):
		return reflect.New(t).Interface().(DriverOnly).DriverOnly()
	case t.PkgPath() == "context" && reflect.PointerTo(t).Implements(reflect.TypeFor[context.Context]()):
		return "a context cannot leave its process; use the task's own, which is cancelled with the job"
	case t.PkgPath() == "net" && reflect.PointerTo(t).Implements(reflect.TypeFor[io.Closer]()), name == "crypto/tls.Conn":
		return "a network connection cannot leave its process; capture its address and connect in the task, as in MapPartitions"
	case name == "database/sql.DB", name == "net/http.Transport":
		return "a pool of connections cannot leave its process; open it in a package-level declaration or sync.OnceValue, which each executor runs for itself"
	case name == "os.File":
		return fileRefusal
	case name == "sync.WaitGroup", name == "sync.Cond":
		return "goroutines in different processes cannot wait for each other; an action already waits for its tasks"
	case name == "sync.Map":
		return "each process would fill a sync.Map of its own; use a plain map to read from, or an accumulator to write to"
	}
	return ""
}

// standardStreams stand for the receiving process's own.
var standardStreams = [...]**os.File{new(*os.File), &os.Stdin, &os.Stdout, &os.Stderr}

// streamNumber returns an index into standardStreams, 0 for nil, or -1.
func streamNumber(v reflect.Value) int {
	for i, stream := range standardStreams {
		if *stream == (*os.File)(v.UnsafePointer()) {
			return i
		}
	}
	return -1
}
