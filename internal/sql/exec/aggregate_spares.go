package exec

import (
	"sync"

	"github.com/iskra-engine/iskra/internal/mem"
)

// maxSpareBytes bounds what is held on to for a task that may never come.
const maxSpareBytes = 24 << 20

// spareGroups hands emptied groups from one task of a stage to the next, since
// growing them from nothing costs as much as filling them.
type spareGroups struct {
	mu     sync.Mutex
	memory *mem.Reservation
	spares []*groups
}

func (s *spareGroups) take(a *Aggregate) (*groups, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.spares) == 0 {
		return newGroups(a)
	}
	g := s.spares[len(s.spares)-1]
	s.spares = s.spares[:len(s.spares)-1]
	s.memory.Resize(s.memory.Bytes() - g.spareBytes)
	return g, nil
}

func (s *spareGroups) keep(g *groups) {
	if g.len() < minGroups || g.table.Size()+g.stateBytes() > maxSpareBytes {
		return
	}
	g.table.Clear()
	for _, a := range g.aggregations {
		a.Reset()
	}
	g.task, g.memory, g.spareBytes = nil, nil, g.table.Size()+g.stateBytes()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memory.Resize(s.memory.Bytes() + g.spareBytes) {
		s.spares = append(s.spares, g)
	}
}
