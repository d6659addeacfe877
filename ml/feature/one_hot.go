package feature

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/sql"
)

func init() {
	stage.Register(NewOneHotEncoder)
	stage.RegisterModel(func() *OneHotEncoderModel {
		return &OneHotEncoderModel{OneHotEncoderParams: NewOneHotEncoder().OneHotEncoderParams}
	}, (*OneHotEncoderModel).save, (*OneHotEncoderModel).load)
}

// OneHotEncoderParams are shared by the estimator and its model.
type OneHotEncoderParams struct {
	ColumnPairs
	// HandleInvalid is for indices out of range. To keep is to give them a category after the others.
	HandleInvalid string `valid:"error|keep"`
	// DropLast makes the last category a vector of zeros.
	DropLast bool
}

// OneHotEncoder makes a sparse vector with a single 1 of each index of a category.
type OneHotEncoder struct {
	stage.Base
	OneHotEncoderParams
}

// NewOneHotEncoder returns one with Spark's defaults.
func NewOneHotEncoder() *OneHotEncoder {
	return &OneHotEncoder{stage.New("oneHotEncoder"), OneHotEncoderParams{HandleInvalid: refuseInvalid, DropLast: true}}
}

func categoryColumn(c *frame.Columns, name string) frame.Column {
	x := c.Number(name)
	if attr.Of(x.Field).Kind == attr.Numeric {
		c.Fail(types.Invalid("The column `%s` must have categories, but its metadata says that it is continuous.", name))
	}
	return x
}

// Fit reads only the columns whose metadata does not say how many categories they have.
func (e *OneHotEncoder) Fit(ctx context.Context, d sql.DataFrame) (*OneHotEncoderModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	}
	inputs, outputs, err := e.names(e)
	if err != nil {
		return nil, err
	}
	categories := func(names []string) sql.DataFrame {
		return numbered(reserving(d, e, outputs...), stage.Name(e), names, func(c *frame.Columns, i int) frame.Column { return categoryColumn(c, names[i]) })
	}
	fields, err := frame.Fields(ctx, categories(inputs))
	if err != nil {
		return nil, err
	}
	m := &OneHotEncoderModel{stage.Fitted(e), e.OneHotEncoderParams, make([]int32, len(inputs))}
	var unknown []string
	var places []int
	for i, f := range fields {
		if n, known := attr.Of(f).Categories(); known && n >= 0 && n < math.MaxInt32 {
			m.sizes[i] = int32(n)
		} else {
			unknown, places = append(unknown, inputs[i]), append(places, i)
		}
	}
	if unknown == nil {
		return m, nil
	}
	greatest, err := foldBatches[[]int32](ctx, e, categories(unknown), greatestIndices{unknown})
	if err != nil {
		return nil, err
	}
	for i, place := range places {
		m.sizes[place] = greatest[i] + 1
	}
	return m, nil
}

type greatestIndices struct{ columns []string }

func (p greatestIndices) Start() []int32 { return make([]int32, len(p.columns)) }

func (p greatestIndices) Add(greatest []int32, b *vec.Batch) error {
	for i, column := range b.Columns {
		if err := frame.RefuseNulls(column, p.columns[i]); err != nil {
			return err
		}
		for _, x := range vec.Values[float64](column)[:b.Len] {
			if !isIndex(x+1) || x < 0 {
				return frame.BadRow("The column `%s` has %v, but categories are whole numbers from 0. StringIndexer makes such.", p.columns[i], x)
			}
			greatest[i] = max(greatest[i], int32(x))
		}
	}
	return nil
}

func (greatestIndices) Merge(into, from []int32) error {
	for i := range into {
		into[i] = max(into[i], from[i])
	}
	return nil
}

// A OneHotEncoderModel is what [OneHotEncoder] learns.
type OneHotEncoderModel struct {
	stage.Base
	OneHotEncoderParams
	sizes []int32
}

// CategorySizes returns how many categories each input has.
func (m *OneHotEncoderModel) CategorySizes() []int32 { return m.sizes }

func (m *OneHotEncoderModel) String() string {
	return fmt.Sprintf("OneHotEncoderModel: uid=%s, dropLast=%t, handleInvalid=%s%s", m.UID(), m.DropLast, m.HandleInvalid, m.counts())
}

// Transform adds the vectors.
func (m *OneHotEncoderModel) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(m, d, func(m *OneHotEncoderModel, c *frame.Columns) {
		m.eachPair(m, c, len(m.sizes), func(i int, input, output string) {
			x := categoryColumn(c, input)
			job := oneHot{column: input, categories: int(m.sizes[i]), size: int(m.sizes[i]), keep: m.HandleInvalid == keepInvalid}
			if job.keep {
				job.size++
			}
			if m.DropLast {
				job.size--
			}
			described := attr.Of(x.Field)
			if n, known := described.Categories(); known && n != job.categories {
				c.Fail(types.Invalid("OneHotEncoderModel expects %d categories in the column `%s`, but its metadata has %d.", job.categories, input, n))
			} else if known && job.size < min(n, 1) || job.size < 0 {
				c.Fail(types.Invalid("The column `%s` must have at least two categories, since dropLast is set.", input))
			} else {
				c.Add(output, c.Call(types.Field{Name: "one_hot", Type: udt.VectorType, Nullable: true, Metadata: job.group(described).Metadata()}, job, x))
			}
		})
	})
}

type oneHot struct {
	column           string
	categories, size int
	keep             bool
}

func (o oneHot) group(input attr.Attribute) attr.Group {
	g := attr.Group{Size: o.size}
	if o.size > attr.MostNamed {
		return g
	}
	g.Attributes = make([]attr.Attribute, o.size)
	for i := range g.Attributes {
		g.Attributes[i] = attr.Attribute{Kind: attr.Binary, Name: "invalidValues"}
		if i < o.categories {
			g.Attributes[i].Name = categoryName(input, i)
		}
	}
	return g
}

func categoryName(a attr.Attribute, i int) string {
	if i < len(a.Values) {
		return a.Values[i]
	}
	return strconv.Itoa(i)
}

func (o oneHot) Kernel() fn.Kernel {
	var counts, hot []int32
	return func(args []*vec.Vector, out *vec.Vector) error {
		counts, hot = counts[:0], hot[:0]
		for row, x := range vec.Values[float64](args[0])[:out.Len] {
			index := o.categories
			switch {
			case args[0].IsNull(row):
				index = o.size
			case x >= 0 && x < float64(o.categories):
				index = int(x)
			case !o.keep:
				return frame.BadRow("Unseen value %v in the column `%s`, which has %d categories. To allow such, set handleInvalid to keep.", x, o.column, o.categories)
			}
			if index < o.size {
				counts, hot = append(counts, 1), append(hot, int32(index))
			} else {
				counts = append(counts, 0)
			}
		}
		indices, values := udt.NewWriter(out).SparseRows(o.size, counts)
		for i := range copy(indices, hot) {
			values[i] = 1
		}
		out.Restrict(args[0])
		return nil
	}
}

type storedCategorySizes struct {
	Sizes []int32 `sql:"categorySizes"`
}

func (m *OneHotEncoderModel) save(w *stage.Writer) { w.Table("data", []storedCategorySizes{{m.sizes}}) }

func (m *OneHotEncoderModel) load(r *stage.Reader) {
	var s storedCategorySizes
	r.One("data", &s)
	m.sizes = s.Sizes
	r.Require(!slices.ContainsFunc(m.sizes, func(n int32) bool { return n < 0 }), "a number of categories is negative")
}
