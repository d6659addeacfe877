// Package frame is how ML meets DataFrames.
//
// A transformer adds calls of kernels to a query: see [Extend]. An estimator runs passes over
// the query's own batches, in which a column of dense vectors is a row-major matrix already:
// see [ReadPoints].
package frame

import (
	"context"

	"github.com/iskra-engine/iskra/internal/inside"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/sql"
)

// Adopt returns the Go face of a session that a server owns. Updates of accumulators go to accumulate.
func Adopt(engine *query.Session, accumulate func([]job.Update) error) (*sql.Session, error) {
	session, err := inside.SQL.Adopt(engine, accumulate)
	return session.(*sql.Session), err
}

// Context returns the context whose RDDs a session reads and makes.
func Context(s *sql.Session) *rdd.Context { return inside.SQL.Context(s) }

// Define returns a DataFrame whose relation each action makes from those of some inputs.
// Its errors begin with the step, if there is one.
func Define(s *sql.Session, step string, define inside.Definition, inputs ...sql.DataFrame) sql.DataFrame {
	all := make([]any, len(inputs))
	for i, input := range inputs {
		all[i] = input
	}
	return inside.SQL.Define(s, step, all, define).(sql.DataFrame)
}

// Failed returns a DataFrame whose every action fails.
func Failed(s *sql.Session, err error) sql.DataFrame {
	return Define(s, "", func(*query.Action, []ast.Relation) (ast.Relation, error) { return nil, err })
}

// Relation returns what a DataFrame stands for in an action.
func Relation(a *query.Action, d sql.DataFrame) (ast.Relation, error) {
	return inside.SQL.Relation(a, d)
}

// Act calls do within a new action.
func Act(ctx context.Context, d sql.DataFrame, step string, do func(*query.Action, ast.Relation) error) error {
	return inside.SQL.Act(ctx, d, step, do)
}

// Fields returns the columns of a DataFrame, with their metadata.
func Fields(ctx context.Context, d sql.DataFrame) (fields []types.Field, err error) {
	err = Act(ctx, d, "", func(a *query.Action, r ast.Relation) error {
		fields, err = a.Schema(r)
		return err
	})
	return fields, err
}

// FirstSize returns that of the first vector of a column. It fails if there is none.
func FirstSize(ctx context.Context, d sql.DataFrame, step, column string) (int, error) {
	first, err := Select(d, step, func(c *Columns) []Column {
		x := c.Vector(column)
		x.Name = "x"
		return []Column{x}
	}).Where("x IS NOT NULL").Limit(1).Collect[struct{ X linalg.Vector }](ctx)
	if err != nil {
		return 0, err
	} else if len(first) == 0 {
		return 0, types.Invalid("%s has nothing to learn from: the column `%s` has no vectors.", step, column)
	} else if err := first[0].X.Check(); err != nil {
		return 0, malformed(column, err)
	}
	return first[0].X.Len(), nil
}
