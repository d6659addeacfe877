package feature

import (
	"cmp"
	"crypto/rand"
	"math"

	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/show"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

// LSHParams are shared by the estimators of locality-sensitive hashes, and their models.
type LSHParams struct {
	InputCol, OutputCol string
	// NumHashTables is how many hashes a vector has. Two vectors are compared if they agree in any.
	NumHashTables int `valid:"[1,)"`
}

// A hashFamily gives close vectors the same hashes more often than distant ones.
type hashFamily interface {
	tables() int
	hash(x linalg.Vector, hashes []float64) error
	distance(x, y linalg.Vector) (float64, error)
}

const defaultDistCol = "distCol"

var hashesType = types.Array(udt.VectorType, true)

// A hashModel is what the models of each family have in common.
type hashModel struct {
	of            stage.Transformer
	input, output string
	family        hashFamily
}

func (p LSHParams) model(of stage.Transformer, family hashFamily) hashModel {
	return hashModel{of, p.InputCol, stage.OutputName(of, p.OutputCol), family}
}

func (m hashModel) hashes(c *frame.Columns) frame.Column {
	return c.Call(types.Field{Name: "hashes", Type: hashesType, Nullable: true}, hashingVectors{m.input, m.family}, c.Vector(m.input))
}

// hashed adds the hashes, unless there is a column of that name. They depend on nothing that a caller can change.
func (m hashModel) hashed(d sql.DataFrame) sql.DataFrame {
	return frame.Extend(d, stage.Name(m.of), rand.Text(), func(c *frame.Columns) {
		if c.Vector(m.input); !c.Has(m.output) {
			c.Add(m.output, m.hashes(c))
		} else {
			c.Typed(m.output, "an array of vectors", func(t *types.Type) bool { return t.Kind == types.KindArray && udt.IsVector(t.Fields[0].Type) })
		}
	})
}

func (m hashModel) distance(c *frame.Columns, name string, x, y frame.Column) frame.Column {
	return c.Call(types.Field{Name: name, Type: types.Double}, measuringDistance{m.input, m.family}, x, y)
}

func plainHashes(c *frame.Columns, name string) frame.Column {
	return c.Call(types.Field{Name: "numbers", Type: types.Array(types.Double, false)}, unwrappingHashes{name}, c.Any(name))
}

func (m hashModel) nearest(d sql.DataFrame, key linalg.Vector, n int, distCol string) (sql.DataFrame, error) {
	hashes, distCol := make([]float64, m.family.tables()), cmp.Or(distCol, defaultDistCol)
	if n <= 0 {
		return d, types.Invalid("The number of neighbours is %d, but must be at least 1.", n)
	} else if err := m.family.hash(key, hashes); err != nil {
		return d, err
	}
	return frame.Extend(m.hashed(d), stage.Name(m.of), rand.Text(), func(c *frame.Columns) {
		c.Where(c.Call(types.Field{Name: "shares_bucket", Type: types.Boolean}, sharingBucket{hashes}, plainHashes(c, m.output)))
		c.Set(distCol, m.distance(c, "distance", c.Vector(m.input), frame.Literal(udt.VectorType, udt.VectorValue(key))))
	}).OrderBy(show.Name(distCol)).Limit(n), nil
}

func (m hashModel) join(a, b sql.DataFrame, threshold float64, distCol string) sql.DataFrame {
	step := stage.Name(m.of)
	buckets := func(d sql.DataFrame, side string) sql.DataFrame {
		return frame.Select(m.hashed(d).Select("struct(*) AS "+side), step, func(c *frame.Columns) []frame.Column {
			return []frame.Column{c.Any(side), plainHashes(c, within(c, side, m.output))}
		}).Select(side, "posexplode(numbers) AS (entry, bucket)")
	}
	pairs := func(c *frame.Columns) []frame.Column {
		x, y := c.Vector(within(c, "datasetA", m.input)), c.Vector(within(c, "datasetB", m.input))
		return []frame.Column{c.Any("datasetA"), c.Any("datasetB"), m.distance(c, cmp.Or(distCol, defaultDistCol), x, y)}
	}
	// Most candidates are too distant, so they are measured before the repeats are dropped.
	near := frame.Select(buckets(a, "datasetA").JoinUsing(buckets(b, "datasetB"), sql.Inner, "entry", "bucket"), step, func(c *frame.Columns) []frame.Column {
		all := pairs(c)
		c.Where(frame.Builtin("<", types.Boolean, all[2], frame.Literal(types.Double, threshold)))
		return all[:2]
	})
	return frame.Select(near.Distinct(), step, pairs)
}

// within returns the name that a column, or a field of one, has once its rows are a struct.
func within(c *frame.Columns, side, column string) string {
	if c.HasField(c.Any(side), column) {
		column = show.Name(column)
	}
	return side + "." + column
}

type hashingVectors struct {
	column string
	family hashFamily
}

func (h hashingVectors) Kernel() fn.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		err := frame.RefuseNulls(args[0], h.column)
		n, vectors, spans := h.family.tables(), udt.View(args[0]), vec.Values[vec.Span](out)
		hashes := udt.NewWriter(out.Children[0]).DenseRows(out.Len*n, 1)
		for row := 0; row < out.Len && err == nil; row++ {
			spans[row], err = vec.Span{Start: int32(row * n), Len: int32(n)}, h.family.hash(vectors.At(row), hashes[row*n:][:n])
		}
		return err
	}
}

// unwrappingHashes makes numbers of vectors that have one element.
type unwrappingHashes struct{ column string }

func (u unwrappingHashes) Kernel() fn.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		if err := frame.RefuseNulls(args[0], u.column); err != nil {
			return err
		}
		hashes, numbers := args[0].Children[0], out.Children[0]
		vectors := udt.View(hashes)
		for row, span := range vec.Values[vec.Span](args[0])[:out.Len] {
			first := numbers.Len
			vec.Values[vec.Span](out)[row] = vec.Span{Start: int32(first), Len: span.Len}
			numbers.Grow(int(span.Len))
			for i := range int(span.Len) {
				at := int(span.Start) + i
				if hashes.IsNull(at) || vectors.At(at).Len() != 1 {
					return frame.BadRow("The column `%s` does not have this model's hashes.", u.column)
				}
				vec.Values[float64](numbers)[first+i] = vectors.At(at).At(0)
			}
		}
		return nil
	}
}

type sharingBucket struct{ key []float64 }

func (s sharingBucket) Kernel() fn.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		hashes, shares := vec.Values[float64](args[0].Children[0]), vec.Values[bool](out)
		for row, span := range vec.Values[vec.Span](args[0])[:out.Len] {
			shares[row] = false
			for i, hash := range hashes[span.Start:][:min(int(span.Len), len(s.key))] {
				shares[row] = shares[row] || hash == s.key[i]
			}
		}
		return nil
	}
}

type measuringDistance struct {
	column string
	family hashFamily
}

func (m measuringDistance) Kernel() fn.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		err := cmp.Or(frame.RefuseNulls(args[0], m.column), frame.RefuseNulls(args[1], m.column))
		x, y, distances := udt.View(args[0]), udt.View(args[1]), vec.Values[float64](out)
		for row := 0; row < out.Len && err == nil; row++ {
			distances[row], err = m.family.distance(x.At(row), y.At(row))
		}
		return err
	}
}

// eachUnion visits the elements of two vectors at each index where either stores one.
func eachUnion(x, y linalg.Vector, visit func(x, y float64)) {
	place := func(v *linalg.Vector, at int) int {
		switch {
		case at == len(v.Values()):
			return math.MaxInt
		case v.IsSparse():
			return int(v.Indices()[at])
		}
		return at
	}
	for i, j := 0, 0; i < len(x.Values()) || j < len(y.Values()); {
		var a, b float64
		inX, inY := place(&x, i), place(&y, j)
		if inX <= inY {
			a, i = x.Values()[i], i+1
		}
		if inY <= inX {
			b, j = y.Values()[j], j+1
		}
		visit(a, b)
	}
}
