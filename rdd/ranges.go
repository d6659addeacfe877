package rdd

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/iskra-engine/iskra/internal/codec"
)

const (
	samplesPerRange = 200 // sizes then differ by about 7%
	maxSamples      = 1_000_000
)

// sampleBounds runs a job to choose the ranges of p.
func sampleBounds[K, V any](ctx context.Context, p *Partitioner, input, owner *node) ([]K, error) {
	inputs := input.layout().partitions
	if p.partitions == 1 || inputs == 0 {
		return []K{}, nil
	}
	wanted := min(samplesPerRange*p.partitions, maxSamples)
	sample := func(size int, partitions []int) ([]keySample[K], error) {
		n := derive(input, "", movesKeys, keySampler[K, V]{size}).within(owner)
		samples, _, err := fetch[keySample[K]](ctx, request{node: n, partitions: partitions, uncounted: true})
		return samples, err
	}
	size := 3*wanted/inputs + 1
	samples, err := sample(size, nil)
	if err != nil {
		return nil, err
	}

	// Where one input partition has most of the rows, it needs most of the samples.
	var rows int64
	for _, s := range samples {
		rows += s.Rows
	}
	var crowded []int
	largest := 0
	for i, s := range samples {
		if deserved := int(float64(wanted) * float64(s.Rows) / float64(max(rows, 1))); deserved > size && s.Rows > int64(size) {
			crowded, largest = append(crowded, i), max(largest, deserved)
		}
	}
	if crowded != nil {
		again, err := sample(largest, crowded)
		if err != nil {
			return nil, err
		}
		for i, partition := range crowded {
			samples[partition] = again[i]
		}
	}

	o := order[K]{}
	if o.custom, _ = p.function.(func(K, K) int); o.custom == nil {
		o = naturalOrder[K](p.descending)
	}
	var bounds []K
	err = owner.onDriver(func() { bounds = chooseBounds(samples, p.partitions, o) })
	return bounds, err
}

func chooseBounds[K any](samples []keySample[K], ranges int, o order[K]) []K {
	var weighted []Pair[K, float64]
	var total, sum float64
	for _, s := range samples {
		for _, key := range s.Keys {
			weighted = append(weighted, Pair[K, float64]{key, float64(s.Rows) / float64(len(s.Keys))})
			total += weighted[len(weighted)-1].Value
		}
	}
	slices.SortFunc(weighted, func(a, b Pair[K, float64]) int { return o.compare(&a.Key, &b.Key) })
	bounds := []K{}
	for i := range weighted {
		sum += weighted[i].Value
		due := len(bounds) < ranges-1 && sum >= total*float64(len(bounds)+1)/float64(ranges)
		if key := &weighted[i].Key; due && (len(bounds) == 0 || o.compare(key, &bounds[len(bounds)-1]) > 0) {
			bounds = append(bounds, *key)
		}
	}
	return bounds
}

type keySample[K any] struct {
	Rows int64
	Keys []K
}

// keySampler keeps a uniform sample by Li's algorithm L, which skips ahead
// rather than draw a number for each row.
type keySampler[K, V any] struct{ size int }

func (s keySampler[K, V]) apply(in input[Pair[K, V]], emit sink[keySample[K]]) error {
	random := rand.New(rand.NewPCG(uint64(in.partition), 0))
	shrink := func() float64 { return math.Exp(math.Log(1-random.Float64()) / float64(s.size)) }
	var sample keySample[K]
	var next int64 // the next row to take
	threshold := 1.0
	err := in.each(func(batch []Pair[K, V]) error {
		for end := sample.Rows + int64(len(batch)); next < end; {
			slot := len(sample.Keys)
			if slot < s.size {
				sample.Keys = append(sample.Keys, batch[next-sample.Rows].Key)
			} else {
				slot = random.IntN(s.size)
				sample.Keys[slot] = batch[next-sample.Rows].Key
			}
			codec.SizerFor[K]().Detach(sample.Keys[slot : slot+1])
			if next++; len(sample.Keys) == s.size {
				threshold *= shrink()
				next += int64(min(math.Log(1-random.Float64())/math.Log1p(-threshold), 1<<60))
			}
		}
		sample.Rows += int64(len(batch))
		return nil
	})
	if err != nil {
		return err
	}
	return emit([]keySample[K]{sample})
}

// rangeRouter sends each key to the first range whose bound is not below it.
func rangeRouter[K, V any](bounds []K, o order[K]) router[Pair[K, V]] {
	boundWords := make([]uint64, len(bounds))
	o.words(bounds, 0, boundWords)
	var words []uint64
	return func(rows []Pair[K, V], buckets []int32) error {
		words = sized(words, len(rows))
		more := o.words(rows, 0, words)
		for i, word := range words {
			at := countBelow(boundWords, word)
			if more && at < len(bounds) && boundWords[at] == word {
				at += sort.Search(len(bounds)-at, func(j int) bool { return o.compare(&rows[i].Key, &bounds[at+j]) <= 0 })
			}
			buckets[i] = int32(at)
		}
		return nil
	}
}

// countBelow is a binary search with no branch to mispredict.
func countBelow(sorted []uint64, word uint64) (at int) {
	for n := len(sorted); n > 0; n /= 2 {
		_, below := bits.Sub64(sorted[at+n/2], word, 0)
		at += (n - n/2) & -int(below)
	}
	return at
}
