package frame

import (
	"fmt"
	"hash/crc32"
	"io"

	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/ml/linalg"
)

// A Function computes a column from others. Like all that this file takes, it travels to
// executors, so it is immutable data with no closures.
type Function interface {
	// Kernel is called once by each task. The kernel's arguments are flat, and may have nulls.
	Kernel() fn.Kernel
}

// Call returns a call of a function. The result's name is for plans.
func (c *Columns) Call(result types.Field, f Function, args ...Column) Column {
	c.calls++
	described := crc32.NewIEEE() // since a function may depend on the metadata of its arguments, which plans lack
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Name
		io.WriteString(described, arg.Metadata)
	}
	user := &fn.User{Name: result.Name, Identity: fmt.Sprintf("%s/%d/%x", c.identity, c.calls, described.Sum32()), Binder: binder{f, result, names}}
	return Column{&ast.Call{Name: result.Name, Args: exprs(args), User: user}, result}
}

type binder struct {
	function Function
	result   types.Field
	args     []string // their names
}

func (b binder) Bind(c *fn.Call) (*fn.Bound, error) {
	bound := &fn.Bound{Result: b.result.Type, Nullable: b.result.Nullable, CanFail: true}
	for _, arg := range c.Args {
		bound.Args = append(bound.Args, arg.Type)
	}
	bound.NewKernel = func(*fn.Context) fn.Kernel {
		kernel, admit := b.function.Kernel(), admitter(bound.Args, b.args)
		return func(args []*vec.Vector, out *vec.Vector) error {
			flat, err := admit(args)
			if err != nil {
				return err
			}
			return kernel(flat, out)
		}
	}
	return bound, nil
}

// admitter returns a function that makes columns flat, and checks the vectors among them, so
// that no kernel need. Its result is on loan until its next call.
func admitter(of []*types.Type, names []string) func([]*vec.Vector) ([]*vec.Vector, error) {
	scratch, flat := vec.NewAll(of), make([]*vec.Vector, len(of))
	return func(columns []*vec.Vector) ([]*vec.Vector, error) {
		for i, v := range columns {
			if flat[i] = v.Flat(scratch[i]); !udt.IsVector(of[i]) {
				continue
			} else if err := udt.Check(flat[i]); err != nil {
				return nil, malformed(names[i], err)
			}
		}
		return flat, nil
	}
}

// A Mapping makes a vector of each vector.
type Mapping interface {
	// Map adds one vector to out.
	Map(x linalg.Vector, out *udt.Writer) error
}

// Map applies a mapping to a column of vectors, none of which may be null.
func (c *Columns) Map(name string, m Mapping, x Column) Column {
	return c.Call(types.Field{Name: name, Type: udt.VectorType, Nullable: true}, mapping{m, x.Name}, x)
}

type mapping struct {
	Mapping
	column string
}

func (m mapping) Kernel() fn.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		err := RefuseNulls(args[0], m.column)
		vectors, w := udt.View(args[0]), udt.NewWriter(out)
		for row := 0; row < args[0].Len && err == nil; row++ {
			err = m.Map(vectors.At(row), w)
		}
		return err
	}
}

// A Scorer computes the same number of values for each row of a block.
type Scorer interface {
	// Score fills a row-major matrix, which is zero.
	Score(x *Block, out []float64) error
}

// Scores returns a column of dense vectors of some size. Each x must have the given width, if that is not negative.
func (c *Columns) Scores(name string, size int, s Scorer, x Column, width int) Column {
	result := types.Field{Name: name, Type: udt.VectorType, Nullable: true, Metadata: attr.Group{Size: size}.Metadata()}
	return c.Call(result, scoring{s, x.Name, width, size}, x)
}

// Score is [Columns.Scores] for one number, which it returns as DOUBLE.
func (c *Columns) Score(name string, s Scorer, x Column, width int) Column {
	return c.Call(types.Field{Name: name, Type: types.Double}, scoring{s, x.Name, width, -1}, x)
}

type scoring struct {
	scorer      Scorer
	column      string
	width, size int
}

func (s scoring) Kernel() fn.Kernel {
	var b Block
	return func(args []*vec.Vector, out *vec.Vector) error {
		if err := b.Load(args[0], s.column); err != nil {
			return err
		} else if err := b.Expect(s.width); err != nil {
			return err
		}
		if s.size >= 0 {
			return s.scorer.Score(&b, udt.NewWriter(out).DenseRows(b.Len, s.size))
		}
		clear(vec.Values[float64](out))
		return s.scorer.Score(&b, vec.Values[float64](out))
	}
}

// ScoreOne is [Columns.Scores] for one vector, here and now.
func ScoreOne(size int, s Scorer, x linalg.Vector, width int) ([]float64, error) {
	b, out := BlockOf(x), make([]float64, size)
	if err := b.Expect(width); err != nil {
		return out, err
	}
	return out, s.Score(b, out)
}

// RefuseNulls fails if a column has one.
func RefuseNulls(v *vec.Vector, name string) error {
	for row := 0; v.Valid != nil && row < v.Len; row++ {
		if v.IsNull(row) {
			return BadRow("The column `%s` has a NULL. Drop or fill such rows first.", name)
		}
	}
	return nil
}
