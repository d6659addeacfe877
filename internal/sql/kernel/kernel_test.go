package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

var samples = []struct {
	of     *types.Type
	values []any
}{
	{types.Boolean, []any{true, false}},
	{types.Short, []any{int16(-1), int16(0), int16(1)}},
	{types.Date, []any{int32(-1), int32(0), int32(1)}},
	{types.Long, []any{int64(math.MinInt64), int64(0), int64(math.MaxInt64)}},
	{types.Double, []any{0.0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), -1.0}},
	{types.Decimal(38, 2), []any{types.Int128Of(-1), types.Int128Of(0), types.Int128{Lo: math.MaxUint64}, types.Pow10(30)}},
	{types.String, []any{"", "\x00", "ab", "abcd\xff", "abcdefghijkl", "abcdefghijklm", "abcdefghijkln"}},
	{types.Array(types.Int, true), []any{[]any{}, []any{nil}, []any{int32(1)}, []any{int32(1), int32(0)}}},
	{types.Struct(types.Field{Type: types.String}, types.Field{Type: types.Int}), []any{[]any{"a", nil}, []any{"a", int32(1)}, []any{nil, int32(1)}}},
}

// encodings returns vectors with the given values and nulls, in every encoding.
func encodings(of *types.Type, values []any) []*vec.Vector {
	var all []*vec.Vector
	for _, value := range append(values, nil) {
		constant := vec.Of(of, value)
		constant.Repeat(2)
		all = append(all, constant)
	}
	for _, n := range []int{2, hashChunk + 9} {
		dictionary := vec.New(of)
		for i := range dictionary.ResetDictionary(n, vec.Of(of, values...), 0) {
			dictionary.Codes[i] = uint32(i % len(values))
		}
		dictionary.SetNull(n - 1)
		all = append(all, dictionary, dictionary.Flat(vec.New(of)))
	}
	return append(all, vec.Of(of, values...))
}

func TestHashAndOrderAgreeAcrossEncodings(t *testing.T) {
	for _, s := range samples {
		vectors := encodings(s.of, s.values)
		for _, a := range vectors {
			for _, b := range vectors {
				x, y, compare := make([]uint64, a.Len), make([]uint64, b.Len), Comparer(a, b)
				Hash(a, x, true)
				Hash(b, y, true)
				for i := range a.Len {
					for j := max(0, b.Len-10); j < b.Len; j++ {
						want := types.Compare(s.of, a.Get(i), b.Get(j))
						if compare(i, j) != want || (x[i] == y[j]) != (want == 0) {
							t.Fatalf("%v and %v: order %d, want %d; hashes %x and %x", a.Get(i), b.Get(j), compare(i, j), want, x[i], y[j])
						}
					}
				}
			}
		}
	}
}

func TestHashSpreadsSmallPairsOverBothHalves(t *testing.T) {
	const side = 256
	a, b, hashes := vec.New(types.Long), vec.New(types.Long), make([]uint64, side*side)
	for i := range int64(len(hashes)) {
		a.Add(i / side)
		b.Add(i % side)
	}
	Hash(a, hashes, true)
	Hash(b, hashes, false)
	for _, shift := range []int{0, 24, 32, 56} {
		var buckets [side]int
		for _, hash := range hashes {
			buckets[hash>>shift%side]++
		}
		if least, most := slices.Min(buckets[:]), slices.Max(buckets[:]); least < side*2/3 || most > side*4/3 {
			t.Errorf("by the bits from %d, buckets have %d to %d rows", shift, least, most)
		}
	}
}

func TestNoOverflowGoesUnreported(t *testing.T) {
	for x := -128; x < 128; x++ {
		for y := -128; y < 128; y++ {
			out, a, b := []int8{0}, []int8{int8(x)}, []int8{int8(y)}
			if Add(out, a, b) != (int(out[0]) == x+y) || Subtract(out, a, b) != (int(out[0]) == x-y) || Multiply(out, a, b) && int(out[0]) != x*y {
				t.Fatalf("wrong for %d and %d", x, y)
			}
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	const n = vec.BatchRows
	longs, texts := vec.New(types.Long), vec.New(types.String)
	for range n {
		longs.Add(rand.Int64N(1000))
		texts.Add(strconv.Itoa(rand.IntN(1000)))
	}
	x, out, hashes, rows, marks := vec.Values[int64](longs), make([]int64, n), make([]uint64, n), make([]int32, n), make([]bool, n)
	for name, run := range map[string]func(){
		"add":           func() { Add(out, x, x) },
		"multiply":      func() { Multiply(out, x, x) },
		"select range":  func() { SelectRange(rows[:0], x, 0, 500) },
		"equal strings": func() { MarkEqualStrings(marks, texts, texts) },
		"hash longs":    func() { Hash(longs, hashes, true) },
		"hash strings":  func() { Hash(texts, hashes, true) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
		})
	}
}
