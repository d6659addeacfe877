package mem

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// slack is the least that the heap may grow between collections. A job with
// little live data but much garbage would otherwise collect every few megabytes.
const slack = 64 << 20

// TuneRuntime sets up the garbage collector of a process that should stay
// within limit bytes. GOMEMLIMIT and GOGC, if set, win.
func TuneRuntime(limit int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit)
	}
	if os.Getenv("GOGC") == "" {
		pace(struct{}{})
	}
}

// pace sets the heap goal from the live heap, and runs again after the next
// collection.
func pace(struct{}) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	const smallestHeap = 4 << 20 // the runtime scales this minimum by the percentage too
	live := max(sample[0].Value.Uint64(), smallestHeap)
	debug.SetGCPercent(int(max(100, 100*slack/live)))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}
