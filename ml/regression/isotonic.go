package regression

import (
	"cmp"
	"context"
	"slices"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/order"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/sql"
)

func init() { stage.Register(NewIsotonicRegression) }

// IsotonicRegressionParams are shared by the estimator and its model.
type IsotonicRegressionParams struct {
	Columns
	WeightCol string
	// FeatureIndex chooses the feature, if the column has vectors rather than DOUBLE.
	FeatureIndex int `valid:"[0,)"`
	// Isotonic is false for a fit that falls rather than rises.
	Isotonic bool
}

// IsotonicRegression fits a monotonic function of one feature, by least squares.
type IsotonicRegression struct {
	stage.Base
	IsotonicRegressionParams
}

// NewIsotonicRegression returns one with Spark's defaults.
func NewIsotonicRegression() *IsotonicRegression {
	return &IsotonicRegression{stage.New("isoReg"), IsotonicRegressionParams{Columns: defaultColumns, Isotonic: true}}
}

func (p *IsotonicRegressionParams) feature(c *frame.Columns, finite bool) frame.Column {
	x := c.Typed(p.FeaturesCol, "a vector or DOUBLE", func(t *types.Type) bool { return udt.IsVector(t) || t.Kind == types.KindDouble })
	if udt.IsVector(x.Type) {
		return c.Score("feature", element{p.FeatureIndex, finite}, x, -1)
	}
	return x
}

type element struct {
	index  int
	finite bool // all the others must be too
}

func (e element) Score(b *frame.Block, out []float64) error {
	if e.index >= b.Width {
		return frame.BadRow("A vector has %d features, but featureIndex is %d.", b.Width, e.index)
	}
	for i := range b.Len {
		x := b.Row(i)
		if out[i] = x.At(e.index); e.finite && slices.ContainsFunc(x.Values(), func(v float64) bool { return v-v != 0 }) {
			return frame.BadRow("The vector %.200s has a NaN or an infinity.", x)
		}
	}
	return nil
}

// Fit learns a model.
func (e *IsotonicRegression) Fit(ctx context.Context, d sql.DataFrame) (*IsotonicRegressionModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	}
	step := stage.Name(e)
	batches, err := frame.ReadBatches(ctx, frame.Select(d, step, func(c *frame.Columns) []frame.Column {
		return []frame.Column{e.feature(c, true), c.Number(e.LabelCol), numberOr(c, e.WeightCol, 1)}
	}), step, frame.Once)
	if err != nil {
		return nil, err
	}
	defer batches.Release()
	sorted, err := order.Sort[*vec.Batch, labelSum](ctx, step, batches.RDD, observations{e.IsotonicRegressionParams})
	if err != nil {
		return nil, err
	}
	defer sorted.Release()
	all, err := explicit.Fold[order.Run[labelSum], *pools](ctx, step, sorted.Runs, pooling{e.Isotonic})
	if err != nil {
		return nil, err
	} else if len(all.stack) == 0 {
		return nil, frame.NoWeight(step)
	}
	m := &IsotonicRegressionModel{Base: stage.Fitted(e), IsotonicRegressionParams: e.IsotonicRegressionParams}
	for _, p := range all.stack {
		if m.line.add(p.first, p.mean()); p.last > p.first {
			m.line.add(p.last, p.mean())
		}
	}
	return m, nil
}

type labelSum struct{ sum, weight float64 }

func (s labelSum) Plus(o labelSum) labelSum { return labelSum{s.sum + o.sum, s.weight + o.weight} }

func (s labelSum) mean() float64 { return s.sum / s.weight }

type observations struct{ IsotonicRegressionParams }

func (o observations) Pile(b *vec.Batch, onto *order.Pile[labelSum]) error {
	features, badFeature := frame.Finite(b.Columns[0], o.FeaturesCol)
	labels, badLabel := frame.Finite(b.Columns[1], o.LabelCol)
	weights, badWeight := frame.Weights(b.Columns[2], o.WeightCol)
	if err := cmp.Or(badFeature, badLabel, badWeight); err != nil {
		return err
	}
	for i, w := range weights {
		if w > 0 {
			onto.Add(order.Key(features[i]), labelSum{w * labels[i], w})
		}
	}
	return nil
}

// A pool is a stretch of the feature that has one prediction.
type pool struct {
	first, last float64
	labelSum
}

type pools struct{ stack []pool }

// pooling joins neighbours that are out of order. The result is the same whichever are joined first.
type pooling struct{ rising bool }

func (pooling) Start() *pools { return new(pools) }

func (p pooling) push(onto *pools, next pool) {
	for n := len(onto.stack); n > 0; n-- {
		top := onto.stack[n-1]
		if p.rising && top.mean() < next.mean() || !p.rising && top.mean() > next.mean() {
			break
		}
		onto.stack, next = onto.stack[:n-1], pool{top.first, next.last, top.Plus(next.labelSum)}
	}
	onto.stack = append(onto.stack, next)
}

func (p pooling) Add(all *pools, r order.Run[labelSum]) error {
	for i, key := range r.Keys {
		p.push(all, pool{order.Number(key), order.Number(key), r.Tallies[i]})
	}
	return nil
}

func (p pooling) Merge(into, from *pools) error {
	for _, next := range from.stack {
		p.push(into, next)
	}
	return nil
}
