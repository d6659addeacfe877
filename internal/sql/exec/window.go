package exec

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/mem"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/kernel"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// Window follows its input's columns with one for each function. The input is
// sorted by Partition and then by Order.
//
// It works on a chunk of whole partitions at a time, so small ones share the cost
// of each call. The rows of a chunk can spill; the operands of its functions cannot.
type Window struct {
	Input     Operator
	Partition []*expr.Expr
	Order     []plan.SortKey
	Functions []plan.WindowFunction
}

func (w *Window) Columns() []expr.Column {
	columns := slices.Clip(w.Input.Columns())
	for _, f := range w.Functions {
		columns = append(columns, f.Column)
	}
	return columns
}

func (w *Window) Run(r Run, emit Emit) error {
	x := &windowRun{task: r.Task, memory: r.Task.Reserve(), types: expr.TypesOf(w.Input.Columns()), emit: r.watched(emit)}
	defer x.release()
	var operands []*expr.Expr
	for _, f := range w.Functions {
		call, err := newWindowCall(f, w.Order, &operands)
		if err != nil {
			return err
		}
		x.calls = append(x.calls, call)
	}
	exprs := slices.Concat(operands, w.Partition)
	for _, key := range w.Order {
		exprs = append(exprs, key.Expr)
	}
	program, err := expr.Compile(exprs, w.Input.Columns(), r.Task.Launch().Partition)
	if err != nil {
		return err
	}
	for _, e := range operands {
		x.operands.Columns = append(x.operands.Columns, vec.New(e.Type))
	}
	if err := w.Input.Run(r.WithoutHints(), func(b *vec.Batch) error {
		columns, err := program.Eval(b)
		if err != nil {
			return err
		}
		starts := x.findStarts(b.Len, columns[len(operands):], len(w.Partition))
		return x.add(b, &vec.Batch{Len: b.Len, Columns: columns[:len(operands)]}, starts)
	}); err != nil {
		return err
	}
	return x.flush()
}

// A windowStart says what begins at a row. Peers are rows that tie in the order.
type windowStart uint8

const (
	startsNothing windowStart = iota
	startsPeers
	startsPartition
)

// A windowChunk is what functions can know of some whole partitions.
type windowChunk struct {
	operands vec.Batch
	starts   []windowStart
}

type windowRun struct {
	windowChunk
	task   job.Task
	memory *mem.Reservation
	types  []*types.Type
	calls  []*windowCall
	emit   Emit

	spill     *block.Writer // the chunk's first rows, if memory was refused
	held      []*vec.Batch  // the rest
	heldBytes int64

	lastKeys *vec.Batch
	found    []windowStart
	rows     []int32
}

func (x *windowRun) release() {
	if x.spill != nil {
		x.spill.Discard()
	}
	x.memory.Release()
}

// findStarts compares each of n rows with the one before it.
func (x *windowRun) findStarts(n int, keys []*vec.Vector, partitionKeys int) []windowStart {
	x.found = append(x.found[:0], make([]windowStart, n)...)
	for k, key := range keys {
		start := startsPeers
		if k < partitionKeys {
			start = startsPartition
		}
		if x.lastKeys != nil && kernel.Comparer(key, x.lastKeys.Columns[k])(0, 0) != 0 {
			x.found[0] = max(x.found[0], start)
		}
		compare := kernel.Comparer(key, key)
		for i := 1; i < n; i++ {
			if x.found[i] == startsNothing && compare(i, i-1) != 0 {
				x.found[i] = start
			}
		}
	}
	if x.lastKeys == nil {
		x.found[0] = startsPartition
	}
	x.lastKeys = (&vec.Batch{Len: n, Columns: keys}).Clone([]int32{int32(n - 1)})
	return x.found
}

// add ends the chunk before the last partition that starts in b, if one does.
func (x *windowRun) add(b, operands *vec.Batch, starts []windowStart) error {
	cut := b.Len - 1
	for cut >= 0 && starts[cut] != startsPartition {
		cut--
	}
	if cut < 0 {
		return x.keep(b, operands, starts, nil)
	}
	x.rows = vec.Sequence(x.rows, 0, b.Len)
	if err := x.keep(b, operands, starts[:cut], x.rows[:cut]); err != nil {
		return err
	}
	if err := x.flush(); err != nil {
		return err
	}
	return x.keep(b, operands, starts[cut:], x.rows[cut:])
}

const maxWindowRows = 1 << 30

// keep adds some rows of b to the chunk, or all if rows is nil.
func (x *windowRun) keep(b, operands *vec.Batch, starts []windowStart, rows []int32) error {
	if len(starts) == 0 {
		return nil
	}
	kept := b.Clone(rows)
	x.held, x.heldBytes = append(x.held, kept), x.heldBytes+kept.Size()
	x.operands.Append(operands, rows)
	x.starts = append(x.starts, starts...)

	// Two batches' worth of rows is scratch space, as for any operator.
	need := x.operands.Size() + int64(cap(x.starts))
	for _, call := range x.calls {
		need += int64(len(x.starts)) * call.bytesPerRow()
	}
	fits := func(bytes int64) bool {
		return len(x.starts) <= 2*vec.BatchRows || len(x.starts) < maxWindowRows && (bytes <= x.memory.Bytes() || x.memory.Resize(bytes))
	}
	if x.spill == nil && fits(need+x.heldBytes) {
		return nil
	}
	if x.spill == nil {
		x.spill = x.task.Spill(block.OnDisk)
	}
	for _, held := range x.held {
		if err := x.spill.Append(0, PageOf(held)); err != nil {
			return err
		}
	}
	if x.held, x.heldBytes = nil, 0; !fits(need) {
		return types.Errorf("UNABLE_TO_ACQUIRE_MEMORY", "The arguments of the window functions do not fit in memory for a partition of %d rows or more. Add keys to PARTITION BY, or give executors more memory.", len(x.starts))
	}
	return nil
}

// flush emits the chunk with its results, and starts another.
func (x *windowRun) flush() error {
	if len(x.starts) == 0 {
		return nil
	}
	results := make([]windowResult, len(x.calls))
	for i, call := range x.calls {
		var err error
		if results[i], err = call.evaluate(&x.windowChunk, x.task); err != nil {
			return types.At(err, call.Origin)
		}
	}
	from := 0
	if err := x.replay(func(b *vec.Batch) error {
		out := &vec.Batch{Len: b.Len, Columns: slices.Clip(b.Columns)}
		for i, call := range x.calls {
			results[i](from, from+b.Len, call.out)
			out.Columns = append(out.Columns, call.out)
		}
		from += b.Len
		return x.emit(out)
	}); err != nil {
		return err
	}
	for i, v := range x.operands.Columns {
		x.operands.Columns[i] = vec.New(v.Type)
	}
	x.operands.Len, x.starts, x.held, x.heldBytes = 0, nil, nil, 0
	x.memory.Release()
	return nil
}

// replay visits the rows of the chunk.
func (x *windowRun) replay(visit Emit) error {
	if x.spill != nil {
		spilled, err := x.spill.Finish()
		if x.spill = nil; err != nil {
			return err
		}
		defer spilled.Release()
		for pages := spilled.Cursor(0); pages.More(); {
			page, err := pages.Next()
			if err != nil {
				return err
			}
			b, err := BatchOf(page, x.types)
			if err != nil {
				return err
			}
			if err := visit(b); err != nil {
				return err
			}
		}
	}
	for _, b := range x.held {
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}
