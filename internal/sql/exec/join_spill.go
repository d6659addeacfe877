package exec

import (
	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/mem"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/kernel"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A build side that does not fit is split by key into buckets, and so is the
// probe side, and each pair of buckets is joined in the same way. Where splitting
// cannot help, the build side is taken a memory's worth at a time.
const (
	joinBucketBits = 4
	joinBuckets    = 1 << joinBucketBits
	joinMaxSplits  = 6
	joinPageBytes  = 64 << 10
)

// joinPartition joins the task's own partition of both sides.
func (x *joinRun) joinPartition() error {
	build := func(emit Emit) error {
		return x.build.rows(x.buildRun())(func(b *vec.Batch) error {
			x.whole.note(x.joinSpec, b)
			return emit(b)
		})
	}
	return x.joinOrSplit(build, func(t *joinTable) joinRows { return x.probe.rows(x.probeRun(t)) }, 0)
}

// joinBuffer holds build rows for as long as there is memory for a table of them.
type joinBuffer struct {
	spec   *joinSpec
	memory *mem.Reservation
	rows   *vec.Batch
}

func (x *joinRun) newBuffer() *joinBuffer {
	return &joinBuffer{x.joinSpec, x.run.Task.Reserve(), x.build.newBatch()}
}

// add keeps a batch, and reports whether there is room for more. The rows are
// counted twice, since a vector that grows is for a moment in two places.
func (f *joinBuffer) add(b *vec.Batch) bool {
	f.rows.Append(b, nil)
	return f.rows.Len < joinMaxRows && f.memory.Resize(joinTableSize(f.spec, f.rows)+f.rows.Size())
}

// take returns the rows so far. They stay reserved until the next are added.
func (f *joinBuffer) take() *vec.Batch {
	rows := f.rows
	f.rows = f.spec.build.newBatch()
	return rows
}

func (f *joinBuffer) table(hinting bool) *joinTable {
	f.memory.Resize(joinTableSize(f.spec, f.rows))
	t := newJoinTable(f.spec, f.take(), hinting)
	t.complete()
	return t
}

// joinOrSplit joins two sides that have been split so many times. probe is given
// the table of the whole build side, or nil.
func (x *joinRun) joinOrSplit(build joinRows, probe func(*joinTable) joinRows, splits int) error {
	buffer, splitter := x.newBuffer(), (*joinSplitter)(nil)
	defer buffer.memory.Release()
	defer func() { splitter.discard() }()
	room := true
	err := build(func(b *vec.Batch) error {
		if splitter == nil && room {
			room = buffer.add(b)
			return x.run.Task.Err()
		}
		if splitter == nil {
			splitter = x.newSplitter(&x.build, splits)
			if err := splitter.addLong(buffer.take()); err != nil {
				return err
			}
			buffer.memory.Release()
		}
		return splitter.add(b)
	})
	if err != nil {
		return err
	}
	if splitter == nil {
		t := buffer.table(splits == 0)
		return x.joinTable(t, probe(t))
	}
	return x.joinBuckets(splitter, probe(nil), splits)
}

// joinBuckets splits the probe side as the build side has been, and joins the buckets.
func (x *joinRun) joinBuckets(build *joinSplitter, probeRows joinRows, splits int) error {
	probe := x.newSplitter(&x.probe, splits)
	defer probe.discard()
	if err := build.finish(); err != nil {
		return err
	}
	if err := probeRows(probe.add); err != nil {
		return err
	}
	if err := probe.finish(); err != nil {
		return err
	}
	for bucket := range joinBuckets {
		var err error
		switch {
		case probe.counts[bucket] == 0 && !x.TracksBuild():
		case build.counts[bucket] > build.total-build.total/8 || splits == joinMaxSplits:
			err = x.joinInBlocks(build.rows(bucket), probe.rows(bucket))
		default:
			err = x.joinOrSplit(build.rows(bucket), func(*joinTable) joinRows { return probe.rows(bucket) }, splits+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// joinInBlocks reads the probe side once for each memory's worth of build rows.
func (x *joinRun) joinInBlocks(build, probe joinRows) error {
	buffer := x.newBuffer()
	defer buffer.memory.Release()
	passes := joinPasses{joinRun: x, probeRows: probe}
	defer passes.forget()
	room := true
	err := build(func(b *vec.Batch) error {
		if !room {
			if err := passes.next(buffer.table(false), false); err != nil {
				return err
			}
		}
		room = buffer.add(b)
		return nil
	})
	if err != nil {
		return err
	}
	return passes.next(buffer.table(false), true)
}

// joinPasses carries the states of probe rows from one table to the next.
type joinPasses struct {
	*joinRun
	probeRows joinRows
	states    *block.Block // a page for each batch; nil before the first pass
}

func (s *joinPasses) next(t *joinTable, last bool) error {
	p, err := s.newProber(t)
	if err != nil {
		return err
	}
	var before block.Cursor
	if s.states != nil {
		before = s.states.Cursor(0)
	}
	after := s.run.Task.Spill(block.Spillable)
	defer after.Discard()
	err = s.probeRows(func(b *vec.Batch) error {
		states := make([]uint8, b.Len)
		if s.states != nil {
			page, err := before.Next()
			if err != nil {
				return err
			}
			copy(states, page.Data)
		}
		p.lookUp(b)
		if err := p.match(b, states); err != nil {
			return err
		}
		if last {
			return p.settle(b, states)
		}
		return after.Append(0, block.Page{Data: states})
	})
	if err != nil {
		return err
	}
	s.forget()
	if s.states, err = after.Finish(); err != nil {
		return err
	}
	return p.finish()
}

func (s *joinPasses) forget() {
	if s.states != nil {
		s.states.Release()
		s.states = nil
	}
}

// joinSplitter writes the rows of a side to buckets on disk.
type joinSplitter struct {
	side   *joinSide
	run    Run
	seed   uint64
	writer *block.Writer
	block  *block.Block // once finished

	pages  [joinBuckets]*vec.Batch
	picked [joinBuckets][]int32
	counts [joinBuckets]int
	total  int
	hashes []uint64
}

func (x *joinRun) newSplitter(side *joinSide, splits int) *joinSplitter {
	return &joinSplitter{side: side, run: x.run, seed: uint64(splits), writer: x.run.Task.Spill(block.OnDisk)}
}

func (s *joinSplitter) add(b *vec.Batch) error {
	s.hashes = joinResize(s.hashes, b.Len)
	clear(s.hashes)
	for i, at := range s.side.keys {
		kernel.Hash(b.Columns[at], s.hashes, i == 0)
	}
	for row, hash := range s.hashes {
		// Mixing again leaves each bucket's hashes as varied as a table expects.
		bucket := hash * 0x9e3779b97f4a7c15 << (s.seed * joinBucketBits) >> (64 - joinBucketBits)
		s.picked[bucket] = append(s.picked[bucket], int32(row))
	}
	s.total += b.Len
	for bucket, rows := range s.picked {
		if len(rows) == 0 {
			continue
		}
		if page := s.pages[bucket]; page != nil && (page.Len+len(rows) > vec.BatchRows || page.Size() >= joinPageBytes) {
			if err := s.write(bucket); err != nil {
				return err
			}
		}
		if s.pages[bucket] == nil {
			s.pages[bucket] = s.side.newBatch()
		}
		s.pages[bucket].Append(b, rows)
		s.counts[bucket] += len(rows)
		s.picked[bucket] = rows[:0]
	}
	return s.run.Task.Err()
}

// addLong is add for any number of rows.
func (s *joinSplitter) addLong(all *vec.Batch) error {
	var part vec.Batch
	var rows []int32
	for from := 0; from < all.Len; from += vec.BatchRows {
		rows = vec.Sequence(rows, from, min(from+vec.BatchRows, all.Len))
		part.Gather(all, rows)
		if err := s.add(&part); err != nil {
			return err
		}
	}
	return nil
}

func (s *joinSplitter) write(bucket int) error {
	page := s.pages[bucket]
	if page == nil {
		return nil
	}
	s.pages[bucket] = nil
	return s.writer.Append(bucket, PageOf(page))
}

func (s *joinSplitter) finish() (err error) {
	for bucket := range s.pages {
		if err := s.write(bucket); err != nil {
			return err
		}
	}
	s.block, err = s.writer.Finish()
	return err
}

// rows returns a bucket, which gives the same batches each time that it is read.
func (s *joinSplitter) rows(bucket int) joinRows {
	of := expr.TypesOf(s.side.columns)
	return func(emit Emit) error {
		return s.block.Read(bucket, func(page block.Page) error {
			b, err := BatchOf(page, of)
			if err == nil {
				err = s.run.Task.Err()
			}
			if err != nil {
				return err
			}
			return emit(b)
		})
	}
}

// discard frees the buckets. s may be nil.
func (s *joinSplitter) discard() {
	if s == nil {
		return
	}
	if s.writer.Discard(); s.block != nil {
		s.block.Release()
	}
}
