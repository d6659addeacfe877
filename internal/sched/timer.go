package sched

import (
	"cmp"
	"container/heap"
	"time"
)

type timer struct {
	at       time.Time
	serial   int64 // breaks ties
	position int   // in the heap
	run      func()
}

// armed reports whether t is yet to fire. A nil timer is not armed.
func (t *timer) armed() bool { return t != nil && t.run != nil }

// timers removes a stopped timer at once, so that it neither wakes the caller
// for nothing nor keeps a finished job in memory.
type timers struct {
	heap  timerHeap
	added int64
}

func (ts *timers) add(at time.Time, run func()) *timer {
	ts.added++
	t := &timer{at: at, serial: ts.added, run: run}
	heap.Push(&ts.heap, t)
	return t
}

func (ts *timers) stop(t *timer) {
	if t.armed() {
		heap.Remove(&ts.heap, t.position)
		t.run = nil
	}
}

func (ts *timers) next() (time.Time, bool) {
	if len(ts.heap) == 0 {
		return time.Time{}, false
	}
	return ts.heap[0].at, true
}

func (ts *timers) fire(now time.Time) {
	for len(ts.heap) > 0 && !ts.heap[0].at.After(now) {
		t := ts.heap[0]
		run := t.run
		ts.stop(t)
		run()
	}
}

type timerHeap []*timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	return cmp.Or(h[i].at.Compare(h[j].at), cmp.Compare(h[i].serial, h[j].serial)) < 0
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*timer)
	t.position = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return t
}
