package exec

import (
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A windowCursor goes through the rows of a chunk. Its ranges leave out their ends.
type windowCursor struct {
	next func(row int, least windowStart) int // as windowNext

	row                int
	start, end         int // of the row's partition
	peerStart, peerEnd int
	peerGroups         int // so far in the partition

	low, high windowEdge
}

// A windowEdge is one end of the frame, which only moves forward.
type windowEdge struct {
	plan.Bound
	inRange bool
	past    int                        // 1 for the high end, which lies after the rows that it matches
	compare func(row, current int) int // one row's key with another's bound
	at      int
}

func (c *windowCall) newCursor(chunk *windowChunk) *windowCursor {
	edge := func(bound plan.Bound, key, past int) windowEdge {
		e := windowEdge{Bound: bound, inRange: c.Frame.Range, past: past}
		if columns := chunk.operands.Columns; key >= 0 && chunk.spill != nil {
			e.compare = chunk.spill.comparer(c.order[:1], c.key, key)
		} else if key >= 0 {
			e.compare = rowComparer(c.order[:1], []*vec.Vector{columns[c.key]}, []*vec.Vector{columns[key]})
		}
		return e
	}
	next := func(row int, least windowStart) int { return windowNext(chunk.starts, row, least) }
	if chunk.spill != nil {
		next = chunk.spill.next(chunk.rows)
	}
	return &windowCursor{next: next, row: -1, low: edge(c.Frame.Start, c.startKey, 0), high: edge(c.Frame.End, c.endKey, 1)}
}

// windowNext returns the first row after this one that starts at least so much.
func windowNext(starts []windowStart, row int, least windowStart) int {
	for row++; row < len(starts) && starts[row] < least; row++ {
	}
	return row
}

func (w *windowCursor) advance() {
	if w.row++; w.row == w.end {
		w.start, w.end, w.peerGroups = w.row, w.next(w.row, startsPartition), 0
	}
	if w.row == w.peerEnd {
		w.peerStart, w.peerEnd = w.row, w.next(w.row, startsPeers)
		w.peerGroups++
	}
}

// frame returns the rows of the current frame.
func (w *windowCursor) frame() (from, to int) {
	from = w.locate(&w.low)
	return from, max(from, w.locate(&w.high))
}

func (w *windowCursor) locate(e *windowEdge) int {
	switch {
	case e.Kind == plan.Unbounded:
		return [2]int{w.start, w.end}[e.past]
	case e.Kind == plan.CurrentRow && e.inRange:
		return [2]int{w.peerStart, w.peerEnd}[e.past]
	case e.Kind == plan.CurrentRow:
		return w.row + e.past
	case !e.inRange:
		return w.row + e.past + int(min(max(e.Rows, int64(w.start-w.row-e.past)), int64(w.end-w.row-e.past)))
	}
	for e.at = max(e.at, w.start); e.at < w.end && e.compare(e.at, w.row) < e.past; e.at++ {
	}
	return e.at
}
