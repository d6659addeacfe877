package feature

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

func init() { stage.Register(NewDCT) }

// DCT is the discrete cosine transform of the second kind, scaled so that it keeps lengths.
type DCT struct {
	stage.Base
	InputCol, OutputCol string
	Inverse             bool
}

// NewDCT returns one with Spark's defaults.
func NewDCT() *DCT { return &DCT{Base: stage.New("dct")} }

// Transform adds a dense vector.
func (t *DCT) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(t, d, func(t *DCT, c *frame.Columns) {
		x := c.Vector(t.InputCol)
		c.Add(stage.OutputName(t, t.OutputCol), c.Call(sizedVector("dct", attr.SizeOf(x.Field)), cosineFunction{t.Inverse, t.InputCol}, x))
	})
}

type cosineFunction struct {
	inverse bool
	column  string
}

func (f cosineFunction) Kernel() fn.Kernel {
	return editing{&cosineEdit{cosineFunction: f}, allDense, -1, f.column}.Kernel()
}

type cosineEdit struct {
	cosineFunction
	plan *fourier.QuarterWaveFFT // for the latest size
}

func (e *cosineEdit) edit(x linalg.Vector) error {
	values := x.Values()
	if len(values) == 0 {
		return frame.BadRow("The column `%s` has an empty vector, which has no cosine transform.", e.column)
	} else if e.plan == nil || e.plan.Len() != len(values) {
		e.plan = fourier.NewQuarterWaveFFT(len(values))
	}
	// The quarter-wave transforms are these, but for their scale.
	scale := math.Sqrt(2 / float64(len(values)))
	if e.inverse {
		values[0] *= math.Sqrt2
		blas.Scale(scale/2, e.plan.CosCoefficients(values, values))
	} else {
		blas.Scale(scale/4, e.plan.CosSequence(values, values))
		values[0] /= math.Sqrt2
	}
	return nil
}
