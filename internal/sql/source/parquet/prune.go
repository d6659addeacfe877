package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A verdict says for which rows of a row group a condition is true.
type verdict uint8

const (
	never verdict = iota
	maybe
	always
)

// bounds are what statistics say of some values. Those that are not null lie from
// low to high, which need not be among them and are nil if unknown.
type bounds struct {
	low, high        any
	noNulls, allNull bool
}

// A judge decides from the statistics of one file.
type judge struct {
	footer     *footer
	nodes      []*node
	columns    []expr.Column
	converters []*converter // made on demand
}

func newJudge(f *footer, nodes []*node, columns []expr.Column) *judge {
	return &judge{f, nodes, columns, make([]*converter, len(nodes))}
}

// mayMatch looks only at what comes before any filter that could raise an error for
// the row group, or that counts on seeing its rows.
func (j *judge) mayMatch(g *rowGroup, filters []*expr.Expr, hints []*source.RuntimeFilter) bool {
	for _, filter := range filters {
		if !isPure(filter) {
			return true
		}
		if j.verdict(g, filter) == never {
			return false
		}
	}
	for _, hint := range hints {
		if i := expr.IndexOf(j.columns, hint.Column); i >= 0 {
			t, b := j.columns[i].Type, j.columnBounds(g, i)
			if precedes(t, b.high, hint.Min, false) || precedes(t, hint.Max, b.low, false) {
				return false
			}
		}
	}
	return true
}

// precedes reports whether a is known to be less than b, or equal if that is allowed.
func precedes(t *types.Type, a, b any, orEqual bool) bool {
	if a == nil || b == nil {
		return false
	}
	order := types.Compare(t, a, b)
	return order < 0 || orEqual && order == 0
}

func decide(isNever, isAlways bool) verdict {
	switch {
	case isNever:
		return never
	case isAlways:
		return always
	}
	return maybe
}

func (j *judge) verdict(g *rowGroup, e *expr.Expr) verdict {
	switch e.Op {
	case expr.OpAnd, expr.OpOr:
		verdicts := make([]verdict, len(e.Args))
		for i, arg := range e.Args {
			verdicts[i] = j.verdict(g, arg)
		}
		if e.Op == expr.OpAnd {
			return slices.Min(verdicts)
		}
		return slices.Max(verdicts)
	case expr.OpCall:
		return j.callVerdict(g, e.Fn.Name, e.Args)
	}
	return maybe
}

func (j *judge) callVerdict(g *rowGroup, name string, args []*expr.Expr) verdict {
	switch name {
	case "isnull":
		b := j.bounds(g, args[0])
		return decide(b.noNulls, b.allNull)
	case "isnotnull":
		b := j.bounds(g, args[0])
		return decide(b.allNull, b.noNulls)
	case "not":
		return decide(j.verdict(g, args[0]) == always, false)
	case ">":
		return j.callVerdict(g, "<", []*expr.Expr{args[1], args[0]})
	case ">=":
		return j.callVerdict(g, "<=", []*expr.Expr{args[1], args[0]})
	case "<", "<=", "=", "in":
		t, left, best := args[0].Type, j.bounds(g, args[0]), never
		for _, arg := range args[1:] {
			if arg.Type.Kind != t.Kind || arg.Type.Scale != t.Scale {
				return maybe
			}
			if best = max(best, compareBounds(name, t, left, j.bounds(g, arg))); best != never {
				break
			}
		}
		return best
	}
	return maybe
}

func compareBounds(name string, t *types.Type, a, b bounds) verdict {
	if a.allNull || b.allNull {
		return never
	}
	if name == "<" || name == "<=" {
		return decide(precedes(t, b.high, a.low, name == "<"), a.noNulls && b.noNulls && precedes(t, a.high, b.low, name == "<="))
	}
	return min(compareBounds("<=", t, a, b), compareBounds("<=", t, b, a))
}

func (j *judge) bounds(g *rowGroup, e *expr.Expr) bounds {
	switch {
	case e.Op == expr.OpLiteral:
		return bounds{e.Value, e.Value, e.Value != nil, e.Value == nil}
	case e.Op == expr.OpRef:
		return j.columnBounds(g, expr.IndexOf(j.columns, e.Column.ID))
	case e.IsCall("cast") && (widens(e.Args[0].Type, e.Type) || e.Type.Kind == types.KindDecimal && sameValues(e.Args[0].Type, e.Type)):
		b := j.bounds(g, e.Args[0])
		for _, bound := range []*any{&b.low, &b.high} {
			if *bound != nil { // one that cannot be cast becomes unknown
				*bound, _ = expr.Evaluate(e.WithArgs([]*expr.Expr{expr.Literal(e.Args[0].Type, *bound)}))
			}
		}
		return b
	}
	return bounds{}
}

func (j *judge) columnBounds(g *rowGroup, column int) bounds {
	n := j.nodes[column]
	if n == nil {
		return bounds{allNull: true}
	}
	if j.converters[column] == nil {
		c := new(converter)
		if c.reset(n, j.columns[column].Type) != nil {
			return bounds{} // it is nested, or reading it will tell what is wrong
		}
		j.converters[column] = c
	}
	c := &g.chunks[n.leaf.index]
	b := bounds{noNulls: c.nulls == 0 || n.leaf.def == 0, allNull: c.nulls == c.values && n.leaf.def > 0}
	if j.footer.trustsBounds(n.leaf, c) {
		b.low, b.high = j.converters[column].bound(c.min), j.converters[column].bound(c.max)
	}
	if n.leaf.natural.Floating() {
		// Writers leave NaN out of the bounds, and to Spark it is the greatest value.
		if isNaN(b.low) || isNaN(b.high) {
			b.low = nil
		}
		b.high = nil
	}
	return b
}

func isNaN(x any) bool {
	double, _ := x.(float64)
	float, _ := x.(float32)
	return math.IsNaN(double) || math.IsNaN(float64(float))
}

// trustsBounds reports whether the writer ordered a chunk's values as Spark does.
func (f *footer) trustsBounds(l *leaf, c *chunk) bool {
	switch {
	case l.physical == typeInt96:
		return false
	case l.physical < typeBytes && !l.isUnsigned:
		return true
	case l.physical >= typeBytes && l.logical == logicalDecimal && comparesDecimalsAsBytes(f.writer):
		return false
	}
	return !c.signedBounds && f.hasTypeOrder
}

// comparesDecimalsAsBytes recognises Arrow before version 4.
func comparesDecimalsAsBytes(writer string) bool {
	return strings.HasPrefix(writer, "parquet-cpp version")
}

// bound returns a minimum or maximum as a value, or nil if it is missing or invalid.
func (c *converter) bound(stored []byte) any {
	if stored == nil {
		return nil
	}
	data := sized(nil, 4+len(stored))[:0]
	if c.leaf.physical == typeBytes {
		data = binary.LittleEndian.AppendUint32(data, uint32(len(stored)))
	}
	var values plain
	if values.reset(c.leaf, encodingPlain, append(data, stored...), 1) != nil || values.width != 0 && values.width != len(stored) {
		return nil
	}
	v, err := c.convert(&values, span{n: 1})
	if err != nil {
		return nil
	}
	return v.Get(0)
}
