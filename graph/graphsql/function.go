package graphsql

import (
	"context"
	"errors"
	"fmt"

	"github.com/iskra-engine/iskra/graph"
	"github.com/iskra-engine/iskra/internal/bridge"
	"github.com/iskra-engine/iskra/internal/sql/analyze"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/physical"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/rdd"
)

type fields = []types.Field

// register adds a function whose columns are the id of a vertex, and then some results.
func register(name string, results, constants fields, choose func(constants []any) (algorithm, error)) {
	columns := append(fields{required("id", types.Long)}, results...)
	analyze.RegisterLibraryTable(&analyze.LibraryTable{
		Name: name, Table: "edges", Columns: fields{required("src", types.Long), required("dst", types.Long)}, Constants: constants,
		Function: func(constants []any) (*fn.User, error) {
			run, err := choose(constants)
			return &fn.User{Name: name, Kind: fn.Generator, Identity: fmt.Sprint("graph", constants), Binder: &function{name, columns, run}}, err
		},
	})
}

// A function is a [physical.Whole], and stays on the driver.
type function struct {
	name    string
	columns fields
	run     algorithm
}

func (f *function) Bind(c *fn.Call) (*fn.Bound, error) {
	return &fn.Bound{Args: c.Types(), Result: types.Struct(f.columns...), CanFail: true}, nil
}

func (*function) Shares(plan.Outside) bool { return false }
func (*function) Chains(plan.Outside) bool { return false }

func (*function) Program(context.Context, *plan.Pipe) (plan.Program, error) {
	return nil, errors.New("internal error: a graph algorithm cannot run on one partition")
}

func (f *function) Compute(ctx context.Context, c physical.Config, args physical.Lineage, as []expr.Column) (none physical.Lineage, release func(), _ error) {
	sc, err := bridge.Adopt(c.Application())
	if err != nil {
		return none, nil, err
	}
	app := bridge.Open(sc)
	ctx = rdd.WithJobName(rdd.WithJobGroup(rdd.WithPool(ctx, c.Pool), c.Group), c.Name)
	var edges rdd.RDD[edge]
	app.Import(&edges, f.name, func(context.Context) (bridge.Lineage, error) {
		return bridge.Lineage{Node: args.Node, Rows: edgeReader{f.name, args.Rows}, Globals: args.Globals, Secretive: c.Secretive}, nil
	})
	g, err := graph.FromEdges(ctx, edges, struct{}{})
	if err != nil {
		return none, nil, err
	}
	r, err := f.run(ctx, g)
	if err != nil {
		g.Unpersist()
		return none, nil, err
	}
	release = func() {
		r.unpersist()
		g.Unpersist()
	}
	l, err := r.export(ctx, app, as)
	if err != nil {
		release()
	}
	return l, release, err
}
