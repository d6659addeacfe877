package stat

import (
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/sql"
)

// fisher compares the squares that are explained with those that are left, each with its degrees of freedom.
func fisher(explained, left float64, d1, d2 int64) Result {
	r := Result{math.NaN(), explained / float64(d1) / (left / float64(d2)), d1 + d2}
	if share := left / (left + explained); share >= 0 && share <= 1 {
		r.PValue = coarse(mathext.RegIncBeta(float64(d2)/2, float64(d1)/2, share))
	}
	return r
}

// ANOVATest asks whether the mean of each feature is the same for every label. A constant feature has NaN.
func ANOVATest(ctx context.Context, d sql.DataFrame, featuresCol, labelCol string) ([]Result, error) {
	const step = "ANOVATest"
	g, err := foldLabelled[*groups](ctx, d, step, featuresCol, labelCol, grouping{})
	if err != nil {
		return nil, err
	}
	var all frame.Moments
	labels := slices.Sorted(maps.Keys(g.byLabel))
	for _, label := range labels {
		if err := all.Merge(g.byLabel[label]); err != nil {
			return nil, err
		}
	}
	classes := int64(len(labels))
	if classes < 2 || all.Rows <= classes {
		return nil, types.Invalid("%s needs at least 2 distinct labels, and more rows than those, but there are %d and %d.", step, classes, all.Rows)
	}
	mean, between, within := all.Mean(), make([]float64, all.Width()), make([]float64, all.Width())
	for _, label := range labels {
		m := g.byLabel[label]
		blas.Axpy(1, m.Squares(), within)
		for j, own := range m.Mean() {
			between[j] += m.Weight * (own - mean[j]) * (own - mean[j])
		}
	}
	results := make([]Result, len(mean))
	for j := range results {
		results[j] = fisher(between[j], within[j], classes-1, all.Rows-classes)
	}
	return results, nil
}

type groups struct {
	byLabel map[float64]*frame.Moments
}

func (g *groups) of(label float64) (*frame.Moments, error) {
	if g.byLabel[label] == nil {
		if len(g.byLabel) == mostCategories {
			return nil, errManyLabels
		}
		g.byLabel[label] = new(frame.Moments)
	}
	return g.byLabel[label], nil
}

type grouping struct{}

func (grouping) Start() *groups { return &groups{map[float64]*frame.Moments{}} }

// Add takes the block once for each of its labels, with weight only on the rows that have it.
func (grouping) Add(g *groups, b *frame.Block) error {
	masked, done := *b, make([]bool, b.Len)
	masked.Weights = make([]float64, b.Len)
	for first, label := range b.Labels {
		if done[first] {
			continue
		}
		clear(masked.Weights)
		for i := first; i < b.Len; i++ {
			if b.Labels[i] == label {
				masked.Weights[i], done[i] = 1, true
			}
		}
		if m, err := g.of(label); err != nil {
			return err
		} else if err := m.Add(&masked); err != nil {
			return err
		}
	}
	return nil
}

func (grouping) Merge(into, from *groups) error {
	for label, other := range from.byLabel {
		if m, err := into.of(label); err != nil {
			return err
		} else if err := m.Merge(other); err != nil {
			return err
		}
	}
	return nil
}

// FValueTest asks whether each feature is uncorrelated with a continuous label. A constant feature has NaN.
func FValueTest(ctx context.Context, d sql.DataFrame, featuresCol, labelCol string) ([]Result, error) {
	const step = "FValueTest"
	points, err := frame.ReadPoints(ctx, d, step, frame.Source{Features: featuresCol, Label: labelCol}, frame.Often)
	if err != nil {
		return nil, err
	}
	defer points.Release()
	s, err := points.Summarize(ctx, frame.Numbers)
	if err != nil {
		return nil, err
	} else if s.Features.Rows < 3 {
		return nil, types.Invalid("%s needs at least 3 rows, but there are %d.", step, s.Features.Rows)
	}
	width, mean, ofLabel := s.Features.Width(), s.Features.Mean(), s.Label.Squares()[0]
	sums, err := points.Fold(ctx, multiplying{width, s.Label.Mean()[0]})
	if err != nil {
		return nil, err
	}
	results := make([]Result, width)
	for j, squares := range s.Features.Squares() {
		product, explained := sums[j]-mean[j]*sums[width], math.NaN()
		if squares > 0 && ofLabel > 0 {
			explained = min(product/squares*product/ofLabel, 1)
		}
		results[j] = fisher(explained, 1-explained, 1, s.Features.Rows-2)
		results[j].DegreesOfFreedom--
	}
	return results, nil
}

// multiplying sums the label's distance from its mean times each feature, and last times one.
type multiplying struct {
	width int
	mean  float64
}

func (p multiplying) Start() []float64 { return make([]float64, p.width+1) }

func (p multiplying) Add(sums []float64, b *frame.Block) error {
	distances := make([]float64, b.Len)
	for i, label := range b.Labels {
		distances[i] = label - p.mean
		sums[p.width] += distances[i]
	}
	b.AddRows(distances, sums)
	return nil
}

func (multiplying) Merge(into, from []float64) error {
	blas.Axpy(1, from, into)
	return nil
}
