package opt

import (
	"math"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A valueEstimate describes the values of a column or an expression.
type valueEstimate struct {
	distinct float64
	// domain is how many values there were before filters on other columns, and
	// so how many those that are left were drawn from.
	domain     float64
	low, high  float64 // equal if unknown
	nulls      float64 // as a fraction
	aggregated bool    // the values are results of an aggregate function

	origin     plan.Node // the scan or aggregate that the values come from, or nil
	originRows float64   // before any filter
}

func (v valueEstimate) within(rows float64) valueEstimate {
	v.distinct = max(min(v.distinct, rows), 1)
	return v
}

// columnValues looks up the estimate of a column.
type columnValues func(expr.ColumnID) valueEstimate

func (e *Estimator) valuesIn(n plan.Node) columnValues {
	return func(id expr.ColumnID) valueEstimate {
		return memoised(e.values, nodeColumn{n, id}, func() valueEstimate { return e.estimateValues(n, id).within(e.Rows(n)) })
	}
}

// of takes an expression to have as many values as the most varied column in it.
func (values columnValues) of(e *expr.Expr) valueEstimate {
	if isRef(e) {
		return values(e.Column.ID)
	}
	result := valueEstimate{distinct: 1, domain: 1}
	for c := range e.Columns() {
		if v := values(c.ID); v.distinct >= result.distinct {
			result = v
		}
	}
	const daysPerYear = 365
	if e.IsCall("year") && e.Args[0].Type.Kind == types.KindDate && result.high > result.low {
		result.domain = math.Ceil((result.high - result.low) / daysPerYear)
	}
	if e.Type.Kind == types.KindBoolean {
		result.domain = 2
	}
	result.low, result.high = 0, 0
	return result.within(result.domain)
}

func (e *Estimator) estimateValues(n plan.Node, id expr.ColumnID) valueEstimate {
	rows := e.Rows(n)
	unknown := valueEstimate{distinct: rows, domain: rows, origin: n, originRows: rows}
	position := expr.IndexOf(e.columns(n), id)
	if position < 0 {
		return unknown
	}
	switch n := n.(type) {
	case *plan.Scan:
		return e.scanValues(n, id)
	case *plan.Project:
		return e.valuesIn(n.Input).of(n.Exprs[position].Expr)
	case *plan.Aggregate:
		if position < len(n.Keys) {
			return e.valuesIn(n.Input).of(n.Keys[position].Expr)
		}
		unknown.aggregated = true
	case *plan.Expand:
		return e.valuesIn(n.Input).of(n.Rows[0][position])
	case *plan.Reuse:
		body := n.Definition.Plan
		return e.valuesIn(body)(e.columns(body)[n.Fields[position]].ID)
	case *plan.Union:
		for i, part := range n.Parts {
			v := e.valuesIn(part)(e.columns(part)[position].ID)
			if i == 0 || v.distinct > unknown.distinct {
				unknown.distinct, unknown.domain = v.distinct, v.domain
			}
		}
	case *plan.Join:
		if input := e.provider(n, id); input != nil {
			return e.afterJoin(n, id, e.valuesIn(input)(id))
		}
	default:
		if input := e.provider(n, id); input != nil {
			return e.valuesIn(input)(id)
		}
	}
	return unknown
}

// afterJoin leaves a key of an inner or semi join only the values that both sides have.
func (e *Estimator) afterJoin(j *plan.Join, id expr.ColumnID, v valueEstimate) valueEstimate {
	if j.Kind != plan.Inner && j.Kind != plan.Semi {
		return v
	}
	for _, c := range expr.Conjuncts(j.Condition) {
		if !isEquality(c) || c.Args[0].Column.ID != id && c.Args[1].Column.ID != id {
			continue
		}
		if l, r, ok := equated(c, e.columnSet(j.Left), e.columnSet(j.Right)); ok {
			v.distinct = min(v.distinct, e.valuesIn(j.Left).of(l).distinct, e.valuesIn(j.Right).of(r).distinct)
			if j.Kind == plan.Semi { // or a later join with the same relation would seem to thin it again
				v.domain = v.distinct
			}
		}
	}
	return v
}
