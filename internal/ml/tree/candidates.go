package tree

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/rdd"
)

// epsilon is the distance from 1 to the next float.
const epsilon = 0x1p-52

// A column is a feature that can be split: a categorical one, or one that has thresholds.
type column struct {
	feature    int
	bins       int
	thresholds []float64 // the greatest value of each bin but the last; nil if the bins are categories
	unordered  bool      // every subset of its categories is tried
}

// candidates returns the columns, in the order of their features.
func (p Problem) candidates(ctx context.Context, points *frame.Points, c *census, partitions int) ([]column, error) {
	const leastSample = 10_000
	bins := min(p.MaxBins, c.rows)
	columns, err := categorical(attr.GroupOf(points.Features), c, bins)
	if err != nil || len(columns) == c.features {
		return columns, err
	}
	s := sampling{
		skipped: make([]bool, c.features), seed: p.Seed, reducers: min(partitions, c.features),
		fraction: min(1, max(float64(bins)*float64(bins), leastSample)/float64(c.rows)),
	}
	for _, column := range columns {
		s.skipped[column.feature] = true
	}
	step := explicit.Step{Name: p.Name}
	samples := explicit.Exchange(explicit.Map[*frame.Block, rdd.Pair[int, sample]](step, points.RDD, s), s.reducers)
	continuous, err := explicit.Map[rdd.Pair[int, sample], column](step, samples, cutting{bins, s.fraction * c.weight}).Collect(ctx)
	columns = append(columns, continuous...)
	slices.SortFunc(columns, func(a, b column) int { return a.feature - b.feature })
	return columns, err
}

func categorical(described attr.Group, c *census, bins int) (columns []column, _ error) {
	mostUnordered := int(math.Log2(float64(bins/2+1)) + 1) // whose subsets are no more than the bins
	for feature, a := range described.Attributes[:min(len(described.Attributes), c.features)] {
		switch n, known := a.Categories(); {
		case a.Kind == attr.Nominal && (!known || n < 1):
			return nil, types.Invalid("Feature %d is categorical, but its metadata does not say how many values it has.", feature)
		case n > bins:
			return nil, types.Invalid("Feature %d has %d categories, so maxBins and the number of rows must be at least that, but the lesser of them is %d.", feature, n, bins)
		case known:
			columns = append(columns, column{feature: feature, bins: n, unordered: c.classes > 2 && n <= mostUnordered})
		}
	}
	return columns, nil
}

type weighted struct{ value, weight float64 }

// A sample has values of one feature that are not zero.
type sample struct {
	feature int
	values  []weighted
}

type sampling struct {
	skipped  []bool // for each feature
	fraction float64
	seed     int64
	reducers int
}

func (s sampling) Apply(in explicit.Input[*frame.Block], emit func(...rdd.Pair[int, sample]) error) error {
	values, skip := make([][]weighted, len(s.skipped)), skips(s.seed, in.Partition, s.fraction)
	row := skip()
	err := in.Each(func(b *frame.Block) error {
		for ; row < b.Len; row += 1 + skip() {
			for feature, x := range b.Row(row).Stored() {
				if x != 0 && !s.skipped[feature] {
					values[feature] = append(values[feature], weighted{x, b.Weights[row]})
				}
			}
		}
		row -= b.Len
		return nil
	})
	for feature := 0; feature < len(values) && err == nil; feature++ {
		if values[feature] != nil {
			err = emit(rdd.Pair[int, sample]{Key: feature % s.reducers, Value: sample{feature, values[feature]}})
		}
	}
	return err
}

// cutting makes columns of samples.
type cutting struct {
	bins   int
	weight float64 // that a sample is expected to have, with its zeros
}

func (c cutting) Apply(in explicit.Input[rdd.Pair[int, sample]], emit func(...column) error) error {
	values := map[int][]weighted{}
	err := in.Each(func(s rdd.Pair[int, sample]) error {
		values[s.Value.feature] = append(values[s.Value.feature], s.Value.values...)
		return nil
	})
	if err != nil {
		return err
	}
	var columns []column
	for _, feature := range slices.Sorted(maps.Keys(values)) {
		if thresholds := c.thresholds(c.distinct(values[feature])); thresholds != nil {
			columns = append(columns, column{feature: feature, bins: len(thresholds) + 1, thresholds: thresholds})
		}
	}
	return emit(columns...)
}

// distinct sorts and merges values, and gives zero the weight that they lack.
func (c cutting) distinct(values []weighted) []weighted {
	var sum float64
	for _, v := range values {
		sum += v.weight
	}
	if tolerance := 100 * epsilon * float64(len(values)); c.weight-sum > tolerance {
		values = append(values, weighted{0, c.weight - sum})
	}
	slices.SortFunc(values, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	merged := values[:1]
	for _, v := range values[1:] {
		if last := &merged[len(merged)-1]; v.value == last.value {
			last.weight += v.weight
		} else {
			merged = append(merged, v)
		}
	}
	return merged
}

// thresholds lie midway between values: between all of them if they are few, or else nearest to the quantiles.
func (c cutting) thresholds(values []weighted) (all []float64) {
	stride := c.weight / float64(c.bins)
	below, target := 0.0, stride
	for i := 1; i < len(values); i++ {
		below += values[i-1].weight
		if len(values) <= c.bins || math.Abs(below-target) < math.Abs(below+values[i].weight-target) {
			all, target = append(all, values[i-1].value/2+values[i].value/2), target+stride
		}
	}
	return all
}
