package translate

import (
	"strings"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

var joinKinds = map[pb.Join_JoinType]ast.JoinKind{
	pb.Join_JOIN_TYPE_UNSPECIFIED: ast.Inner, pb.Join_JOIN_TYPE_INNER: ast.Inner, pb.Join_JOIN_TYPE_CROSS: ast.Cross,
	pb.Join_JOIN_TYPE_LEFT_OUTER: ast.LeftOuter, pb.Join_JOIN_TYPE_RIGHT_OUTER: ast.RightOuter, pb.Join_JOIN_TYPE_FULL_OUTER: ast.FullOuter,
	pb.Join_JOIN_TYPE_LEFT_SEMI: ast.Semi, pb.Join_JOIN_TYPE_LEFT_ANTI: ast.Anti,
}

func joinKind(m pb.Join_JoinType) ast.JoinKind {
	kind, ok := joinKinds[m]
	if !ok {
		panic(malformed("There is no join type %d.", m))
	}
	return kind
}

func (t *translator) join(m *pb.Join) ast.Relation {
	if m.JoinDataType != nil {
		return t.joinWith(m)
	}
	if m.JoinCondition != nil && len(m.UsingColumns) > 0 {
		panic(malformed("A join cannot have both a condition and columns to join on."))
	}
	return &ast.Join{Kind: joinKind(m.JoinType), Left: t.input(m.Left), Right: t.input(m.Right), On: t.optionalExpr(m.JoinCondition), Using: m.UsingColumns}
}

func (t *translator) setOperation(m *pb.SetOperation) ast.Relation {
	kind, ok := map[pb.SetOperation_SetOpType]ast.SetKind{
		pb.SetOperation_SET_OP_TYPE_UNION: ast.Union, pb.SetOperation_SET_OP_TYPE_INTERSECT: ast.Intersect, pb.SetOperation_SET_OP_TYPE_EXCEPT: ast.Except,
	}[m.SetOpType]
	if !ok || m.GetByName() && kind != ast.Union || m.GetAllowMissingColumns() && !m.GetByName() {
		panic(malformed("A set operation needs a kind. Only a union can be by name, and only that can miss columns."))
	}
	left, right := t.input(m.LeftInput), t.input(m.RightInput)
	if m.GetByName() {
		return unionByName(left, right, m.GetIsAll(), m.GetAllowMissingColumns())
	}
	return &ast.SetOp{Kind: kind, Left: left, Right: right, All: m.GetIsAll()}
}

// bestMatches starts a join that keeps only the best matches of each left row.
func bestMatches(joinType, unsupported string, left, right ast.Relation) *ast.Join {
	kind, ok := map[string]ast.JoinKind{"inner": ast.Inner, "left": ast.LeftOuter, "leftouter": ast.LeftOuter}[strings.ReplaceAll(strings.ToLower(joinType), "_", "")]
	if !ok {
		panic(refusal(unsupported, "This join can be inner or left outer, but not %q.", joinType))
	}
	return &ast.Join{Kind: kind, Left: left, Right: right}
}

func (t *translator) nearestByJoin(m *pb.NearestByJoin) ast.Relation {
	direction, mode := strings.ToLower(m.Direction), strings.ToLower(m.Mode)
	if direction != "distance" && direction != "similarity" {
		panic(refusal("NEAREST_BY_JOIN.UNSUPPORTED_DIRECTION", "A nearest-by join ranks by distance or similarity, but not %q.", m.Direction))
	}
	if mode != "approx" && mode != "exact" {
		panic(refusal("NEAREST_BY_JOIN.UNSUPPORTED_MODE", "A nearest-by join is approx or exact, but not %q.", m.Mode))
	}
	j := bestMatches(m.JoinType, "NEAREST_BY_JOIN.UNSUPPORTED_JOIN_TYPE", t.input(m.Left), t.input(m.Right))
	j.Nearest = &ast.Nearest{By: t.expr(m.RankingExpression), Greatest: direction == "similarity", Count: int(m.NumResults)}
	return j
}

func (t *translator) asOfJoin(m *pb.AsOfJoin) ast.Relation {
	leftTime, rightTime := t.expr(m.LeftAsOf), t.expr(m.RightAsOf)
	before := "<"
	if m.AllowExactMatches {
		before = "<="
	}
	var on ast.Expr = &ast.Literal{Type: types.Boolean, Value: true}
	var asOf *ast.Call
	var nearest *ast.Nearest
	switch strings.ToLower(m.Direction) {
	case "backward":
		asOf = operator(strings.Replace(before, "<", ">", 1), leftTime, rightTime)
	case "forward":
		asOf = operator(before, leftTime, rightTime)
	case "nearest":
		on = operator("or", operator(before, rightTime, leftTime), operator(before, leftTime, rightTime))
		nearest = &ast.Nearest{By: operator("abs", operator("-", leftTime, rightTime)), Count: 1}
	default:
		panic(refusal("AS_OF_JOIN.UNSUPPORTED_DIRECTION", "An as-of join looks backward, forward or for the nearest, but not %q.", m.Direction))
	}
	if m.Tolerance != nil {
		tolerance := t.expr(m.Tolerance)
		on = operator("and", on, operator("and",
			operator(before, operator("-", leftTime, tolerance), rightTime), operator(before, rightTime, operator("+", leftTime, tolerance))))
	}
	if m.JoinExpr != nil {
		on = operator("and", t.expr(m.JoinExpr), on)
	}
	return &ast.Derived{Inputs: []ast.Relation{t.input(m.Left), t.input(m.Right)}, Make: func(sides []*ast.Input) (_ ast.Relation, err error) {
		defer recoverFailure(&err)
		on := on
		for _, name := range m.UsingColumns {
			on = operator("and", operator("=", each(sides, func(side *ast.Input) ast.Expr {
				i := reshaper{in: side}.index(side.Fields, name)
				if i < 0 {
					panic(refusal("UNRESOLVED_USING_COLUMN_FOR_JOIN", "A side of the join has no column `%s`.", name))
				}
				return side.Column(i)
			})...), on)
		}
		j := bestMatches(m.JoinType, "UNSUPPORTED_JOIN_TYPE", sides[0], sides[1])
		j.On, j.AsOf, j.Nearest = on, asOf, nearest
		return j, nil
	}}
}
