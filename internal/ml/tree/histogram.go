package tree

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/rdd"
)

// A histogram has a cell for each bin of each column that a node considers, or just one if there
// are none. A cell is groups of four numbers, so that a row is added to it by one instruction:
//
//	numbers   weight   weight*y   weight*y*y   rows
//	classes   class 0  class 1    class 2      rows of those   class 3  class 4  ...
type histogram []float64

const lanes = 4

// cellSize takes the number of classes, which is 0 for numbers.
func cellSize(classes int) int { return lanes * max(1, (classes+2)/3) }

// laneOf returns where a cell has a statistic.
func laneOf(statistic int) int { return statistic + statistic/3 }

// subtract makes it the histogram of the rows that are not in a part.
func (h histogram) subtract(part histogram) {
	blas.Axpy(-1, part, h)
	for group := range slices.Chunk(h, lanes) {
		if group[lanes-1] == 0 {
			clear(group) // of errors in rounding
		}
	}
}

// A view says which columns a histogram has.
type view struct {
	columns []int
	places  []place
	size    int
}

func (v *view) bytes() int64 { return 8 * int64(v.size) }

// A place has the offsets of a column: in bytes within a row of bins, and in numbers within a histogram.
type place struct{ bin, cells int }

func (l *layout) view(columns []int, classes int) *view {
	v := &view{columns: columns, places: make([]place, len(columns))}
	for i, c := range columns {
		v.places[i] = place{c * l.size, v.size}
		v.size += l.columns[c].bins * cellSize(classes)
	}
	v.size = max(v.size, cellSize(classes))
	return v
}

// A part is what one partition has of the histogram of a node.
type part struct {
	node int
	sums histogram
}

// summing makes the parts of some nodes, and addresses them to reducers.
type summing struct {
	*layout
	classes, trees int
	visits         []visit
	views          []*view // for each node
	reducers       int
}

// A visit is the work of a pass on one tree.
type visit struct {
	tree   int
	routes []route
	nodes  []int // for each stop
}

func (op summing) Apply(in explicit.Input[*block], emit func(...rdd.Pair[int, part]) error) error {
	bytes := make([]int64, len(op.views))
	for _, v := range op.visits {
		for _, node := range v.nodes {
			bytes[node] = op.views[node].bytes()
		}
	}
	return inTurns(in.Task, bytes, func(from, to int) error { return op.sum(in, from, to, emit) })
}

// sum makes the parts of a range of the nodes.
func (op summing) sum(in explicit.Input[*block], from, to int, emit func(...rdd.Pair[int, part]) error) error {
	sums, r := make([]histogram, len(op.views)), &router{layout: op.layout}
	addends, wanted := make([]addend, 128), func(node int) bool { return node >= from && node < to }
	visits := slices.DeleteFunc(slices.Clone(op.visits), func(v visit) bool { return !slices.ContainsFunc(v.nodes, wanted) })
	err := in.Each(func(b *block) error {
		for _, v := range visits {
			counts := b.counts
			if counts != nil {
				counts = counts[v.tree:]
			}
			r.each(b, counts, op.trees, v.routes, func(stop int, rows []uint16) {
				node := v.nodes[stop]
				if !wanted(node) {
					return
				} else if sums[node] == nil {
					sums[node] = make(histogram, op.views[node].size)
				}
				for some := range slices.Chunk(rows, len(addends)) {
					op.gather(b, counts, some, addends)
					sums[node].add(addends[:len(some)], b.bins, op.views[node].places, op.mask(), cellSize(op.classes))
				}
			})
		}
		return nil
	})
	for node := 0; node < len(sums) && err == nil; node++ {
		if sums[node] != nil {
			err = emit(rdd.Pair[int, part]{Key: node % op.reducers, Value: part{node, sums[node]}})
		}
	}
	return err
}

// An addend is what a row adds to a cell of each column.
type addend struct {
	values [lanes]float64
	row    int // the offset of its bins
	group  int // the offset of the values within a cell
}

func (op *summing) gather(b *block, counts []uint8, rows []uint16, addends []addend) {
	stride, trees, numbers, targets, weights := op.stride(), op.trees, op.classes == 0, b.targets, b.weights
	addends = addends[:len(rows)]
	for i, row := range rows {
		a, y, times := &addends[i], targets[row], 1.0
		if counts != nil {
			times = float64(counts[int(row)*trees])
		}
		weight := times
		if weights != nil {
			weight *= weights[row]
		}
		if a.row, a.values[3] = int(row)*stride, times; numbers {
			a.values[0], a.values[1], a.values[2] = weight, weight*y, weight*y*y
			continue
		}
		class := uint32(y)
		a.values[0], a.values[1], a.values[2] = 0, 0, 0
		a.group, a.values[class%3] = lanes*int(class/3), weight
	}
}

func (h histogram) add(addends []addend, bins []byte, places []place, mask, cellSize int) {
	if len(places) == 0 {
		places, mask = []place{{}}, 0
		bins = make([]byte, addends[len(addends)-1].row+2)
	}
	if accelerated {
		addToCells(&h[0], &addends[0], len(addends), &bins[0], &places[0], len(places), mask, cellSize)
	} else {
		h.addPortable(addends, bins, places, mask, cellSize)
	}
}

func (h histogram) addPortable(addends []addend, bins []byte, places []place, mask, cellSize int) {
	for i := range addends {
		a := &addends[i]
		for _, p := range places {
			to := (*[lanes]float64)(h[p.cells+binAt(bins, a.row+p.bin, mask)*cellSize+a.group:])
			to[0], to[1], to[2], to[3] = to[0]+a.values[0], to[1]+a.values[1], to[2]+a.values[2], to[3]+a.values[3]
		}
	}
}

// merge adds a part to the histograms of the nodes, which start as nil.
func (p part) merge(into []histogram) {
	if into[p.node] == nil {
		into[p.node] = slices.Clone(p.sums)
	} else {
		blas.Axpy(1, p.sums, into[p.node])
	}
}
