package fn

import (
	"math"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

func init() {
	prefix := func(symbol string) func(string, []string) string {
		return func(name string, args []string) string {
			if name == "negative" || name == "positive" {
				return "(" + symbol + " " + strings.Join(args, ", ") + ")"
			}
			return callText(name, args...)
		}
	}
	Register(
		Function{Name: "negative", Usage: "negative(x) - Returns -x.", Examples: []string{"negative(1.5)"}, Format: prefix("-"),
			Bind: func(c *Call) (*Bound, error) { return bindSign(c, false) }},
		Function{Name: "abs", Usage: "abs(x) - Returns a number or interval without its sign.", Examples: []string{"abs(-1.5)"},
			Bind: func(c *Call) (*Bound, error) { return bindSign(c, true) }},
		Function{Name: "positive", Usage: "positive(x) - Returns x.", Examples: []string{"positive(1.5)"}, Format: prefix("+"),
			Bind: func(c *Call) (*Bound, error) {
				args, err := c.Expect(signedOperand(true))
				if err != nil {
					return nil, err
				}
				return c.Strict(args, args[0], Batched(aliasArgument)), nil
			}},
		bitwiseFunction("&", "a & b - Returns the bits that are set in both integers.", func(x, y int64) int64 { return x & y }),
		bitwiseFunction("|", "a | b - Returns the bits that are set in either integer.", func(x, y int64) int64 { return x | y }),
		bitwiseFunction("^", "a ^ b - Returns the bits that are set in just one of two integers.", func(x, y int64) int64 { return x ^ y }),
		Function{Name: "~", Usage: "~x - Returns an integer with every bit flipped.", Examples: []string{"~5"},
			Format: func(_ string, args []string) string { return "~" + strings.Join(args, ", ") },
			Bind: func(c *Call) (*Bound, error) {
				args, err := c.Expect(AnyIntegral)
				if err != nil {
					return nil, err
				}
				return c.Strict(args, args[0], Unary(func(x int64) int64 { return ^x })), nil
			}},
	)
}

func aliasArgument(args []*vec.Vector, out *vec.Vector) error {
	out.Alias(args[0])
	return nil
}

func signedOperand(calendar bool) Param {
	return family("(NUMERIC or INTERVAL)", types.Double, func(t *types.Type) bool {
		return t.Numeric() || t.ANSIInterval() || calendar && t.Kind == types.KindInterval
	})
}

// bindSign binds negation, which for abs applies only to what is negative.
func bindSign(c *Call, abs bool) (*Bound, error) {
	args, err := c.Expect(signedOperand(!abs))
	if err != nil {
		return nil, err
	}
	var d Driver
	switch t := args[0]; {
	case t.Kind == types.KindDecimal && abs:
		d = Unary(types.Int128.Abs)
	case t.Kind == types.KindDecimal:
		d = Unary(types.Int128.Neg)
	case t.Floating() && abs:
		d = Unary(math.Abs)
	case t.Floating():
		d = Unary(func(x float64) float64 { return -x })
	case t.Kind == types.KindInterval:
		d = UnaryOrError(func(x types.Interval) (types.Interval, error) {
			return addIntervals(types.Interval{}, x, -1, c.Env.Mode)
		})
		d.CanFail = c.ANSI()
	default:
		d = negateIntegers(t, abs, c.ANSI() || t.ANSIInterval())
	}
	return c.Strict(args, args[0], d), nil
}

func negateIntegers(t *types.Type, abs, checked bool) Driver {
	least, _ := integerRange(t)
	d := UnaryOrError(func(x int64) (int64, error) {
		switch {
		case x == least && checked && t.ANSIInterval() && !abs:
			return 0, intervalOverflow("WITHOUT_SUGGESTION")
		case x == least && checked:
			return 0, types.Errorf("ARITHMETIC_OVERFLOW", "The negative of %s overflows %q.", types.Format(t, x, nil), t.SQL())
		case abs && x >= 0:
			return x, nil
		}
		return -x, nil
	})
	d.CanFail = checked
	return d
}

func bitwiseFunction(op, usage string, f func(x, y int64) int64) Function {
	return Function{Name: op, Usage: usage, Examples: []string{"3 " + op + " 5"}, Format: formatInfix, Bind: func(c *Call) (*Bound, error) {
		if err := c.Arity(2, 2); err != nil {
			return nil, err
		}
		left, right, t := c.operandTypes()
		switch {
		case t == nil:
			return nil, c.differentTypes()
		case t.Kind == types.KindNull:
			t = types.Int
		case !t.Integral():
			return nil, c.wrongOperands(left, right, "integers")
		}
		return c.Strict([]*types.Type{t, t}, t, Binary(f)), nil
	}}
}
