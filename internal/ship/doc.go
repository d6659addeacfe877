// Package ship carries functions, and the values that hold them, to other
// processes that run the same binary.
//
// [Pack] takes a snapshot of a value, and each task opens the [Parcel] for a
// copy of its own. [Snapshot] does the same, once per job, for the package-level
// variables that the packed functions reach. [Marshal] is the wire form of the
// engine's own messages, which may hold both.
//
// A function that captures nothing travels as its offset in the binary. One
// that captures variables can travel only if `iskra build` has rewritten it, as
// package closure shows. Iskra's own packages are never rewritten, so what they
// pack must be in the explicit form: a value of a named type with methods.
//
// # Marking types
//
// A struct with a field of type [Anchor] is a handle. Tasks may share one, so
// its methods must be safe for concurrent use. A struct with a field whose type
// implements [DriverOnly] is refused:
//
//	type Context struct {
//		_ contextStays
//		...
//	}
//
//	type contextStays struct{}
//
//	func (contextStays) DriverOnly() string { return "only the driver can start jobs" }
//
// # Invariants
//
//   - In an instrumented binary, packing gives the same result or the same
//     refusal whether or not there is a cluster.
//   - Tasks share memory from a parcel only where none of them can change it.
//   - Bytes hold offsets of code, so they must come from an authenticated peer.
//   - Nothing may be packed while packages are still being initialised.
//
// Start with parcel.go. Packing is a survey of the value (survey.go), which
// refuses it or decides what can be shared, and then its encoding (wire.go).
package ship
