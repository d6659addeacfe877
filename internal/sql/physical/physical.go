// Package physical runs a logical plan: it chooses operators, and cuts them into
// stages at exchanges.
//
// Planning and running are one walk up the plan. A [stream] is a stage that is
// still being put together. Where an operator needs its input moved, the stream is
// run at once and its output stored, so every later choice, such as whether to
// share a join's build side or how many tasks read a shuffle, is made from measured
// sizes. A choice is never revisited, so retries see the same partitions. The two
// sides of a join, and the parts of a union, are planned and run concurrently.
package physical

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/ship"
	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/opt"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// Config is what a run needs besides its plan.
type Config struct {
	Driver    *driver.Driver
	IDs       *expr.IDs
	Estimator *opt.Estimator // the optimiser's, so that no table is sampled twice
	Name      string         // of its jobs
	Pool      string
	Group     string
	Secretive bool // see [job.Job]

	// Application returns the driver and the session's properties, for a [Whole] function.
	Application func() (*driver.Driver, *conf.Conf)

	// Accumulate, if not nil, is given all updates, since a [Computed] table may have some.
	Accumulate func([]job.Update) error

	// Observed, if not nil, is given observed metrics once the run has succeeded.
	Observed func(Observation)

	// Enter, if not nil, wraps the work of each stage, for the sake of users' Go functions.
	Enter func(job.Work) job.Work
	// Globals are the user's variables that those functions reach.
	Globals ship.GlobalSet
	// BroadcastBytes, if not zero, is the largest build side that is shared.
	BroadcastBytes int64
	// Partitions, if not zero, is the number of buckets of every shuffle by key.
	Partitions     int
	MaxResultBytes int64
	// Cores, if not zero, takes the place of the application's, so that rows are divided as they were before.
	Cores int
	// LeafPartitions, if not zero, takes the place of the number of cores for ranges and local data.
	LeafPartitions int
	// UserPartitions, if not zero, is the most partitions of a repartition that names
	// no number. With ExactPartitions it has just so many, however small they are.
	UserPartitions  int
	ExactPartitions bool
	// BatchRows, if not zero, puts an [exec.Rebatch] after every node and exchange.
	BatchRows int
	// Steps, if not nil, are those of the plan, which is then measured.
	Steps *Steps
}

// A Stage is the record of one that has run.
type Stage struct {
	Purpose string
	Tasks   int
	Size    exec.Size
	Time    time.Duration // including any wait for cores
}

// Result is the rows of a plan, in order if the plan has one.
type Result struct {
	Batches []*vec.Batch
	Stages  []Stage // in the order that they finished
}

// Run runs an optimised plan.
func Run(ctx context.Context, c Config, root plan.Node) (*Result, error) {
	return runWith(ctx, c, root, "", func(_ *planner, rows exec.Operator) exec.Operator { return rows })
}

// runWith runs a plan with operators, which may have a label, on top of its last stage,
// and returns their rows.
func runWith(ctx context.Context, c Config, root plan.Node, label string, top func(*planner, exec.Operator) exec.Operator) (*Result, error) {
	p := newPlanner(ctx, c)
	defer p.finish()
	s, err := p.planExactly(root, root.Columns())
	if err != nil {
		return nil, err
	}
	s.op, s.trail = top(p, s.op), s.trail.then(label)
	batches, err := p.collect(s, "result")
	if err == nil {
		err = p.reportObserved()
	}
	return &Result{batches, p.stages}, err
}

// A planner plans one node of a run.
type planner struct {
	*execution
	step  int
	label string // empty above the root
}

type execution struct {
	Config
	ctx    context.Context
	cancel context.CancelCauseFunc
	cores  int

	estimating sync.Mutex // guards Estimator, which may run a job and so must not have mu

	mu          sync.Mutex // also guards IDs
	definitions map[*plan.Definition]func() (*stored, error)
	recursions  map[int]*recursion
	sizes       map[job.ShuffleID][]exec.Size
	stages      []Stage
	globals     ship.GlobalSet     // of computed tables, which any later job may have to compute again
	parents     []*Kept            // that it reads
	observers   map[int64]observer // by accumulator

	stateAccumulator int64 // see [Advance]
	stateReports     [][]byte
}

func newPlanner(ctx context.Context, c Config) *planner {
	ctx, cancel := context.WithCancelCause(ctx)
	e := &execution{
		Config: c, globals: c.Globals, ctx: ctx, cancel: cancel, cores: cmp.Or(c.Cores, c.Driver.Parallelism()),
		definitions: map[*plan.Definition]func() (*stored, error){},
		recursions:  map[int]*recursion{}, sizes: map[job.ShuffleID][]exec.Size{},
	}
	return &planner{execution: e}
}

func (p *planner) finish() {
	p.cancel(nil)
	if p.Steps != nil {
		p.Steps.endRun()
	}
	for id := range p.sizes {
		p.Driver.ReleaseShuffle(id)
	}
}

func (p *planner) newColumn(name string, t *types.Type) expr.Column {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.IDs.New(name, t, true)
}

func (p *planner) estimateBytes(n plan.Node) float64 {
	p.estimating.Lock()
	defer p.estimating.Unlock()
	return p.Estimator.Bytes(n)
}

func (p *planner) estimateRows(n plan.Node) float64 {
	p.estimating.Lock()
	defer p.estimating.Unlock()
	return p.Estimator.Rows(n)
}

// together runs steps concurrently. The first to fail cancels the whole query.
func (p *planner) together(steps ...func() error) error {
	var all sync.WaitGroup
	for _, step := range steps {
		all.Go(func() {
			defer func() {
				if value := recover(); value != nil {
					p.cancel(job.Recovered(value))
				}
			}()
			if err := step(); err != nil {
				p.cancel(err)
			}
		})
	}
	all.Wait()
	return context.Cause(p.ctx)
}

// A columnSet is the columns that something above a node reads.
type columnSet map[expr.ColumnID]bool

func setOf(columns []expr.Column) columnSet {
	set := columnSet{}
	for _, c := range columns {
		set[c.ID] = true
	}
	return set
}

func (set columnSet) among(columns []expr.Column) (kept []expr.Column) {
	for _, c := range columns {
		if set[c.ID] {
			kept = append(kept, c)
		}
	}
	return kept
}

// readBy returns what n needs of its inputs: the columns that it reads, and those
// of passed that it hands on.
func readBy(n plan.Node, passed columnSet) columnSet {
	set := columnSet{}
	for id := range passed {
		set[id] = true
	}
	plan.VisitExprs(n, func(e *expr.Expr) {
		for c := range e.Columns() {
			set[c.ID] = true
		}
	})
	return set
}

// planExactly returns a stream of just these columns of n, in this order.
func (p *planner) planExactly(n plan.Node, columns []expr.Column) (stream, error) {
	s, err := p.plan(n, setOf(columns))
	if err != nil {
		return s, err
	}
	return s.narrowed(columns), nil
}

// plan returns a stream with at least those columns of n that are needed.
func (p *planner) plan(n plan.Node, needed columnSet, sieves ...sieve) (stream, error) {
	return p.planWith(n, func(own *planner) (stream, error) { return own.operators(n, needed, sieves) })
}

// planWith returns the stream that a node's own planner makes.
func (p *planner) planWith(n plan.Node, operators func(own *planner) (stream, error)) (stream, error) {
	own := p.at(n)
	s, err := operators(own)
	if err == nil {
		s.op, s.trail = own.measured(p.rebatched(s.op)), s.trail.then(own.label)
	}
	return s, err
}

func (p *planner) operators(n plan.Node, needed columnSet, sieves []sieve) (stream, error) {
	switch n := n.(type) {
	case *plan.Scan:
		return p.scan(n, 0)
	case *plan.Values:
		return stream{op: &exec.Values{Output: n.Output, Rows: n.Rows}, partitions: 1}, nil
	case *plan.Range:
		return p.numbers(n), nil
	case *plan.Join:
		return p.join(n, needed, sieves)
	case *plan.Aggregate:
		return p.aggregate(n, expr.Refs(plan.ColumnsOf(n.Keys)), sievesBelow(n, sieves))
	case *plan.Sort:
		return p.sort(n, needed)
	case *plan.Limit:
		return p.limit(n, needed)
	case *plan.Window:
		return p.window(n, needed, 0)
	case *plan.Pipe:
		return p.pipe(n, needed)
	case *plan.Union:
		return p.union(n)
	case *plan.Repartition:
		return p.repartition(n, needed)
	case *plan.Reuse:
		return p.reuse(n)
	case *plan.Recursive:
		return p.recursive(n)
	case *plan.Previous:
		return p.read(p.recursion(n.ID).previous, n.Output), nil
	}
	return p.rowByRow(n, needed, sievesBelow(n, sieves))
}

// rowByRow plans the nodes that only extend their input's stage.
func (p *planner) rowByRow(n plan.Node, needed columnSet, sieves []sieve) (stream, error) {
	passed := needed
	switch n.(type) {
	case *plan.Project, *plan.Expand:
		passed = nil
	}
	var s stream
	var err error
	if window, top := limitedWindow(n); top > 0 {
		s, err = p.planWith(window, func(own *planner) (stream, error) { return own.window(window, readBy(n, passed), top) })
	} else {
		s, err = p.plan(n.Inputs()[0], readBy(n, passed), sieves...)
	}
	if err != nil {
		return s, err
	}
	switch n := n.(type) {
	case *plan.Project:
		s.op = &exec.Project{Input: s.op, Exprs: n.Exprs}
	case *plan.Filter:
		s.op = &exec.Filter{Input: s.op, Condition: n.Condition, Output: needed.among(s.op.Columns())}
	case *plan.Expand:
		s.op, s.groupedBy = &exec.Expand{Input: s.op, Output: n.Output, Rows: n.Rows}, nil
	case *plan.Generate:
		s.op = &exec.Generate{Input: s.op, Fn: n.Fn, Args: n.Args, Passed: needed.among(s.op.Columns()), Generated: n.Generated, Outer: n.Outer}
	case *plan.Observe:
		s.op = p.observe(n, s.op)
	default:
		return s, fmt.Errorf("internal error: there is no operator for %T", n)
	}
	return s, nil
}
