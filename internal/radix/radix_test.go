package radix

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sorter Sorter // shared, so that its scratch space is too
	for name, word := range map[string]func(row int) uint64{
		"random":          func(int) uint64 { return random.Uint64() },
		"equal":           func(int) uint64 { return 7 },
		"few":             func(int) uint64 { return random.Uint64N(5) },
		"ascending":       func(row int) uint64 { return uint64(row) },
		"descending":      func(row int) uint64 { return ^uint64(row) },
		"extremes":        func(int) uint64 { return random.Uint64N(100) - 50 },
		"middle bits":     func(int) uint64 { return 1<<63 | random.Uint64N(3000)<<24 },
		"every magnitude": func(int) uint64 { return random.Uint64() >> random.UintN(64) },
	} {
		for _, n := range []int{0, 1, 2, 24, 25, 20_000, 100, 2047, 2048} {
			entries := make([]Entry, n)
			for row := range entries {
				entries[row] = Entry{Word: word(row), Row: uint32(row)}
			}
			want := slices.SortedStableFunc(slices.Values(entries), func(a, b Entry) int { return cmp.Compare(a.Word, b.Word) })
			if sorter.Sort(entries); !slices.Equal(entries, want) {
				t.Errorf("%d %s words are out of order", n, name)
			}
		}
	}
}
