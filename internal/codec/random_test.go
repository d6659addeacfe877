package codec

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"
)

var seedFlag = flag.Uint64("seed", 0, "seed of the property tests; random if 0")

// A generator draws values from small domains, so that they often tie.
type generator struct {
	*rand.Rand
	floats []float64
	boxed  []reflect.Type
}

func newGenerator(t testing.TB) *generator {
	seed := *seedFlag
	if seed == 0 {
		seed = rand.Uint64()
	}
	t.Logf("-seed=%d", seed)
	return seededGenerator(seed)
}

func seededGenerator(seed uint64) *generator {
	return &generator{
		Rand:   rand.New(rand.NewPCG(seed, 0)),
		floats: []float64{0, math.Copysign(0, -1), 1, -1, 1e-40, -2.5, math.Inf(1), math.Inf(-1)},
		boxed: []reflect.Type{
			reflect.TypeFor[int](), reflect.TypeFor[string](), reflect.TypeFor[[]any](), reflect.TypeFor[padded](),
			reflect.TypeFor[*tree](), reflect.TypeFor[map[string]any](), reflect.TypeFor[struct{ p *int }](),
			reflect.TypeFor[struct{}](),
		},
	}
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func randomRows[T any](g *generator, n int) []T {
	rows := make([]T, n)
	for i := range rows {
		g.fill(reflect.ValueOf(&rows[i]).Elem(), 4)
	}
	return rows
}

func (g *generator) make(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	g.fill(v, depth)
	return v
}

// writable lifts the restrictions on an addressable unexported field.
func writable(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
}

func (g *generator) fill(v reflect.Value, depth int) {
	t := v.Type()
	switch kind := v.Kind(); {
	case t == timeType:
		v.Set(reflect.ValueOf(time.Unix(pick[int64](g, -1, 0, 1<<33), pick[int64](g, 0, 999_999_999)).In(pick(g, time.UTC, time.Local))))
	case kind == reflect.Bool:
		v.SetBool(pick(g, false, true))
	case v.CanInt():
		v.SetInt(pick(g, 0, 1, -1, -1<<(t.Bits()-1), 1<<(t.Bits()-1)-1, g.Int64()))
	case v.CanUint():
		v.SetUint(pick(g, 0, 0, 1, math.MaxUint64, g.Uint64()))
	case v.CanFloat():
		v.SetFloat(pick(g, g.floats...))
	case v.CanComplex():
		v.SetComplex(complex(pick(g, g.floats...), pick(g, g.floats...)))
	case kind == reflect.String:
		s := strings.Repeat("p", pick(g, 0, 0, 0, 4, 6, 13, 130))
		for range g.IntN(4) {
			s += pick(g, "\x00", "\x01", "p", "\xff")
		}
		v.SetString(s)
	case kind == reflect.Array:
		for i := range v.Len() {
			g.fill(v.Index(i), depth)
		}
	case kind == reflect.Struct:
		for f, field := range v.Fields() {
			if f.Name != "_" {
				g.fill(writable(field), depth)
			}
		}
	case depth == 0 || g.IntN(5) == 0: // references stay nil
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(t, 0, 0))
		for range g.IntN(4) {
			v.Set(reflect.Append(v, g.make(t.Elem(), depth-1)))
		}
	case kind == reflect.Pointer:
		v.Set(g.make(t.Elem(), depth-1).Addr())
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range g.IntN(4) {
			v.SetMapIndex(g.make(t.Key(), depth-1), g.make(t.Elem(), depth-1))
		}
	case t.NumMethod() > 0:
		v.Set(reflect.ValueOf(pick[fmt.Stringer](g, time.March, time.Duration(g.Int64()))))
	default:
		v.Set(g.make(pick(g, g.boxed...), depth-1))
	}
}

type pair[K, V any] struct {
	Key   K
	Value V
}

type padded struct {
	a uint8
	b int64
	c int16
}

type tree struct {
	label       string
	left, right *tree
	children    []tree
}

//lint:ignore U1000 the generator fills the fields by reflection
type everything struct {
	flag     bool
	padded   padded
	name     string
	small    float32
	wave     complex128
	bytes    []byte
	matrix   [][]float64
	names    [2]string
	grid     [2][2]padded
	nested   [2]pair[string, []int16]
	set      map[string]struct{}
	index    map[padded][]string
	indirect **int
	tree     tree
	when     time.Time
	anything any
	stringer fmt.Stringer
	nothings []struct{}
	none     [0]string
}

// withGarbagePadding returns p with every byte of its padding set.
func withGarbagePadding(p padded) []padded {
	rows := make([]padded, 1)
	for i := range unsafe.Sizeof(p) {
		bytesAt(unsafe.Pointer(&rows[0]), unsafe.Sizeof(p))[i] = 0xee
	}
	rows[0].a, rows[0].b, rows[0].c = p.a, p.b, p.c
	return rows
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// wantError checks that err is an *Error at path whose message has a phrase.
func wantError(t *testing.T, err error, path, phrase string) {
	t.Helper()
	e, ok := err.(*Error)
	if !ok || path != "*" && e.Path != path || !strings.Contains(e.Error(), phrase) {
		t.Errorf("got error %v, want one at %q that says %q", err, path, phrase)
	}
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}
