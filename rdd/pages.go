package rdd

import (
	"fmt"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/job"
)

// pageBytes is the size that pages aim for: large enough to amortise their
// handling, small enough to stay in the processor's cache and to merge by the
// hundred.
const pageBytes = 64 << 10

// encodable says why rows of type T cannot leave memory, if they cannot.
func encodable[T any]() error {
	if _, err := codec.For[T](); err != nil {
		return fmt.Errorf("rows cannot be encoded: %w", err)
	}
	return nil
}

// encodePages cuts rows into frames of about pageBytes.
func encodePages[T any](rows []T, page func(frame []byte) error) error {
	if len(rows) == 0 {
		return nil
	}
	c, err := codec.For[T]()
	if err != nil {
		return job.Permanent(fmt.Errorf("rows that do not fit in memory cannot be encoded: %w", err))
	}
	pages := int(codec.SizerFor[T]().Size(rows)/pageBytes) + 1
	for perPage := (len(rows) + pages - 1) / pages; len(rows) > 0; {
		n := min(perPage, len(rows))
		frame, err := c.Append(nil, rows[:n])
		if err != nil {
			return job.Permanent(err)
		}
		if err := page(frame); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// writePages appends rows to a bucket of a block.
func writePages[T any](w *block.Writer, bucket int, rows []T) error {
	return encodePages(rows, func(frame []byte) error { return w.Append(bucket, block.Page{Data: frame}) })
}

// decodedPage is a page of rows kept as they are.
type decodedPage[T any] struct {
	rows []T
	size int64
}

func (p *decodedPage[T]) Size() int64 { return p.size }

func (p *decodedPage[T]) Encode() ([]byte, error) {
	c, err := codec.For[T]()
	if err != nil {
		return nil, err
	}
	return c.Append(nil, p.rows)
}

// A pageReader gets at the rows of pages.
type pageReader[T any] struct{ scratch []T }

// rows returns the rows of a page, which are on loan until the next call.
func (r *pageReader[T]) rows(page block.Page) (rows []T, err error) {
	if page.Rows != nil {
		return page.Rows.(*decodedPage[T]).rows, nil
	}
	c := certain(codec.For[T]())
	if rows, ok := c.View(page.Data); ok {
		return rows, nil
	}
	r.scratch, err = c.Decode(r.scratch[:0], page.Data)
	return r.scratch, err
}

// feedPages returns a visitor of pages that emits their rows.
func feedPages[T any](t *Task, emit sink[T]) func(block.Page) error {
	out := newOutlet(t, emit)
	var reader pageReader[T]
	return func(page block.Page) error {
		rows, err := reader.rows(page)
		if err != nil {
			return err
		}
		return out.feed(rows)
	}
}

// keep appends rows that are on loan to dst, and returns the bytes that they add.
// Their strings are copied, since each may be part of a whole block of input.
func keep[T any](dst, rows []T) ([]T, int64) {
	sizer := codec.SizerFor[T]()
	dst = append(dst, rows...)
	added := dst[len(dst)-len(rows):]
	sizer.Detach(added)
	return dst, sizer.Size(added)
}

// protect replaces values that are about to start a merge into a C by copies.
// The merge may keep such a value and then change it in place, while the
// original is in a cache or shared with other rows.
//
// A value that is a C will be encoded anyway. Any other is copied only if that
// loses nothing.
func protect[V, C any](values []V) error {
	c, err := codec.For[V]()
	if err != nil || !c.Mutable() {
		return nil
	}
	if _, isC := any((*V)(nil)).(*C); isC {
		return job.Permanent(c.Clone(values))
	}
	if codec.SizerFor[C]().Flat() || !c.Lossless() {
		return nil
	}
	_ = c.Clone(values) // which leaves them as they are if one cannot be encoded
	return nil
}

// clone returns a copy of v that user code may change. The original may be in a
// cache, or be the zero value that every key starts from.
func clone[T any](v T) (T, error) {
	c, err := codec.For[T]()
	if err != nil || !c.Mutable() {
		return v, err
	}
	one := []T{v}
	err = c.Clone(one)
	return one[0], err
}
