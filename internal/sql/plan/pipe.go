package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// Pipe streams Args, for each row of a partition, through an outside [Program]
// that computes Calls. It keeps the order of rows, unless it is Grouped.
type Pipe struct {
	Input   Node
	Args    []*expr.Expr
	Calls   []PipeCall
	Made    []expr.Column // what the program returns
	Pairing Pairing

	// If Grouped, rows with equal Keys come together and in Order. The program is then
	// sent one more column, which is true for the first row of each group.
	Grouped bool
	Keys    []*expr.Expr
	Order   []SortKey

	Barrier bool // its tasks start together and fail together

	Clock *Clock // only once a stream has made it one batch of a [Remembering] function
}

// A PipeCall is one call of an [Outside] function.
type PipeCall struct {
	// Fns is the function, followed by any that each take just the result before them.
	Fns  []*fn.Bound
	Args []int // positions in [Pipe.Args]

	// Frame, for a window that is not the whole group, is the positions of two more
	// arguments: the numbers, from one within the group, of the window's first and
	// last rows. Both are null if it has none.
	Frame []int

	// Guard, only for a [Guarded] function, is the position of an argument that is true for the rows
	// which the call must take. An aggregate skips the others, and a scalar function gives them null.
	Guard *int
}

// Pairing says which input row each of a program's rows goes with. Unless
// Unpaired, a [Pipe] has that row's columns before those that are made.
type Pairing uint8

const (
	// InStep is one result for each row.
	InStep Pairing = iota
	// Numbered results end with one more column: the BIGINT number of their row in the
	// partition, from zero, which never decreases.
	Numbered
	// Unpaired results stand alone.
	Unpaired
)

// Outside is the binder of a user's function that a [Program] computes. The optimiser
// moves each call of one into a [Pipe], so the binder never leaves the driver.
type Outside interface {
	fn.Binder
	// Shares reports whether one program can compute calls of both functions.
	Shares(other Outside) bool
	// Chains reports whether a call can take the result of inner within a program.
	Chains(inner Outside) bool
	// Program returns what computes a pipe whose first call is of this function.
	Program(context.Context, *Pipe) (Program, error)
}

// A Guarded function is one that Spark computes among its own expressions, so it must not meet the
// rows that a CASE, AND, OR, COALESCE or pivot keeps from it. An aggregate one also has a result for no
// rows, which is what it gives in a pipe that is not Grouped.
type Guarded interface {
	Outside
	HeedsGuards()
}

// A Program computes batches outside the engine. It is plain data, and travels.
type Program interface {
	// Run calls feed once, which sends all the input. It may call emit from within send,
	// and may return before the input has ended. Batches either way are on loan, and an
	// error from feed or emit is returned as it is.
	Run(t job.Task, partition int, feed func(send func(*vec.Batch) error) error, emit func(*vec.Batch) error) error
}

// OutsideOf returns nil for a function that the engine computes, or that is nil.
func OutsideOf(user *fn.User) Outside {
	if user == nil {
		return nil
	}
	outside, _ := user.Binder.(Outside)
	return outside
}

// Outside returns the function that is called first.
func (c PipeCall) Outside() Outside { return OutsideOf(c.Fns[0].Call.User) }

func (n *Pipe) Inputs() []Node { return []Node{n.Input} }

func (n *Pipe) Columns() []expr.Column {
	if n.Pairing == Unpaired {
		return n.Made
	}
	return slices.Concat(n.Input.Columns(), n.Made)
}

func describePipe(n *Pipe) string {
	calls := mapped(n.Calls, func(c PipeCall) string {
		text := commas(mapped(c.Args, func(i int) *expr.Expr { return n.Args[i] }))
		for _, f := range c.Fns {
			text = f.Call.User.Name + "(" + text + ")"
		}
		return text
	})
	return "Pipe " + strings.Join(calls, ", ") + " AS " + list(n.Made) + when(n.Grouped, " by "+list(n.Keys)) +
		labelled("order", n.Order) + when(n.Barrier, " barrier")
}
