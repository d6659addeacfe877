package opt

import (
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// unwrapCast turns CAST(x AS wider) < 5 into x < 5, which needs no cast for each
// row and which a source can test against its statistics.
func (o *optimizer) unwrapCast(e *expr.Expr) *expr.Expr {
	operand, operator, constants := comparedWithConstants(e)
	if operand == nil || !operand.IsCall("cast") || !widens(operand.Args[0].Type, operand.Type) {
		return e
	}
	args := []*expr.Expr{operand.Args[0]}
	for _, wide := range constants {
		narrow := o.castConstant(wide, args[0].Type)
		if !o.castConstant(narrow, wide.Type).Equal(wide) {
			return e
		}
		args = append(args, narrow)
	}
	return expr.Must(operator, args...)
}

// castConstant returns a literal as another type, or NULL if it does not fit.
func (o *optimizer) castConstant(literal *expr.Expr, to *types.Type) *expr.Expr {
	env := o.Env
	env.Mode = fn.Try
	if cast, err := expr.Cast(env, literal, to); err == nil {
		if value, err := expr.Evaluate(cast); err == nil {
			return expr.Literal(to, value)
		}
	}
	return expr.Literal(to, nil)
}

var integralDigits = map[types.Kind]int{types.KindByte: 3, types.KindShort: 5, types.KindInt: 10, types.KindLong: 19}

// widens reports whether a cast keeps every value, and so their order.
func widens(from, to *types.Type) bool {
	switch {
	case from.Integral() && to.Integral():
		return from.Kind <= to.Kind
	case from.Integral() && to.Kind == types.KindDecimal:
		return integralDigits[from.Kind] <= to.Precision-to.Scale
	case from.Kind == types.KindDecimal && to.Kind == types.KindDecimal:
		return from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
	}
	return false
}
