package ambient

import (
	"iter"
	"runtime"
	"sync"
	"testing"
)

func expect(t *testing.T, where string, want any) {
	t.Helper()
	if got := Value(); got != want {
		t.Errorf("%s: got %v, want %v", where, got, want)
	}
}

func TestGoroutinesWithEqualLabelsKeepTheirOwnValues(t *testing.T) {
	var all sync.WaitGroup
	for i := range 50 {
		all.Go(func() {
			expect(t, "before Bind", nil)
			binding := Bind(i, "stage", "1")
			runtime.Gosched()
			var child sync.WaitGroup
			child.Go(func() { expect(t, "in a child", i) })
			child.Wait()
			next, stop := iter.Pull(func(func(int) bool) { expect(t, "in a coroutine", i) })
			next()
			stop()
			expect(t, "after Bind", i)
			binding.End()
			expect(t, "after End", nil)
		})
	}
	all.Wait()
}

func TestAChildThatOutlivesItsBindingSeesNoLaterOne(t *testing.T) {
	rebound := make(chan struct{})
	var child sync.WaitGroup
	first := Bind("first", "stage", "1")
	child.Go(func() {
		<-rebound
		expect(t, "in the child", nil)
	})
	first.End()
	runtime.GC()
	defer Bind("second", "stage", "1").End()
	close(rebound)
	child.Wait()
}
