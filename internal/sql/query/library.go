package query

import (
	"runtime"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/sql/physical"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/source"
)

// This file has what the libraries on SQL need of it.

// Application returns the session's driver, which is nil if it only compiles, and its properties as they are now.
func (s *Session) Application() (*driver.Driver, *conf.Conf) {
	c := conf.New()
	for key, value := range s.properties.all() {
		c.Set(key, value)
	}
	return s.driver, c
}

// Jobs returns how the action's jobs are run.
func (a *Action) Jobs() Jobs {
	c := a.query.physical
	return Jobs{c.Name, c.Pool, c.Group, c.Accumulate, c.Enter, c.Globals}
}

// CanRun reports whether the action's session has a driver.
func (a *Action) CanRun() bool { return a.query.driver != nil }

// Optimized returns the plan of a relation, without running it.
func (a *Action) Optimized(r ast.Relation) (plan.Node, error) {
	defer runtime.KeepAlive(r)
	analyzed, err := a.query.analyze(r)
	if err != nil {
		return nil, err
	}
	return a.query.optimize(analyzed)
}

// A Loan is the rows of a query, until Release is called.
type Loan struct {
	physical.Lineage
	Release   func()
	Secretive bool // so the jobs that read them must be too
}

// Lend is [physical.Lend] for a relation.
func (a *Action) Lend(r ast.Relation, often bool) (l Loan, _ error) {
	defer runtime.KeepAlive(r)
	analyzed, err := a.query.analyze(r)
	if err == nil {
		err = a.query.run(analyzed, event.Operator{Name: "Library"}, func(c physical.Config, root plan.Node) (err error) {
			l.Lineage, l.Release, err = physical.Lend(a.query.ctx, c, root, often)
			l.Secretive = c.Secretive
			return err
		})
	}
	return l, err
}

// Given returns a relation of all the rows of a table.
func (a *Action) Given(t source.Table) ast.Relation {
	return &ast.Alias{At: a.Here(), Input: a.query.Unnamed(Fixed{Table: t}), Name: ast.Anonymous}
}
