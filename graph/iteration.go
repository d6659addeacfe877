package graph

import (
	"context"

	"github.com/iskra-engine/iskra/internal/job"
)

// A tally is all that the driver learns of a state.
type tally struct {
	active int64 // vertices; none means that the algorithm, or a phase of it, is done
	sum    float64
}

// A state is a block that an algorithm keeps from one superstep to the next.
type state interface{ tally() tally }

func (f *frontier[T]) tally() tally { return tally{active: int64(f.activeCount())} }

type tallying struct{}

func (tallying) run(t *task) error {
	if s, ok := t.inputs[0].(state); ok {
		return t.keep(s.tally())
	}
	return nil
}

// An iteration runs an algorithm with one job for each superstep. Executors hold only the latest
// state, and the lineage is cut every so often. After an error its methods do nothing.
//
// Within a stage a state must be read only once. If it had to be computed again, then so would
// each earlier one, twice as often as the next.
type iteration struct {
	*shape
	ctx   context.Context
	name  string
	state blocks
	tally // of the state
	steps int
	err   error

	checkpoints checkpoints
	pending     []mail          // the shuffles of the superstep that is being made
	dropped     []job.ShuffleID // that the lineage still has
}

// iterate starts from a state. The caller must end with result.
func iterate(ctx context.Context, s *shape, name string, first blocks) *iteration {
	it := &iteration{shape: s, ctx: ctx, name: name}
	it.checkpoints, it.err = checkpointsOf(s.sc)
	it.become(first)
	return it
}

// busy reports whether there is any point in another superstep.
func (it *iteration) busy() bool { return it.err == nil && it.active > 0 }

// exchange moves mail that only the coming superstep reads.
func (it *iteration) exchange(m mail) mail {
	m = it.shape.exchange(m)
	it.pending = append(it.pending, m)
	return m
}

// homeward is exchange for reports about only one end, which may be at home already.
func (it *iteration) homeward(e end, reports mail) mail {
	if it.atHome(e) {
		return reports
	}
	return it.exchange(reports)
}

// advance runs a superstep that ends with next.
func (it *iteration) advance(next blocks) {
	it.become(next)
	if it.steps++; it.err == nil && it.steps%it.checkpoints.interval == 0 {
		it.checkpoint()
	}
}

// update is advance to what an operator makes of the state and its mail.
func (it *iteration) update(op operator, m mail) {
	it.advance(deliver(step(it.name), op, m, it.vertices, it.state))
}

// become computes a state, and frees the one before it and the shuffles between them.
func (it *iteration) become(next blocks) {
	if it.err != nil {
		return
	}
	tallies, err := compute(step(it.name), tallying{}, next.Cache()).Collect(it.ctx)
	it.release()
	it.state, it.tally = next, tally{}
	for _, r := range tallies {
		it.active += r.Value.(tally).active
		it.sum += r.Value.(tally).sum
	}
	var ids []job.ShuffleID
	if ids, it.err = it.shufflesOf(it.ctx, it.pending); err != nil {
		it.err = err
	}
	it.drop(ids)
	it.pending, it.dropped = nil, append(it.dropped, ids...)
}

func (it *iteration) release() {
	if it.state != (blocks{}) {
		it.state.Unpersist()
	}
}

// result returns the cached values that an operator makes of the last state.
func (it *iteration) result(op operator) (blocks, error) {
	if it.err == nil {
		it.become(compute(step(it.name), op, it.vertices, it.state))
	}
	it.drop(it.dropped) // which a recovery may have computed again
	if it.err != nil {
		it.release()
		it.checkpoints.remove(it.ctx)
		return blocks{}, it.err
	}
	return it.state, nil
}

// frontierValues is the result of an algorithm whose frontier has its answer.
type frontierValues[T any] struct{}

func (frontierValues[T]) run(t *task) error { return t.keep(frontierOf[T](t).values) }

// withValues returns g with the result of an algorithm at its vertices.
func withValues[W, V, E any](g Graph[V, E], vertices blocks, err error) (Graph[W, E], error) {
	if err != nil {
		return Graph[W, E]{}, err
	}
	return Graph[W, E]{g.shape, vertices, g.edges}, nil
}
