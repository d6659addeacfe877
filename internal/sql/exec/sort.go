package exec

import (
	"slices"
	"sort"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/mem"
	"github.com/iskra-engine/iskra/internal/radix"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// Sort orders each partition, stably. If Top is positive, rows after the first
// Top may be left out.
type Sort struct {
	Input Operator
	Keys  []plan.SortKey
	Top   int
}

func (s *Sort) Columns() []expr.Column { return s.Input.Columns() }

const (
	sortBytesPerRow = 2*radix.EntryBytes + 4
	maxSortRows     = 1 << 30
	maxSortRuns     = 96 // merged at once, each with a page in memory
	leastTrimmed    = 64 // rows that make it worth finding the top again
	sortPageBytes   = 128 << 10
)

func (s *Sort) Run(r Run, emit Emit) error {
	// Keys that are not plain columns are computed once, and ride along.
	input := s.Input.Columns()
	exprs := expr.Refs(input)
	run := &sorting{Sort: s, task: r.Task, memory: r.Task.Reserve()}
	for _, key := range s.Keys {
		at := slices.IndexFunc(exprs, key.Expr.Equal)
		if at < 0 {
			at, exprs = len(exprs), append(exprs, key.Expr)
		}
		run.keyAt = append(run.keyAt, at)
	}
	program, err := expr.Compile(exprs, input, r.Partition)
	if err != nil {
		return err
	}
	for _, e := range exprs {
		run.types = append(run.types, e.Type)
	}
	run.buffer = run.newBatch()
	defer run.release()

	if s.Top > 0 {
		r.Hints = run.cutoff()
	}
	if err := s.Input.Run(r, func(b *vec.Batch) error {
		columns, err := program.Eval(b)
		if err != nil {
			return err
		}
		return run.add(&vec.Batch{Len: b.Len, Columns: columns})
	}); err != nil {
		return err
	}
	return run.finish(r.watched(func(b *vec.Batch) error {
		return emit(&vec.Batch{Len: b.Len, Columns: b.Columns[:len(input)]})
	}))
}

type sorting struct {
	*Sort
	task   job.Task
	memory *mem.Reservation
	types  []*types.Type
	keyAt  []int

	buffer   *vec.Batch
	trimmed  bool // the buffer starts with the best Top rows so far, in order
	runs     []*block.Block
	pageRows int // of a run, so that wide rows do not make a merge outgrow memory
	rows     []int32
	out      vec.Batch
}

func (s *sorting) newBatch() *vec.Batch { return &vec.Batch{Columns: vec.NewAll(s.types)} }

func (s *sorting) keysOf(b *vec.Batch) []*vec.Vector {
	keys := make([]*vec.Vector, len(s.keyAt))
	for i, at := range s.keyAt {
		keys[i] = b.Columns[at]
	}
	return keys
}

func (s *sorting) release() {
	for _, run := range s.runs {
		run.Release()
	}
	s.runs = nil
	s.memory.Release()
}

func (s *sorting) add(b *vec.Batch) error {
	s.buffer.Append(b, s.contenders(b))
	if s.Top > 0 && s.buffer.Len/2 >= max(s.Top, leastTrimmed) {
		s.buffer, s.trimmed = s.buffer.Clone(sortRows(s.Keys, s.keysOf(s.buffer), s.buffer.Len)[:s.Top]), true
	}
	// Half as much again, since a vector is copied as it doubles.
	need := s.buffer.Size()*3/2 + int64(s.buffer.Len)*sortBytesPerRow
	if s.buffer.Len < maxSortRows && (need <= s.memory.Bytes() || s.memory.Resize(need)) {
		return nil
	}
	return s.spill()
}

// drain emits the buffer in order.
func (s *sorting) drain(emit Emit) error {
	for rows := range slices.Chunk(sortRows(s.Keys, s.keysOf(s.buffer), s.buffer.Len), vec.BatchRows) {
		s.out.Gather(s.buffer, rows)
		if err := emit(&s.out); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorting) writeRun(produce func(Emit) error) (*block.Block, error) {
	w := s.task.Spill(block.OnDisk)
	var rows []int32
	if err := produce(func(b *vec.Batch) (err error) {
		for from := 0; from < b.Len && err == nil; from += s.pageRows {
			rows = vec.Sequence(rows, from, min(from+s.pageRows, b.Len))
			err = w.Append(0, PageOf(b.Clone(rows)))
		}
		return err
	}); err != nil {
		w.Discard()
		return nil, err
	}
	return w.Finish()
}

func (s *sorting) spill() error {
	if s.buffer.Len > 0 {
		s.pageRows = int(max(sortPageBytes*int64(s.buffer.Len)/max(s.buffer.Size(), 1), 1))
	}
	run, err := s.writeRun(s.drain)
	if err != nil {
		return err
	}
	s.runs, s.buffer, s.trimmed, s.out = append(s.runs, run), s.newBatch(), false, vec.Batch{}
	s.memory.Release()
	if len(s.runs) < maxSortRuns {
		return nil
	}
	if run, err = s.writeRun(s.merge); err != nil {
		return err
	}
	s.release()
	s.runs, s.buffer = []*block.Block{run}, s.newBatch()
	return nil
}

func (s *sorting) finish(emit Emit) error {
	if len(s.runs) == 0 {
		return s.drain(emit)
	}
	if err := s.spill(); err != nil {
		return err
	}
	return s.merge(emit)
}

type sortCursor struct {
	pages block.Cursor
	batch *vec.Batch
	keys  []*vec.Vector
	at    int
}

// merge works in rounds rather than row by row. Each takes from every run the
// rows that come no later than the first batch to end, and sorts those.
func (s *sorting) merge(emit Emit) error {
	cursors := make([]*sortCursor, len(s.runs))
	for i, run := range s.runs {
		cursors[i] = &sortCursor{pages: run.Cursor(0), batch: new(vec.Batch)}
	}
	for {
		cursors = slices.DeleteFunc(cursors, func(c *sortCursor) bool { return c.at == c.batch.Len && !c.pages.More() })
		if len(cursors) == 0 {
			return s.task.Err()
		}
		first := 0
		for i, c := range cursors {
			if err := s.refill(c); err != nil {
				return err
			}
			if f := cursors[first]; rowComparer(s.Keys, c.keys, f.keys)(c.batch.Len-1, f.batch.Len-1) < 0 {
				first = i
			}
		}
		s.buffer.Empty()
		for i, c := range cursors {
			compare, last := rowComparer(s.Keys, c.keys, cursors[first].keys), cursors[first].batch.Len-1
			end := c.at + sort.Search(c.batch.Len-c.at, func(j int) bool {
				order := compare(c.at+j, last)
				return order > 0 || order == 0 && i > first // equal rows go in the order of their runs
			})
			s.rows = vec.Sequence(s.rows, c.at, end)
			s.buffer.Append(c.batch, s.rows)
			c.at = end
		}
		if err := s.drain(emit); err != nil {
			return err
		}
	}
}

func (s *sorting) refill(c *sortCursor) error {
	if c.at < c.batch.Len {
		return nil
	}
	page, err := c.pages.Next()
	if err == nil {
		c.batch, err = BatchOf(page, s.types)
	}
	if err == nil {
		c.keys, c.at = s.keysOf(c.batch), 0
	}
	return err
}
