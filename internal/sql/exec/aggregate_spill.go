package exec

import (
	"math/bits"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/sql/kernel"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

const (
	groupFanOutBits = 4
	groupFanOut     = 1 << groupFanOutBits
	maxGroupDepth   = 64 / groupFanOutBits

	// maxLoneGroupBytes is how far a group that cannot be split may grow unreserved.
	maxLoneGroupBytes = 32 << 20
)

// finish emits the results of some states followed by some rows.
//
// If memory is refused, the groups so far are spilled as states, and the rest of
// the input as it comes. Each partition is then finished in the same way. A group
// thus meets its input in the same order as without spilling, so that even sums
// of floats come out the same.
func (g *groups) finish(states, rows batchFeed, depth int, emit Emit) error {
	var spilledStates, spilledRows *groupSpill
	defer func() {
		spilledStates.release()
		spilledRows.release()
	}()
	take := func(b *vec.Batch, add Emit, spill **groupSpill) error {
		if *spill == nil && !g.reserve(b.Len) && g.worthEmptying() {
			if g.len() > 1 && depth < maxGroupDepth {
				spilledStates, spilledRows = g.newSpill(depth), g.newSpill(depth)
				if err := g.emitStates(spilledStates.add); err != nil {
					return err
				}
				g.reset()
			} else if g.stateBytes() > maxLoneGroupBytes {
				return types.Errorf("AGGREGATE_OUT_OF_MEMORY", "One group of an aggregate has grown to %d MB, and the executor has no more memory for it.", g.stateBytes()>>20)
			}
		}
		if *spill != nil {
			return (*spill).add(b)
		}
		return add(b)
	}
	if err := states(func(b *vec.Batch) error { return take(b, g.merge, &spilledStates) }); err != nil {
		return err
	}
	if err := rows(func(b *vec.Batch) error { return take(b, g.update, &spilledRows) }); err != nil {
		return err
	}
	if spilledStates == nil {
		return g.emitResults(emit)
	}
	for _, spill := range []*groupSpill{spilledStates, spilledRows} {
		if err := spill.close(); err != nil {
			return err
		}
	}
	for p := range groupFanOut {
		if err := g.finish(spilledStates.partition(p), spilledRows.partition(p), depth+1, emit); err != nil {
			return err
		}
		g.reset()
	}
	return nil
}

// A groupSpill divides batches by the hash of their keys.
type groupSpill struct {
	groups *groups
	depth  int
	types  []*types.Type
	writer *block.Writer
	block  *block.Block

	hashes  []uint64
	rows    [groupFanOut][]int32
	pending [groupFanOut]*vec.Batch
}

// groupPageBytes keeps the pages that are being filled, which are not reserved, small.
const groupPageBytes = 64 << 10

func (g *groups) newSpill(depth int) *groupSpill {
	return &groupSpill{groups: g, depth: depth, writer: g.task.Spill(block.OnDisk), hashes: make([]uint64, vec.BatchRows)}
}

func (s *groupSpill) add(b *vec.Batch) error {
	for _, v := range b.Columns[len(s.types):] {
		s.types = append(s.types, v.Type)
	}
	hashes := s.hashes[:b.Len]
	for i, key := range b.Columns[:s.groups.keys] {
		kernel.Hash(key, hashes, i == 0)
	}
	for i, h := range hashes {
		// Mixed again, since shuffles and tables between them use all the bits.
		p := bits.RotateLeft64((h^h>>32)*0x9e3779b97f4a7c15, (s.depth+1)*groupFanOutBits) % groupFanOut
		s.rows[p] = append(s.rows[p], int32(i))
	}
	for p, rows := range s.rows {
		if s.rows[p] = rows[:0]; len(rows) == 0 {
			continue
		}
		if page := s.pending[p]; page != nil && (page.Len+len(rows) > vec.BatchRows || page.Size() > groupPageBytes) {
			if err := s.write(p); err != nil {
				return err
			}
		}
		if s.pending[p] == nil {
			s.pending[p] = &vec.Batch{Columns: vec.NewAll(s.types)}
		}
		s.pending[p].Append(b, rows)
	}
	return nil
}

func (s *groupSpill) write(p int) error {
	page := s.pending[p]
	if s.pending[p] = nil; page == nil {
		return nil
	}
	return s.writer.Append(p, PageOf(page))
}

func (s *groupSpill) close() (err error) {
	for p := range s.pending {
		if err := s.write(p); err != nil {
			return err
		}
	}
	s.block, err = s.writer.Finish()
	return err
}

func (s *groupSpill) partition(p int) batchFeed {
	return func(take Emit) error {
		return s.block.Read(p, func(page block.Page) error {
			b, err := BatchOf(page, s.types)
			if err != nil {
				return err
			}
			if err := s.groups.task.Err(); err != nil {
				return err
			}
			return take(b)
		})
	}
}

func (s *groupSpill) release() {
	switch {
	case s == nil:
	case s.block != nil:
		s.block.Release()
	default:
		s.writer.Discard()
	}
}
