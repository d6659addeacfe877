package fn

import (
	"math"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

func init() {
	Register(define("pmod(a, b) - The remainder of a / b, which is not negative if b is positive.", bindPositiveModulus,
		"pmod(-7, 3)", "pmod(7, -3)", "pmod(-7.5, 2)", "pmod(-7.5D, 2)", "pmod(1, 0)", "pmod(-7, -3)"))
}

// bindPositiveModulus corrects the result of %.
func bindPositiveModulus(c *Call) (*Bound, error) {
	b, err := arithmetic{c, "%", c.Env.Mode}.bind()
	if err != nil {
		return nil, err
	}
	newRemainder, raises := b.NewKernel, c.Env.Mode == ANSI
	b.CanFail = b.CanFail || raises && b.Result.Kind == types.KindDecimal
	b.NewKernel = func(context *Context) Kernel {
		remainder := newRemainder(context)
		return func(args []*vec.Vector, out *vec.Vector) error {
			if err := remainder(args, out); err != nil {
				return err
			}
			for _, arg := range args {
				out.Restrict(arg)
			}
			return makeRemaindersPositive(out, args[1], raises)
		}
	}
	return b, nil
}

func makeRemaindersPositive(out, divisors *vec.Vector, raises bool) error {
	switch out.Type.Kind {
	case types.KindByte:
		return addDivisors[int8](out, divisors)
	case types.KindShort:
		return addDivisors[int16](out, divisors)
	case types.KindInt:
		return addDivisors[int32](out, divisors)
	case types.KindLong:
		return addDivisors[int64](out, divisors)
	case types.KindFloat:
		return addFloatDivisors[float32](out, divisors)
	case types.KindDouble:
		return addFloatDivisors[float64](out, divisors)
	}
	return drive(out, !raises, func(i int) (types.Int128, error) {
		rest, divisor := out.Decimal(i), divisors.Decimal(valueIndex(divisors, i))
		if rest.Sign() >= 0 || divisor.Sign() < 0 {
			return rest, nil
		}
		if sum, ok := types.AddDecimal(rest, out.Type.Scale, divisor, divisors.Type.Scale, out.Type.Scale); ok && sum.Fits(out.Type.Precision) {
			return sum, nil
		}
		return rest, types.Errorf("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", "The result of pmod does not fit %s.", out.Type.SQL())
	})
}

func addDivisors[T int8 | int16 | int32 | int64](out, divisors *vec.Vector) error {
	return drive(out, false, func(i int) (T, error) {
		rest, divisor := valueAt[T](out, i), valueAt[T](divisors, i)
		if rest < 0 && divisor > 0 {
			rest += divisor
		}
		return rest, nil
	})
}

func addFloatDivisors[T float32 | float64](out, divisors *vec.Vector) error {
	return drive(out, false, func(i int) (T, error) {
		rest, divisor := valueAt[T](out, i), valueAt[T](divisors, i)
		if rest < 0 {
			rest = T(math.Mod(float64(rest+divisor), float64(divisor)))
		}
		return rest, nil
	})
}
