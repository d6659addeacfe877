package rdd

import (
	"iter"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/mem"
)

// A buffer holds rows that must be read more than once, such as the values of
// one key, on disk if it has to.
type buffer[T any] struct {
	task   *Task
	memory *mem.Reservation

	writer  *block.Writer // of the first rows, until they are sealed into spilled
	spilled *block.Block
	rows    []T
	weighed int // of rows, whose size is in bytes
	bytes   int64

	generation int   // of the contents, to catch an iterator that was kept too long
	err        error // met by an iterator, which has no way to return it
}

func newBuffer[T any](t *Task) *buffer[T] {
	b := &buffer[T]{task: t, memory: t.run.Reserve()}
	t.Defer(b.release)
	return b
}

func (b *buffer[T]) reset() {
	if b.spilled != nil {
		b.spilled.Release()
		b.spilled = nil
	}
	b.rows, b.weighed, b.bytes = b.rows[:0], 0, 0
	b.generation++
}

func (b *buffer[T]) release() {
	b.reset()
	b.rows = nil
	b.memory.Release()
}

func (b *buffer[T]) empty() bool { return len(b.rows) == 0 && b.spilled == nil }

// add appends a batch that is on loan.
func (b *buffer[T]) add(batch []T) error {
	b.rows, _ = keep(b.rows, batch)
	return b.account()
}

// account pays for the rows appended since it was last called, or spills.
func (b *buffer[T]) account() error {
	b.bytes += codec.SizerFor[T]().Size(b.rows[b.weighed:])
	b.weighed = len(b.rows)
	if reserve(b.memory, 2*b.bytes) { // twice, for a slice that is growing
		return nil
	}
	if b.writer == nil {
		b.writer = b.task.run.Spill(block.OnDisk)
	}
	err := writePages(b.writer, 0, b.rows)
	clear(b.rows)
	b.rows, b.weighed, b.bytes = b.rows[:0], 0, 0
	return err
}

// seal ends the writing. The rows can then be read until the next reset.
func (b *buffer[T]) seal() (err error) {
	if b.writer != nil {
		b.spilled, err = b.writer.Finish()
		b.writer = nil
	}
	return err
}

// visit calls yield with each row for as long as it returns true, and reports
// whether it always did. The caller must look at b.err afterwards.
func (b *buffer[T]) visit(yield func(T) bool) bool {
	if b.spilled != nil && !b.visitSpilled(yield) {
		return false
	}
	for _, row := range b.rows {
		if !yield(row) {
			return false
		}
	}
	return true
}

func (b *buffer[T]) visitSpilled(yield func(T) bool) bool {
	var reader pageReader[T]
	for pages := b.spilled.Cursor(0); pages.More(); {
		var rows []T
		page, err := pages.Next()
		if err == nil {
			rows, err = reader.rows(page)
		}
		if err == nil {
			err = b.task.run.Err()
		}
		if err != nil {
			b.err = err
			return false
		}
		for _, row := range rows {
			if !yield(row) {
				return false
			}
		}
	}
	return true
}

// all returns an iterator for user code.
func (b *buffer[T]) all() iter.Seq[T] {
	generation := b.generation
	return func(yield func(T) bool) {
		if generation != b.generation {
			panic("rdd: the values of a group were read after its function returned; keep slices.Collect(values) instead")
		}
		b.visit(yield)
	}
}
