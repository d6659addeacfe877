package sched

import (
	"cmp"
	"math"
	"slices"
)

// A poolTree ranks the task sets that have tasks to launch: first their pools,
// then the sets within each. Under FIFO scheduling there is just one pool.
type poolTree struct {
	fair   bool
	byName map[string]*pool
	ready  []*pool // those with a ready set, best first
}

type pool struct {
	Pool
	declared bool // in the configuration, so kept while empty
	sets     int
	running  int
	lent     int        // of those, how many are paused for another pool
	ready    []*taskSet // best first
}

func newPoolTree(config Config) poolTree {
	tree := poolTree{fair: config.Fair, byName: map[string]*pool{
		DefaultPool: {Pool: Pool{Name: DefaultPool, Weight: 1}, declared: true},
	}}
	if config.Fair {
		for _, p := range config.Pools {
			p.Weight = cmp.Or(p.Weight, 1)
			tree.byName[p.Name] = &pool{Pool: p, declared: true}
		}
	}
	return tree
}

func (t *poolTree) nameFor(requested string) string {
	if !t.fair || requested == "" {
		return DefaultPool
	}
	return requested
}

func (t *poolTree) join(requested string) *pool {
	name := t.nameFor(requested)
	p := t.byName[name]
	if p == nil {
		p = &pool{Pool: Pool{Name: name, Weight: 1}}
		t.byName[name] = p
	}
	p.sets++
	return p
}

func (t *poolTree) leave(p *pool) {
	if p.sets--; p.sets == 0 && !p.declared {
		delete(t.byName, p.Name)
	}
}

// update adds to a set's running tasks and ranks it afresh. It must also follow
// any change in whether the set has tasks to launch.
func (t *poolTree) update(set *taskSet, running int) {
	p := set.pool
	ready := set.pending.count > 0 || len(set.slow.indexes) > 0
	wasReady := len(p.ready) > 0
	moveSet := ready != set.ranked || p.Fair
	movePool := ready != set.ranked || len(t.ready) > 1

	if movePool && wasReady {
		t.ready = unrank(t.ready, p, comparePools)
	}
	if moveSet && set.ranked {
		p.ready = unrank(p.ready, set, compareSets)
	}
	set.running += running
	p.running += running
	set.ranked = ready
	if moveSet && ready {
		p.ready = rank(p.ready, set, compareSets)
	}
	if movePool && len(p.ready) > 0 {
		t.ready = rank(t.ready, p, comparePools)
	}
}

// sole returns the only set with tasks to launch, or nil.
func (t *poolTree) sole() *taskSet {
	if len(t.ready) == 1 && len(t.ready[0].ready) == 1 {
		return t.ready[0].ready[0]
	}
	return nil
}

func rank[T any](sorted []T, x T, compare func(a, b T) int) []T {
	i, _ := slices.BinarySearchFunc(sorted, x, compare)
	return slices.Insert(sorted, i, x)
}

func unrank[T any](sorted []T, x T, compare func(a, b T) int) []T {
	i, _ := slices.BinarySearchFunc(sorted, x, compare)
	return slices.Delete(sorted, i, i+1)
}

// comparePools is Spark's FAIR order.
func comparePools(a, b *pool) int {
	aNeedy, bNeedy := a.running < a.MinShare, b.running < b.MinShare
	var order int
	switch {
	case aNeedy && bNeedy:
		order = compareRatios(a.running, a.MinShare, b.running, b.MinShare)
	case aNeedy:
		return -1
	case bNeedy:
		return +1
	default:
		order = compareRatios(a.running, a.Weight, b.running, b.Weight)
	}
	if order != 0 {
		return order
	}
	return cmp.Compare(a.Name, b.Name)
}

// compareRatios puts -0.0 before 0.0, as Java does, so that an idle pool of
// negative weight goes before an idle pool of positive weight.
func compareRatios(a, perA, b, perB int) int {
	x, y := float64(a)/float64(perA), float64(b)/float64(perB)
	return cmp.Or(cmp.Compare(x, y), cmp.Compare(math.Copysign(1, x), math.Copysign(1, y)))
}

// compareSets orders the sets of one pool. A set has weight 1 and no minimum
// share, and is named after its stage, which reduces FAIR to the first case.
func compareSets(a, b *taskSet) int {
	if a.pool.Fair {
		return cmp.Or(cmp.Compare(a.running, b.running), cmp.Compare(a.spec.Stage, b.spec.Stage))
	}
	return cmp.Or(cmp.Compare(a.spec.Job, b.spec.Job), cmp.Compare(a.spec.Stage, b.spec.Stage))
}
