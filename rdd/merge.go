package rdd

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/block"
)

// maxFanIn is how many runs are merged at once. Each needs a page in memory.
const maxFanIn = 64

func writeRun[T any](t *Task, rows batches[T]) (*block.Block, error) {
	w := t.run.Spill(block.OnDisk)
	for {
		batch, err := rows()
		if err == nil {
			err = t.run.Err()
		}
		if err == nil {
			err = writePages(w, 0, batch)
		}
		if err != nil {
			return nil, err
		}
		if batch == nil {
			return w.Finish()
		}
	}
}

// mergeAll merges the runs, in several passes if there are many.
func (s *sorter[K, V]) mergeAll() (batches[Pair[K, V]], error) {
	for at := 0; len(s.runs) > maxFanIn; at++ {
		if len(s.runs)-at < 2 {
			at = 0
		}
		// Only neighbours are merged, which keeps equal keys in their order, and
		// no more of them than will leave maxFanIn.
		end := min(at+maxFanIn, at+len(s.runs)-maxFanIn+1, len(s.runs))
		merged, err := writeRun(s.task, s.merge(s.runs[at:end]))
		if err != nil {
			return nil, err
		}
		for _, run := range s.runs[at:end] {
			run.Release()
		}
		s.runs = slices.Replace(s.runs, at, end, merged)
	}
	return s.merge(s.runs), nil
}

// A runCursor is a position in a sorted run.
type runCursor[K, V any] struct {
	pages  block.Cursor
	reader pageReader[Pair[K, V]]
	rows   []Pair[K, V]
	words  []uint64 // the first word of each row's key
	at     int
}

// A runHeap is a heap of the next row of each run.
type runHeap[K, V any] struct {
	order order[K]
	runs  []runCursor[K, V]
	heap  []head
	more  bool // equal words have been seen not to settle the order
}

type head struct {
	word uint64
	run  int
}

func (s *sorter[K, V]) merge(runs []*block.Block) batches[Pair[K, V]] {
	m := &runHeap[K, V]{order: s.order, runs: make([]runCursor[K, V], len(runs))}
	for i, run := range runs {
		m.runs[i].pages = run.Cursor(0)
	}
	started := false
	var out []Pair[K, V]
	return func() (_ []Pair[K, V], err error) {
		if !started {
			started, err = true, m.start()
		}
		if err == nil {
			out, err = m.next(out[:0])
		}
		if err != nil || len(out) == 0 {
			return nil, err
		}
		return out, nil
	}
}

func (m *runHeap[K, V]) start() error {
	for i := range m.runs {
		if ok, err := m.turnPage(&m.runs[i]); err != nil {
			return err
		} else if ok {
			m.heap = append(m.heap, head{m.runs[i].words[0], i})
		}
	}
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.sink(i)
	}
	return nil
}

func (m *runHeap[K, V]) turnPage(c *runCursor[K, V]) (bool, error) {
	if !c.pages.More() {
		return false, nil
	}
	page, err := c.pages.Next()
	if err == nil {
		c.rows, err = c.reader.rows(page)
	}
	if err != nil {
		return false, err
	}
	c.at, c.words = 0, sized(c.words, len(c.rows))
	m.more = m.order.words(c.rows, 0, c.words) || m.more
	return true, nil
}

// next appends the next rows to out. It stops after turning a few pages, since
// the rows keep their pages alive and may be huge.
func (m *runHeap[K, V]) next(out []Pair[K, V]) ([]Pair[K, V], error) {
	for turned := 0; len(out) < maxBatchRows && len(m.heap) > 0 && turned < 4; {
		c := &m.runs[m.heap[0].run]
		out = append(out, c.rows[c.at])
		left := true
		if c.at++; c.at == len(c.rows) {
			var err error
			if left, err = m.turnPage(c); err != nil {
				return nil, err
			}
			turned++
		}
		if left {
			m.heap[0].word = c.words[c.at]
		} else {
			m.heap[0], m.heap = m.heap[len(m.heap)-1], m.heap[:len(m.heap)-1]
		}
		m.sink(0)
	}
	return out, nil
}

func (m *runHeap[K, V]) sink(i int) {
	for heap := m.heap; ; {
		child := 2*i + 1
		if child >= len(heap) {
			return
		}
		if child+1 < len(heap) && m.before(heap[child+1], heap[child]) {
			child++
		}
		if !m.before(heap[child], heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
		i = child
	}
}

func (m *runHeap[K, V]) before(a, b head) bool {
	if a.word != b.word {
		return a.word < b.word
	}
	return m.tieBefore(a.run, b.run)
}

func (m *runHeap[K, V]) tieBefore(a, b int) bool {
	if m.more {
		x, y := &m.runs[a], &m.runs[b]
		if c := m.order.compare(&x.rows[x.at].Key, &y.rows[y.at].Key); c != 0 {
			return c < 0
		}
	}
	return a < b
}
