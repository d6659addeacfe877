package codec

import (
	"math/rand/v2"
	"testing"
	"time"
)

const benchRows = 1024

func perRow(b *testing.B, name string, batch func()) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			batch()
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*benchRows), "ns/row")
	})
}

// benchPairs cycles through many batches, so that branches cannot be learnt.
func benchPairs[K, V any](b *testing.B, row func() (K, V)) {
	const batches = 16
	all := make([]pair[K, V], batches*benchRows)
	for i := range all {
		all[i].Key, all[i].Value = row()
	}
	c, sizer := must(For[pair[K, V]]()), SizerFor[pair[K, V]]()
	keys := must(KeyOf[K]()).In[pair[K, V]]()
	var frames [batches][]byte
	var copies [batches][]pair[K, V]
	for i := range frames {
		frames[i] = must(c.Append(nil, all[i*benchRows:][:benchRows]))
		copies[i] = must(c.Decode(nil, frames[i]))
	}
	turn := 0
	next := func() []pair[K, V] {
		turn = (turn + 1) % batches
		return all[turn*benchRows:][:benchRows]
	}
	ids, out, scratch := make([]int32, benchRows), make([]uint64, benchRows), make([]pair[K, V], benchRows)
	for i := range ids {
		ids[i] = int32(i)
	}
	var frame []byte
	var misses []int32
	perRow(b, "Append", func() { frame, _ = c.Append(frame[:0], next()) })
	perRow(b, "Decode", func() { next(); must(c.Decode(scratch[:0], frames[turn])) })
	perRow(b, "Hash", func() { keys.Hash(next(), out) })
	perRow(b, "Match", func() { rows := next(); misses = keys.Match(rows, copies[turn], ids, misses[:0]) })
	perRow(b, "Prefix", func() { keys.Prefix(next(), 0, out) })
	perRow(b, "Digest", func() { c.Digest(next(), out) })
	perRow(b, "Size", func() { sizer.Size(next()) })
	perRow(b, "Detach", func() { copy(scratch, next()); sizer.Detach(scratch) })
	perRow(b, "Clone", func() { copy(scratch, next()); must(0, c.Clone(scratch)) })
}

func BenchmarkIntegers(b *testing.B) {
	benchPairs(b, func() (int64, int64) { return rand.Int64(), 1 })
}

func BenchmarkWords(b *testing.B) {
	benchPairs(b, func() (string, int) {
		word := make([]byte, 1+rand.IntN(12))
		for i := range word {
			word[i] = 'a' + byte(rand.IntN(26))
		}
		return string(word), 1
	})
}

func BenchmarkLinks(b *testing.B) {
	benchPairs(b, func() (int32, []int64) { return rand.Int32(), make([]int64, rand.IntN(16)) })
}

func BenchmarkSmallGraph(b *testing.B) {
	type task struct {
		Stage, Partition int
		Path             string
		Blocks           []int64
		Timeout          *time.Duration
		Split            any
	}
	dialect, sent := NewDialect(nil), task{1, 2, "part-00001", []int64{1, 2, 3}, new(time.Second), pair[string, int]{"a", 1}}
	data := must(dialect.Marshal(sent))
	b.Run("Marshal", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			must(dialect.Marshal(sent))
		}
	})
	b.Run("Unmarshal", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			must(dialect.Unmarshal[task](data))
		}
	})
}
