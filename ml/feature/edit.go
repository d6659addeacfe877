package feature

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/ml/linalg"
)

// A vectorEdit changes the stored values of a copy of each vector. It travels, as a [frame.Function] does.
type vectorEdit interface {
	edit(x linalg.Vector) error
}

// A layout says which elements of an edited vector are stored.
type layout uint8

const (
	asGiven    layout = iota
	allDense          // so the edit meets every element
	compressed        // likewise, and afterwards it is dense or sparse, whichever is smaller
)

// editing is the function that applies an edit.
type editing struct {
	vectorEdit
	layout layout
	size   int // that each vector must have, or -1
	column string
}

// edited returns a column of vectors, whose metadata has the size if that is known.
func edited(c *frame.Columns, name, input string, size int, l layout, e vectorEdit) frame.Column {
	x := c.Vector(input)
	job := editing{e, l, size, input}
	if size < 0 {
		size = attr.SizeOf(x.Field)
	}
	return c.Call(sizedVector(name, size), job, x)
}

// sizedVector describes the result of a function. A size that is negative is not known.
func sizedVector(name string, size int) types.Field {
	return types.Field{Name: name, Type: udt.VectorType, Nullable: true, Metadata: attr.Group{Size: size}.Metadata()}
}

func (e editing) Kernel() fn.Kernel {
	var gathered sparseRows
	var elements []float64
	return func(args []*vec.Vector, out *vec.Vector) error {
		rows, in := out.Len, udt.View(args[0])
		if err := frame.RefuseNulls(args[0], e.column); err != nil {
			return err
		}
		w := udt.NewWriter(out)
		if _, _, packed := in.Packed(rows); packed || e.layout == asGiven {
			w.AddAll(in, rows)
			return e.editAll(out, w)
		}
		gathered.reset()
		for row := range rows { // one at a time, since all their zeros could take gigabytes
			x := in.At(row)
			if e.layout == allDense {
				elements = w.Dense(x.Len())
			} else {
				elements = slices.Grow(elements[:0], x.Len())[:x.Len()]
			}
			x.CopyTo(elements)
			if err := e.editOne(linalg.Dense(elements...)); err != nil {
				return err
			} else if e.layout == compressed {
				for i, value := range elements {
					gathered.put(i, value)
				}
				gathered.endRow(len(elements))
			}
		}
		if e.layout == compressed {
			gathered.writeTo(out)
		}
		return nil
	}
}

func (e editing) editAll(copies *vec.Vector, w *udt.Writer) error {
	vectors := udt.View(copies)
	for row := range copies.Len {
		if err := e.editOne(vectors.At(row)); err != nil {
			return err
		}
	}
	if e.layout == compressed {
		w.Compress(0)
	}
	return nil
}

func (e *editing) editOne(x linalg.Vector) error {
	if e.size >= 0 && x.Len() != e.size {
		return wrongVectorSize(e.column, x.Len(), e.size)
	}
	return e.edit(x)
}

func wrongVectorSize(column string, size, expected int) error {
	return frame.BadRow("A vector of the column `%s` has %d features, where %d are expected.", column, size, expected)
}
