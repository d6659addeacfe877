package stage

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/inside"
	"github.com/iskra-engine/iskra/internal/sql/catalog"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// Load reads a stage that [Save] has written, or Spark since 3.0. It needs no session.
func Load(ctx context.Context, folder string) (Stage, error) {
	return load(ctx, folder, 0)
}

func load(ctx context.Context, folder string, depth int) (Stage, error) {
	const deepest = 32 // a damaged stage can name its own folder
	r := &Reader{ctx: ctx, folder: folder, depth: depth}
	r.Require(depth <= deepest, "its stages are within themselves")
	s := r.read()
	return s, r.err
}

// A Reader reads the folder of one stage. After an error it reads nothing more.
type Reader struct {
	ctx      context.Context
	folder   string
	depth    int // of stages around it
	metadata map[string]any
	params   map[string]any // that the stage has no field for, and has not taken
	err      error
}

// Context is that of the load.
func (r *Reader) Context() context.Context { return r.ctx }

// Fail makes the load fail, if err is not nil.
func (r *Reader) Fail(err error) {
	if r.err == nil && err != nil {
		r.err = types.Invalid("%s cannot be loaded: %v", r.folder, err)
	}
}

// Failed reports whether there has been an error.
func (r *Reader) Failed() bool { return r.err != nil }

// Require makes the load fail unless what has been read is sound, and reports whether all is well.
func (r *Reader) Require(sound bool, otherwise string) bool {
	if !sound {
		r.Fail(fmt.Errorf("it is damaged: %s", otherwise))
	}
	return r.err == nil
}

// Header makes [Reader.Metadata] read that of a folder within, as a model of the older package mllib has.
func (r *Reader) Header(folder string) {
	var line string
	r.One(path.Join(folder, "metadata"), &line)
	if r.metadata = nil; r.err == nil {
		r.Fail(json.Unmarshal([]byte(line), &r.metadata, exactNumbers))
	}
}

func (r *Reader) read() Stage {
	r.Header("")
	var name, uid, version string
	r.Metadata("class", &name)
	r.Metadata("uid", &uid)
	r.Metadata("sparkVersion", &version)
	if major, _, _ := strings.Cut(version, "."); r.err == nil && len(major) == 1 && major < "3" {
		r.Fail(fmt.Errorf("it is from Spark %s; load and save it with Spark 3 or later first", version))
	}
	c, err := classNamed(name)
	if r.err = cmp.Or(r.err, err); r.err != nil {
		return nil
	}
	s := c.blank()
	*s.(based).base() = Base{uid, rand.Text()}
	r.readParams(s)
	if c.load != nil && r.err == nil {
		c.load(s, r)
	}
	for name := range r.params {
		r.Fail(fmt.Errorf("%s has no parameter %s", Name(s), name))
	}
	if r.err == nil {
		s, err = Checked(s)
		r.Fail(err)
	}
	return s
}

func (r *Reader) readParams(s Stage) {
	r.params = map[string]any{}
	defaults, _ := r.metadata["defaultParamMap"].(map[string]any)
	for name, value := range defaults {
		if text, _ := value.(string); !strings.HasSuffix(text, defaultOutput) {
			r.params[name] = value
		}
	}
	chosen, _ := r.metadata["paramMap"].(map[string]any)
	maps.Copy(r.params, chosen)
	for name, value := range r.params {
		if Has(s, name) {
			r.Fail(Set(s, name, value))
			delete(r.params, name)
		}
	}
}

// Metadata stores an entry of that, which must be there, in what a pointer points to.
func (r *Reader) Metadata(name string, to any) { r.assign(name, r.metadata[name], to) }

// HasMetadata reports whether there is such an entry.
func (r *Reader) HasMetadata(name string) bool { return r.metadata[name] != nil }

// Param is [Reader.Metadata] for a parameter that the stage has no field for. If to is nil it is only dropped.
func (r *Reader) Param(name string, to any) {
	if to != nil {
		r.assign(name, r.params[name], to)
	}
	delete(r.params, name)
}

func (r *Reader) assign(name string, value, to any) {
	if err := Assign(reflect.ValueOf(to).Elem(), value); err != nil {
		r.Fail(fmt.Errorf("%s in its metadata %w", name, err))
	}
}

func (r *Reader) within(folder string) string {
	r.Require(filepath.IsLocal(folder), "it refers to "+folder+", which is outside it")
	return vfs.Join(r.folder, folder)
}

// Stage reads another from a folder within.
func (r *Reader) Stage(folder string) (s Stage) {
	if folder = r.within(folder); r.err == nil {
		s, r.err = load(r.ctx, folder, r.depth+1)
	}
	return s
}

// Table appends the rows of a folder of Parquet to the slice that rows points to, as sql.DataFrame.Collect would.
func (r *Reader) Table(folder string, rows any) { r.Batches(folder, rows, func() {}) }

// Batches is [Reader.Table] for rows that are too many to keep. It calls take after each batch, which may empty the slice.
func (r *Reader) Batches(folder string, rows any, take func()) {
	r.table(folder, func(fields []types.Field) (func(*vec.Batch) error, error) {
		read, err := inside.SQL.Reader(rows, fields)
		return func(b *vec.Batch) error {
			defer take()
			return read(b)
		}, err
	})
}

// Row is the reverse of [Writer.Row].
func (r *Reader) Row(folder string) (fields []types.Field, values []any) {
	rows := 0
	r.table(folder, func(schema []types.Field) (func(*vec.Batch) error, error) {
		fields, values = schema, make([]any, len(schema))
		return func(b *vec.Batch) error {
			for i := 0; i < len(values) && b.Len > 0; i++ {
				values[i] = b.Columns[i].Get(0)
			}
			rows += b.Len
			return nil
		}, nil
	})
	if !r.Require(rows == 1, fmt.Sprintf("its %s has %d rows", folder, rows)) {
		return nil, nil
	}
	return fields, values
}

// HasColumn reports whether a folder of Parquet has one.
func (r *Reader) HasColumn(folder, name string) (found bool) {
	r.table(folder, func(fields []types.Field) (func(*vec.Batch) error, error) {
		found = slices.ContainsFunc(fields, func(f types.Field) bool { return f.Name == name })
		return func(*vec.Batch) error { return nil }, nil
	})
	return found
}

func (r *Reader) table(folder string, reader func([]types.Field) (func(*vec.Batch) error, error)) {
	table := r.Rows(folder)
	if r.err != nil {
		return
	}
	read, err := reader(table.Schema())
	if r.Fail(err); err == nil {
		r.Fail(source.ReadAll(r.ctx, table, read))
	}
}

// Rows opens a folder of Parquet whose columns may have any types. It returns nil after an error.
func (r *Reader) Rows(folder string) (table source.Table) {
	format := "parquet"
	if path.Base(folder) == "metadata" {
		format = "text"
	}
	if folder = r.within(folder); r.err == nil {
		table, r.err = (&catalog.Files{Format: format, Paths: []string{folder}}).Open(r.ctx, fn.Env{Zone: time.UTC})
	}
	return table
}

// One is [Reader.Table] for a folder of one row, which it stores in what a pointer points to.
func (r *Reader) One(folder string, row any) {
	to := reflect.ValueOf(row).Elem()
	rows := reflect.New(reflect.SliceOf(to.Type()))
	r.Table(folder, rows.Interface())
	if n := rows.Elem().Len(); r.Require(n == 1, fmt.Sprintf("its %s has %d rows", folder, n)) {
		to.Set(rows.Elem().Index(0))
	}
}
