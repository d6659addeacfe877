package classification

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// classSums are all that naive Bayes needs of the rows.
type classSums struct {
	width   int
	classes []*classSum // by label; nil for those that do not occur
	scratch []float64   `iskra:"-"`
}

type classSum struct {
	weight  float64
	counts  []float64     // of each feature, unless the model is gaussian
	moments frame.Moments // if it is
	pending bool          // it has rows in the block at hand that the moments lack
}

func (s *classSums) expect(width int) error {
	if len(s.classes) > 0 && width != s.width {
		return frame.TwoSizes(s.width, width)
	}
	s.width = width
	return nil
}

func (s *classSums) present() (classes []*classSum, _ error) {
	for label, c := range s.classes {
		if c != nil && c.weight == 0 {
			return nil, types.Invalid("The rows that have the label %d have no weight.", label)
		} else if c != nil {
			classes = append(classes, c)
		}
	}
	if classes == nil {
		return nil, types.Invalid("NaiveBayes has nothing to learn from: there are no rows.")
	}
	return classes, nil
}

type summingClasses struct{ modelType, column string }

func (summingClasses) Start() *classSums { return new(classSums) }

func (p summingClasses) of(s *classSums, class int) *classSum {
	if class >= len(s.classes) {
		s.classes = append(s.classes, make([]*classSum, class+1-len(s.classes))...)
	}
	if s.classes[class] == nil {
		if s.classes[class] = new(classSum); p.modelType != gaussian {
			s.classes[class].counts = make([]float64, s.width)
		}
	}
	return s.classes[class]
}

func (p summingClasses) Add(s *classSums, b *frame.Block) error {
	if err := cmp.Or(s.expect(b.Width), checkFeatures(b, p.modelType)); err != nil {
		return err
	}
	for i, label := range b.Labels {
		class, err := frame.Class(label, p.column)
		if err != nil {
			return err
		}
		c := p.of(s, class)
		switch c.weight += b.Weights[i]; {
		case p.modelType == gaussian:
			c.pending = true
		case b.Dense != nil:
			blas.Axpy(b.Weights[i], b.Dense[i*b.Width:(i+1)*b.Width], c.counts)
		default:
			blas.AxpyVector(b.Weights[i], b.Row(i), c.counts)
		}
	}
	if p.modelType == gaussian {
		return s.addMoments(b)
	}
	return nil
}

// addMoments shows each class the block with no weight on the rows of the others.
func (s *classSums) addMoments(b *frame.Block) error {
	own := *b
	for _, label := range b.Labels {
		c := s.classes[int(label)]
		if !c.pending {
			continue
		}
		s.scratch = append(s.scratch[:0], b.Weights...)
		for i, other := range b.Labels {
			if other != label {
				s.scratch[i] = 0
			}
		}
		c.pending, own.Weights = false, s.scratch
		if err := c.moments.Add(&own); err != nil {
			return err
		}
	}
	return nil
}

func (p summingClasses) Merge(into, from *classSums) error {
	for class, other := range from.classes {
		if other == nil {
			continue
		} else if err := into.expect(from.width); err != nil {
			return err
		}
		c := p.of(into, class)
		c.weight += other.weight
		floats.Add(c.counts, other.counts)
		if err := c.moments.Merge(&other.moments); err != nil {
			return err
		}
	}
	return nil
}

func checkFeatures(b *frame.Block, modelType string) (err error) {
	if modelType == gaussian {
		return nil
	} else if b.Dense != nil {
		return checkCounts(b.Dense, modelType)
	}
	for i := 0; i < b.Len && err == nil; i++ {
		err = checkCounts(b.Row(i).Values(), modelType)
	}
	return err
}

func checkCounts(values []float64, modelType string) error {
	if modelType == bernoulli {
		for _, x := range values {
			if x*(1-x) != 0 {
				return frame.BadRow("A vector has %v, but bernoulli naive Bayes takes only 0 and 1.", x)
			}
		}
		return nil
	}
	for _, x := range values {
		if !(x >= 0 && x <= math.MaxFloat64) {
			return frame.BadRow("A vector has %v, but %s naive Bayes takes counts, which are finite and not negative.", x, modelType)
		}
	}
	return nil
}
