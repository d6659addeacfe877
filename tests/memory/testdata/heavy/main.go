// Heavy runs one operation on far more rows than fit in memory.
//
//	heavy GATE int64|string OPERATION ROWS KEYS
//
// Row i has the key mix(i % KEYS) and the value mix(^i). Every operation sums the
// values of each key, and the program prints the count of keys and a digest.
package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/tests/harness/gate"
)

const partitions = 2

// A shape carries numbers in keys and values of type T, which sort as they do.
type shape[T cmp.Ordered] struct {
	key, value func(uint64) T
	number     func(T) uint64
}

func main() {
	gate.Main(map[string]func(*rdd.Context) error{
		"int64": shape[int64]{
			key:    func(n uint64) int64 { return int64(n ^ 1<<63) },
			value:  func(n uint64) int64 { return int64(n ^ 1<<63) },
			number: func(v int64) uint64 { return uint64(v) ^ 1<<63 },
		}.run,
		"string": shape[string]{
			key:    func(n uint64) string { return noise(n, 10) },
			value:  func(n uint64) string { return noise(n, 90) },
			number: func(s string) uint64 { return binary.BigEndian.Uint64([]byte(s[:8])) },
		}.run,
	})
}

// noise returns n followed by bytes that do not compress.
func noise(n uint64, length int) string {
	var text [96]byte
	for i := 0; i < length; i, n = i+8, mix(n+1) {
		binary.BigEndian.PutUint64(text[i:], n)
	}
	return string(text[:length])
}

func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (s shape[T]) run(sc *rdd.Context) error {
	rows, _ := strconv.ParseInt(gate.Arg(1), 10, 64)
	keys, _ := strconv.ParseInt(gate.Arg(2), 10, 64)
	pairs := func(from, to int64) rdd.Pairs[T, T] {
		return sc.Range(from, to, 1, partitions).MapToPair(func(i int64) (T, T) {
			return s.key(mix(uint64(i % keys))), s.value(mix(^uint64(i)))
		})
	}
	add := func(a, b T) T { return s.value(s.number(a) + s.number(b)) }

	all, operation := pairs(0, rows), gate.Arg(0)
	switch operation {
	case "sort":
		all = all.SortByKey()
	case "group":
		all = all.GroupByKey(func(_ T, values iter.Seq[T]) T {
			var sum uint64
			for v := range values {
				sum += s.number(v)
			}
			return s.value(sum)
		})
	case "reduce":
		all = all.ReduceByKey(add)
	case "join":
		all = pairs(0, rows/2).Join(pairs(rows/2, rows), add)
	case "cache":
		all = all.Cache()
		if _, err := all.Count(context.Background()); err != nil {
			return err
		}
	}
	total, err := s.summarise(all)
	if err != nil {
		return err
	}
	if operation == "sort" && total.disordered {
		return errors.New("the keys are out of order")
	}
	fmt.Println(total.count, total.digest)
	gate.Pass("done")
	return nil
}

type summary struct {
	count, digest uint64
	first, last   uint64
	disordered    bool
}

func (a summary) then(b summary) summary {
	if a.count == 0 {
		return b
	}
	if b.count == 0 {
		return a
	}
	return summary{a.count + b.count, a.digest + b.digest, a.first, b.last, a.disordered || b.disordered || a.last > b.first}
}

func (s shape[T]) summarise(pairs rdd.Pairs[T, T]) (summary, error) {
	return pairs.Aggregate(context.Background(), summary{}, func(sum summary, p rdd.Pair[T, T]) summary {
		key := s.number(p.Key)
		return sum.then(summary{count: 1, digest: mix(key ^ s.number(p.Value)), first: key, last: key})
	}, summary.then)
}
