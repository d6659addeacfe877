package feature

import (
	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/sql"
)

func init() { stage.Register(NewVectorSizeHint) }

// VectorSizeHint puts the size of a column's vectors in its metadata.
type VectorSizeHint struct {
	stage.Base
	InputCol string
	Size     *int32 `valid:"[0,)"`
	// HandleInvalid is for NULL and for other sizes. To be optimistic is not to look.
	HandleInvalid string `valid:"error|skip|optimistic"`
}

// NewVectorSizeHint returns one with Spark's defaults.
func NewVectorSizeHint() *VectorSizeHint {
	return &VectorSizeHint{Base: stage.New("vectSizeHint"), HandleInvalid: refuseInvalid}
}

// Transform replaces the column.
func (t *VectorSizeHint) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(t, d, func(t *VectorSizeHint, c *frame.Columns) {
		if t.Size == nil {
			c.Fail(types.Invalid("VectorSizeHint needs a size."))
			return
		}
		x, job := c.Vector(t.InputCol), sizeCheck{int(*t.Size), t.InputCol}
		if size := attr.SizeOf(x.Field); size < 0 {
			x.Metadata = attr.Group{Size: job.size}.Metadata()
		} else if size != job.size {
			c.Fail(types.Invalid("The size of the column `%s` cannot be %d, since its metadata says that it is %d.", t.InputCol, job.size, size))
		}
		switch t.HandleInvalid {
		case skipInvalid:
			c.Where(c.Call(types.Field{Name: "has_size", Type: types.Boolean}, job, x))
		case refuseInvalid:
			x = c.Call(sizedVector("check_size", -1), job, x).Described(x.Metadata)
		}
		c.Set(t.InputCol, x)
	})
}

// sizeCheck tells which vectors have a size, if its result is a boolean, and otherwise fails unless all do.
type sizeCheck struct {
	size   int
	column string
}

func (s sizeCheck) Kernel() fn.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		vectors := udt.View(args[0])
		if out.Type.Kind == types.KindBoolean {
			fits := vec.Values[bool](out)
			for row := range fits {
				fits[row] = !args[0].IsNull(row) && vectors.At(row).Len() == s.size
			}
			return nil
		} else if err := frame.RefuseNulls(args[0], s.column); err != nil {
			return err
		}
		for row := range out.Len {
			if size := vectors.At(row).Len(); size != s.size {
				return wrongVectorSize(s.column, size, s.size)
			}
		}
		out.Alias(args[0])
		return nil
	}
}
