package manifest

import (
	"sync"
	"sync/atomic"
)

// Code says where a piece of machine code came from. Inlining and generics give
// one site many pieces, but the linker never merges those of different sites.
type Code struct {
	Site string // the ID of a unit

	// HasEnv says that a closure with this code was seen to hold its
	// environment in the word after the code pointer.
	HasEnv bool
}

var (
	codesMu sync.RWMutex
	codes   = map[uintptr]Code{}

	// recent spares the making of a closure any lock.
	recent [4096]atomic.Uintptr
)

func slot(pc uintptr) *atomic.Uintptr { return &recent[pc>>4%uintptr(len(recent))] }

// Noted reports whether [Note] is known to have been called for pc.
func Noted(pc uintptr) bool { return slot(pc).Load() == pc }

// Note records the origin of the code that starts at pc.
func Note(pc uintptr, c Code) {
	if _, ok := Lookup(pc); !ok {
		codesMu.Lock()
		codes[pc] = c
		codesMu.Unlock()
	}
	slot(pc).Store(pc)
}

// Lookup returns what was noted for pc.
func Lookup(pc uintptr) (Code, bool) {
	codesMu.RLock()
	defer codesMu.RUnlock()
	c, ok := codes[pc]
	return c, ok
}
