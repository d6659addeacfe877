package feature

import (
	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

func init() { stage.Register(NewBinarizer) }

// Binarizer makes 1 of what is above a threshold, and 0 of the rest, in columns of DOUBLE or of vectors.
type Binarizer struct {
	stage.Base
	ColumnPairs
	Threshold  float64
	Thresholds []float64 // one for each of InputCols, in its place
}

// NewBinarizer returns one with Spark's defaults.
func NewBinarizer() *Binarizer { return &Binarizer{Base: stage.New("binarizer")} }

// Transform adds the outputs.
func (t *Binarizer) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(t, d, func(t *Binarizer, c *frame.Columns) {
		thresholds, err := perInput(t.ColumnPairs, "thresholds", t.Threshold, t.Thresholds)
		if c.Fail(err); t.Threshold != 0 && t.Thresholds != nil {
			c.Fail(types.Invalid("Binarizer takes either threshold or thresholds, and not both."))
		}
		t.eachPair(t, c, -1, func(i int, input, output string) {
			x := c.Typed(input, "a DOUBLE or a vector", func(t *types.Type) bool { return t.Kind == types.KindDouble || udt.IsVector(t) })
			result := types.Field{Name: "binarize", Type: types.Double, Metadata: attr.Attribute{Kind: attr.Binary}.Metadata()}
			if udt.IsVector(x.Type) {
				result = sizedVector("binarize", attr.SizeOf(x.Field))
			}
			c.Add(output, c.Call(result, binarizing{thresholds[i], input}, x))
		})
	})
}

type binarizing struct {
	threshold float64
	column    string
}

// Kernel takes numbers or vectors.
func (b binarizing) Kernel() fn.Kernel {
	var gathered sparseRows
	everyElement := editing{b, compressed, -1, b.column}.Kernel()
	return func(args []*vec.Vector, out *vec.Vector) error {
		if !udt.IsVector(args[0].Type) {
			results := vec.Values[float64](out)
			for row, x := range vec.Values[float64](args[0])[:len(results)] {
				results[row] = oneIf(x > b.threshold) * oneIf(!args[0].IsNull(row))
			}
			return nil
		} else if err := frame.RefuseNulls(args[0], b.column); err != nil {
			return err
		}
		vectors := udt.View(args[0])
		if _, _, packed := vectors.Packed(out.Len); packed || b.threshold < 0 {
			return everyElement(args, out)
		}
		gathered.reset()
		for row := range out.Len {
			x := vectors.At(row)
			for j, value := range x.Stored() {
				gathered.put(j, oneIf(value > b.threshold))
			}
			gathered.endRow(x.Len())
		}
		gathered.writeTo(out)
		return nil
	}
}

func (b binarizing) edit(x linalg.Vector) error {
	values := x.Values()
	for j, value := range values {
		if b.threshold < 0 { // where Spark makes 1 of NaN
			values[j] = 1 - oneIf(value <= b.threshold)
		} else {
			values[j] = oneIf(value > b.threshold)
		}
	}
	return nil
}

func oneIf(condition bool) float64 {
	var n int
	if condition {
		n = 1
	}
	return float64(n)
}
