package opt

import (
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// reduceAggregates spares an aggregate the groups that a join is going to drop.
// If its key must equal a column of a small relation that has few of the key's
// values, its input is first semi-joined with a copy of that relation. This is
// what makes a correlated aggregate cheap when the outer query is selective.
func (g *joinGraph) reduceAggregates() {
	for i, r := range g.relations {
		if r.attached == nil {
			continue
		}
		for _, c := range expr.Conjuncts(r.attached.Condition) {
			if left, right, ok := equated(c, g.columnSet(r.attached.Left), g.columnSet(r.node)); ok && c.IsCall("=") && isRef(left) && isRef(right) {
				if owner := g.owner[left.Column.ID]; g.relations[owner].attached == nil {
					g.reduce(i, right.Column, []member{{column: left.Column, relation: 1 << owner}})
				}
			}
		}
	}
	for _, c := range g.classes {
		for _, target := range c.members {
			others := where(c.members, func(m member) bool { return m.relation != target.relation })
			g.reduce(target.relation.first(), target.column, append(others, g.semiJoinedWith(c)...))
		}
	}
}

// reduce reduces a relation whose column is of no use unless each of the others has its value.
func (g *joinGraph) reduce(relation int, column expr.Column, others []member) {
	r := &g.relations[relation]
	r.node = g.reduced(r.node, column.ID, func(input plan.Node, key *expr.Expr) plan.Node { return g.semiJoinWithBest(input, key, others) })
}

// semiJoinedWith returns the columns in which semi joins look up the values of a class.
func (g *joinGraph) semiJoinedWith(c *class) (found []member) {
	columns := setOf(each(c.members, func(m member) expr.Column { return m.column }))
	for i, r := range g.relations {
		if r.attached == nil || r.attached.Kind != plan.Semi {
			continue
		}
		for _, conjunct := range expr.Conjuncts(r.attached.Condition) {
			if left, right, ok := equated(conjunct, columns, g.columnSet(r.node)); ok && isRef(left) && isRef(right) {
				found = append(found, member{column: right.Column, relation: 1 << i})
			}
		}
	}
	return found
}

// reduced finds the aggregate of which a column of n is a key, and replaces its input.
func (g *joinGraph) reduced(n plan.Node, id expr.ColumnID, reduce func(input plan.Node, key *expr.Expr) plan.Node) plan.Node {
	return plan.MapInputs(n, func(input plan.Node) plan.Node {
		switch n := n.(type) {
		case *plan.Filter:
			return g.reduced(input, id, reduce)
		case *plan.Project:
			if value := valueOf(n.Exprs, id); value != nil && isRef(value) {
				return g.reduced(input, value.Column.ID, reduce)
			}
		case *plan.Aggregate:
			if key := valueOf(n.Keys, id); key != nil && isRef(key) {
				return reduce(input, key)
			}
		}
		return input
	})
}

func (g *joinGraph) semiJoinWithBest(input plan.Node, key *expr.Expr, candidates []member) plan.Node {
	const mostKept = 0.2
	e := g.estimator
	var best *member
	bestKept := mostKept
	for _, m := range candidates {
		other := g.relations[m.relation.first()].node
		if scanned, ok := g.rowsScanned(other); ok && scanned < e.Rows(input)*4 && e.Rows(other) < e.Rows(input) {
			pair := keyPair{e.valuesIn(input).of(key), e.valuesIn(other)(m.column.ID)}
			if kept := pair.right.distinct / pair.spread(); kept < bestKept {
				best, bestKept = &m, kept
			}
		}
	}
	if best == nil {
		return input
	}
	other := g.relations[best.relation.first()].node
	copied := g.clone(other)
	column := g.columns(copied)[expr.IndexOf(g.columns(other), best.column.ID)]
	return g.orderJoins(&plan.Join{Kind: plan.Semi, Left: input, Right: copied, Condition: expr.Must("=", key, expr.Ref(column))})
}

// rowsScanned returns how many rows it takes to compute n again, if it is that simple.
func (g *joinGraph) rowsScanned(n plan.Node) (rows float64, ok bool) {
	if !cheapToRepeat(n) {
		return 0, false
	}
	anyNode(n, func(n plan.Node) bool {
		if scan, ok := n.(*plan.Scan); ok {
			rows += g.estimator.table(scan).Rows
		} else if len(n.Inputs()) == 0 {
			rows += g.estimator.Rows(n)
		}
		return false
	})
	return rows, true
}
