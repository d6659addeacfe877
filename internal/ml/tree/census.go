package tree

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A census is what the first pass finds. Rows of no weight count too.
type census struct {
	rows, features int
	weight         float64
	classes        int // the greatest label plus one
}

// mostInferredClasses stops a column of numbers from passing for classes. Metadata may declare more.
const mostInferredClasses = 100

// counting checks that labels are below some number of classes, if that is not zero.
type counting struct {
	classes int
	label   string
}

func (counting) Start() *census { return new(census) }

func (p counting) Add(c *census, b *frame.Block) error {
	part := census{rows: b.Len, features: b.Width, weight: floats.Sum(b.Weights)}
	for i := 0; i < b.Len && p.classes > 0; i++ {
		class := int(b.Labels[i])
		if float64(class) != b.Labels[i] || class < 0 || class >= p.classes {
			return frame.BadRow("The column `%s` has the label %v, but its classes must be whole numbers from 0 to %d. StringIndexer makes such.", p.label, b.Labels[i], p.classes-1)
		}
		part.classes = max(part.classes, class+1)
	}
	return p.Merge(c, &part)
}

func (counting) Merge(into, from *census) error {
	if into.rows > 0 && from.rows > 0 && into.features != from.features {
		return frame.TwoSizes(into.features, from.features)
	}
	*into = census{into.rows + from.rows, cmp.Or(into.features, from.features), into.weight + from.weight, max(into.classes, from.classes)}
	return nil
}

func (p Problem) census(ctx context.Context, points *frame.Points, classes int) (*census, error) {
	c, err := points.Fold(ctx, counting{classes, p.LabelCol})
	switch {
	case err != nil:
		return nil, err
	case c.weight == 0:
		return nil, frame.NoWeight(p.Name)
	case c.features == 0:
		return nil, types.Invalid("The vectors of the column `%s` have no features.", p.FeaturesCol)
	}
	return c, nil
}
