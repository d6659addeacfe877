// Package closure is imported by the code that `iskra build` generates. It is
// not for use by hand, and it changes with every version of Iskra.
//
// The build turns a function literal that captures n and total,
//
//	func(x int) bool { return x < n*total }
//
// into an expression with the same value and type:
//
//	func() func(x int) bool {
//		env := closure.Record(closure.Cons(n, closure.Cons(&total, closure.Nil{})))
//		return closure.Note("main#1", env, func(x int) bool {
//			_ = env
//			return x < env.Captures.Head*(*env.Captures.Tail.Head)
//		})
//	}()
//
// The compiled closure then holds one pointer, to a record that knows its own
// type, so that it can be taken apart and made again in another process.
package closure

import (
	"unsafe"

	"github.com/iskra-engine/iskra/internal/ship/manifest"
)

// Nil is the empty list of captures.
type Nil struct{}

// List is a list of captures. Building it with [Cons] lets the compiler infer
// types that the generated code could not name.
type List[H, T any] struct {
	Tail T // first, because a trailing empty field would be padded
	Head H
}

// Cons puts a capture at the front of a list.
func Cons[H, T any](head H, tail T) List[H, T] { return List[H, T]{tail, head} }

// Env is all that a rewritten closure captures.
type Env[C any] struct {
	// Type is a nil *Env[C]. The closure's code cannot stand in for it, since
	// instances of a generic function share their code.
	Type     any
	Captures C
}

// Record makes the environment of one closure.
func Record[C any](captures C) *Env[C] { return &Env[C]{(*Env[C])(nil), captures} }

// funcval is how a closure that captures one pointer begins.
type funcval struct {
	code uintptr
	env  unsafe.Pointer
}

// Note returns f, a closure over env alone, and remembers which site its code
// belongs to. It keeps neither argument, so both may stay on the stack.
func Note[C, F any](site string, env *Env[C], f F) F {
	fv := *(**funcval)(unsafe.Pointer(&f))
	if !manifest.Noted(fv.code) {
		manifest.Note(fv.code, manifest.Code{Site: site, HasEnv: fv.env == unsafe.Pointer(env)})
	}
	return f
}

// Static is [Note] for a function that captures nothing.
func Static[F any](site string, f F) F {
	if code := **(**uintptr)(unsafe.Pointer(&f)); !manifest.Noted(code) {
		manifest.Note(code, manifest.Code{Site: site})
	}
	return f
}

// What the build learned about a package.
type (
	Package = manifest.Package
	Unit    = manifest.Unit
	Use     = manifest.Use
	Global  = manifest.Global
	IDs     = []string
)

// Register is called while each rewritten package is initialised.
func Register(p Package) { manifest.Register(p) }
