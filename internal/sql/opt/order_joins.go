package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// The bounds of the dynamic programming. Past them, joins are ordered greedily.
const (
	maxSearchedRelations = 20
	maxPairsTried        = 300_000
)

// orderJoins finds the cheapest order for each tree of joins.
func (o *optimizer) orderJoins(n plan.Node) plan.Node {
	if !reorderable(n) {
		return o.mapInputs(n, o.orderJoins)
	}
	g := &joinGraph{optimizer: o, owner: map[expr.ColumnID]int{}}
	g.add(n, maxRelations)
	if o.enabled(ruleReduceAggregates) {
		g.reduceAggregates()
	}
	g.estimate()
	leaves := make([]*joinTree, len(g.relations))
	for i := range leaves {
		leaves[i] = g.leaf(i)
	}
	best := g.searchAll(leaves)
	if best == nil {
		best = g.searchGreedily(leaves)
	}
	return g.build(best)
}

// A joinTree is one way to join a set of relations.
type joinTree struct {
	set         relationSet
	left, right *joinTree // nil for a lone relation
	attached    *relation // if it is a lone one that must be attached

	rows, width, cost float64
}

func (g *joinGraph) leaf(i int) *joinTree {
	r := &g.relations[i]
	t := &joinTree{set: 1 << i, rows: g.estimator.Rows(r.node), width: g.estimator.width(r.node)}
	if r.attached != nil {
		t.attached = r
	}
	return t
}

// searchAll builds the best tree for every connected set, smallest first. It
// returns nil if there are too many, or if a cross join is needed.
func (g *joinGraph) searchAll(leaves []*joinTree) *joinTree {
	if len(leaves) > maxSearchedRelations {
		return nil
	}
	bySize := make([][]*joinTree, len(leaves)+1)
	bySize[1] = leaves
	best := map[relationSet]*joinTree{}
	tried := 0
	for size := 2; size <= len(leaves); size++ {
		for small := 1; small <= size/2; small++ {
			if tried += len(bySize[small]) * len(bySize[size-small]); tried > maxPairsTried {
				return nil
			}
			for _, a := range bySize[size-small] {
				for _, b := range bySize[small] {
					if a.set&b.set != 0 || 2*small == size && a.set > b.set {
						continue
					}
					left, right, ok := oriented(a, b)
					if !ok {
						continue
					}
					connected, keyed := g.connection(left, right)
					if !connected {
						continue
					}
					// A set's rows are estimated once, so that its trees compete on cost alone.
					if known := best[a.set|b.set]; known == nil {
						t := joined(left, right, g.joinedRows(left, right), keyed)
						best[t.set], bySize[size] = &t, append(bySize[size], &t)
					} else if t := joined(left, right, known.rows, keyed); t.cost < known.cost {
						*known = t
					}
				}
			}
		}
	}
	if whole := bySize[len(leaves)]; len(whole) > 0 {
		return whole[0]
	}
	return nil
}

// searchGreedily keeps making the join that adds the fewest rows to its larger
// side, and makes a cross join only when there is no other.
func (g *joinGraph) searchGreedily(trees []*joinTree) *joinTree {
	for len(trees) > 1 {
		var best joinTree
		bestRank, bestScore := 0, 0.0
		for i, a := range trees {
			for _, b := range trees[:i] {
				left, right, ok := oriented(b, a)
				if !ok {
					continue
				}
				connected, keyed := g.connection(left, right)
				rank := 1
				if connected {
					rank = 2
				}
				if rank < bestRank {
					continue
				}
				t := joined(left, right, g.joinedRows(left, right), keyed)
				score := t.rows / max(left.rows, right.rows)
				if !keyed {
					score = min(left.rows, right.rows)
				}
				if rank > bestRank || score < bestScore {
					best, bestRank, bestScore = t, rank, score
				}
			}
		}
		trees = append(slices.DeleteFunc(trees, func(t *joinTree) bool { return best.set.contains(t.set) }), &best)
	}
	return trees[0]
}

// oriented returns two trees as the sides of a join, if they can be joined.
func oriented(a, b *joinTree) (left, right *joinTree, ok bool) {
	if a.attached != nil || b.attached == nil && a.rows < b.rows {
		a, b = b, a
	}
	return a, b, a.attached == nil && (b.attached == nil || a.set.contains(b.attached.needs))
}

// appliesAt reports whether the join of two trees is the first that can apply p.
func (p *predicate) appliesAt(left, right *joinTree) bool {
	return (left.set | right.set).contains(p.needs) && !p.appliedIn(left) && !p.appliedIn(right)
}

func (p *predicate) appliedIn(t *joinTree) bool { return t.attached == nil && t.set.contains(p.needs) }

// keyBetween returns p as a key for the join of two sets, if it is one.
func (p *predicate) keyBetween(left, right relationSet) (keyPair, bool) {
	switch a, b := p.operands[0], p.operands[1]; {
	case a == 0 || b == 0:
	case left.contains(a) && right.contains(b):
		return p.key, true
	case left.contains(b) && right.contains(a):
		return keyPair{p.key.right, p.key.left}, true
	}
	return keyPair{}, false
}

func (c *class) spans(left, right *joinTree) bool {
	return c.relations&left.set != 0 && c.relations&right.set != 0
}

// connection reports whether a condition links two trees, and whether an equality does.
func (g *joinGraph) connection(left, right *joinTree) (connected, keyed bool) {
	if right.attached != nil {
		return true, right.attached.matches.keyed
	}
	for _, c := range g.classes {
		if c.spans(left, right) {
			return true, true
		}
	}
	for i := range g.predicates {
		if p := &g.predicates[i]; p.reads&left.set != 0 && p.reads&right.set != 0 && p.appliesAt(left, right) {
			if _, keyed = p.keyBetween(left.set, right.set); keyed {
				return true, true
			}
			connected = true
		}
	}
	return connected, false
}

func (g *joinGraph) joinedRows(left, right *joinTree) float64 {
	rows := left.rows * right.rows
	if r := right.attached; r != nil {
		rows = left.rows * r.matches.rowsPerLeftRow(r.attached.Kind)
	}
	keys := make([]keyPair, 0, 4)
	for _, c := range g.classes {
		if c.spans(left, right) {
			keys = append(keys, keyPair{c.within(left.set, left.rows), c.within(right.set, right.rows)})
		}
	}
	for i := range g.predicates {
		if p := &g.predicates[i]; p.appliesAt(left, right) {
			if key, ok := p.keyBetween(left.set, right.set); ok && right.attached == nil {
				keys = append(keys, key)
			} else {
				rows *= p.selectivity
			}
		}
	}
	return clampRows(rows * keySelectivity(keys))
}

// joined returns the join of two trees, with its cost in probes of a hash table.
func joined(left, right *joinTree, rows float64, keyed bool) joinTree {
	const filteredProbe = 0.2 // a row that a runtime filter drops in its scan
	t := joinTree{set: left.set | right.set, left: left, right: right, rows: rows, width: left.width + right.width}
	build, probe := right, left
	kind := plan.Inner
	if right.attached != nil {
		kind = right.attached.attached.Kind
	}
	if kind == plan.Semi || kind == plan.Anti || kind == plan.Mark {
		t.width = left.width
	}
	if buildCost(left.rows, left.width) < buildCost(right.rows, right.width) {
		build, probe = left, right
	}
	probing := probe.rows*filteredProbe + min(probe.rows, rows)
	switch {
	case !keyed:
		probing = left.rows * right.rows
	case probe == left && kind != plan.Inner && kind != plan.Semi:
		probing = probe.rows
	}
	t.cost = left.cost + right.cost + buildCost(build.rows, build.width) + probing + rows
	return t
}

// buildCost returns the cost of putting rows in a hash table.
func buildCost(rows, width float64) float64 {
	const perRow, bytesPerProbe = 3, 32
	return rows * (perRow + width/bytesPerProbe)
}

// build returns the plan for a tree.
func (g *joinGraph) build(t *joinTree) plan.Node {
	var conjuncts []*expr.Expr
	if t.left == nil {
		for _, p := range g.predicates {
			if p.appliedIn(t) {
				conjuncts = append(conjuncts, p.condition)
			}
		}
		return filtered(g.relations[t.set.first()].node, conjuncts)
	}
	for _, c := range g.classes {
		if c.spans(t.left, t.right) {
			conjuncts = append(conjuncts, expr.Must("=", g.representative(c, t.left.set), g.representative(c, t.right.set)))
		}
	}
	for _, p := range g.predicates {
		if p.appliesAt(t.left, t.right) {
			conjuncts = append(conjuncts, p.condition)
		}
	}
	left, right := g.build(t.left), g.build(t.right)
	if r := t.right.attached; r != nil {
		return filtered(plan.WithInputs(r.attached, []plan.Node{left, right}), conjuncts)
	}
	return &plan.Join{Left: left, Right: right, Condition: conditionOf(conjuncts)}
}
