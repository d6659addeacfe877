package physical

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/bridge"
	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/ship"
	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A stream is the operators of a stage so far. It has at least one partition.
type stream struct {
	op         exec.Operator
	trail      trail
	partitions int
	inputs     []*job.Shuffle
	narrow     []job.Narrow     // only in a stream that is stored at once
	barrier    bool             // likewise
	holders    []job.ExecutorID // likewise
	hosts      [][]string       // that hold the input of each partition, if that is known

	// groupedBy, if not nil, says that rows with equal values of these columns are
	// in the same partition.
	groupedBy []expr.ColumnID
	// chosen says that the partitions are the user's, who may count them.
	chosen bool
	// lasting and onDisk say how to store it: see [exec.Write].
	lasting, onDisk bool
}

// node returns the stream as the scheduler sees it.
func (s stream) node(name string) *job.Node {
	n := &job.Node{Name: name, Partitions: s.partitions, Narrow: s.narrow, Barrier: s.barrier, Shuffles: s.inputs, Holders: s.holders}
	if len(s.hosts) == s.partitions {
		n.Hosts = s.hosts
	}
	return n
}

// narrowed returns the stream with just these columns.
func (s stream) narrowed(columns []expr.Column) stream {
	if !slices.EqualFunc(s.op.Columns(), columns, func(a, b expr.Column) bool { return a.ID == b.ID }) {
		s.op = &exec.Project{Input: s.op, Exprs: plan.Pass(columns)}
	}
	return s
}

func (s stream) only(needed columnSet) stream { return s.narrowed(needed.among(s.op.Columns())) }

// computedOnce gives a column to each key that must not be evaluated twice, since an
// exchange and the operator after it both read keys.
func (p *planner) computedOnce(s stream, keys []*expr.Expr) (stream, []*expr.Expr) {
	var added []plan.Named
	keys = slices.Clone(keys)
	for i, key := range keys {
		if !key.Deterministic() || key.CallsUser() {
			c := p.newColumn("key", key.Type)
			added, keys[i] = append(added, plan.Named{Column: c, Expr: key}), expr.Ref(c)
		}
	}
	if added != nil {
		s.op = &exec.Project{Input: s.op, Exprs: append(plan.Pass(s.op.Columns()), added...)}
	}
	return s, keys
}

// holdsGroups reports whether rows with equal keys are in the same partition.
func (s stream) holdsGroups(keys []*expr.Expr) bool {
	return s.partitions == 1 || s.groupedBy != nil && !slices.ContainsFunc(s.groupedBy, func(id expr.ColumnID) bool {
		return !slices.ContainsFunc(keys, func(key *expr.Expr) bool { return key.Op == expr.OpRef && key.Column.ID == id })
	})
}

// idsOf returns the columns that keys are, or nil if any is more than that.
func idsOf(keys []*expr.Expr) (ids []expr.ColumnID) {
	for _, key := range keys {
		if key.Op != expr.OpRef {
			return nil
		}
		ids = append(ids, key.Column.ID)
	}
	return ids
}

func mergeInputs(streams ...stream) (inputs []*job.Shuffle) {
	for _, s := range streams {
		inputs = append(inputs, s.inputs...)
	}
	slices.SortFunc(inputs, func(a, b *job.Shuffle) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(inputs)
}

// stored is the output of a stage that has run.
type stored struct {
	shuffle *job.Shuffle
	columns []expr.Column
	sizes   []exec.Size // by bucket
	total   exec.Size
	chosen  bool // each bucket is a partition of the user's
}

// await is the work of a job that exists to run the map stage beneath it.
type await struct{}

func (await) Run(job.Task) ([]byte, error) { return nil, nil }

// store runs a stream as a map stage.
func (p *planner) store(s stream, routing exec.Routing, buckets int, purpose string) (*stored, error) {
	out, name := &stored{columns: s.op.Columns(), sizes: make([]exec.Size, buckets)}, p.stageName(s, purpose)
	out.shuffle = &job.Shuffle{
		ID: p.Driver.NewShuffle(), Name: name, Buckets: buckets,
		Map:  s.node(name),
		Work: p.entered(&exec.Write{Input: p.measuredStage(s.op), Routing: routing, Fingerprint: !p.Driver.Local(), Lasting: s.lasting, OnDisk: s.onDisk}),

		Aligned: s.chosen && routing == exec.Routing(exec.ByTask{Tasks: buckets}),
		Lasting: s.lasting,
	}
	p.mu.Lock()
	p.sizes[out.shuffle.ID] = out.sizes
	p.mu.Unlock()
	start := time.Now()
	if _, err := p.run(&job.Node{Name: "Wait for " + name, Partitions: 1, Shuffles: []*job.Shuffle{out.shuffle}}, await{}); err != nil {
		return nil, err
	}
	for _, size := range out.sizes {
		out.total.Rows, out.total.Bytes = out.total.Rows+size.Rows, out.total.Bytes+size.Bytes
	}
	p.record(Stage{purpose, s.partitions, out.total, time.Since(start)})
	return out, nil
}

// keep stores a stream without moving rows between tasks or changing their order.
func (p *planner) keep(s stream, purpose string) (*stored, error) {
	return p.store(s, exec.ByTask{Tasks: s.partitions}, min(s.partitions, 8*p.cores), purpose)
}

// keepPartitions is keep, after which partitions that the user chose are as they were.
func (p *planner) keepPartitions(s stream, purpose string) (*stored, error) {
	if !s.chosen {
		return p.keep(s, purpose)
	}
	rows, err := p.store(s, exec.ByTask{Tasks: s.partitions}, s.partitions, purpose)
	if err == nil {
		rows.chosen = true
	}
	return rows, err
}

// single returns all the rows of a stream in one partition, in their order.
func (p *planner) single(s stream, purpose string) (stream, error) {
	if s.partitions == 1 {
		return s, nil
	}
	all, err := p.store(s, exec.ByTask{Tasks: s.partitions}, 1, purpose)
	if err != nil {
		return s, err
	}
	return p.read(all, all.columns), nil
}

// grouped returns the rows of a stream with equal keys in the same partition.
func (p *planner) grouped(s stream, keys []*expr.Expr, estimatedBytes float64, purpose string) (stream, error) {
	if s.holdsGroups(keys) {
		return s, nil
	}
	if len(keys) == 0 {
		return p.single(s, purpose)
	}
	hashed, err := p.store(s, exec.ByHash{Keys: keys}, p.bucketsFor(estimatedBytes), purpose)
	if err != nil {
		return s, err
	}
	s = p.read(hashed, hashed.columns)
	s.groupedBy = idsOf(keys)
	return s, nil
}

const (
	// A task's hash table should fit in the processor's cache, yet a task should
	// be worth starting.
	taskBytes      = 4 << 20
	leastTaskBytes = 64 << 10
	maxBuckets     = 512
)

func (p *planner) bucketsFor(estimatedBytes float64) int {
	if p.Partitions > 0 {
		return p.Partitions
	}
	wanted := max(uint(min(estimatedBytes/taskBytes, maxBuckets)), uint(4*p.cores))
	return 1 << bits.Len(wanted-1)
}

// spans joins neighbouring buckets into tasks, by the bytes of all of several
// shuffles that have the same buckets.
func (p *planner) spans(all ...*stored) (spans []exec.BucketSpan) {
	var total, bytes int64
	for _, s := range all {
		total += s.total.Bytes
	}
	target := min(max(total/int64(4*p.cores), leastTaskBytes), taskBytes)
	if p.Partitions > 0 || all[0].chosen {
		target = 0
	}
	from, buckets := 0, len(all[0].sizes)
	for bucket := range buckets {
		for _, s := range all {
			bytes += s.sizes[bucket].Bytes
		}
		if bytes >= target*3/4 || bucket == buckets-1 {
			spans, from, bytes = append(spans, exec.BucketSpan{From: from, To: bucket + 1}), bucket+1, 0
		}
	}
	return spans
}

// read returns stored rows under the given columns, by position.
func (p *planner) read(s *stored, as []expr.Column) stream { return p.readSpans(s, as, p.spans(s)) }

func (p *planner) readSpans(s *stored, as []expr.Column, spans []exec.BucketSpan) stream {
	op := p.rebatched(&exec.Read{Shuffle: s.shuffle.ID, Output: as, Spans: spans})
	return stream{op: op, partitions: len(spans), inputs: []*job.Shuffle{s.shuffle}, chosen: s.chosen}
}

// readWhole returns a stream each of whose partitions has all the rows.
func (p *planner) readWhole(s *stored, partitions int) stream {
	return p.readSpans(s, s.columns, slices.Repeat([]exec.BucketSpan{{To: len(s.sizes)}}, partitions))
}

// collect runs a stream and returns its rows.
func (p *planner) collect(s stream, purpose string) ([]*vec.Batch, error) {
	start := time.Now()
	results, err := p.run(s.node(p.stageName(s, purpose)), &exec.Collect{Input: p.measuredStage(s.op), MaxBytes: p.MaxResultBytes})
	if err != nil {
		return nil, err
	}
	batches, err := exec.Collected(results, expr.TypesOf(s.op.Columns()))
	stage := Stage{Purpose: purpose, Tasks: s.partitions, Time: time.Since(start)}
	for _, b := range batches {
		stage.Size.Rows, stage.Size.Bytes = stage.Size.Rows+int64(b.Len), stage.Size.Bytes+b.Size()
	}
	p.record(stage)
	return batches, err
}

// collectBatch is collect for a sample, which is one batch of any length.
func (p *planner) collectBatch(s stream, purpose string) (*vec.Batch, error) {
	batches, err := p.collect(s, purpose)
	all := &vec.Batch{Columns: vec.NewAll(expr.TypesOf(s.op.Columns()))}
	for _, b := range batches {
		all.Append(b, nil)
	}
	return all, err
}

func (p *planner) run(final *job.Node, work job.Work) ([][]byte, error) {
	done, err := p.runSome(final, 0, final.Partitions, work)
	return done.Partitions, err
}

// runSome runs the partitions from, ... to-1.
func (p *planner) runSome(final *job.Node, from, to int, work job.Work) (driver.Result, error) {
	j := &job.Job{Name: p.Name, Final: final, Partitions: make([]int, to-from), Work: p.entered(work), Pool: p.Pool, Group: p.Group, Secretive: p.Secretive}
	j.Pausable = p.Enter == nil // since a user's Go function may never come back to us
	_, j.Effects = work.(*exec.Deliver)
	if p.Steps != nil {
		j.Query = p.Steps.Query
	}
	for i := range j.Partitions {
		j.Partitions[i] = from + i
	}
	p.mu.Lock()
	reached := p.globals
	p.mu.Unlock()
	if globals, err := ship.Snapshot(reached); err != nil {
		return driver.Result{}, err
	} else if globals != nil {
		j.Setup = globals
	}
	var mergeErr error
	var measures []job.Update
	done, err := p.Driver.Run(p.ctx, j, func(updates []job.Update) {
		if measures = updates; p.Accumulate != nil {
			mergeErr = p.Accumulate(updates)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, u := range updates {
			if o, ok := p.observers[u.Accumulator]; ok {
				o.tally.Add(u)
			} else if u.Accumulator == p.stateAccumulator {
				p.stateReports = append(p.stateReports, u.Data)
			} else if sizes := p.sizes[job.ShuffleID(-u.Accumulator)]; sizes != nil {
				exec.AddSizes(sizes, u)
			}
		}
	})
	if p.Steps != nil {
		p.Steps.endJob(measures)
	}
	if condition, ok := errors.AsType[*types.Error](err); ok && condition.Class == types.ByCondition {
		err = condition.Classed(types.Running)
	}
	return done, cmp.Or(err, mergeErr)
}

func (p *planner) entered(work job.Work) job.Work {
	switch {
	case p.Enter != nil:
		return p.Enter(work)
	case bridge.Enter != nil && !p.Driver.Local(): // since a library's kernel may have to fetch a broadcast
		return bridge.Enter(work)
	}
	return work
}

func (p *planner) record(s Stage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stages = append(p.stages, s)
}
