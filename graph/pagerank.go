package graph

import (
	"context"
	"fmt"
	"slices"
)

// A PageRankOption adjusts [Graph.PageRank] or [Graph.StaticPageRank].
type PageRankOption func(*ranking)

// ResetProbability is the chance that the walk starts again instead of following an edge.
// The default is 0.15.
func ResetProbability(p float64) PageRankOption { return func(r *ranking) { r.reset = p } }

// Personalized makes the walk always start again at one vertex.
func Personalized(source int64) PageRankOption {
	return func(r *ranking) { r.personalized, r.source = true, source }
}

// StaticPageRank runs so many rounds of PageRank. As in GraphX, the ranks are then scaled to sum
// to the number of vertices, or to 1 if they are [Personalized].
func (g Graph[V, E]) StaticPageRank(ctx context.Context, rounds int, options ...PageRankOption) (Graph[float64, E], error) {
	vertices, err := ranking{rounds: rounds}.rank(ctx, g.shape, options)
	return withValues[float64](g, vertices, err)
}

// PageRank is [Graph.StaticPageRank] to convergence: a vertex passes on only those changes of its
// rank that are above the tolerance, until there are none.
func (g Graph[V, E]) PageRank(ctx context.Context, tolerance float64, options ...PageRankOption) (Graph[float64, E], error) {
	vertices, err := ranking{converges: true, tolerance: tolerance}.rank(ctx, g.shape, options)
	return withValues[float64](g, vertices, err)
}

// ranking is the settings of a run, and its operator at the vertices.
type ranking struct {
	rounds       int
	converges    bool
	tolerance    float64
	reset        float64
	personalized bool
	source       int64
}

// ranks is a state. Its frontier has what each vertex gives to each of its edges.
type ranks struct {
	frontier[float64]
	ranks  []float64
	totals tally
}

func (r *ranks) tally() tally { return r.totals }

func (r ranking) check() error {
	switch {
	case !r.converges && r.rounds < 1:
		return fmt.Errorf("the number of rounds must be positive, not %d", r.rounds)
	case !(r.tolerance >= 0):
		return fmt.Errorf("the tolerance must be at least 0, not %v", r.tolerance)
	case !(r.reset >= 0 && r.reset <= 1):
		return fmt.Errorf("the reset probability must be from 0 to 1, not %v", r.reset)
	case r.converges && (r.reset == 0 || r.reset == 1):
		return fmt.Errorf("ranks cannot converge with a reset probability of %v", r.reset)
	}
	return nil
}

func (r ranking) rank(ctx context.Context, s *shape, options []PageRankOption) (blocks, error) {
	const name = "PageRank"
	r.reset = 0.15
	for _, option := range options {
		option(&r)
	}
	if err := r.check(); err != nil {
		return blocks{}, fmt.Errorf("%s: %w", name, err)
	}
	n, err := s.measure(ctx)
	if err != nil {
		return blocks{}, err
	}
	banded := compute(step("Bands"), banding{}, s.edges).Cache()
	defer banded.Unpersist()
	it := iterate(ctx, s, name, compute(step(name), firstRanks(r), s.vertices))
	total := float64(n.vertices)
	if r.personalized {
		if total = 1; it.err == nil && it.sum == 0 {
			it.err = fmt.Errorf("%s: the source %d is not a vertex of the graph", name, r.source)
		}
	}
	for it.busy() && (r.converges || it.steps < r.rounds) {
		shares := it.exchange(publish[float64](s, it.state, [2]need{source: needsValues}))
		it.update(r, it.homeward(target, deliver(step("SumShares"), summingShares{}, shares, s.edges, banded)))
	}
	if it.err == nil && it.sum == 0 && n.vertices > 0 {
		it.err = fmt.Errorf("%s: all rank has left the graph, since the reset probability is 0", name)
	}
	return it.result(scalingRanks{total / it.sum})
}

// restarts returns the slots at which the walk starts.
func (r ranking) restarts(v *vertexBlock) (from, to int) {
	if !r.personalized {
		return 0, len(v.ids)
	}
	from, found := slices.BinarySearch(v.ids, r.source)
	if found {
		return from, from + 1
	}
	return 0, 0
}

type firstRanks ranking

func (f firstRanks) run(t *task) error {
	r, v := ranking(f), t.vertices()
	first := 1.0
	if r.converges && !r.personalized {
		first = (1 - r.reset) * (r.reset / (1 - r.reset)) // rounded as in GraphX, since it meets the tolerance
	}
	next := allocate[float64](t, len(v.ids))
	for slot, to := r.restarts(v); slot < to; slot++ {
		next[slot] = first
	}
	return t.keep(r.share(t, nil, next))
}

func (r ranking) run(t *task) error {
	v, before := t.vertices(), input[*ranks](t).ranks
	next := allocate[float64](t, len(v.ids))
	err := receive(t, func(p *parcel[float64]) error {
		for i, slot := range p.slots(v) {
			next[slot] += p.values[i]
		}
		return nil
	})
	if err != nil {
		return err
	}
	for slot := range next {
		next[slot] *= 1 - r.reset
	}
	if r.converges {
		for slot := range next {
			next[slot] += before[slot]
		}
	} else {
		for slot, to := r.restarts(v); slot < to; slot++ {
			next[slot] += r.reset
		}
	}
	return t.keep(r.share(t, before, next))
}

// share returns the state with some ranks. Those before are nil at the start.
func (r ranking) share(t *task, before, next []float64) *ranks {
	shares, totals := allocate[float64](t, len(next)), tally{}
	for slot, degree := range t.vertices().degrees[source] {
		given := next[slot]
		totals.sum += given
		if r.converges {
			if before != nil {
				given -= before[slot]
			}
			if given <= r.tolerance {
				continue
			}
		}
		totals.active++
		shares[slot] = given * (1 / float64(max(degree, 1)))
	}
	return &ranks{frontier[float64]{values: shares}, next, totals}
}

// bandBits lets the sums of a band of targets fit in a processor's own cache.
const bandBits = 15

// bands are the edges of a block, by the upper bits of their targets, and then in the order of their sources.
type bands struct {
	starts  []int32 // by band, and one more
	sources []int32
	targets []uint16 // within the band
}

type banding struct{}

func (banding) run(t *task) error {
	b := t.edges()
	made := &bands{make([]int32, len(b.replicas[target].ids)>>bandBits+2), allocate[int32](t, b.len()), allocate[uint16](t, b.len())}
	for _, to := range b.ends[target] {
		made.starts[to>>bandBits+1]++
	}
	accumulate(made.starts)
	next, sources := slices.Clone(made.starts), b.ends[source]
	for edge, to := range b.ends[target] {
		at := &next[to>>bandBits]
		made.sources[*at], made.targets[*at] = sources[edge], uint16(to&(1<<bandBits-1))
		*at++
	}
	return t.keep(made)
}

// summingShares reads each parcel where it lies, once for each band.
type summingShares struct{}

func (summingShares) run(t *task) error {
	var parcels []*parcel[float64]
	err := receive(t, func(p *parcel[float64]) error {
		parcels = append(parcels, p)
		return nil
	})
	if err != nil {
		return err
	}
	replicas, b := t.edges().replicas, input[*bands](t)
	sums := allocate[float64](t, len(replicas[target].ids))
	for band, start := range b.starts[:len(b.starts)-1] {
		sources, targets := b.sources[start:b.starts[band+1]], b.targets[start:]
		for _, p := range parcels {
			n, _ := slices.BinarySearch(sources, replicas[source].bounds[p.from+1])
			addShares(sums[band<<bandBits:], p.values, sources[:n], targets, replicas[source].bounds[p.from])
			sources, targets = sources[n:], targets[n:]
		}
	}
	return report(t, target, sums, nil)
}

func addShares(sums, shares []float64, sources []int32, targets []uint16, first int32) {
	targets = targets[:len(sources)]
	for i, from := range sources {
		sums[targets[i]] += shares[from-first]
	}
}

type scalingRanks struct{ factor float64 }

func (s scalingRanks) run(t *task) error {
	last := input[*ranks](t).ranks
	return keepColumn(t, len(last), func(slot int32) float64 { return last[slot] * s.factor })
}
