package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/iskra-engine/iskra/internal/appbuild/testdata/closures/lib"
)

// A "want" comment gives text that the refusal must hold. HERE is its own line.

type session struct {
	_ sessionStays
	n int
}

type sessionStays struct{}

func (sessionStays) DriverOnly() string { return "only the driver has a session" }

type service struct {
	links []struct{ events chan int }
}

func (s *service) call(int) string { return "" }

var (
	total     int
	results   = make(chan int) // want variable results (chan int), declared at HERE: a channel
	lateLog   *log.Logger      // want variable lateLog.out (*os.File), declared at HERE
	callback  task
	histogram = map[int]int{}
)

func record(n int) { total += n } // want assigns to the package-level variable total at HERE; the driver and other tasks would not see the change, so use an accumulator

func discard(...any) string { return "" }

func toInt64(n int) int64     { return int64(n) }
func toString(n int64) string { return fmt.Sprint(n) }

func refusals() []testCase {
	file := must(os.Open(must(os.Executable())))
	var (
		n       int
		p       point
		xs      = []int{0}
		m       = map[int]int{}
		pointer = new(int)
		word    int64
		counter atomic.Int64
		wg      sync.WaitGroup
	)
	return []testCase{
		{"channel", func() task {
			c := make(chan int)
			return func(int) string { return discard(c) } // want the closure at HERE: it captures c (chan int) at HERE: a channel
		}},
		{"field path", func() task {
			s := &service{links: []struct{ events chan int }{{make(chan int)}}}
			return s.call // want it captures s.links[].events (chan int) at HERE
		}},
		{"file", func() task { return func(int) string { return file.Name() } }}, // want file (*os.File) at HERE: an open file cannot leave its process; capture its path
		{"connection", func() task {
			var conn net.Conn = new(net.TCPConn)
			return func(int) string { return discard(conn) } // want conn (*net.TCPConn) at HERE: a network connection
		}},
		{"context", func() task {
			ctx := context.Background()
			return func(int) string { return discard(ctx.Err()) } // want ctx (context.backgroundCtx) at HERE: a context
		}},
		{"wait group", func() task { return func(int) string { wg.Done(); return "" } }}, // want wg (*sync.WaitGroup) at HERE
		{"driver only", func() task {
			s := &session{}
			return func(int) string { return discard(s.n) } // want s (*main.session) at HERE: only the driver has a session
		}},
		{"refused by the codec", func() task {
			raw := struct{ at unsafe.Pointer }{unsafe.Pointer(pointer)}
			return func(int) string { return discard(raw) } // want raw.at (unsafe.Pointer) at HERE
		}},
		{"standard iterator", func() task {
			seq := slices.Values(xs)
			return func(int) string { return discard(seq) } // want seq (iter.Seq[int]) at HERE: slices.Values
		}},
		{"standard closure", func() task {
			once := sync.OnceValue(func() int { return 1 })
			return func(int) string { return discard(once()) } // want once (func() int) at HERE: sync.OnceValue
		}},
		{"made by reflection", func() task {
			f := reflect.MakeFunc(reflect.TypeFor[task](), nil).Interface().(task)
			return func(n int) string { return f(n) } // want f (func(int) string) at HERE
		}},
		{"inner closure", func() task {
			inner := func() { n-- }                        // want it assigns to the captured variable n at HERE
			return func(int) string { inner(); return "" } // want held in inner at HERE
		}},
		{"assignment", func() task { return func(k int) string { n = k; return "" } }},                             // want variable n at HERE; the driver and other tasks would not see the change, so use an accumulator
		{"field", func() task { return func(int) string { p.x++; return "" } }},                                    // want variable p at HERE
		{"element", func() task { return func(int) string { xs[0] = 1; return "" } }},                              // want variable xs at HERE
		{"pointee", func() task { return func(int) string { *pointer = 1; return "" } }},                           // want variable pointer at HERE
		{"delete", func() task { return func(int) string { delete(m, 1); return "" } }},                            // want variable m at HERE
		{"clear", func() task { return func(int) string { clear(m); return "" } }},                                 // want variable m at HERE
		{"copy", func() task { return func(int) string { copy(xs[1:], []int{1}); return "" } }},                    // want variable xs at HERE
		{"atomic function", func() task { return func(int) string { return discard(atomic.AddInt64(&word, 1)) } }}, // want variable word at HERE
		{"atomic method", func() task { return func(int) string { return discard(counter.Add(1)) } }},              // want variable counter at HERE
		{"atomic method value", func() task { return lib.Compose(lib.Compose(toInt64, counter.Add), toString) }},   // want assigns to the captured variable counter at HERE
		{"deferred", func() task { return func(int) string { defer func() { n++ }(); return "" } }},                // want variable n at HERE
		{"global through a call", func() task { return func(k int) string { record(k); return "" } }},
		{"global element", func() task { return func(k int) string { histogram[k]++; return "" } }}, // want variable histogram at HERE
		{"global channel", func() task { return func(k int) string { results <- k; return "" } }},
		{"reassigned logger", func() task {
			lateLog = log.New(file, "", 0)
			return func(k int) string { lateLog.Print(k); return "" }
		}},
		{"closure in a global", func() task {
			callback = func(int) string { return fmt.Sprint(file) } // want held in the package-level variable callback: it captures file (*os.File) at HERE
			return func(k int) string { return callback(k) }
		}},
	}
}
