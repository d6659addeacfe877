package stat

import (
	"context"
	"math"

	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/gram"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

// A Method says what is correlated.
type Method string

const (
	Pearson  Method = "pearson"  // the values
	Spearman Method = "spearman" // their ranks; equal values share the mean of theirs
)

const correlationStep = "Correlation"

// Correlation returns that of each pair of features. A feature that is constant has NaN with every other.
func Correlation(ctx context.Context, d sql.DataFrame, column string, method Method) (m linalg.Matrix, _ error) {
	sum := gram.Sum
	if method == Spearman {
		sum = sumRanks
	} else if method != Pearson {
		return m, types.Invalid("The method of a correlation is pearson or spearman, but not %q.", method)
	}
	points, err := frame.ReadPoints(ctx, d, correlationStep, frame.Source{Features: column, Unlabelled: true}, frame.Once)
	if err != nil {
		return m, err
	}
	defer points.Release()
	s, err := sum(ctx, points)
	if err != nil {
		return m, err
	} else if s.Rows < 2 {
		return m, types.Invalid("A correlation needs at least 2 rows, but there are %d.", s.Rows)
	}
	n, all := s.Width(), s.Scatter()
	deviations := make([]float64, n)
	for i := range n {
		deviations[i] = math.Sqrt(all[i*n+i])
	}
	for i := range n {
		for j := range n {
			all[i*n+j] = min(max(all[i*n+j]/(deviations[i]*deviations[j]), -1), 1)
		}
		all[i*n+i] = 1
	}
	return linalg.ColumnMajor(n, n, all), nil
}
