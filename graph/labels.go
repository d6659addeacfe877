package graph

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// LabelPropagation finds communities. Each vertex starts with its id as its label, and in each round
// takes the commonest among its neighbours, counting each edge at both its ends. Of labels that
// are as common it takes the least. Labels need not converge, so the rounds are limited.
func (g Graph[V, E]) LabelPropagation(ctx context.Context, rounds int) (Graph[int64, E], error) {
	vertices, err := g.shape.propagateLabels(ctx, rounds)
	return withValues[int64](g, vertices, err)
}

func (s *shape) propagateLabels(ctx context.Context, rounds int) (blocks, error) {
	const name = "LabelPropagation"
	if rounds < 1 {
		return blocks{}, fmt.Errorf("%s: the number of rounds must be positive, not %d", name, rounds)
	}
	s, err := s.adjacency(ctx, compute(step("BothWays"), doubling{}, s.edges))
	defer s.unpersist()
	if err != nil {
		return blocks{}, err
	}
	it := iterate(ctx, s, name, compute(step(name), ownIDs{}, s.vertices))
	for it.busy() && it.steps < rounds {
		labels := it.exchange(publish[int64](s, it.state, [2]need{target: needsValues}))
		it.update(relabelling{}, deliver(step("Vote"), voting{}, labels, s.edges))
	}
	return it.result(frontierValues[int64]{})
}

// adjacency builds a shape with the same vertices, whose homes have all the edges that leave them.
func (s *shape) adjacency(ctx context.Context, chunks mail) (*shape, error) {
	l := layout{partitions: s.partitions, strategy: EdgePartition1D}
	placed := placeEdges[struct{}](l, chunks)
	made := reassemble[struct{}](s, l, placed)
	made.shuffles = append(made.shuffles, placed)
	_, err := made.measure(ctx)
	return made, err
}

// doubling lists each edge both ways.
type doubling struct{}

func (doubling) run(t *task) error {
	b, w := t.edges(), newEdgeWriter[struct{}](t.keep)
	return cmp.Or(eachEdge(t, func(edges []int32) {
		for _, edge := range edges {
			src, dst := b.id(source, edge), b.id(target, edge)
			w.add(src, dst, struct{}{})
			w.add(dst, src, struct{}{})
		}
	}), w.flush())
}

type voting struct{}

func (voting) run(t *task) error {
	v, err := look[int64](t)
	if err != nil {
		return err
	}
	// With labels as small numbers, votes are counted in an array.
	var labels numbering
	numbers := allocate[int32](t, len(v.values[target]))
	labels.add(v.values[target], numbers)
	votes := allocate[int32](t, len(labels.ids))
	b := t.edges()
	var cast []int32
	winners, err := tabulate(t, len(b.replicas[source].ids), func(replica int32) (winner int64) {
		cast = cast[:0]
		for _, neighbour := range b.ends[target][b.starts[replica]:b.starts[replica+1]] {
			cast = append(cast, numbers[neighbour])
		}
		var most int32
		for _, number := range cast {
			votes[number]++
			most = max(most, votes[number])
		}
		winner = math.MaxInt64
		for _, number := range cast {
			if votes[number] == most {
				winner = min(winner, labels.ids[number])
			}
			votes[number] = 0
		}
		return winner
	})
	if err != nil {
		return err
	}
	return report(t, source, winners, nil)
}

type relabelling struct{}

func (relabelling) run(t *task) error {
	v, before := t.vertices(), frontierOf[int64](t).values
	labels := slices.Clone(before)
	err := receive(t, func(p *parcel[int64]) error {
		for i, slot := range p.slots(v) {
			labels[slot] = p.values[i]
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.keep(&changes(before, labels).frontier)
}
