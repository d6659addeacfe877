package rdd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// partitionRandom returns the same numbers to every attempt at a partition.
func partitionRandom(seed uint64, partition int) *rand.Rand {
	// Neighbouring seeds would give PCG streams that start alike.
	mixer := rand.NewPCG(seed, uint64(partition))
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

func checkFraction(fraction, most float64) error {
	if !(fraction >= 0 && fraction <= most) {
		return fmt.Errorf("the fraction is %v, but must be from 0 to %v", fraction, most)
	}
	return nil
}

// Sample keeps each row with the given probability. The same seed on the same
// partitions keeps the same rows.
func (r RDD[T]) Sample[_ OnUse](fraction float64, seed uint64) RDD[T] {
	return rddOf[T](sample[T](r.node, fraction, seed))
}

// Sample is [RDD.Sample]. It keeps the partitioning.
func (p Pairs[K, V]) Sample[_ OnUse](fraction float64, seed uint64) Pairs[K, V] {
	return pairsOf[K, V](sample[Pair[K, V]](p.node, fraction, seed))
}

func sample[T any](parent *node, fraction float64, seed uint64) *node {
	return derive(parent, "Sample", keepsKeys, sampler[T]{0, fraction, seed}).byPosition().fail(checkFraction(fraction, 1))
}

// RandomSplit puts each row in one of several RDDs, with chances in proportion
// to weights. Each is computed apart, so they are disjoint only if the functions
// behind r give the same rows in the same order each time: cache it if in doubt.
func (r RDD[T]) RandomSplit[_ OnUse](weights []float64, seed uint64) []RDD[T] {
	var total, sum float64
	var err error
	for _, w := range weights {
		total += w
		if !(w >= 0) {
			err = fmt.Errorf("a weight is %v", w)
		}
	}
	if !(total > 0) || math.IsInf(total, 0) {
		err = cmp.Or(err, fmt.Errorf("the weights add up to %v", total))
	}
	parts := make([]RDD[T], len(weights))
	for i, w := range weights {
		parts[i] = rddOf[T](derive(r.node, "RandomSplit", keepsKeys, sampler[T]{sum / total, (sum + w) / total, seed}).byPosition().fail(err))
		sum += w
	}
	return parts
}

// sampler draws a number for each row, and keeps those in [from, to).
type sampler[T any] struct {
	from, to float64
	seed     uint64
}

func (s sampler[T]) apply(in input[T], emit sink[T]) error {
	random := partitionRandom(s.seed, in.partition)
	return filter[T](func(T) bool {
		x := random.Float64()
		return x >= s.from && x < s.to
	}).apply(in, emit)
}

// SampleWithReplacement repeats each row a random number of times, whose mean is
// fraction.
func (r RDD[T]) SampleWithReplacement[_ OnUse](fraction float64, seed uint64) RDD[T] {
	return rddOf[T](derive(r.node, "SampleWithReplacement", keepsKeys, repeater[T]{fraction, seed}).byPosition().fail(checkFraction(fraction, math.MaxInt32)))
}

type repeater[T any] struct {
	mean float64
	seed uint64
}

// apply gives each row a unit of time in a Poisson process, and emits it once
// for each arrival.
func (s repeater[T]) apply(in input[T], emit sink[T]) error {
	random := partitionRandom(s.seed, in.partition)
	out := newOutlet(in.task, emit)
	arrival := random.ExpFloat64() / s.mean
	return expandBatches(in, out, func(rows []T) error {
		for i := range rows {
			for ; arrival < 1; arrival += random.ExpFloat64() / s.mean {
				if !out.add(rows[i]) {
					return nil
				}
			}
			arrival--
		}
		return nil
	})
}

// SampleByKey keeps each pair with the probability that fractions gives its key.
// A key that has none fails the job.
func (p Pairs[K, V]) SampleByKey[_ OnUse](fractions map[K]float64, seed uint64) Pairs[K, V] {
	fractions = maps.Clone(fractions)
	n := deriveFallible(p.node, "SampleByKey", keepsKeys, func(site place) operator[Pair[K, V], Pair[K, V]] {
		return stratifier[K, V]{site, fractions, seed}
	}).byPosition()
	for _, fraction := range fractions {
		n.fail(checkFraction(fraction, 1))
	}
	return pairsOf[K, V](n)
}

type stratifier[K comparable, V any] struct {
	place
	fractions map[K]float64
	seed      uint64
}

func (s stratifier[K, V]) apply(in input[Pair[K, V]], emit sink[Pair[K, V]]) error {
	random := partitionRandom(s.seed, in.partition)
	out := newOutlet(in.task, emit)
	return expandBatches(in, out, func(rows []Pair[K, V]) error {
		for _, row := range rows {
			if fraction, ok := s.fractions[row.Key]; !ok {
				return s.blame(Permanent(fmt.Errorf("the key %v has no fraction", row.Key)))
			} else if random.Float64() < fraction {
				out.add(row)
			}
		}
		return nil
	})
}

// TakeSample returns n rows chosen at random without replacement, in random
// order, or all of them if there are fewer.
func (d Dataset[T]) TakeSample[_ OnUse](ctx context.Context, n int, seed uint64) ([]T, error) {
	const name = "TakeSample"
	if n < 0 {
		return nil, whole(d.node, name).explain(errNegativeCount)
	}
	lottery := derive(d.node, name, movesKeys, ticketer[T]{seed}).byPosition()
	drawn, err := fetchAll(ctx, lottery, name, luckiest[T]{n})
	slices.SortStableFunc(drawn, byTicket)
	rows := make([]T, min(n, len(drawn)))
	for i := range rows {
		rows[i] = drawn[i].Value
	}
	return rows, err
}

var errNegativeCount = errors.New("the number of rows to take is negative")

type ticketer[T any] struct{ seed uint64 }

func (s ticketer[T]) apply(in input[T], emit sink[Pair[uint64, T]]) error {
	random := partitionRandom(s.seed, in.partition)
	return keyer[T, uint64](func(T) uint64 { return random.Uint64() }).apply(in, emit)
}

func byTicket[T any](a, b Pair[uint64, T]) int { return cmp.Compare(a.Key, b.Key) }

type luckiest[T any] struct{ n int }

func (l luckiest[T]) apply(in input[Pair[uint64, T]], emit sink[Pair[uint64, T]]) error {
	return least[Pair[uint64, T]]{n: l.n, compare: byTicket[T]}.apply(in, emit)
}
