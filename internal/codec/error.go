package codec

import (
	"errors"
	"fmt"
	"reflect"
)

// MaxDepth bounds how deeply values nest, and so how long a linked list can be,
// because Go cannot recover from running out of stack.
const MaxDepth = 50_000

// ErrCorrupt is wrapped by the errors that report damaged input.
var ErrCorrupt = errors.New("the encoded data is corrupt")

// An Error says which part of a value cannot be handled, and why.
type Error struct {
	Path   string       // from the outermost value, such as ".conn.events[]"
	Type   reflect.Type // of the part at Path
	Reason string

	cause error
}

func (e *Error) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("%v: %s", e.Type, e.Reason)
	}
	return fmt.Sprintf("%s (%v): %s", e.Path, e.Type, e.Reason)
}

// Unwrap returns the error of the extension or marshaler that failed, or ErrCorrupt.
func (e *Error) Unwrap() error { return e.cause }

func tooDeep(t reflect.Type) error {
	return &Error{Type: t, Reason: fmt.Sprintf("the value is cyclic or nests deeper than the limit of %d levels; use a slice in place of a long linked list", MaxDepth)}
}

// within returns err as seen from one step further out. An error from outside
// this package is blamed on t.
func within(err error, step string, t reflect.Type) error {
	if err == nil {
		return nil
	}
	outer := Error{Type: t}
	if inner, ok := err.(*Error); ok {
		outer = *inner
	} else {
		outer.Reason, outer.cause = err.Error(), err
	}
	const keptAtEachEnd = 100
	path := step + outer.Path
	if len(path) > 3*keptAtEachEnd {
		path = path[:keptAtEachEnd] + " ... " + path[len(path)-keptAtEachEnd:]
	}
	outer.Path = path
	return &outer
}

// catchCorruption, when deferred, turns a panic into an error. It guards the few
// calls that hand decoded data to code that may trust it.
func catchCorruption(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%w: %v", ErrCorrupt, r)
	}
}
