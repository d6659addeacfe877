// Package mem accounts for an executor's memory, because Go cannot recover
// from running out of it.
//
// Code reserves bytes before it allocates them. A [Reservation] belongs to a
// running task, and when it is refused its owner spills: nothing ever waits for
// memory. A [Holding] belongs to a finished block, which the pool evicts when a
// reservation needs the room.
package mem

import (
	"container/list"
	"iter"
	"sync"
)

// Rank says what memory is for. A reservation evicts only holdings of its own
// rank or lower, the lowest first.
type Rank uint8

const (
	Shuffle Rank = iota // map output, which is read about once
	Cache               // partitions that the user asked to keep
	Work                // hash tables and sort buffers
	ranks
)

// A Pool is the accounted memory of one process.
type Pool struct {
	limit int64

	mu       sync.Mutex
	used     int64
	active   int              // accounts that hold memory
	holdings [ranks]list.List // of *Holding, least recently used first
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Limit returns the size of the pool.
func (p *Pool) Limit() int64 { return p.limit }

// Used returns the bytes reserved or held.
func (p *Pool) Used() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.used
}

// evictable yields the holdings that r may evict, in the order that it should.
func (p *Pool) evictable(r *Reservation) iter.Seq[*Holding] {
	return func(yield func(*Holding) bool) {
		for rank := range r.rank + 1 {
			for e := p.holdings[rank].Front(); e != nil; e = e.Next() {
				// Evicting one partition of a cache to admit the next would leave
				// a repeated scan with no hits at all.
				if h := e.Value.(*Holding); h.pins == 0 && (r.family == 0 || h.family != r.family) && !yield(h) {
					return
				}
			}
		}
	}
}

// couldFree reports whether evicting for r would free enough to be of use.
func (p *Pool) couldFree(r *Reservation, bytes int64) bool {
	for h := range p.evictable(r) {
		if bytes -= h.bytes; bytes <= 0 {
			return true
		}
	}
	return false
}

// victim takes the next holding that r may evict off its list.
func (p *Pool) victim(r *Reservation) *Holding {
	for h := range p.evictable(r) {
		h.unlist()
		return h
	}
	return nil
}

// A Holding is memory that outlives its task and can be taken back.
type Holding struct {
	pool    *Pool
	rank    Rank
	family  int64
	evict   func()
	bytes   int64
	pins    int
	element *list.Element // nil once evicted or released
}

// Pin marks the holding as recently used, and keeps it from eviction until Unpin.
func (h *Holding) Pin() {
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	h.pins++
	if h.element != nil {
		h.pool.holdings[h.rank].MoveToBack(h.element)
	}
}

// Unpin undoes one Pin.
func (h *Holding) Unpin() {
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	h.pins--
}

// Release returns the memory to the pool. Further calls do nothing.
func (h *Holding) Release() {
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	h.unlist()
	h.pool.used -= h.bytes
	h.bytes = 0
}

func (h *Holding) unlist() {
	if h.element != nil {
		h.pool.holdings[h.rank].Remove(h.element)
		h.element = nil
	}
}
