package opt

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// A relationSet has a bit for each relation of a join graph.
type relationSet uint64

const maxRelations = 64

func (s relationSet) contains(other relationSet) bool { return s&other == other }

func (s relationSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// A joinGraph is a tree of joins taken apart, so that it can be put together in
// another order.
type joinGraph struct {
	*optimizer
	relations  []relation
	predicates []predicate // in the order in which they guard each other
	classes    []*class
	owner      map[expr.ColumnID]int // the relation that gives each column
}

// A relation is an input of the joins. The right side of a semi, anti, mark or
// left outer join commutes with inner joins too, but it can only be attached:
// joined on its own, by its own join, to a set that has all that the join needs.
type relation struct {
	node     plan.Node
	attached *plan.Join // or nil
	needs    relationSet
	matches  matchEstimate
}

// A predicate is applied as soon as all that it needs are joined: the relations
// that it reads and, if it can fail, those that guarded it.
type predicate struct {
	condition    *expr.Expr
	reads, needs relationSet
	operands     [2]relationSet // what each operand of an equality reads
	key          keyPair        // of an equality
	selectivity  float64
}

// A class is a set of columns that equalities make equal, so any two will do for a join.
type class struct {
	members   []member
	relations relationSet
}

type member struct {
	column   expr.Column
	relation relationSet
	values   valueEstimate
}

// reorderable reports whether n is a join, or a filter above one, that can be part of a graph.
func reorderable(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter:
		return is[*plan.Join](n.Input) && reorderable(n.Input) && n.Condition.Deterministic()
	case *plan.Join:
		return n.Kind != plan.FullOuter && n.LeftHint == plan.NoHint && n.RightHint == plan.NoHint && !anyExpr(n, volatile)
	}
	return false
}

// add takes n apart into at most room relations. It returns them, and those of
// them that take part in dropping rows.
func (g *joinGraph) add(n plan.Node, room int) (added, guards relationSet) {
	if room < 2 || !reorderable(n) {
		added = g.addRelation(relation{node: g.orderJoins(n)})
		if g.unique(n, nil, maxSearchDepth) { // as for a scalar subquery, whose filter guards like a constant
			guards = added
		}
		return added, guards
	}
	if filter, ok := n.(*plan.Filter); ok {
		added, guards = g.add(filter.Input, room)
		return added, g.addConjuncts(filter.Condition, added, guards)
	}
	j := n.(*plan.Join)
	if j.Kind == plan.RightOuter {
		j = &plan.Join{Kind: plan.LeftOuter, Left: j.Right, Right: j.Left, Condition: j.Condition}
	}
	added, guards = g.add(j.Left, room-1)
	if j.Kind == plan.Inner {
		right, rightGuards := g.add(j.Right, room-bits.OnesCount64(uint64(added)))
		return added | right, g.addConjuncts(j.Condition, added|right, guards|rightGuards)
	}
	needs := g.readBy(j.Condition) | g.readBy(j.In)
	if anyExpr(j, (*expr.Expr).CanFail) || j.Kind == plan.Single && j.Condition != nil {
		needs = added
	}
	right := g.addRelation(relation{node: g.orderJoins(j.Right), attached: j, needs: needs})
	if j.Kind == plan.Semi || j.Kind == plan.Anti {
		guards |= right
	}
	return added | right, guards
}

func (g *joinGraph) addRelation(r relation) relationSet {
	index := len(g.relations)
	g.relations = append(g.relations, r)
	for _, c := range g.columns(r.node) {
		g.owner[c.ID] = index
	}
	if r.attached != nil && r.attached.Kind == plan.Mark {
		g.owner[r.attached.Mark.ID] = index
	}
	return 1 << index
}

func (g *joinGraph) readBy(e *expr.Expr) (set relationSet) {
	for c := range e.Columns() {
		if index, ok := g.owner[c.ID]; ok {
			set |= 1 << index
		}
	}
	return set
}

// addConjuncts adds a condition on some relations, and returns guards with those that it reads.
func (g *joinGraph) addConjuncts(condition *expr.Expr, scope, guards relationSet) relationSet {
	for _, c := range expr.Conjuncts(condition) {
		p := predicate{condition: c, reads: g.readBy(c)}
		if p.needs = cmp.Or(p.reads, scope); c.CanFail() {
			if early := withoutOverflow(c); early != nil && !p.needs.contains(guards) && bits.OnesCount64(uint64(p.reads)) > 1 {
				g.predicates = append(g.predicates, predicate{condition: early, reads: p.reads, needs: p.needs})
			}
			p.needs |= guards
		}
		guards |= p.needs
		if !g.addToClass(c) {
			g.predicates = append(g.predicates, p)
		}
	}
	return guards
}

// withoutOverflow returns an equality such as a = b + 1 in a form that cannot fail, so that a
// join need not wait for its guards to use it as a key. It returns nil for any other condition.
func withoutOverflow(c *expr.Expr) *expr.Expr {
	if !c.IsCall("=") {
		return nil
	}
	lenient := map[string]string{"+": "try_add", "-": "try_subtract"}
	c = c.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.OpCall && lenient[e.Fn.Name] != "" && e.Type.Integral() && all(e.Args, func(arg *expr.Expr) bool { return arg.Type.Equal(e.Type) }) {
			return expr.Must(lenient[e.Fn.Name], e.Args...)
		}
		return e
	})
	if !harmless(c) {
		return nil
	}
	return c
}

// addToClass records an equality between columns of two relations that are not
// attached, unless that would give a class two columns of one relation.
func (g *joinGraph) addToClass(c *expr.Expr) bool {
	plain := func(e *expr.Expr) bool { return isRef(e) && g.relations[g.owner[e.Column.ID]].attached == nil }
	if !c.IsCall("=") || !all(c.Args, plain) || !c.Args[0].Type.Equal(c.Args[1].Type) {
		return false
	}
	a, b := g.classOf(c.Args[0].Column), g.classOf(c.Args[1].Column)
	if a == b {
		return len(a.members) > 1
	}
	if a.relations&b.relations != 0 {
		return false
	}
	a.members, a.relations = append(a.members, b.members...), a.relations|b.relations
	g.classes = slices.DeleteFunc(g.classes, func(other *class) bool { return other == b })
	return true
}

func (g *joinGraph) classOf(column expr.Column) *class {
	for _, c := range g.classes {
		if slices.ContainsFunc(c.members, func(m member) bool { return m.column.ID == column.ID }) {
			return c
		}
	}
	relation := relationSet(1) << g.owner[column.ID]
	c := &class{members: []member{{column: column, relation: relation}}, relations: relation}
	g.classes = append(g.classes, c)
	return c
}

// estimate fills in all that the search for an order needs to know.
func (g *joinGraph) estimate() {
	e := g.estimator
	values := columnValues(func(id expr.ColumnID) valueEstimate { return e.valuesIn(g.relations[g.owner[id]].node)(id) })
	for _, c := range g.classes {
		for i := range c.members {
			c.members[i].values = values(c.members[i].column.ID)
		}
	}
	for i := range g.predicates {
		p := &g.predicates[i]
		p.selectivity = e.residualSelectivity([]*expr.Expr{p.condition}, values)
		if args := p.condition.Args; isEquality(p.condition) {
			p.operands = [2]relationSet{g.readBy(args[0]), g.readBy(args[1])}
			p.key = keyPair{values.of(args[0]), values.of(args[1])}
		}
	}
	for i := range g.relations {
		if r := &g.relations[i]; r.attached != nil {
			r.matches = e.matches(r.attached, values, r.node)
		}
	}
}

// within describes the class's values in the join of some relations that has so many rows.
func (c *class) within(set relationSet, rows float64) valueEstimate {
	result := valueEstimate{distinct: rows, domain: maxRows}
	for i := range c.members {
		if m := &c.members[i]; set.contains(m.relation) {
			result.distinct, result.domain = min(result.distinct, m.values.distinct), min(result.domain, m.values.domain)
			result.aggregated = result.aggregated || m.values.aggregated
			if m.values.originRows >= result.originRows {
				result.origin, result.originRows = m.values.origin, m.values.originRows
			}
		}
	}
	return result
}

// representative returns the class's column in the largest of some relations,
// whose scan gains the most from a runtime filter.
func (g *joinGraph) representative(c *class, set relationSet) *expr.Expr {
	rows := func(m member) float64 { return g.estimator.Rows(g.relations[m.relation.first()].node) }
	members := where(c.members, func(m member) bool { return set.contains(m.relation) })
	return expr.Ref(slices.MaxFunc(members, func(a, b member) int { return cmp.Compare(rows(a), rows(b)) }).column)
}
