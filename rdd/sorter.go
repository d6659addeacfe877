package rdd

import (
	"cmp"
	"slices"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/mem"
	"github.com/iskra-engine/iskra/internal/radix"
)

// An order is the natural order of keys, its reverse, or a user's.
type order[K any] struct {
	key        *codec.Key[K]
	descending bool
	custom     func(a, b K) int
}

func naturalOrder[K any](descending bool) order[K] {
	return order[K]{key: certain(codec.KeyOf[K]()), descending: descending}
}

func (o order[K]) compare(a, b *K) int {
	switch {
	case o.custom != nil:
		return o.custom(*a, *b)
	case o.descending:
		return o.key.Compare(b, a)
	}
	return o.key.Compare(a, b)
}

// words is [codec.Column.Prefix] in this order, for rows that start with a K.
// A user's order has no words to offer: they are all zero, and there is more.
func (o order[K]) words[R any](rows []R, word int, out []uint64) (more bool) {
	if o.custom != nil {
		clear(out)
		return true
	}
	more = o.key.In[R]().Prefix(rows, word, out)
	if o.descending {
		for i := range out {
			out[i] = ^out[i]
		}
	}
	return more
}

const (
	chunkRows    = 1 << 10
	sortOverhead = 2 * radix.EntryBytes // for each row
	maxRunRows   = 1 << 30

	// Ties in one word are sorted by the next, unless so few or so long that
	// comparing is quicker.
	fewTies  = 8
	maxWords = 32
)

// A sorter sorts pairs by key, keeping those with equal keys in their order.
// What does not fit in memory goes to disk in sorted runs, to be merged.
type sorter[K, V any] struct {
	task   *Task
	order  order[K]
	memory *mem.Reservation

	chunks [][]Pair[K, V] // all but the last have chunkRows rows
	bytes  int64
	runs   []*block.Block

	radix   radix.Sorter
	words   []uint64
	scratch []Pair[K, V]
}

func newSorter[K, V any](t *Task, o order[K]) *sorter[K, V] {
	s := &sorter[K, V]{task: t, order: o, memory: t.run.Reserve()}
	t.Defer(s.release)
	return s
}

func (s *sorter[K, V]) spilled() bool { return len(s.runs) > 0 }

func (s *sorter[K, V]) release() {
	for _, run := range s.runs {
		run.Release()
	}
	s.runs, s.chunks, s.radix = nil, nil, radix.Sorter{}
	s.memory.Release()
}

func (s *sorter[K, V]) add(batch []Pair[K, V]) error {
	for len(batch) > 0 {
		if len(s.chunks) == 0 {
			s.chunks = append(s.chunks, nil) // the first grows, since it is often the last
		} else if len(s.chunks[len(s.chunks)-1]) == chunkRows {
			s.chunks = append(s.chunks, make([]Pair[K, V], 0, chunkRows))
		}
		last := &s.chunks[len(s.chunks)-1]
		n := min(len(batch), chunkRows-len(*last))
		var bytes int64
		*last, bytes = keep(*last, batch[:n])
		s.bytes += bytes + int64(n)*sortOverhead
		batch = batch[n:]
	}
	if !reserve(s.memory, s.bytes) || len(s.chunks) >= maxRunRows/chunkRows {
		return s.spill()
	}
	return nil
}

// hold gives a sorter with nothing in memory rows that the caller has paid for.
func (s *sorter[K, V]) hold(rows []Pair[K, V]) {
	s.chunks = slices.Collect(slices.Chunk(rows, chunkRows))
}

// spillRows writes such rows as a run of their own.
func (s *sorter[K, V]) spillRows(rows []Pair[K, V]) error {
	s.hold(rows)
	return s.spill()
}

func (s *sorter[K, V]) spill() error {
	if len(s.chunks) == 0 {
		return nil
	}
	run, err := writeRun(s.task, s.sortChunks())
	if err == nil {
		s.runs = append(s.runs, run)
	}
	s.chunks, s.bytes = nil, 0
	s.memory.Release()
	return err
}

// batches returns a batch on loan from each call, and then nil.
type batches[T any] func() ([]T, error)

func (next batches[T]) each(t *Task, emit sink[T]) error {
	out := newOutlet(t, emit)
	for {
		batch, err := next()
		if err != nil || batch == nil {
			return err
		}
		if err := out.feed(batch); err != nil {
			return err
		}
	}
}

// sorted ends the input, and returns all of it in order.
func (s *sorter[K, V]) sorted() (batches[Pair[K, V]], error) {
	if !s.spilled() {
		return s.sortChunks(), nil
	}
	if err := s.spill(); err != nil {
		return nil, err
	}
	return s.mergeAll()
}

// each is sorted for a caller with one sink. It releases the sorter.
func (s *sorter[K, V]) each(emit sink[Pair[K, V]]) error {
	defer s.release()
	next, err := s.sorted()
	if err != nil {
		return err
	}
	return next.each(s.task, emit)
}

func (s *sorter[K, V]) row(e radix.Entry) *Pair[K, V] {
	return &s.chunks[e.Row/chunkRows][e.Row%chunkRows]
}

func (s *sorter[K, V]) gather(entries []radix.Entry) []Pair[K, V] {
	rows := sized(s.scratch, len(entries))
	for i, e := range entries {
		rows[i] = *s.row(e)
	}
	s.scratch = rows
	return rows
}

func (s *sorter[K, V]) sortChunks() batches[Pair[K, V]] {
	count := 0
	for _, chunk := range s.chunks {
		count += len(chunk)
	}
	entries := make([]radix.Entry, 0, count)
	more := false
	for _, chunk := range s.chunks {
		s.words = sized(s.words, len(chunk))
		more = s.order.words(chunk, 0, s.words) || more
		for _, word := range s.words {
			entries = append(entries, radix.Entry{Word: word, Row: uint32(len(entries))})
		}
	}
	s.sortFrom(entries, 0, more)
	s.radix = radix.Sorter{}
	return func() ([]Pair[K, V], error) {
		if len(entries) == 0 {
			return nil, nil
		}
		n := min(len(entries), maxBatchRows)
		rows := s.gather(entries[:n])
		entries = entries[n:]
		return rows, nil
	}
}

// sortFrom sorts entries that hold the given word of keys whose earlier words
// are all equal.
func (s *sorter[K, V]) sortFrom(entries []radix.Entry, word int, more bool) {
	s.radix.Sort(entries)
	for more && len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].Word == entries[0].Word {
			n++
		}
		if n > 1 {
			s.breakTies(entries[:n], word+1)
		}
		entries = entries[n:]
	}
}

func (s *sorter[K, V]) breakTies(ties []radix.Entry, word int) {
	if len(ties) <= fewTies || word >= maxWords || s.order.custom != nil {
		slices.SortFunc(ties, func(a, b radix.Entry) int {
			if c := s.order.compare(&s.row(a).Key, &s.row(b).Key); c != 0 {
				return c
			}
			return cmp.Compare(a.Row, b.Row)
		})
		return
	}
	more := false
	for part := range slices.Chunk(ties, maxBatchRows) {
		s.words = sized(s.words, len(part))
		more = s.order.words(s.gather(part), word, s.words) || more
		for i := range part {
			part[i].Word = s.words[i]
		}
	}
	s.sortFrom(ties, word, more)
}
