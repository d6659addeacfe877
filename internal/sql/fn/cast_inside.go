package fn

import (
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A few of Spark's operators cast in ways that [Bound.Args] cannot ask for: twice
// over, in another mode, or after computing. Those casts happen within the kernel.

// runStrict runs a strict kernel on n rows as the evaluator would.
func runStrict(k Kernel, args []*vec.Vector, n int, out *vec.Vector) error {
	restrict := func() {
		for _, arg := range args {
			out.Restrict(arg)
		}
	}
	out.Reset(n)
	restrict()
	err := k(args, out)
	restrict()
	return err
}

// castArgumentFrom makes a strict function take an argument as another type.
func (b *Bound) castArgumentFrom(i int, from *types.Type, env Env) {
	to, newKernel := b.Args[i], b.NewKernel
	d := conversion{from: from, to: to, Env: env}.driver()
	b.Args[i], b.CanFail, b.Nullable = from, b.CanFail || d.CanFail, b.Nullable || types.CastMayBeNull(from, to)
	b.NewKernel = func(context *Context) Kernel {
		cast, k, flat, converted := d.NewKernel(context), newKernel(context), vec.New(from), vec.New(to)
		var inner []*vec.Vector
		return func(args []*vec.Vector, out *vec.Vector) error {
			inner = append(inner[:0], args...)
			inner[i] = args[i].Flat(flat)
			if err := runStrict(cast, inner[i:i+1], out.Len, converted); err != nil {
				return err
			}
			inner[i] = converted
			return runStrict(k, inner, out.Len, out)
		}
	}
}

// formatResult makes a strict function return its result as a string.
func (b *Bound) formatResult(env Env) {
	from, newKernel := b.Result, b.NewKernel
	b.Result = types.String
	b.NewKernel = func(context *Context) Kernel {
		cast, k := conversion{from: from, to: types.String, Env: env}.driver().NewKernel(context), newKernel(context)
		result := []*vec.Vector{vec.New(from)}
		return func(args []*vec.Vector, out *vec.Vector) error {
			if err := runStrict(k, args, out.Len, result[0]); err != nil {
				return err
			}
			return runStrict(cast, result, out.Len, out)
		}
	}
}
