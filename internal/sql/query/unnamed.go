package query

import (
	"context"
	"runtime"
	"strconv"

	"github.com/iskra-engine/iskra/internal/sql/analyze"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/source"
)

// An Opener gives a table as it is when a query begins.
type Opener interface {
	Open(ctx context.Context, env fn.Env) (source.Table, error)
}

// Fixed is the [Opener] of a table that never changes.
type Fixed struct{ source.Table }

// Open returns the table.
func (f Fixed) Open(context.Context, fn.Env) (source.Table, error) { return f.Table, nil }

// unnamedSpace is the first part of the names that [Session.Unnamed] makes up.
const unnamedSpace = "\x00"

// Unnamed returns a relation that reads a table. The session knows the table for as
// long as anything, such as a DataFrame or a view, holds the relation.
func (s *Session) Unnamed(table Opener) ast.Relation {
	key := strconv.FormatInt(s.lastUnnamed.Add(1), 10)
	s.unnamed.Store(key, table)
	r := &ast.Table{Name: []string{unnamedSpace, key}}
	runtime.AddCleanup(r, s.unnamed.Delete, any(key))
	return r
}

func (q *query) resolveUnnamed(ctx context.Context, key string) (entry analyze.Entry, err error) {
	if entry.Table = q.tables[key]; entry.Table == nil {
		if table, ok := q.unnamed.Load(key); ok {
			entry.Table, err = table.(Opener).Open(ctx, q.env)
			q.tables[key] = entry.Table
		}
	}
	return entry, err
}
