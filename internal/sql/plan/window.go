package plan

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// Window follows its input's columns with one for each function, all of which
// have the same partitions and order.
type Window struct {
	Input     Node
	Partition []*expr.Expr
	Order     []SortKey
	Functions []WindowFunction
}

// A WindowFunction is an aggregate, or a function such as rank or lag.
type WindowFunction struct {
	Column expr.Column
	Fn     *fn.Bound
	Args   []*expr.Expr
	Filter *expr.Expr // or nil
	Frame  Frame
	Origin types.Origin
}

// A Frame is always explicit: the analyser fills in the default.
type Frame struct {
	Range      bool // else ROWS
	Start, End Bound
}

// A Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	Rows int64 // for an Offset in ROWS; negative if preceding

	// Key is for an Offset in RANGE: the one sort key moved by the offset, in the
	// direction of the order, and of the same type.
	Key *expr.Expr
}

// BoundKind is the kind of a Bound.
type BoundKind uint8

const (
	Unbounded BoundKind = iota
	CurrentRow
	Offset
)

func (n *Window) Inputs() []Node { return []Node{n.Input} }

func (n *Window) Columns() []expr.Column {
	columns := slices.Clip(n.Input.Columns())
	for _, f := range n.Functions {
		columns = append(columns, f.Column)
	}
	return columns
}
