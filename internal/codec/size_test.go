package codec

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// checkSize compares the estimate with what the collector finds.
func checkSize[T any](t *testing.T, name string, n int, row func(i int) T) {
	t.Helper()
	sizer := SizerFor[T]()
	before := liveHeap()
	rows := make([]T, n)
	for i := range rows {
		rows[i] = row(i)
	}
	actual := liveHeap() - before
	if got := sizer.Size(rows); got < actual*2/3 || got > actual*3/2 {
		t.Errorf("%s: estimated %d bytes, and the heap grew by %d", name, got, actual)
	}
}

func TestSizeIsCloseToTheHeap(t *testing.T) {
	checkSize(t, "periodic strings", 256*20, func(i int) string { return strings.Repeat("x", 8+i%20*40) })
	checkSize(t, "spare capacity", 5000, func(i int) pair[int, []int] { return pair[int, []int]{i, make([]int, 1, 32)} })
	checkSize(t, "boxes", 5000, func(i int) any { return &[32]int{i} })
	checkSize(t, "maps", 10, func(int) map[int]string {
		m := map[int]string{}
		for i := range 1200 {
			m[i] = fmt.Sprintf("%32d", i)
		}
		return m
	})
	checkSize(t, "unencodable cycles", 5000, func(int) *pair[chan int, [8]any] {
		p := new(pair[chan int, [8]any])
		p.Value[0] = p
		return p
	})
	var shared *[1 << 17]int
	checkSize(t, "one shared model", 5000, func(i int) pair[*[1 << 17]int, []int] {
		if i == 0 {
			shared = new([1 << 17]int)
		}
		return pair[*[1 << 17]int, []int]{shared, shared[:0:0]}
	})
}

func TestSizeHasBoundedCost(t *testing.T) {
	const linkSize = int64(unsafe.Sizeof(link{}))
	if got := SizerFor[*link]().Size([]*link{chain(4 * visitsPerSurvey)}); got < 1000*linkSize || got > 2*visitsPerSurvey*linkSize {
		t.Errorf("a long list measured %d", got)
	}
	if s := SizerFor[padded](); !s.Flat() || s.Size(make([]padded, 3)) != 3*int64(unsafe.Sizeof(padded{})) {
		t.Error("a pointer-free type is not measured exactly")
	}
	if SizerFor[string]().Flat() || SizerFor[func()]().Flat() {
		t.Error("a type with pointers is flat")
	}
}

func TestDetach(t *testing.T) {
	type row struct {
		name    string
		aliases [2]pair[int, string]
	}
	buffer := []byte("abcdef")
	text := unsafe.String(&buffer[0], len(buffer))
	rows := []row{{text[:2], [2]pair[int, string]{{1, text[2:5]}, {2, ""}}}, {name: text[5:]}}
	SizerFor[row]().Detach(rows)
	clear(buffer)
	if want := []row{{"ab", [2]pair[int, string]{{1, "cde"}, {2, ""}}}, {name: "f"}}; !slices.Equal(rows, want) {
		t.Errorf("got %+v", rows)
	}
}
