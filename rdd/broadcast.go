package rdd

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/ship"
)

// A Broadcast is a value that goes to each executor once, for all its tasks in
// all jobs to share. A captured variable travels again with every stage.
type Broadcast[T any] struct {
	id   job.SharedID
	home ship.Anchor       // *original[T], on the driver
	copy atomic.Pointer[T] `iskra:"-"`
}

type original[T any] struct {
	value   atomic.Pointer[T] // nil once destroyed
	unshare func()
}

// Broadcast shares value with the executors. Nobody may change it afterwards.
// It is freed when the program can no longer reach the broadcast.
func (sc *Context) Broadcast[T any](value T) (*Broadcast[T], error) {
	id, err := sc.share(&value)
	if err != nil {
		return nil, fmt.Errorf("cannot broadcast: %w", err)
	}
	d := sc.driver
	home := &original[T]{unshare: func() { d.Unshare(id) }}
	home.value.Store(&value)
	runtime.AddCleanup(home, d.Unshare, id)
	return &Broadcast[T]{id: id, home: ship.Anchor{Value: home}}, nil
}

// share publishes a value, unless tasks will see the driver's own.
func (sc *Context) share(value any) (job.SharedID, error) {
	if sc.driver.Local() && !ship.Instrumented() {
		return 0, nil
	}
	parcel, err := sc.packShared(value)
	if err != nil {
		return 0, err
	}
	data, err := ship.Marshal(parcel)
	if err != nil {
		return 0, err
	}
	return sc.driver.Share(func(w *block.Writer) error {
		for page := range slices.Chunk(data, 1<<20) {
			if err := w.Append(0, block.Page{Data: page}); err != nil {
				return err
			}
		}
		return nil
	})
}

var errDestroyed = job.Permanent(errors.New("rdd: the broadcast has been destroyed"))

// Value returns the value, on the driver or in a task. It is cheap enough to
// call for every row.
func (b *Broadcast[T]) Value() T {
	if value := b.copy.Load(); value != nil {
		return *value
	}
	if home, ok := b.home.Value.(*original[T]); ok {
		value := home.value.Load()
		if value == nil {
			panic(errDestroyed)
		}
		return *value
	}
	t := CurrentTask()
	if t == nil {
		panic("rdd: a broadcast was first read outside any task")
	}
	value, err := t.run.SharedValue(b.id, openBroadcast[T])
	if err != nil {
		panic(fmt.Errorf("rdd: cannot read a broadcast, which may have been destroyed: %w", err))
	}
	b.copy.Store(value.(*T))
	return *value.(*T)
}

func openBroadcast[T any](data []byte) (value any, size int64, err error) {
	parcel, err := ship.Unmarshal[*ship.Parcel](data)
	if err == nil {
		value, err = parcel.Open()
	}
	if err != nil {
		return nil, 0, err
	}
	return value, codec.SizerFor[*T]().Size([]*T{value.(*T)}), nil
}

// Destroy frees the value now, everywhere. A task that needs it afterwards
// fails, even one that is recomputing a lost partition.
func (b *Broadcast[T]) Destroy() {
	home, ok := b.home.Value.(*original[T])
	if !ok || CurrentTask() != nil {
		panic("rdd: only the driver can destroy a broadcast")
	}
	home.value.Store(nil)
	home.unshare()
}
