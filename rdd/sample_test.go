package rdd_test

import (
	"math"
	"slices"
	"testing"
)

// near allows five standard deviations of a count with that expectation.
func near(t *testing.T, what string, count int, expected float64) {
	t.Helper()
	if math.Abs(float64(count)-expected) > 5*math.Sqrt(expected) {
		t.Errorf("%s: got %d, want about %.0f", what, count, expected)
	}
}

func tallyOf(rows []int) map[int]int {
	counts := map[int]int{}
	for _, row := range rows {
		counts[row]++
	}
	return counts
}

func TestSampleIsIndependentAcrossPartitionsAndSeeds(t *testing.T) {
	sc, ctx := start(t)
	r := numbers(sc, 40_000, 2)
	a, b := got(r.Sample(0.1, 1).Collect(ctx)).must(t), got(r.Sample(0.1, 2).Collect(ctx)).must(t)
	got(r.Sample(0.1, 1).Collect(ctx)).is(t, a)
	near(t, "kept", len(a), 4000)
	near(t, "kept by both seeds", len(a)+len(b)-len(tallyOf(slices.Concat(a, b))), 400)
	near(t, "kept at the same place in both partitions", len(a)-len(tallyOf(mapped(a, modulo(20_000)))), 200)
}

func TestSampleWithReplacementIsPoisson(t *testing.T) {
	const n, mean = 20_000, 2.0
	sc, ctx := start(t)
	copies := tallyOf(got(numbers(sc, n, 3).SampleWithReplacement(mean, 1).Collect(ctx)).must(t))
	rowsWith := tallyOf(mapped(upTo(n), func(x int) int { return copies[x] }))
	for k := range 7 {
		near(t, "rows with that many copies", rowsWith[k], n*math.Pow(mean, float64(k))*math.Exp(-mean)/math.Gamma(float64(k+1)))
	}
}

func TestSampleByKeyAndRandomSplitFollowTheirWeights(t *testing.T) {
	sc, ctx := start(t)
	r := numbers(sc, 20_000, 3)
	counts := got(r.KeyBy(modulo(2)).SampleByKey(map[int]float64{0: 0.05, 1: 0.5}, 1).CountByKey(ctx)).must(t)
	near(t, "even", int(counts[0]), 500)
	near(t, "odd", int(counts[1]), 5000)
	for i, part := range r.RandomSplit([]float64{1, 2, 3, 4}, 1) {
		near(t, "a part", int(got(part.Count(ctx)).must(t)), 2000*float64(i+1))
	}
}

func TestTakeSampleIsUniformOverUnevenPartitions(t *testing.T) {
	sc, ctx := start(t)
	r := sc.Parallelize([]int{0}, 2).Union(sc.Parallelize([]int{1, 2, 3, 4}, 1))
	var firsts []int
	for seed := range uint64(500) {
		firsts = append(firsts, got(r.TakeSample(ctx, 2, seed)).must(t)[0])
	}
	for x := range 5 {
		near(t, "drawn first", tallyOf(firsts)[x], 100)
	}
}
