package pyudf

import (
	"context"
	"fmt"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A program computes a pipe in one call of a worker.
type program struct {
	Call *pyworker.Call
	framing
	Output []types.Field
}

// firstRows is few, so that a slow function of rows soon has results for a LIMIT.
const firstRows = 128

// PipeFields returns the columns that the program of a pipe is sent, and those that it must return.
func PipeFields(n *plan.Pipe) (input, output []types.Field) {
	for i, arg := range n.Args {
		input = append(input, types.Field{Name: fmt.Sprint("_", i), Type: arg.Type, Nullable: arg.Nullable})
	}
	if n.Grouped {
		input = append(input, types.Field{Name: "starts", Type: types.Boolean})
	}
	for _, c := range n.Made {
		output = append(output, types.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable})
	}
	if n.Pairing == plan.Numbered {
		output = append(output, types.Field{Name: "row", Type: types.Long})
	}
	return input, output
}

// NewProgram returns the program that makes a call for a function of single rows, in any language.
func NewProgram(c *pyworker.Call, input, output []types.Field) plan.Program {
	return &program{c, rowFraming(input), output}
}

// rowFraming is for a worker whose functions cannot tell where a frame ends.
func rowFraming(input []types.Field) framing {
	return framing{Input: input, FirstRows: firstRows, MostRows: 1 << 14, MostBytes: 4 << 20}
}

// Program implements [plan.Outside].
func (f *function) Program(ctx context.Context, n *plan.Pipe) (plan.Program, error) {
	if f.State != nil && n.Clock == nil {
		return nil, types.Unsupported("applyInPandasWithState on a DataFrame that is no stream, for which there is applyInPandas,")
	}
	input, output := PipeFields(n)
	for i, name := range f.Columns {
		input[i].Name = name
	}
	p := &program{Input: input, Output: output}
	r, err := f.newRequest(ctx, n.Calls[0].Fns[0].Call.Env.Zone, input[:len(n.Args)])
	if err != nil {
		return nil, err
	}
	if f.State != nil {
		r.Clock, r.Timeout = n.Clock, f.State.Timeout
	}
	r.Grouped, r.Numbered = n.Grouped, n.Pairing == plan.Numbered
	p.Options, p.FirstRows, p.MostRows, p.MostBytes = r.Settings.arrowOptions(), firstRows, r.Settings.BatchRows, r.Settings.batchBytes
	for _, c := range n.Calls {
		var chain []*function
		for _, bound := range c.Fns {
			chain = append(chain, bound.Call.User.Binder.(*function))
		}
		if !chain[0].byRow() { // it sees its batches, which must be as Spark's
			p.FirstRows = p.MostRows
		}
		r.add(call{Args: c.Args, Keywords: c.Fns[0].Call.User.Keywords, Frame: c.Frame}, chain...)
	}
	if p.Call, err = f.workerCall(ctx, module+":run", r); err == nil {
		p.Call.OnlyWithInput = n.Pairing == plan.InStep && !n.Grouped || f.State != nil // small data has many empty partitions
	}
	return p, err
}

// Run implements [plan.Program].
func (p *program) Run(t job.Task, partition int, feed func(func(*vec.Batch) error) error, emit func(*vec.Batch) error) error {
	return pyworker.Run(t, p.Call, partition, p.sending(t, feed), decoding(p.Output, emit))
}
