package frame

import (
	"cmp"
	"context"
	"math"

	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A Summary is what an estimator's first pass finds.
type Summary struct {
	Features, Label Moments
	// Classes has the weight of each class, up to the greatest label or as the metadata says.
	Classes []float64
}

// Labels says what they are.
type Labels bool

const (
	Numbers Labels = false // or there are none
	Classes Labels = true  // 0, 1, 2 and so on
)

// mostClasses stops a column of ids from passing for labels.
const mostClasses = 1 << 24

// Summarize fails if no row has weight, or a feature is not finite.
func (p *Points) Summarize(ctx context.Context, labels Labels) (*Summary, error) {
	s, err := p.Fold(ctx, summarizing{labels, p.source.Label})
	if err != nil {
		return nil, err
	} else if s.Features.Rows == 0 {
		return nil, NoWeight(p.step)
	}
	for j, f := range s.Features.stored {
		if math.IsNaN(f.mean + f.squares - f.squares) {
			return nil, BadRow("Feature %d of the column `%s` has a NaN or an infinity, or is too large to square.", j, p.source.Features)
		}
	}
	if declared, known := p.Label.Categories(); known && labels == Classes {
		if declared < len(s.Classes) || declared > mostClasses {
			return nil, types.Invalid("The metadata of the column `%s` says that it has %d classes, but it has the label %d.", p.source.Label, declared, len(s.Classes)-1)
		}
		s.growClasses(declared)
	}
	return s, nil
}

func (s *Summary) growClasses(n int) {
	s.Classes = append(s.Classes, make([]float64, max(n-len(s.Classes), 0))...)
}

type summarizing struct {
	labels Labels
	column string
}

func (summarizing) Start() *Summary { return new(Summary) }

func (p summarizing) Add(s *Summary, b *Block) error {
	if err := s.Features.Add(b); err != nil || b.Labels == nil {
		return err
	} else if p.labels == Numbers {
		return s.Label.Add(&Block{Len: b.Len, Width: 1, Dense: b.Labels, Weights: b.Weights})
	}
	for i, label := range b.Labels {
		class, err := Class(label, p.column)
		if err != nil {
			return err
		}
		if b.Weights[i] > 0 {
			if class >= len(s.Classes) {
				s.growClasses(class + 1)
			}
			s.Classes[class] += b.Weights[i]
		}
	}
	return nil
}

func (summarizing) Merge(into, from *Summary) error {
	into.growClasses(len(from.Classes))
	for class, weight := range from.Classes {
		into.Classes[class] += weight
	}
	return cmp.Or(into.Features.Merge(&from.Features), into.Label.Merge(&from.Label))
}

// Class fails unless a label of a column is one.
func Class(label float64, column string) (int, error) {
	if class := int(label); float64(class) == label && uint(class) < mostClasses {
		return class, nil
	}
	return 0, BadRow("The column `%s` has the label %v, but classes are whole numbers from 0 to %d. StringIndexer makes such.", column, label, mostClasses-1)
}
