package frame

import (
	"math"

	"github.com/iskra-engine/iskra/ml/linalg"
)

// Moments are the weighted mean and spread of each feature. Rows of no weight do not count.
// A feature that is constant has exactly that mean, and no variance.
type Moments struct {
	Rows           int64
	Weight, Square float64 // the sums of the weights, and of their squares

	stored  []moment  // without the zeros that sparse rows leave out
	scratch []float64 `iskra:"-"`
}

type moment struct {
	rows                  int64
	weight, mean, squares float64
}

func (m *moment) merge(o moment) {
	if m.rows == 0 {
		*m = o
	} else if o.rows > 0 {
		total, delta := m.weight+o.weight, o.mean-m.mean
		*m = moment{m.rows + o.rows, total, m.mean + delta*(o.weight/total), m.squares + o.squares + delta*delta*(m.weight*o.weight/total)}
	}
}

// Width returns the number of features, or zero if there has been no block.
func (m *Moments) Width() int { return len(m.stored) }

func (m *Moments) widen(width int) error {
	if m.stored == nil {
		m.stored = make([]moment, width)
	} else if width != len(m.stored) {
		return TwoSizes(len(m.stored), width)
	}
	return nil
}

// Add takes a block that has weights.
func (m *Moments) Add(b *Block) error {
	if err := m.widen(b.Width); err != nil {
		return err
	}
	block := moment{}
	for i, w := range b.Weights {
		if w == 0 {
			continue
		}
		block.rows, block.weight, m.Square = block.rows+1, block.weight+w, m.Square+w*w
		if b.Dense == nil {
			m.addSparse(b.Row(i), w)
		}
	}
	if m.Rows, m.Weight = m.Rows+block.rows, m.Weight+block.weight; b.Dense != nil && block.rows > 0 {
		m.addDense(b.Dense, b.Weights, block)
	}
	return nil
}

func (m *Moments) addSparse(x linalg.Vector, weight float64) {
	for j, value := range x.Stored() {
		m.stored[j].merge(moment{1, weight, value, value - value}) // so that an infinity shows as NaN
	}
}

// addDense measures from the first row that counts, which keeps the sums small.
func (m *Moments) addDense(x, weights []float64, block moment) {
	width := len(m.stored)
	if m.scratch == nil {
		m.scratch = make([]float64, 2*width)
	}
	clear(m.scratch)
	var origin []float64
	for i, w := range weights {
		if w == 0 {
			continue
		}
		row := x[i*width : (i+1)*width]
		if origin == nil {
			origin = row
		}
		origin, sums, squares := origin[:len(row)], m.scratch[:len(row)], m.scratch[width:][:len(row)]
		for j, value := range row {
			d := value - origin[j]
			sums[j] += w * d
			squares[j] += w * d * d
		}
	}
	for j, from := range origin {
		shift := m.scratch[j] / block.weight
		block.mean, block.squares = from+shift, max(m.scratch[width+j]-shift*m.scratch[j], 0)
		m.stored[j].merge(block)
	}
}

// Merge adds the rows of other moments.
func (m *Moments) Merge(o *Moments) error {
	if len(o.stored) == 0 && o.Rows == 0 {
		return nil
	} else if err := m.widen(len(o.stored)); err != nil {
		return err
	}
	m.Rows, m.Weight, m.Square = m.Rows+o.Rows, m.Weight+o.Weight, m.Square+o.Square
	for j := range o.stored {
		m.stored[j].merge(o.stored[j])
	}
	return nil
}

func (m *Moments) each(get func(moment) float64) []float64 {
	all := make([]float64, len(m.stored))
	for j, feature := range m.stored {
		feature.merge(moment{rows: m.Rows - feature.rows, weight: max(m.Weight-feature.weight, 0)})
		all[j] = get(feature)
	}
	return all
}

// Mean returns that of each feature.
func (m *Moments) Mean() []float64 { return m.each(func(f moment) float64 { return f.mean }) }

// Squares returns the weighted sum of each feature's squared distances from its mean.
func (m *Moments) Squares() []float64 { return m.each(func(f moment) float64 { return f.squares }) }

// Variance returns the unbiased one of each feature, or zero for a single row.
func (m *Moments) Variance() []float64 {
	freedom := m.Weight - m.Square/m.Weight
	return m.each(func(f moment) float64 {
		if m.Rows < 2 || freedom <= 0 {
			return 0
		}
		return f.squares / freedom
	})
}

// Std returns the square roots of [Moments.Variance].
func (m *Moments) Std() []float64 {
	all := m.Variance()
	for j := range all {
		all[j] = math.Sqrt(all[j])
	}
	return all
}
