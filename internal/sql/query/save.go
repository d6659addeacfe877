package query

import (
	"github.com/iskra-engine/iskra/internal/sql/physical"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/source/sink"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/vfs/commit"
)

func (q *query) insertDirectory(d *ast.InsertDirectory) error {
	analyzed, err := q.analyze(d.Query)
	if err != nil {
		return err
	}
	optimized, err := q.optimize(analyzed)
	if err != nil {
		return err
	}
	file := sink.Spec{Name: d.Format, Options: d.Options, Zone: q.env.Zone, CaseSensitive: q.caseSensitive}
	for _, c := range analyzed.Columns() {
		file.Schema = append(file.Schema, types.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable})
	}
	_, err = physical.Save(q.ctx, q.physical, optimized, physical.Destination{Path: d.Path, Mode: commit.Overwrite, File: file})
	return err
}
