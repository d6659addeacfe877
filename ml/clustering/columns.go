package clustering

import (
	"context"

	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

// Columns names those of an algorithm that puts each row in one cluster. An output whose name is empty is left out.
type Columns struct {
	FeaturesCol, PredictionCol string
	WeightCol                  string
}

var defaultColumns = Columns{FeaturesCol: "features", PredictionCol: "prediction"}

func readPoints(ctx context.Context, d sql.DataFrame, step string, names Columns, reading frame.Reading) (*frame.Points, error) {
	return frame.ReadPoints(ctx, d, step, frame.Source{Features: names.FeaturesCol, Weight: names.WeightCol, Unlabelled: true, Arrays: true}, reading)
}

// An assigner is a model, as tasks use it.
type assigner interface {
	// assign sets a.clusters, at least.
	assign(b *frame.Block, a *assignment) error
}

// An assignment has a value for each row of a block. A task reuses one.
type assignment struct {
	clusters []int64
	costs    []float64
	// scales are what the rows are multiplied by before they are measured: ones, unless distance is by cosine.
	scales []float64

	// These are scratch.
	rows, products, ones, factors []float64
	sparse                        []linalg.Vector
	pending                       []int32
}

func (a *assignment) reset(rows int) {
	a.clusters, a.costs = resized(a.clusters, rows), resized(a.costs, rows)
}

// resized returns a slice whose elements are arbitrary.
func resized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

// predictionColumn returns the cluster, of k, of each vector, which must have some width.
func predictionColumn(c *frame.Columns, model assigner, k int, x frame.Column, width int) frame.Column {
	metadata := attr.Attribute{Kind: attr.Nominal, NumValues: &k}.Metadata()
	return c.Call(types.Field{Name: "prediction", Type: types.Int, Metadata: metadata}, predicting{model, x.Name, width}, x)
}

type predicting struct {
	model  assigner
	column string
	width  int
}

func (p predicting) Kernel() fn.Kernel {
	var b frame.Block
	var a assignment
	return func(args []*vec.Vector, out *vec.Vector) error {
		if err := b.Load(args[0], p.column); err != nil {
			return err
		} else if err := p.assign(&b, &a); err != nil {
			return err
		}
		clusters := vec.Values[int32](out)
		for i, cluster := range a.clusters {
			clusters[i] = int32(cluster)
		}
		return nil
	}
}

func (p predicting) assign(b *frame.Block, a *assignment) error {
	if err := b.Expect(p.width); err != nil {
		return err
	}
	return p.model.assign(b, a)
}

func predictOne(model assigner, x linalg.Vector, width int) (int, error) {
	var a assignment
	if err := (predicting{model: model, width: width}).assign(frame.BlockOf(x), &a); err != nil {
		return 0, err
	}
	return int(a.clusters[0]), nil
}
