package rdd

import (
	"context"
	"errors"

	"github.com/iskra-engine/iskra/internal/bridge"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/job"
)

func init() {
	bridge.Open = func(sc any) bridge.Application { return application{sc.(*Context)} }
	bridge.Enter = application{}.Enter
}

// application implements [bridge.Application].
type application struct{ sc *Context }

func (a application) Driver() *driver.Driver { return a.sc.driver }
func (a application) Conf() *conf.Conf       { return a.sc.conf }
func (a application) ClearProgress()         { a.sc.progress.Clear() }

func (application) Labels(ctx context.Context) (name, pool, group string) {
	return option(ctx, jobNameKey{}), option(ctx, poolKey{}), option(ctx, groupKey{})
}

func (a application) Accumulate(updates []job.Update) (err error) {
	defer catch(&err) // of the user's merge
	a.sc.accumulate(updates)
	return nil
}

// bridged is a *RDD[T] of any T.
type bridged interface {
	bridge() (n **node, adapt adapter)
}

// An adapter turns a source[T] into a bridge.Rows[T], and the reverse.
type adapter func(rows any) any

func (d *Dataset[T]) bridge() (**node, adapter) {
	return &d.node, func(rows any) any {
		if s, ok := rows.(source[T]); ok {
			return exported[T]{s}
		}
		return imported[T]{rows.(bridge.Rows[T])}
	}
}

func (a application) Export(ctx context.Context, rdd any) (bridge.Lineage, error) {
	at, adapt := rdd.(bridged).bridge()
	n := *at
	if n == nil || n.sc != a.sc {
		return bridge.Lineage{}, errors.New("the RDD was not made by the session's context")
	}
	if _, err := n.resolve(ctx); err != nil {
		return bridge.Lineage{}, err
	}
	c, err := compile(ctx, n)
	if err != nil {
		return bridge.Lineage{}, err
	}
	return bridge.Lineage{Node: c.node, Rows: adapt(c.source), Globals: c.globals.Union(a.Globals())}, nil
}

func (a application) Import(rdd any, name string, define func(context.Context) (bridge.Lineage, error)) {
	at, adapt := rdd.(bridged).bridge()
	*at = a.sc.newNode(name, nil, func(ctx context.Context, _ *node) (*layout, error) {
		from, err := define(ctx)
		if err != nil {
			return nil, err
		}
		return &layout{partitions: from.Node.Partitions, hosts: from.Node.Hosts, imported: from.Node.Shuffles, secretive: from.Secretive, source: func(p *packer, _ []any) any {
			p.globals = p.globals.Union(from.Globals)
			return adapt(from.Rows)
		}}, nil
	})
	(*at).site = callSite{} // the name has it
}

type exported[T any] struct{ source source[T] }

func (e exported[T]) Stream(run job.Task, partition int, emit func([]T) error) error {
	if inside, ok := run.(derivedTask); ok {
		return e.source.stream(inside.task, partition, emit)
	}
	return perform(run, true, func(t *Task) error { return e.source.stream(t, partition, emit) })
}

type imported[T any] struct{ rows bridge.Rows[T] }

func (i imported[T]) stream(t *Task, partition int, emit sink[T]) error {
	return i.rows.Stream(t.run, partition, newOutlet(t, emit).feed)
}
