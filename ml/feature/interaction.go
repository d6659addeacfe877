package feature

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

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

func init() { stage.Register(NewInteraction) }

// Interaction makes the products of one feature from each input, in every combination. A nominal feature is first one-hot encoded.
type Interaction struct {
	stage.Base
	InputCols []string // a vector needs attributes, as [VectorAssembler] gives it
	OutputCol string
}

// NewInteraction returns one with Spark's defaults.
func NewInteraction() *Interaction { return &Interaction{Base: stage.New("interaction")} }

// Transform adds the vector, which is dense or sparse, whichever is smaller.
func (t *Interaction) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(t, d, func(t *Interaction, c *frame.Columns) {
		if len(t.InputCols) == 0 || hasRepeats(t.InputCols) || t.OutputCol == "" {
			c.Fail(types.Invalid("Interaction needs an outputCol, and inputCols that are distinct."))
		}
		var job interacting
		var args []frame.Column
		var encoded [][]attr.Attribute
		size := 1
		for _, name := range t.InputCols {
			x := c.Typed(name, "a number, a boolean or a vector", isFeature)
			input, described, err := describeFactor(x)
			if c.Fail(err); !udt.IsVector(x.Type) {
				x = x.Cast(types.Double)
			}
			if size *= input.size(); size > math.MaxInt32 {
				c.Fail(types.Invalid("The inputCols of Interaction have too many products for a vector."))
			}
			job.inputs, args, encoded = append(job.inputs, input), append(args, x), append(encoded, described)
		}
		if c.Failed() {
			return
		}
		group := attr.Group{Size: size}
		if size <= attr.MostNamed {
			group.Attributes = productAttributes(encoded)
		}
		c.Add(t.OutputCol, c.Call(sizedVector("interact", -1), job, args...).Described(group.Metadata()))
	})
}

// An interactionFactor says how one input is encoded.
type interactionFactor struct {
	column string
	starts []int32 // of each feature's elements, and then their end; a feature that has several is one-hot
}

func (f interactionFactor) size() int { return int(f.starts[len(f.starts)-1]) }

func describeFactor(x frame.Column) (f interactionFactor, encoded []attr.Attribute, _ error) {
	f = interactionFactor{x.Name, []int32{0}}
	features, prefix := []attr.Attribute{attr.Of(x.Field)}, ""
	if !udt.IsVector(x.Type) {
		features[0].Name = cmp.Or(features[0].Name, x.Name)
	} else if features, prefix = attr.GroupOf(x.Field).Attributes, x.Name+"_"; features == nil {
		return f, nil, types.Invalid("Interaction needs the attributes of the vectors in the column `%s`. VectorAssembler gives such.", x.Name)
	}
	for j, a := range features {
		name := prefix + cmp.Or(a.Name, strconv.Itoa(j))
		switch n, known := a.Categories(); {
		case a.Kind != attr.Nominal:
			encoded = append(encoded, attr.Attribute{Name: name})
		case !known || len(encoded)+n > attr.MostNamed:
			return f, nil, types.Invalid("The metadata of the nominal feature `%s` must say how many categories it has, and Interaction takes at most %d.", name, attr.MostNamed)
		default:
			for category := range max(n, 1) {
				encoded = append(encoded, attr.Attribute{Kind: attr.Binary, Name: name + "_" + categoryName(a, category)})
			}
		}
		f.starts = append(f.starts, int32(len(encoded)))
	}
	return f, encoded, nil
}

func productAttributes(factors [][]attr.Attribute) []attr.Attribute {
	if len(factors) == 1 {
		return factors[0]
	}
	all, rest := []attr.Attribute{}, productAttributes(factors[1:])
	for _, first := range factors[0] {
		for _, other := range rest {
			all = append(all, attr.Attribute{Name: first.Name + ":" + other.Name})
		}
	}
	return all
}

type interacting struct{ inputs []interactionFactor }

type indexedValue struct {
	index int
	value float64
}

func (job interacting) Kernel() fn.Kernel {
	var gathered sparseRows
	var products, longer []indexedValue
	return func(args []*vec.Vector, out *vec.Vector) error {
		numbers, vectors := make([][]float64, len(args)), make([]*udt.Vectors, len(args))
		plain := true // each input is one number, which is not encoded
		for i, column := range args {
			if err := frame.RefuseNulls(column, job.inputs[i].column); err != nil {
				return err
			} else if udt.IsVector(column.Type) {
				vectors[i] = udt.View(column)
			} else {
				numbers[i] = vec.Values[float64](column)[:out.Len]
			}
			plain = plain && vectors[i] == nil && job.inputs[i].size() == 1
		}
		if plain {
			multiplyColumns(numbers, udt.NewWriter(out))
			return nil
		}
		gathered.reset()
		for row := range out.Len {
			size := 1
			products = append(products[:0], indexedValue{0, 1})
			for i := len(args) - 1; i >= 0; i-- {
				var x linalg.Vector
				if vectors[i] != nil {
					x = vectors[i].At(row)
				} else {
					x = linalg.Dense(numbers[i][row : row+1]...)
				}
				var err error
				if longer, err = job.inputs[i].multiply(x, products, size, longer[:0]); err != nil {
					return err
				}
				products, longer, size = longer, products, size*job.inputs[i].size()
			}
			for _, p := range products {
				gathered.put(p.index, p.value)
			}
			gathered.endRow(size)
		}
		gathered.writeTo(out)
		return nil
	}
}

func multiplyColumns(columns [][]float64, w *udt.Writer) {
	last := len(columns) - 1
	products := w.DenseRows(len(columns[last]), 1)
	copy(products, columns[last])
	for _, column := range slices.Backward(columns[:last]) {
		floats.Mul(products, column)
	}
	floats.AddConst(0, products) // which drops the sign of a zero
}

// multiply appends each stored element of x times each of some products, which are of a vector of some size.
func (f *interactionFactor) multiply(x linalg.Vector, products []indexedValue, size int, all []indexedValue) ([]indexedValue, error) {
	if x.Len() != len(f.starts)-1 {
		return nil, wrongVectorSize(f.column, x.Len(), len(f.starts)-1)
	}
	for j, value := range x.Stored() {
		index := int(f.starts[j])
		if categories := f.starts[j+1] - f.starts[j]; categories > 1 {
			if !isIndex(value) || value >= float64(categories) {
				return nil, frame.BadRow("A feature of the column `%s` has %d categories, so it cannot be %v.", f.column, categories, value)
			}
			index, value = index+int(value), 1
		}
		for _, p := range products {
			all = append(all, indexedValue{index*size + p.index, value * p.value})
		}
	}
	return all, nil
}
