// Package catalog gives names to what queries read: a session's temporary views,
// and files named by their format and path.
package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/source/csv"
	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/source/json"
	"github.com/iskra-engine/iskra/internal/sql/source/parquet"
	"github.com/iskra-engine/iskra/internal/sql/source/text"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// formats has nil for those of Spark's that Iskra cannot read.
var formats = map[string]files.Format{
	"parquet": parquet.Format{},
	"csv":     csv.Format{},
	"json":    json.Format{},
	"text":    text.Format{},
	"orc":     nil, "avro": nil, "xml": nil, "binaryfile": nil,
}

// IsFormat reports whether a name is that of a file format.
func IsFormat(name string) bool {
	_, ok := formats[strings.ToLower(name)]
	return ok
}

// Files describes a table that is some files. They are listed afresh by each query.
type Files struct {
	Format  string
	Path    string
	Schema  []types.Field // nil to infer it
	Options map[string]string

	Inferred bool // Schema was taken from the files
}

// Open lists the files.
func (f *Files) Open(ctx context.Context, env fn.Env) (source.Table, error) {
	format := formats[strings.ToLower(f.Format)]
	if format == nil && IsFormat(f.Format) {
		return nil, types.Unsupported("reading %s files", f.Format)
	} else if format == nil {
		return nil, types.Errorf("DATA_SOURCE_NOT_FOUND", "There is no format named %s.", f.Format)
	}
	return files.Open(ctx, format, []string{f.Path}, files.Options{Values: f.Options, Schema: f.Schema, Inferred: f.Inferred, Env: env})
}

// A View is either a query or some files.
type View struct {
	Name    string
	Query   ast.Relation
	Columns []string // new names for those of Query, if any
	Files   *Files
}

// Views are the temporary views of a session, whose names ignore case. The zero
// value has none. It is safe for concurrent use.
type Views struct {
	mu    sync.Mutex
	views map[string]*View
}

// Find returns a view, or nil.
func (v *Views) Find(name string) *View {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.views[strings.ToLower(name)]
}

// Add adds a view, and reports whether it could.
func (v *Views) Add(view *View, replace bool) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	key := strings.ToLower(view.Name)
	if v.views[key] != nil && !replace {
		return false
	}
	if v.views == nil {
		v.views = map[string]*View{}
	}
	v.views[key] = view
	return true
}

// Drop forgets a view, and reports whether there was one.
func (v *Views) Drop(name string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	_, found := v.views[strings.ToLower(name)]
	delete(v.views, strings.ToLower(name))
	return found
}

// Names returns the names of the views in lower case, in order.
func (v *Views) Names() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Sorted(maps.Keys(v.views))
}
