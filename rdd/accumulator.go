package rdd

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"weak"

	"github.com/iskra-engine/iskra/internal/executor"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/ship"
)

// An Accumulator is a value that tasks add to and the driver reads.
//
// What a partition adds counts once, however often failures make it be computed,
// and shows when the action returns. A second action computes partitions that
// are neither cached nor shuffled again, and so adds again.
type Accumulator[T any] struct {
	id     int64
	merger merger[T]
	home   ship.Anchor // *total, on the driver
}

type merger[T any] interface{ merge(a, b T) T }

type mergeFunc[T any] func(a, b T) T

func (f mergeFunc[T]) merge(a, b T) T { return f(a, b) }

// Number is any integer or floating-point type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

type adder[N Number] struct{}

func (adder[N]) merge(a, b N) N { return a + b }

// Counter returns an accumulator that sums numbers, starting from zero.
func (sc *Context) Counter[N Number]() *Accumulator[N] { return newAccumulator[N](sc, 0, adder[N]{}) }

// Accumulator returns an accumulator that starts at initial. merge must be
// associative, and may change its first argument and return it.
func (sc *Context) Accumulator[T any](initial T, merge func(a, b T) T) (*Accumulator[T], error) {
	initial, err := clone(initial)
	if err == nil {
		_, err = sc.packShared(merge)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make an accumulator: %w", err)
	}
	return newAccumulator(sc, initial, mergeFunc[T](merge)), nil
}

// total is an accumulator's value on the driver.
type total struct {
	mu    sync.Mutex
	value any // *T
	add   func(frame []byte)
}

func newAccumulator[T any](sc *Context, value T, m merger[T]) *Accumulator[T] {
	home := &total{value: &value, add: func(frame []byte) { value = m.merge(value, decodeOne[T](frame)) }}
	a := &Accumulator[T]{id: sc.lastID.Add(1), merger: m, home: ship.Anchor{Value: home}}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.accumulators[a.id] = weak.Make(home)
	runtime.AddCleanup(home, sc.forgetAccumulator, a.id)
	return a
}

func (sc *Context) forgetAccumulator(id int64) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	delete(sc.accumulators, id)
}

// accumulate applies the updates of a job that has ended.
func (sc *Context) accumulate(updates []job.Update) {
	for _, u := range updates {
		sc.mu.Lock()
		home := sc.accumulators[u.Accumulator].Value()
		sc.mu.Unlock()
		if home != nil {
			home.apply(u.Data)
		}
	}
}

func (t *total) apply(frame []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.add(frame)
}

// Add merges v into the accumulator. It is safe for concurrent use.
func (a *Accumulator[T]) Add(v T) {
	t := CurrentTask()
	if t == nil {
		home := a.onDriver("Add was called outside any task")
		home.mu.Lock()
		defer home.mu.Unlock()
		value := home.value.(*T)
		*value = a.merger.merge(*value, v)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, p := range t.tally.partials {
		if p.id == a.id {
			partial := p.value.(*partial[T])
			partial.value = a.merger.merge(partial.value, v)
			return
		}
	}
	t.tally.partials = append(t.tally.partials, tallied{a.id, &partial[T]{certain(clone(v))}})
}

// Value returns a copy of the accumulator's value. Tasks cannot call it.
func (a *Accumulator[T]) Value() T {
	const misuse = "only the driver can read an accumulator"
	if CurrentTask() != nil {
		panic(job.Permanent(errors.New("rdd: " + misuse)))
	}
	home := a.onDriver(misuse)
	home.mu.Lock()
	defer home.mu.Unlock()
	return certain(clone(*home.value.(*T)))
}

func (a *Accumulator[T]) onDriver(misuse string) *total {
	home, ok := a.home.Value.(*total)
	if !ok || executor.Serving() {
		panic("rdd: " + misuse)
	}
	return home
}

// A tally is what one computation has added to accumulators so far.
type tally struct{ partials []tallied }

type tallied struct {
	id    int64
	value interface{ encode() ([]byte, error) }
}

type partial[T any] struct{ value T }

func (p *partial[T]) encode() ([]byte, error) { return encodeOne(p.value) }

func (t *tally) updates() (updates []job.Update, _ error) {
	for _, p := range t.partials {
		frame, err := p.value.encode()
		if err != nil {
			return nil, job.Permanent(fmt.Errorf("cannot send an accumulator to the driver: %w", err))
		}
		updates = append(updates, job.Update{Accumulator: p.id, Data: frame})
	}
	return updates, nil
}
