package feature

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/sql"
)

// foldVectors runs one pass over a column of vectors that have one size.
func foldVectors[S any](ctx context.Context, e stage.Stage, d sql.DataFrame, column string, pass explicit.Pass[*frame.Block, S]) (state S, _ error) {
	points, err := frame.ReadPoints(ctx, d, stage.Name(e), frame.Source{Features: column, Unlabelled: true}, frame.Once)
	if err != nil {
		return state, err
	}
	defer points.Release()
	return points.Fold(ctx, pass)
}

// foldBatches runs one pass over all the columns.
func foldBatches[S any](ctx context.Context, e stage.Stage, d sql.DataFrame, pass explicit.Pass[*vec.Batch, S]) (state S, _ error) {
	batches, err := frame.ReadBatches(ctx, d, stage.Name(e), frame.Once)
	if err != nil {
		return state, err
	}
	defer batches.Release()
	return explicit.Fold(ctx, stage.Name(e), batches.RDD, pass)
}

func noRows(e stage.Stage) error {
	return types.Invalid("%s has nothing to learn from: there are no rows.", stage.Name(e))
}

// widened returns a state that has an element for each feature, and makes it if it is nil.
func widened[T any](state []T, width int, blank T) ([]T, error) {
	if state == nil {
		return slices.Repeat([]T{blank}, width), nil
	} else if len(state) != width {
		return state, frame.TwoSizes(len(state), width)
	}
	return state, nil
}

// quantilesOf returns the SQL of an aggregate, whose result is an array, or NULL if there are no values.
func quantilesOf(column string, relativeError float64, fractions ...float64) string {
	literals := make([]string, len(fractions))
	for i, fraction := range fractions {
		literals[i] = javaDouble(fraction) + "D"
	}
	accuracy := min(math.Ceil(1/relativeError-1e-6), math.MaxInt32)
	return fmt.Sprintf("percentile_approx(%s, array(%s), %d)", column, strings.Join(literals, ", "), int(accuracy))
}

// aggregated returns the values of some aggregates of one type.
func aggregated[T any](ctx context.Context, d sql.DataFrame, aggregates []string) ([]T, error) {
	rows, err := d.Select("array(" + strings.Join(aggregates, ", ") + ") AS results").Collect[struct{ Results []T }](ctx)
	if err != nil {
		return nil, err
	}
	return rows[0].Results, nil
}
