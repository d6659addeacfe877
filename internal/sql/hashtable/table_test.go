package hashtable

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/internal/sql/vec/vectest"
)

var keyTypes = []*types.Type{
	types.Long, types.Long, types.Long, types.Long, types.Int, types.Int, types.Short, types.Byte, types.Boolean, types.Decimal(12, 2), types.Decimal(38, 2),
	types.String, types.String, types.Double, types.Float, types.Null, types.Array(types.Double, true),
	types.Struct(types.Field{Type: types.String, Nullable: true}, types.Field{Type: types.Int, Nullable: true}),
}

// spreads give the ith distinct number of a column.
var spreads = []func(i int64) int64{
	func(i int64) int64 { return i },
	func(i int64) int64 { return 4*i + 1000 },
	func(i int64) int64 { return -3 * i },
	func(i int64) int64 { return i * i * i },
	func(i int64) int64 { return i * 0x1e3779b97f4a7c15 },
	func(i int64) int64 { return math.MaxInt64 - 20 + i },
	func(i int64) int64 { return i + i/900<<40 },
}

func keyAt(keys []*vec.Vector, row int) string {
	values := make([]any, len(keys))
	for k, v := range keys {
		values[k] = v.Get(row)
	}
	return vectest.Key(values)
}

func TestAgreesWithAMap(t *testing.T) {
	for seed := range uint64(250) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { checkAgainstMap(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func checkAgainstMap(t *testing.T, random *rand.Rand) {
	var of []*types.Type
	var columns []*vectest.Column
	for range []int{0, 1, 1, 1, 1, 2, 2, 2, 3, 5}[random.IntN(10)] {
		of = append(of, keyTypes[random.IntN(len(keyTypes))])
		numbers, spread := make([]int64, []int{3, 40, 3000}[random.IntN(3)]), spreads[random.IntN(len(spreads))]
		for i := range numbers {
			numbers[i] = spread(int64(i))
		}
		columns = append(columns, vectest.NewColumn(random, of[len(of)-1], numbers, []float64{0, 0, 0.001, 0.3}[random.IntN(4)]))
	}
	next := func(few int) (keys []*vec.Vector, ids []int32) {
		ids = make([]int32, 1+random.IntN(400))
		for _, c := range columns {
			keys = append(keys, c.Next(len(ids), few, vectest.Encoding(random)))
		}
		return keys, ids
	}
	table, want := New(of), map[string]int32{}
	if keys, ids := next(3000); random.IntN(2) == 0 {
		table.Insert(keys, len(ids), ids)
		table.Clear()
	}
	table.Reserve(random.IntN(2) * random.IntN(5000))
	finder := table.NewFinder()
	for few := 1; few < 6000; few *= 2 {
		keys, ids := next(3000)
		finder.Find(keys, len(ids), ids)
		for row, id := range ids {
			if wanted, has := want[keyAt(keys, row)]; has && id != wanted || !has && id != None {
				t.Fatalf("%v: found %s as %d, want %d, %v", of, keyAt(keys, row), id, wanted, has)
			}
		}
		keys, ids = next(few)
		table.Insert(keys, len(ids), ids)
		for row, id := range ids {
			key := keyAt(keys, row)
			if _, has := want[key]; !has {
				want[key] = int32(len(want))
			}
			if id != want[key] {
				t.Fatalf("%v: inserted %s as %d, want %d", of, key, id, want[key])
			}
		}
	}
	if table.Len() != len(want) {
		t.Fatalf("%v: %d keys, want %d", of, table.Len(), len(want))
	}
	kept, from := vec.NewAll(of), table.Len()/3
	table.Keys(from, table.Len(), kept)
	for id := from; id < table.Len(); id++ {
		if wanted, has := want[keyAt(kept, id-from)]; !has || wanted != int32(id) {
			t.Fatalf("%v: key %d is %s", of, id, keyAt(kept, id-from))
		}
	}
}

func longs(n int, value func(i int64) int64) *vec.Vector {
	v := vec.New(types.Long)
	v.Reset(n)
	for i := range n {
		vec.Values[int64](v)[i] = value(int64(i))
	}
	return v
}

// shapes give the key of each row, as the columns of a table.
var shapes = map[string][]func(row int64) int64{
	"ascending":         {func(i int64) int64 { return i/8*32 + i%8 }},
	"descending":        {func(i int64) int64 { return 1<<30 - i }},
	"dense then sparse": {func(i int64) int64 { return i << (i / 50_000 * 8) }},
	"sparse then dense": {func(i int64) int64 { return i * 7919 % 300_007 }},
	"sparse":            {func(i int64) int64 { return i * 1_000_003 }},
	"pairs":             {func(i int64) int64 { return i / 4 }, func(i int64) int64 { return i * 2503 % 10_000 }},
	"wide pairs":        {func(i int64) int64 { return i << 20 }, func(i int64) int64 { return i << 30 }},
}

const shapeBatches = 60

func batchesOf(shape []func(int64) int64) (batches [][]*vec.Vector) {
	for b := range int64(shapeBatches) {
		var keys []*vec.Vector
		for _, value := range shape {
			keys = append(keys, longs(vec.BatchRows, func(i int64) int64 { return value(b*vec.BatchRows + i) }))
		}
		batches = append(batches, keys)
	}
	return batches
}

func TestGrowsWithinItsEstimateAndServesSeveralFinders(t *testing.T) {
	for name, shape := range shapes {
		table, ids, batches := New(slices.Repeat([]*types.Type{types.Long}, len(shape))), make([]int32, vec.BatchRows), batchesOf(shape)
		for _, keys := range batches {
			estimate := table.SizeWith(len(ids))
			if table.Insert(keys, len(ids), ids); table.Size() > estimate {
				t.Fatalf("%s: grew to %d bytes, having said %d", name, table.Size(), estimate)
			}
		}
		var finders sync.WaitGroup
		for range 3 {
			finders.Go(func() {
				finder, ids := table.NewFinder(), slices.Clone(ids)
				for b, keys := range batches {
					if finder.Find(keys, len(ids), ids); !slices.Equal(ids, vec.Sequence(nil, b*len(ids), (b+1)*len(ids))) {
						t.Errorf("%s: batch %d has the wrong ids", name, b)
						return
					}
				}
			})
		}
		finders.Wait()
	}
}

func TestKeysThatAscendForAWhile(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		table, want, key := New([]*types.Type{types.Long}), map[any]int32{}, random.Int64N(400)-200
		for range 20 {
			ids := make([]int32, 1+random.IntN(30))
			v := longs(len(ids), func(int64) int64 {
				if key += random.Int64N(2) << (seed % 2 * 20); random.IntN(200) == 0 {
					key -= 3 << (seed % 2 * 20)
				}
				return key
			})
			if random.IntN(20) == 0 {
				v.SetNull(len(ids) - 1)
			}
			table.Insert([]*vec.Vector{v}, len(ids), ids)
			for row, id := range ids {
				if _, has := want[v.Get(row)]; !has {
					want[v.Get(row)] = int32(len(want))
				}
				if id != want[v.Get(row)] {
					t.Fatalf("seed %d: inserted %v as %d, want %d", seed, v.Get(row), id, want[v.Get(row)])
				}
			}
		}
	}
}

func TestNegativeZeroIsKeptAsZero(t *testing.T) {
	of := []*types.Type{types.Array(types.Double, false)}
	table, kept := New(of), vec.NewAll(of)
	table.Insert([]*vec.Vector{vec.Of(of[0], []any{math.Copysign(0, -1)})}, 1, make([]int32, 1))
	if table.Keys(0, 1, kept); fmt.Sprint(kept[0].Get(0)) != "[0]" {
		t.Errorf("the key is %v", kept[0].Get(0))
	}
}

func BenchmarkTable(b *testing.B) {
	for name, shape := range shapes {
		table, ids, batches := New(slices.Repeat([]*types.Type{types.Long}, len(shape))), make([]int32, vec.BatchRows), batchesOf(shape)
		run := func(what string, before func(), visit func([]*vec.Vector, int, []int32)) {
			b.Run(name+"/"+what, func(b *testing.B) {
				for b.Loop() {
					before()
					for _, keys := range batches {
						visit(keys, len(ids), ids)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*shapeBatches*len(ids)), "ns/row")
			})
		}
		run("insert", table.Reset, table.Insert)
		run("find", func() {}, table.NewFinder().Find)
	}
}
