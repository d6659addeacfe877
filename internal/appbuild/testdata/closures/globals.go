package main

import (
	"bytes"
	"embed"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"regexp"
	"sort"
	"sync"

	"github.com/iskra-engine/iskra/internal/appbuild/testdata/closures/lib"
)

// Each case reads variables of its own, which an earlier case cannot have shipped.
var (
	limit   = flag.Int("limit", 0, "")
	scale   int
	pattern regexp.Regexp

	config struct {
		name  string
		ports []int
	}
	score     = func(n int) int { return n }
	bonus     int
	viaValue  int
	viaMethod int
	viaIface  int
	viaString int
	viaSort   int
	viaOnce   int
	viaInfer  int

	logger     = log.New(io.Discard, "", 0)
	structured = slog.New(slog.DiscardHandler)
	buffers    = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	guard      sync.Mutex
	lazy       = sync.OnceValue(func() int { return viaOnce * 2 })
	setUp      sync.Once
	client     chan int

	//go:embed lib/*.go
	files embed.FS

	saves  int
	events = make(chan int, 1)
)

func init() {
	flag.IntVar(&scale, "scale", 0, "")
	flag.TextVar(&pattern, "pattern", regexp.MustCompile("1"), "")
}

func setGlobals() {
	config.name, config.ports = "driver", []int{80}
	k := 100
	score = func(n int) int { return n*k + bonus }
	bonus, viaValue, viaMethod, viaIface, viaString, viaSort, viaOnce, viaInfer = 1, 2, 3, 4, 5, -1, 7, 8
	lib.Table = map[int]string{1: "one"}
}

func named(n int) string { return fmt.Sprint(n + viaValue) }

func inferred[T any](v T) string { return fmt.Sprint(v, viaInfer) }

func connect() { client = make(chan int, 9) }

type settings struct{}

func (settings) read(n int) string { return fmt.Sprint(n + viaMethod) }

// Only a driver would call these.
func (settings) save()                       { saves++ }
func (settings) Write(p []byte) (int, error) { saves++; events <- 1; return len(p), nil }

type shape interface{ area() int }
type square struct{}
type circle struct{}

func (square) area() int { return viaIface }
func (circle) area() int { return 0 }

type celsius int

func (c celsius) String() string { return fmt.Sprint(int(c) + viaString) }

type signed []int

func (s signed) Len() int           { return len(s) }
func (s signed) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s signed) Less(i, j int) bool { return s[i]*viaSort < s[j]*viaSort }

var globalCases = []testCase{
	{"flags", func() task {
		return func(n int) string { return fmt.Sprint(n*scale+*limit, pattern.MatchString(fmt.Sprint(n))) }
	}},
	{"configuration", func() task { return func(int) string { return fmt.Sprint(config) } }},
	{"another package's variables", func() task { return func(n int) string { return lib.Label(n) + lib.Table[n] } }},
	{"func variable", func() task { return func(n int) string { return fmt.Sprint(score(n)) } }},
	{"named function", func() task { return named }},
	{"inferred instance", func() task { return inferred }},
	{"method, but not its neighbours", func() task { return settings{}.read }},
	{"through an interface", func() task {
		var s shape = square{}
		return func(int) string { return fmt.Sprint(s.area()) }
	}},
	{"through the standard library", func() task {
		return func(n int) string {
			xs := signed{1, n, 3}
			sort.Sort(xs)
			return fmt.Sprint([]celsius{1}, xs)
		}
	}},
	{"an interface that something unshippable also fits", func() task {
		return func(int) string { return fmt.Sprint(io.Discard.Write([]byte("x"))) }
	}},
	{"left to each process", func() task {
		return func(n int) string {
			guard.Lock()
			defer guard.Unlock()
			logger.Print(n)
			structured.Info("")
			buffers.Put(buffers.Get())
			setUp.Do(func() { connect() })
			entries, _ := files.ReadDir("lib")
			return fmt.Sprint(lazy(), cap(client), len(entries))
		}
	}},
}
