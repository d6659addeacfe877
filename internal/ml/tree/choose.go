package tree

import (
	"cmp"
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/rdd"
)

// A criterion says which splits are allowed, and which is best.
type criterion struct {
	*layout
	impurity                          Impurity
	classes                           int
	leastRows, leastWeight, leastGain float64
}

// A choice is the best split of a node. Of equals it is the first.
type choice struct {
	rule
	node  int
	whole statistics
	sides [2]statistics // nil if no split is allowed
	gain  float64
}

// A search tries the splits of one node.
type search struct {
	criterion
	best               choice
	impurityOfNode     float64
	total, left, right statistics // in the current column
}

// choose takes the statistics of the node, unless it is a root. The histogram is nil if it has no rows.
func (c criterion) choose(h histogram, v *view, whole statistics) choice {
	s := search{criterion: c, total: newStatistics(c.classes), left: newStatistics(c.classes), right: newStatistics(c.classes)}
	if h == nil {
		return choice{whole: s.total}
	}
	size := cellSize(c.classes)
	if whole == nil {
		first := h
		if len(v.places) > 1 {
			first = h[:v.places[1].cells]
		}
		whole = newStatistics(c.classes)
		for cell := range slices.Chunk(first, size) {
			whole.addCell(cell)
		}
	}
	s.best.whole, s.impurityOfNode = whole, c.impurity.of(whole)
	for i, at := range v.columns {
		column := &c.columns[at]
		switch cells := h[v.places[i].cells:][:column.bins*size]; {
		case column.unordered:
			s.subsets(at, cells)
		case column.thresholds == nil:
			s.prefixes(at, cells, s.order(cells))
		default:
			s.prefixes(at, cells, nil)
		}
	}
	return s.best
}

// prefixes tries each cut of the bins, which are in some order if they are categories.
func (s *search) prefixes(column int, cells []float64, order []int) {
	size, bins := cellSize(s.classes), s.columns[column].bins
	cell := func(i int) []float64 {
		if order != nil {
			i = order[i]
		}
		return cells[i*size : (i+1)*size]
	}
	clear(s.total)
	clear(s.left)
	for i := range bins {
		if rowsOf(cell(i)) > 0 {
			s.total.addCell(cell(i))
		}
	}
	last := -1
	for i := range bins - 1 {
		if rowsOf(cell(i)) > 0 {
			if s.left.addCell(cell(i)); s.improves() {
				last = i
			}
		}
	}
	if last < 0 {
		return
	}
	if s.best.rule = (rule{column: column, lastLeft: last}); order != nil {
		s.best.right = make([]uint8, bins)
		for _, category := range order[last+1:] {
			s.best.right[category] = 1
		}
	}
}

// order sorts categories as Spark does: by their mean, the weight of their second class, or with
// more classes their impurity. Those of no weight are last.
func (s *search) order(cells []float64) (order []int) {
	var keys []float64
	for cell := range slices.Chunk(cells, cellSize(s.classes)) {
		clear(s.left)
		s.left.addCell(cell)
		key := s.impurity.prediction(s.left)
		switch {
		case s.impurity.weight(s.left) == 0:
			key = math.MaxFloat64
		case s.classes > 2:
			key = s.impurity.of(s.left)
		case s.classes == 2:
			key = s.left[1]
		}
		order, keys = append(order, len(order)), append(keys, key)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return order
}

// subsets tries each division of the categories into two.
func (s *search) subsets(column int, cells []float64) {
	size, bins := cellSize(s.classes), s.columns[column].bins
	copy(s.total, s.best.whole)
	for set := 1; set < 1<<(bins-1); set++ {
		clear(s.left)
		for category := range bins {
			if set>>category&1 == 1 {
				s.left.addCell(cells[category*size:][:size])
			}
		}
		if s.improves() {
			s.best.rule = rule{column: column, right: make([]uint8, bins)}
			for category := range bins {
				s.best.right[category] = uint8(^set >> category & 1)
			}
		}
	}
}

// improves reports whether the split that has the current left side is the best so far. If so, the caller sets its rule.
func (s *search) improves() bool {
	for i := range s.right {
		s.right[i] = s.total[i] - s.left[i]
	}
	left, right := s.impurity.weight(s.left), s.impurity.weight(s.right)
	if s.left.rows() < s.leastRows || s.right.rows() < s.leastRows || left < s.leastWeight || right < s.leastWeight {
		return false
	}
	both := left + right
	gain := s.impurityOfNode - float64(left/both*s.impurity.of(s.left)) - float64(right/both*s.impurity.of(s.right))
	if !(gain >= s.leastGain) || s.best.sides[0] != nil && gain <= s.best.gain {
		return false
	}
	s.best.gain, s.best.sides = gain, [2]statistics{append(s.best.sides[0][:0], s.left...), append(s.best.sides[1][:0], s.right...)}
	return true
}

// choosing merges and searches histograms on executors, when they are too large for the driver.
type choosing struct {
	criterion
	views    []*view
	wholes   []statistics
	reducers int
}

func (op choosing) Apply(in explicit.Input[rdd.Pair[int, part]], emit func(...choice) error) error {
	var own []int
	var bytes []int64
	for node := in.Partition; node < len(op.views); node += op.reducers {
		own, bytes = append(own, node), append(bytes, op.views[node].bytes())
	}
	return inTurns(in.Task, bytes, func(from, to int) error {
		sums := make([]histogram, len(op.views))
		err := in.Each(func(p rdd.Pair[int, part]) error {
			if node := p.Value.node; node >= own[from] && node <= own[to-1] {
				p.Value.merge(sums)
			}
			return nil
		})
		for i := from; i < to && err == nil; i++ {
			c := op.choose(sums[own[i]], op.views[own[i]], op.wholes[own[i]])
			c.node = own[i]
			err = cmp.Or(in.Task.Err(), emit(c))
		}
		return err
	})
}
