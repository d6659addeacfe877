package codec

import (
	"context"
	"encoding/hex"
	"errors"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"
)

func encode[T any](rows ...T) ([]byte, error) { return must(For[T]()).Append(nil, rows) }

func errorOf[T any](_ T, err error) error { return err }

func checkRoundTrips[T any](t *testing.T) {
	t.Run(reflect.TypeFor[T]().String(), func(t *testing.T) {
		g, c, dialect := newGenerator(t), must(For[T]()), NewDialect(nil)
		for _, n := range []int{0, 1, 2, 40} {
			rows := randomRows[T](g, n)
			frame := must(c.Append([]byte("abc"), rows))[3:]
			dirty := randomRows[T](g, 8)
			want := append(slices.Clone(dirty[:1]), rows...)
			got := must(c.Decode(dirty[:1], frame))
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("decoded %+v, want %+v", got, want)
			}
			if !slices.Equal(digests(got), digests(want)) {
				t.Errorf("digests changed in transit for %+v", want)
			}
			if err := c.Clone(got); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("cloned %+v, %v, want %+v", got, err, want)
			}
			graph := must(dialect.Marshal(rows))
			if got := must(dialect.Unmarshal[[]T](graph)); !reflect.DeepEqual(got, rows) {
				t.Fatalf("unmarshaled %+v, want %+v", got, rows)
			}
			for range 10 {
				if _, err := c.Decode(nil, frame[:g.IntN(len(frame))]); !errors.Is(err, ErrCorrupt) {
					t.Fatalf("a truncated frame gave %v", err)
				}
				if _, err := dialect.Unmarshal[[]T](graph[:g.IntN(len(graph))]); !errors.Is(err, ErrCorrupt) {
					t.Fatalf("a truncated graph gave %v", err)
				}
			}
		}
	})
}

func TestRoundTrips(t *testing.T) {
	checkRoundTrips[int64](t)
	checkRoundTrips[string](t)
	checkRoundTrips[struct{}](t)
	checkRoundTrips[padded](t)
	checkRoundTrips[pair[string, int32]](t)
	checkRoundTrips[pair[[2]int64, []int]](t)
	checkRoundTrips[*tree](t)
	checkRoundTrips[any](t)
	checkRoundTrips[everything](t)
}

func digests[T any](rows []T) []uint64 {
	out := make([]uint64, len(rows))
	must(For[T]()).Digest(rows, out)
	return out
}

func checkGolden[T any](t *testing.T, golden string, rows ...T) {
	t.Helper()
	want := must(hex.DecodeString(strings.ReplaceAll(golden, " ", "")))
	if got := must(encode(rows...)); !slices.Equal(got, want) {
		t.Errorf("%v encodes as %x, want %x", rows, got, want)
	}
	if got, err := must(For[T]()).Decode(nil, want); !reflect.DeepEqual(got, rows) {
		t.Errorf("%x decodes as %v, %v, want %v", want, got, err, rows)
	}
}

// These frames are written by hand from the drawings. Checkpoints hold their like.
func TestGoldenFrames(t *testing.T) {
	const one, two, three = "01 01000000000000 ", "01 02000000000000 ", "01 03000000000000 "
	seven := int16(7)
	checkGolden(t, two+"0100 feff", int16(1), -2)
	checkGolden(t, two+"04 026869 00 01000000 02000000", pair[string, int32]{"hi", 1}, pair[string, int32]{"", 2})
	checkGolden(t, three+"00 01 03 0506", nil, []int8{}, []int8{5, 6})
	checkGolden(t, two+"02 00 0700", &seven, nil)
	checkGolden(t, one+"04 0161 0162", [2]string{"a", "b"})
	checkGolden(t, one+"02 02016b 01", map[string]bool{"k": true})
	checkGolden(t, two+"00 00", struct{}{}, struct{}{})
	zone := time.FixedZone("X", 3600)
	checkGolden(t, three+"01 05 01  02 00 03 07 0158 00 00000e10  04 00 04",
		time.Unix(-1, 5).UTC(), time.Unix(1, 0).In(zone), time.Unix(2, 0).In(zone))
}

func TestForNamesWhatItRefuses(t *testing.T) {
	type conn struct{ events []chan int }
	type job struct {
		ID   int
		conn *conn
	}
	wantError(t, errorOf(For[job]()), ".conn.events[]", "channel")
	wantError(t, errorOf(For[map[string]func()]()), "[]", "function")
	wantError(t, errorOf(For[pair[int, unsafe.Pointer]]()), ".Value", "unsafe.Pointer")
	wantError(t, errorOf(For[pair[*os.File, int]]()), ".Key", "open file")
	wantError(t, errorOf(For[struct{ context.Context }]()), ".Context", "context")
	wantError(t, errorOf(encode(pair[int, any]{1, job{conn: &conn{[]chan int{make(chan int)}}}})), ".Value.conn.events[]", "channel")
	wantError(t, errorOf(encode[any](reflect.New(reflect.ArrayOf(12345, timeType)).Interface())), "", "made at run time")
}

type link struct{ next *link }

func chain(n int) (head *link) {
	for range n {
		head = &link{head}
	}
	return head
}

func TestCyclesAndDepth(t *testing.T) {
	// Each level of this one is a thousand times wider than the last.
	parent := &tree{children: make([]tree, 1000)}
	for i := range parent.children {
		parent.children[i].left = parent
	}
	slice, table := []any{nil}, map[string]any{}
	slice[0], table["self"] = slice, table
	for _, cyclic := range []any{parent, slice, table} {
		wantError(t, errorOf(encode(cyclic)), "*", "must be a tree")
		wantError(t, must(For[any]()).Clone([]any{cyclic}), "*", "must be a tree")
		if got := digests([]any{cyclic, 1}); got[1] != digests([]any{1})[0] {
			t.Errorf("a cyclic %T changed its neighbour's digest", cyclic)
		}
	}
	shared := &tree{label: "twice"}
	if _, err := encode(&tree{left: shared, right: shared}); err != nil {
		t.Errorf("sharing was taken for a cycle: %v", err)
	}

	length := 0
	for l := must(must(For[*link]()).Decode(nil, must(encode(chain(MaxDepth-1)))))[0]; l != nil; l = l.next {
		length++
	}
	if length != MaxDepth-1 {
		t.Errorf("a list of %d arrived as one of %d", MaxDepth-1, length)
	}
	wantError(t, errorOf(encode(chain(MaxDepth+1))), "*", "deeper than the limit")
	wantError(t, errorOf(NewDialect(nil).Marshal(chain(MaxDepth+1))), "*", "deeper than the limit")
	endless := append(must(encode[*link](nil))[:headerSize], slices.Repeat([]byte{2}, 2*MaxDepth)...)
	wantError(t, errorOf(must(For[*link]()).Decode(nil, endless)), "*", "deeper than the limit")
}

func TestDecodedMemory(t *testing.T) {
	type row = pair[string, []int]
	c := must(For[row]())
	rows := slices.Repeat([]row{{"key", []int{1, 2}}}, 1000)
	frame := must(c.Append(nil, rows))
	got := must(c.Decode(nil, frame))
	if offset := uintptr(unsafe.Pointer(unsafe.StringData(got[0].Key))) - uintptr(unsafe.Pointer(&frame[0])); offset >= uintptr(len(frame)) {
		t.Error("strings do not alias the frame")
	}
	if grown := append(got[0].Value, 9); got[1].Value[0] != 1 {
		t.Errorf("appending %v overwrote the next row", grown)
	}
	if raceEnabled {
		return
	}
	if n := testing.AllocsPerRun(5, func() { must(c.Decode(got[:0], frame)) }); n != 1 {
		t.Errorf("Decode made %v allocations, want one for the slices", n)
	}
	if n := testing.AllocsPerRun(5, func() { must(c.Append(nil, rows)) }); n != 1 {
		t.Errorf("Append made %v allocations, want one for the frame", n)
	}
}

func TestView(t *testing.T) {
	c, rows := must(For[padded]()), []padded{{1, 2, 3}, {4, 5, 6}}
	frame := must(c.Append(nil, rows))
	if got, ok := c.View(frame); !ok || !slices.Equal(got, rows) || unsafe.Pointer(&got[0]) != unsafe.Pointer(&frame[headerSize]) {
		t.Errorf("View = %v, %v", got, ok)
	}
	for name, bad := range map[string][]byte{"unaligned": append([]byte{0}, frame...)[1:], "short": frame[:len(frame)-1], "empty": nil} {
		if _, ok := c.View(bad); ok {
			t.Errorf("viewed a frame that is %s", name)
		}
	}
	if _, ok := must(For[string]()).View(must(encode("fourteen bytes"))); ok {
		t.Error("viewed strings")
	}
}

func TestCloneSharesNothingMutable(t *testing.T) {
	type row struct {
		s []int
		m map[int]int
		p *int
		a any
	}
	original := row{[]int{1}, map[int]int{1: 1}, new(1), []int{1}}
	rows := []row{original}
	if err := must(For[row]()).Clone(rows); err != nil {
		t.Fatal(err)
	}
	original.s[0], original.m[1], *original.p, original.a.([]int)[0] = 2, 2, 2, 2
	if want := (row{[]int{1}, map[int]int{1: 1}, new(1), []int{1}}); !reflect.DeepEqual(rows[0], want) {
		t.Errorf("the clone became %v", rows[0])
	}
	if must(For[pair[string, time.Time]]()).Mutable() || !must(For[[1]pair[int, []int]]()).Mutable() {
		t.Error("Mutable is wrong")
	}
}

func TestDigest(t *testing.T) {
	if p := (padded{1, 2, 3}); digests([]padded{p})[0] != digests(withGarbagePadding(p))[0] {
		t.Error("the digest sees padding")
	}
	distinct := []any{
		nil, 0, int64(0), "", []string{"a", ""}, []string{"", "a"}, [][]int{{1}, {}}, [][]int{{}, {1}},
		map[int]int{1: 2, 3: 4}, map[int]int{1: 4, 3: 2}, (*int)(nil), new(0), &tree{left: &tree{}}, &tree{right: &tree{}},
		pair[string, string]{"a", "b"}, pair[string, string]{"b", "a"}, errors.New("a"), errors.New("b"),
	}
	seen := map[uint64]any{}
	for i, h := range digests(distinct) {
		if other, ok := seen[h]; ok {
			t.Errorf("%#v and %#v have one digest", distinct[i], other)
		}
		seen[h] = distinct[i]
	}
}

func TestSchema(t *testing.T) {
	type node struct {
		ID    int32
		Edges map[string]*node
	}
	got := must(must(For[node]()).Schema())
	want := "format 1, 64-bit little-endian; #0 size 16 {.ID@0 int32, .Edges@8 map[#1]#2}; #1 size 16 {@0 string}; #2 size 8 {@0 *#0}"
	if unsafe.Sizeof(0) == 8 && got != want {
		t.Errorf("Schema = %q, want %q", got, want)
	}
	wantError(t, errorOf(must(For[pair[int, []error]]()).Schema()), ".Value[]", "interface")
}

func TestNestedCountsCannotMultiply(t *testing.T) {
	type bulky struct {
		Children []bulky
		Payload  [1000]byte
	}
	// Every level claims a hundred children, which alone the frame could hold.
	frame := must(encode(bulky{}))[:headerSize]
	frame = append(frame, 101)
	for len(frame) < 200_000 {
		frame = append(append(frame, 101), make([]byte, 99)...)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := must(For[bulky]()).Decode(nil, frame)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrCorrupt) || allocated > 3*uint64(len(frame)) {
		t.Errorf("allocated %d bytes for a frame of %d, and returned %v", allocated, len(frame), err)
	}
}

// decodeDamaged checks that whatever data decodes to is a sound value.
func decodeDamaged(t *testing.T, dialect *Dialect, data []byte) {
	c := must(For[pair[everything, map[any]int]]())
	if rows, err := c.Decode(nil, data); err == nil {
		if _, err := c.Append(nil, rows); err != nil {
			t.Errorf("cannot encode what %x decoded to: %v", data, err)
		}
	}
	if rows, err := dialect.Unmarshal[[]everything](data); err == nil {
		if _, err := dialect.Marshal(rows); err != nil {
			t.Errorf("cannot marshal what %x unmarshaled to: %v", data, err)
		}
	}
}

func soundInputs(g *generator, dialect *Dialect) [][]byte {
	rows := randomRows[everything](g, 2)
	rows[0].when = rows[0].when.In(must(time.LoadLocation("Asia/Kolkata")))
	rows[1].anything = []any{os.ErrNotExist, timeType, versioned{"x"}}
	return [][]byte{
		must(encode(pair[everything, map[any]int]{rows[0], nil}, pair[everything, map[any]int]{rows[1], map[any]int{"a": 1, 2: 2}})),
		must(dialect.Marshal(rows)),
	}
}

func TestDecodeSurvivesDamage(t *testing.T) {
	g, dialect := newGenerator(t), NewDialect(nil)
	for range 5 {
		for _, sound := range soundInputs(g, dialect) {
			for range 200 {
				damaged := slices.Clone(sound)
				damaged[g.IntN(len(damaged))] = pick(g, 0, 1, 2, 3, 0xff, byte(g.Uint32()))
				decodeDamaged(t, dialect, damaged)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	dialect := NewDialect(nil)
	for seed := range uint64(4) {
		for _, sound := range soundInputs(seededGenerator(seed), dialect) {
			f.Add(sound)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) { decodeDamaged(t, dialect, data) })
}
