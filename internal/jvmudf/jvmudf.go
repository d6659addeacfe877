// Package jvmudf makes the functions of Java and Scala clients into [plan.Outside] ones, whose
// programs run in a JVM. Rows travel as they do for package pyudf, and java/iskra/worker does the rest.
//
// Nothing here opens a serialised function. Its encoders, which turn rows into objects, are applied
// by the worker with Spark's own classes.
package jvmudf

import (
	"crypto/sha256"
	"fmt"

	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A Shape is what a function takes and gives.
type Shape string

const (
	Scalar    Shape = "scalar"
	Aggregate Shape = "aggregate" // an Aggregator, or a function that reduces two objects to one
	Map       Shape = "map"       // of a partition
	Groups    Shape = "groups"    // takes a row and its key
	Cogroups  Shape = "cogroups"  // takes a row of each side, of which one is null, and its key
)

// A Definition is a function as a client sends it.
type Definition struct {
	Name    string
	Shape   Shape
	Payload []byte // a serialised UdfPacket
	Class   string // or the name of a class that implements one of UDF0 to UDF22

	// Typed says that the function takes a whole row as one object. Its argument is a struct of the
	// columns. Functions of partitions and groups are always so.
	Typed bool

	Inputs        []*types.Type // if they are known
	Result        *types.Type
	Nullable      bool
	Deterministic bool
}

type function struct{ Definition }

// Function returns the function that a definition describes.
func Function(d Definition) *fn.User {
	user := &fn.User{Name: d.Name, Kind: fn.Generator, Binder: &function{d}}
	switch d.Shape {
	case Scalar:
		user.Kind = fn.Scalar
	case Aggregate:
		user.Kind = fn.Aggregate
	}
	user.Identity = fmt.Sprintf("%x%s%s%s%t%t%t", sha256.Sum256(d.Payload), d.Class, d.Result.SQL(), d.Shape, d.Typed, d.Nullable, d.Deterministic)
	return user
}

// Bind implements [fn.Binder].
func (f *function) Bind(c *fn.Call) (*fn.Bound, error) {
	b := &fn.Bound{
		Args: make([]*types.Type, len(c.Args)), Result: f.Result, Nullable: f.Nullable, CanFail: true, Nondeterministic: !f.Deterministic,
		NewKernel: func(*fn.Context) fn.Kernel { // met only where a constant is needed
			return func([]*vec.Vector, *vec.Vector) error {
				return types.Unsupported("the JVM function %s in place of a constant", f.Name)
			}
		},
	}
	switch {
	case c.User.Keywords != nil:
		return nil, types.Errorf("NAMED_PARAMETERS_NOT_SUPPORTED", "The function `%s` takes no named arguments.", f.Name)
	case f.Shape != Scalar && f.Shape != Aggregate:
		if f.Result.Kind != types.KindStruct {
			b.Result = types.Struct(types.Field{Name: "value", Type: f.Result, Nullable: f.Nullable})
		}
		return b, nil
	case f.Typed:
		return b, nil
	}
	wanted := f.parameters()
	if wanted != nil && len(wanted) != len(c.Args) {
		return nil, types.Errorf("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`%s` takes %d arguments, but has %d.", f.Name, len(wanted), len(c.Args))
	}
	for i, to := range wanted {
		// A null where the function takes a primitive gives a null, with no call.
		b.Nullable = b.Nullable || c.Args[i].Nullable && (to.Numeric() || to.Kind == types.KindBoolean)
		// The worker matches nested values by name. A decimal is passed as it is, since the function does not say which it takes.
		switch from := c.Args[i].Type; {
		case from.Nested() || to.Nested() || from.Kind == to.Kind:
		case types.CanCastImplicitly(from, to):
			b.Args[i] = to
		default:
			return nil, types.Errorf("CANNOT_UP_CAST_DATATYPE", "Argument %d of `%s` must be %s, but is %s.", i+1, f.Name, to.SQL(), from.SQL())
		}
	}
	return b, nil
}

// parameters returns nil if they are not known. An aggregator takes the fields of its one input.
func (f *function) parameters() (wanted []*types.Type) {
	if f.Shape != Aggregate || len(f.Inputs) != 1 || f.Inputs[0].Kind != types.KindStruct {
		return f.Inputs
	}
	for _, field := range f.Inputs[0].Fields {
		wanted = append(wanted, field.Type)
	}
	return wanted
}

// Shares implements [plan.Outside].
func (f *function) Shares(other plan.Outside) bool {
	_, ok := other.(*function)
	return ok
}

// Chains implements [plan.Outside].
func (f *function) Chains(inner plan.Outside) bool {
	g, ok := inner.(*function)
	return ok && !f.Typed && !g.Typed
}

// HeedsGuards implements [plan.Guarded].
func (f *function) HeedsGuards() {}
