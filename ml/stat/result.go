package stat

import (
	"context"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/sql"
)

// A Result is that of a test. As in Spark a p-value is one less a probability, so it is zero below about 1e-16.
type Result struct {
	PValue, Statistic float64
	DegreesOfFreedom  int64
}

// coarse rounds a p-value so. Selectors then break the same ties as Spark's do.
func coarse(p float64) float64 { return 1 - (1 - p) }

// mostCategories stops a continuous column from passing for categories.
const mostCategories = 10_000

var errManyLabels = frame.BadRow("The labels must be categories, but have more than %d distinct values.", mostCategories)

func errNoRows(step string) error {
	return types.Invalid("%s has nothing to test: there are no rows.", step)
}

func foldLabelled[S any](ctx context.Context, d sql.DataFrame, step, featuresCol, labelCol string, pass explicit.Pass[*frame.Block, S]) (none S, _ error) {
	points, err := frame.ReadPoints(ctx, d, step, frame.Source{Features: featuresCol, Label: labelCol}, frame.Once)
	if err != nil {
		return none, err
	}
	defer points.Release()
	return points.Fold(ctx, pass)
}
