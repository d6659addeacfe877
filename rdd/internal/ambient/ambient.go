// Package ambient lets an ordinary closure find the task that is calling it.
//
// Go has no goroutine-local storage, but each goroutine has a set of profiler
// labels, which those that it starts inherit. A task gets a set of its own, and
// the address of that set identifies it. CPU profiles gain the labels too.
package ambient

import (
	"context"
	"runtime/pprof"
	"sync"
	"unsafe"
)

// The runtime promises to keep this function reachable: go.dev/issue/67401.
//
//go:linkname currentLabels runtime/pprof.runtime_getProfLabel
func currentLabels() unsafe.Pointer

var values sync.Map // address of a label set -> value

// A Binding ties a value to a goroutine and its descendants.
type Binding struct{ labels unsafe.Pointer }

// Bind makes value the calling goroutine's, until it calls End.
func Bind(value any, label, labelValue string) Binding {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels(label, labelValue)))
	b := Binding{currentLabels()}
	values.Store(b.labels, value)
	return b
}

// End removes the value, from descendants that are still running too.
func (b Binding) End() {
	values.Delete(b.labels)
	pprof.SetGoroutineLabels(context.Background())
}

// Value returns the calling goroutine's value, or nil.
func Value() any {
	labels := currentLabels()
	if labels == nil {
		return nil
	}
	value, _ := values.Load(labels)
	return value
}
