package executor

import (
	"sync"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/mem"
)

// sharedValues keeps one decoded copy of each broadcast.
type sharedValues struct {
	values sync.Map // job.SharedID -> *sharedValue
}

type sharedValue struct {
	mu      sync.Mutex // held while it is fetched, so that only one task does so
	loaded  bool
	value   any
	holding *mem.Holding
}

func (t *task) SharedValue(id job.SharedID, decode func([]byte) (any, int64, error)) (any, error) {
	entry, ok := t.executor.values.values.Load(id)
	if !ok {
		entry, _ = t.executor.values.values.LoadOrStore(id, new(sharedValue))
	}
	v := entry.(*sharedValue)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.loaded {
		return v.value, nil
	}
	var data []byte
	err := t.ReadShared(id, 0, func(page block.Page) error {
		data = append(data, page.Data...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	value, size, err := decode(data)
	if err != nil {
		return nil, err
	}
	// The value cannot spill, so it stays pinned, and is kept even if refused.
	memory := t.executor.config.Memory.NewAccount().Reserve(mem.Cache, 0)
	memory.Resize(min(size, t.executor.config.Memory.Limit()/2))
	v.loaded, v.value, v.holding = true, value, memory.Hold(nil)
	return value, nil
}

func (s *sharedValues) forget(id job.SharedID) {
	entry, ok := s.values.LoadAndDelete(id)
	if !ok {
		return
	}
	go func() {
		v := entry.(*sharedValue)
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.loaded {
			v.holding.Release()
		}
	}()
}

// stageValues are what the tasks of one task set share.
type stageValues struct {
	mu     sync.Mutex
	values map[any]any
	memory *mem.Account
}

func (t *task) StageValue(key any, create func(*mem.Reservation) any) any {
	s := &t.set.values
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values, s.memory = map[any]any{}, t.executor.config.Memory.NewAccount()
	}
	value, ok := s.values[key]
	if !ok {
		value = create(s.memory.Reserve(mem.Cache, 0)) // no one task's share applies
		s.values[key] = value
	}
	return value
}

// release is called once no task of the set is running.
func (s *stageValues) release() {
	if s.memory != nil {
		s.memory.Close()
	}
}
