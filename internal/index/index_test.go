package index

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// probed returns every candidate for hash, and the probe that ran out of them.
func probed(x *Index, hash uint64) (found []int32, p Probe) {
	p = x.Probe(hash)
	for id := x.Next(&p); id != None; id = x.Next(&p) {
		found = append(found, id)
	}
	return found, p
}

// checkFinds allows candidates besides want, since callers compare the keys.
func checkFinds(t *testing.T, x *Index, hash uint64, want []int32, entries int) {
	t.Helper()
	found, _ := probed(x, hash)
	slices.Sort(found)
	for _, id := range want {
		if _, ok := slices.BinarySearch(found, id); !ok {
			t.Fatalf("the probe of %#x found %v, and missed %d", hash, found, id)
		}
	}
	if len(slices.Compact(slices.Clone(found))) != len(found) {
		t.Fatalf("the probe of %#x repeats itself: %v", hash, found)
	}
	first := []int32{0}
	if x.Candidates([]uint64{hash}, first); first[0] == None && len(want) > 0 || int(first[0]) >= entries {
		t.Fatalf("the candidate of %#x is %d, want one of %v", hash, first[0], want)
	}
}

func TestIndexAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		entries int
		upper   func() uint32
	}{
		"spread":          {60_000, random.Uint32},
		"repeated":        {1000, func() uint32 { return random.Uint32N(20) }},
		"one bucket":      {1000, func() uint32 { return random.Uint32N(500) << 20 }},
		"wrapping around": {1000, func() uint32 { return ^random.Uint32N(50) }},
	} {
		t.Run(name, func(t *testing.T) {
			var x Index
			var hashes []uint64
			want := map[uint64][]int32{}
			for id := range c.entries {
				x.Reserve(id + 1)
				hash := uint64(c.upper()) << 32
				checkFinds(t, &x, hash, want[hash], id)
				if _, probe := probed(&x, hash); x.Insert(probe) != int32(id) {
					t.Fatalf("entry %d got another id", id)
				}
				want[hash], hashes = append(want[hash], int32(id)), append(hashes, hash)
			}
			whole := Of(hashes)
			for hash, ids := range want {
				checkFinds(t, &x, hash, ids, c.entries)
				checkFinds(t, &whole, hash, ids, c.entries)
			}
		})
	}
}

func TestRepeats(t *testing.T) {
	got := Repeats([]int32{5, 2, 6, 5, 6, 7, 0}, 5, []int32{-1})
	if want := []int32{-1, 1, 3, 4, 6}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
