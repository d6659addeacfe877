package rdd

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/ship"
)

type (
	poolKey    struct{}
	groupKey   struct{}
	jobNameKey struct{}
)

// WithPool puts the jobs of actions under the returned context in a FAIR pool.
// It is spark.scheduler.pool.
func WithPool(ctx context.Context, pool string) context.Context {
	return context.WithValue(ctx, poolKey{}, pool)
}

// WithJobGroup puts the jobs of actions under the returned context in a group,
// for [Context.CancelJobGroup].
func WithJobGroup(ctx context.Context, group string) context.Context {
	return context.WithValue(ctx, groupKey{}, group)
}

// WithJobName names the jobs of actions under the returned context. By default
// a job is named after its action, file and line.
func WithJobName(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, jobNameKey{}, name)
}

func option(ctx context.Context, key any) string {
	value, _ := ctx.Value(key).(string)
	return value
}

// A request is a job that returns the rows of a node to the driver. Every
// action is one, on a node that reduces each partition to what the action needs.
type request struct {
	node       *node
	partitions []int // nil means all
	effects    bool  // see job.Job.Effects
	uncounted  bool  // the engine's own job, whose additions to accumulators would be repeats
}

// A reply holds the encoded rows of each partition asked for.
type reply struct {
	partitions [][]byte
	rollbacks  int
}

var errNestedJob = errors.New("a task cannot run an action; use a join, or collect the other RDD first and broadcast it")

func (r request) run(ctx context.Context, result func(source any) resultWork) (reply, error) {
	n, sc := r.node, r.node.must().sc
	if CurrentTask() != nil {
		return reply{}, job.Permanent(n.explain(errNestedJob))
	}
	l, err := n.resolve(ctx)
	if err != nil {
		return reply{}, err
	}
	final, err := compile(ctx, n)
	if err != nil {
		return reply{}, err
	}
	j := &job.Job{
		Name:       cmp.Or(option(ctx, jobNameKey{}), final.node.Name),
		Final:      final.node,
		Partitions: r.partitions,
		Work:       &resultStage{result(final.source), !r.uncounted, sc.settings.maxResultBytes},
		Pool:       cmp.Or(option(ctx, poolKey{}), sc.settings.pool),
		Group:      option(ctx, groupKey{}),
		Effects:    r.effects,
		Secretive:  l.secretive,
	}
	if j.Partitions == nil {
		j.Partitions = span(0, l.partitions)
	}
	sc.mu.Lock()
	reached := final.globals.Union(sc.globals)
	sc.mu.Unlock()
	if globals, err := ship.Snapshot(reached); err != nil {
		return reply{}, n.explain(err)
	} else if globals != nil {
		j.Setup = globals
	}

	var mergeErr error
	done, err := sc.driver.Run(ctx, j, func(updates []job.Update) {
		mergeErr = n.onDriver(func() { sc.accumulate(updates) })
	})
	sc.progress.Clear()
	return reply{done.Partitions, done.Rollbacks}, cmp.Or(err, mergeErr)
}

func span(from, to int) []int {
	all := make([]int, to-from)
	for i := range all {
		all[i] = from + i
	}
	return all
}

// fetch runs a request and returns all its rows, in order.
func fetch[T any](ctx context.Context, r request) (rows []T, rollbacks int, err error) {
	c, err := codec.For[T]()
	if err != nil {
		return nil, 0, r.node.must().explain(fmt.Errorf("rows cannot be sent to the driver: %w", err))
	}
	reply, err := r.run(ctx, func(s any) resultWork { return gather[T]{s.(source[T])} })
	if err != nil {
		return nil, 0, err
	}
	total := 0
	reply.frames(func(count int, _ []byte) error {
		total += count
		return nil
	})
	rows = make([]T, 0, total)
	err = reply.frames(func(_ int, frame []byte) (err error) {
		rows, err = c.Decode(rows, frame)
		return err
	})
	return rows, reply.rollbacks, err
}

// fetchAll applies op to every partition of n, and returns the rows it makes.
func fetchAll[T, R any](ctx context.Context, n *node, name string, op operator[T, R]) ([]R, error) {
	rows, _, err := fetch[R](ctx, request{node: derive(n, name, movesKeys, op)})
	return rows, err
}

// A task's result is a sequence of
//
//	| rows u32 | length u32 | frame |
const resultHeader = 8

func (r reply) frames(visit func(rows int, frame []byte) error) error {
	for _, data := range r.partitions {
		for len(data) > 0 {
			end := resultHeader + int(binary.LittleEndian.Uint32(data[4:]))
			if err := visit(int(binary.LittleEndian.Uint32(data)), data[resultHeader:end]); err != nil {
				return err
			}
			data = data[end:]
		}
	}
	return nil
}

type resultWork interface {
	collect(t *Task, r *result) error
}

// resultStage implements [job.Work].
type resultStage struct {
	work     resultWork
	counted  bool
	maxBytes int64
}

func (s *resultStage) Run(run job.Task) ([]byte, error) {
	r := result{maxBytes: s.maxBytes}
	err := perform(run, s.counted, func(t *Task) error { return s.work.collect(t, &r) })
	return r.data, err
}

type result struct {
	data     []byte
	maxBytes int64
}

func (r *result) add(rows int, appendFrame func([]byte) ([]byte, error)) (err error) {
	start := len(r.data)
	if r.data, err = appendFrame(append(r.data, make([]byte, resultHeader)...)); err != nil {
		return job.Permanent(err)
	}
	binary.LittleEndian.PutUint32(r.data[start:], uint32(rows))
	binary.LittleEndian.PutUint32(r.data[start+4:], uint32(len(r.data)-start-resultHeader))
	return job.CheckResultSize(len(r.data), r.maxBytes)
}

type gather[T any] struct{ source source[T] }

func (g gather[T]) collect(t *Task, r *result) error {
	c := certain(codec.For[T]())
	return g.source.stream(t, t.Partition(), func(batch []T) error {
		return r.add(len(batch), func(dst []byte) ([]byte, error) { return c.Append(dst, batch) })
	})
}
