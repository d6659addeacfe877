package codec

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func hashes[K any](keys ...K) []uint64 {
	out := make([]uint64, len(keys))
	must(KeyOf[K]()).In[K]().Hash(keys, out)
	return out
}

// naiveCompare is the order of keys, written the slow and obvious way.
func naiveCompare(a, b reflect.Value) int {
	floats := func(x, y float64) int {
		return cmp.Or(cmp.Compare(count(math.IsNaN(x)), count(math.IsNaN(y))), cmp.Compare(x, y))
	}
	switch {
	case a.Type() == timeType:
		return a.Interface().(time.Time).Compare(b.Interface().(time.Time))
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return floats(a.Float(), b.Float())
	case a.CanComplex():
		return cmp.Or(floats(real(a.Complex()), real(b.Complex())), floats(imag(a.Complex()), imag(b.Complex())))
	}
	switch a.Kind() {
	case reflect.Bool:
		return count(a.Bool()) - count(b.Bool())
	case reflect.String:
		return strings.Compare(a.String(), b.String())
	case reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return count(b.IsNil()) - count(a.IsNil())
		}
		if order := strings.Compare(a.Elem().Type().String(), b.Elem().Type().String()); order != 0 {
			return order
		}
		return naiveCompare(a.Elem(), b.Elem())
	case reflect.Struct:
		for i := range a.NumField() {
			if order := naiveCompare(a.Field(i), b.Field(i)); order != 0 {
				return order
			}
		}
		return 0
	}
	for i := range min(a.Len(), b.Len()) {
		if order := naiveCompare(a.Index(i), b.Index(i)); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.Len(), b.Len())
}

// checkRadixOrder splits rows by their words as a radix sort would, and checks
// each promise of Prefix against compare.
func checkRadixOrder[R any](t *testing.T, c Column[R], rows []R, word int, compare func(a, b *R) int) {
	words := make([]uint64, len(rows))
	more := c.Prefix(rows, word, words)
	buckets := map[uint64][]R{}
	for i := range rows {
		buckets[words[i]] = append(buckets[words[i]], rows[i])
		for j := range i {
			if got := cmp.Compare(words[i], words[j]); (got != 0 || !more) && got != compare(&rows[i], &rows[j]) {
				t.Fatalf("word %d of %#v is %016x, and of %#v is %016x; more is %v", word, rows[i], words[i], rows[j], words[j], more)
			}
		}
	}
	if word > 1000 {
		t.Fatalf("there is always more of %#v", rows)
	}
	for _, bucket := range buckets {
		if more && len(bucket) > 1 {
			checkRadixOrder(t, c, bucket, word+1, compare)
		}
	}
}

func checkKey[K any](t *testing.T) {
	t.Run(reflect.TypeFor[K]().String(), func(t *testing.T) {
		type row = pair[K, int16]
		g, k := newGenerator(t), must(KeyOf[K]())
		g.floats = append(g.floats, math.NaN(), math.Float64frombits(0xfff8_1000_0000_0001))
		g.boxed = append(g.boxed[:4], reflect.TypeFor[float32](), reflect.TypeFor[struct{}]())
		rows, column := randomRows[row](g, 70), k.In[row]()
		rows = append(rows, rows[:5]...)
		compare := func(a, b *row) int {
			return naiveCompare(reflect.ValueOf(&a.Key).Elem(), reflect.ValueOf(&b.Key).Elem())
		}

		hashed := make([]uint64, len(rows))
		column.Hash(rows, hashed)
		entries, ids, wantMisses := make([]pair[K, string], len(rows)), make([]int32, len(rows)), []int32{-7}
		for i := range rows {
			for j := range rows {
				a, b, want := &rows[i].Key, &rows[j].Key, compare(&rows[i], &rows[j])
				if k.Compare(a, b) != want || k.Equal(a, b) != (want == 0) || (hashed[i] == hashed[j]) != (want == 0) {
					t.Fatalf("%#v and %#v: Compare %d, Equal %v, hashes %x and %x; want order %d", *a, *b, k.Compare(a, b), k.Equal(a, b), hashed[i], hashed[j], want)
				}
			}
			entries[i].Key, ids[i] = rows[i].Key, int32(pick(g, -1, i, g.IntN(len(rows))))
			if ids[i] < 0 || compare(&rows[i], &rows[ids[i]]) != 0 {
				wantMisses = append(wantMisses, int32(i))
			}
		}
		if got := column.Match(rows, entries, ids, []int32{-7}); !slices.Equal(got, wantMisses) {
			t.Errorf("Match = %v, want %v", got, wantMisses)
		}
		checkRadixOrder(t, column, rows, 0, compare)
	})
}

func TestKeysAgreeWithTheNaiveOrder(t *testing.T) {
	checkKey[bool](t)
	checkKey[int8](t)
	checkKey[int32](t)
	checkKey[int64](t)
	checkKey[uint64](t)
	checkKey[float32](t)
	checkKey[float64](t)
	checkKey[complex64](t)
	checkKey[string](t)
	checkKey[time.Time](t)
	checkKey[struct{}](t)
	checkKey[padded](t)
	checkKey[[]byte](t)
	checkKey[[9]byte](t)
	checkKey[[3]float32](t)
	checkKey[[]int16](t)
	checkKey[[][]string](t)
	checkKey[[]struct{}](t)
	checkKey[any](t)
	checkKey[fmt.Stringer](t)
	checkKey[pair[int32, uint32]](t)
	checkKey[pair[int64, float64]](t)
	checkKey[pair[int64, string]](t)
	checkKey[pair[bool, string]](t)
	checkKey[pair[string, int64]](t)
	checkKey[pair[[2]string, pair[[]bool, time.Time]]](t)
}

func TestKeysIgnoreWhatIsNotEncoded(t *testing.T) {
	type tagged struct {
		cache *int `iskra:"-"`
		P     padded
		When  time.Time
	}
	now := time.Now()
	keys := []tagged{{nil, padded{1, 2, 3}, now}, {new(1), withGarbagePadding(padded{1, 2, 3})[0], now.Round(0).UTC()}}
	if h := hashes(keys...); h[0] != h[1] || !must(KeyOf[tagged]()).Equal(&keys[0], &keys[1]) {
		t.Errorf("%v differ", keys)
	}
}

func TestTypesOfOneNameAreDifferentKeys(t *testing.T) {
	type twin int
	keys := []any{twin(1), func() any { type twin int; return twin(1) }()}
	k := must(KeyOf[any]())
	if order := k.Compare(&keys[0], &keys[1]); order == 0 || order != -k.Compare(&keys[1], &keys[0]) {
		t.Errorf("Compare = %d", order)
	}
	checkRadixOrder(t, k.In[any](), keys, 0, k.Compare)
}

func TestBadKeys(t *testing.T) {
	wantError(t, errorOf(KeyOf[pair[int, []*int]]()), ".Value[]", "pointer")
	wantError(t, errorOf(KeyOf[pair[map[int]int, int]]()), ".Key", "map")
	wantError(t, errorOf(KeyOf[chan int]()), "", "channel")

	err, _ := panicOf(func() { hashes(pair[int, any]{1, new(1)}) }).(error)
	wantError(t, err, ".Value.(*int)", "pointer")
	cyclic := []any{nil}
	cyclic[0] = cyclic
	err, _ = panicOf(func() { hashes(cyclic) }).(error)
	wantError(t, err, "", "cyclic")
	err, _ = panicOf(func() { must(KeyOf[[]any]()).Equal(&cyclic, &cyclic) }).(error)
	wantError(t, err, "", "cyclic")

	k := must(KeyOf[int]())
	for name, misuse := range map[string]func(){
		"a row without the key":    func() { k.In[pair[string, int]]() },
		"an entry without the key": func() { k.In[int]().Match([]int{1}, []string{""}, []int32{0}, nil) },
		"an id beyond the entries": func() { k.In[int]().Match([]int{1}, []int{1}, []int32{1}, nil) },
	} {
		if panicOf(misuse) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

// Stored partitions were routed by these hashes.
func TestGoldenHashes(t *testing.T) {
	got := slices.Concat(
		hashes(0, -1), hashes[int32](-1), hashes(1.5), hashes("", "spark", strings.Repeat("long", 100)),
		hashes(pair[string, []uint16]{"a", []uint16{1}}), hashes(time.Unix(1, 2)), hashes[any](nil, 1),
	)
	want := []uint64{
		0x2cb0f69f4abea221, 0xf29871a6d96d3dd1, 0xf29871a6d96d3dd1, 0xd567f998350a01c6,
		0x45f4ed0125181cfa, 0x7ff28c8feb722fd8, 0xe371e90bf846bb52,
		0x9119cf743ea6c705, 0xfa6b1d0136d6b12a, 0x2cb0f69f4abea221, 0x1b329cec8055b811,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestEveryByteOfAHashIsUniform(t *testing.T) {
	const n = 1 << 14
	strided, floats, words, pairs := make([]int64, n), make([]float64, n), make([]string, n), make([][2]int32, n)
	for i := range n {
		strided[i], floats[i], words[i], pairs[i] = int64(i)<<40, float64(i), fmt.Sprint(i), [2]int32{int32(i / 128), int32(i % 128)}
	}
	for which, hashed := range [][]uint64{hashes(strided...), hashes(floats...), hashes(words...), hashes(pairs...)} {
		for shift := 0; shift < 64; shift += 8 {
			var buckets [256]float64
			for _, h := range hashed {
				buckets[byte(h>>shift)]++
			}
			var chiSquared float64
			for _, observed := range buckets {
				chiSquared += (observed - n/256) * (observed - n/256) / (n / 256)
			}
			if chiSquared > 255+5*math.Sqrt(2*255) {
				t.Errorf("keys %d, bits from %d: chi-squared is %.0f", which, shift, chiSquared)
			}
		}
	}
}

func TestComparingDoesNotAllocate(t *testing.T) {
	k := must(KeyOf[pair[string, any]]())
	allocations := testing.AllocsPerRun(10, func() {
		a, b := pair[string, any]{"a", 1}, pair[string, any]{"a", 2}
		if k.Equal(&a, &b) || k.Compare(&a, &b) >= 0 {
			t.Error("wrong order")
		}
	})
	if allocations > 0 && !raceEnabled {
		t.Errorf("%v allocations", allocations)
	}
}
