// Package files makes a table of the files under some paths. It does what all
// file formats share: listing, common options and partition folders.
//
// A [Format] never sees a partition column. It is asked to plan each partition
// that the filters leave, with that partition's values put into them.
//
// Start with [Open], then table.go.
package files

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// Options are what a user says about a read, besides its paths.
type Options struct {
	Values map[string]string // keys are in lower case
	Schema []types.Field     // nil to infer it
	Env    fn.Env

	Inferred bool // Schema was taken from the files, and not given by the user
}

// Bool returns an option that must be true or false.
func (o Options) Bool(key string, otherwise bool) (bool, error) {
	value, given := o.Values[strings.ToLower(key)]
	switch {
	case !given:
		return otherwise, nil
	case strings.EqualFold(value, "true"):
		return true, nil
	case strings.EqualFold(value, "false"):
		return false, nil
	}
	return false, types.Errorf("INVALID_OPTIONS", "The option `%s` must be true or false, not '%s'.", key, value)
}

// Input is some files, and how to read them. Its Schema has no partition
// columns, and is set in every call but Infer.
type Input struct {
	Files []vfs.File // in order of path
	Options
}

// A Format reads one kind of file.
type Format interface {
	Name() string
	// Accepts reports whether the format either obeys an option or may ignore it.
	Accepts(key, value string) bool
	// Infer returns the schema of one or more files.
	Infer(ctx context.Context, in Input) ([]types.Field, error)
	// Statistics and Plan are as a [source.Table]'s, for one or more files.
	Statistics(ctx context.Context, in Input) (source.Statistics, error)
	Plan(ctx context.Context, in Input, r source.Request) (source.Scan, error)
}

// A Sampler is a format whose tables are a [source.Sampler].
type Sampler interface {
	// Sample returns about that many rows, which own their memory.
	Sample(ctx context.Context, in Input, fields []int, rows int) (*vec.Batch, error)
}

// Open lists the files that paths name, each a file, a folder or a glob.
func Open(ctx context.Context, format Format, paths []string, o Options) (source.Table, error) {
	if err := checkOptions(format, o); err != nil {
		return nil, err
	}
	found, err := list(ctx, paths, o)
	if err != nil {
		return nil, err
	}
	t := &table{format: format, name: format.Name() + " " + strings.Join(paths, ", "), all: Input{found.files, o}}
	keys, err := t.discoverPartitions(found)
	if err != nil {
		return nil, err
	}
	fields := o.Schema
	t.all.Inferred = o.Inferred || fields == nil
	if fields != nil {
		fields = slices.DeleteFunc(slices.Clone(fields), func(f types.Field) bool { return indexOf(keys, f.Name) >= 0 })
	} else if len(t.all.Files) == 0 {
		return nil, types.Errorf("UNABLE_TO_INFER_SCHEMA", "There are no files in %s to take a schema from. Give one.", strings.Join(paths, ", "))
	} else if fields, err = format.Infer(ctx, t.all); err != nil {
		return nil, err
	}
	if err := t.setSchema(fields, keys); err != nil {
		return nil, err
	}
	if sampler, ok := format.(Sampler); ok {
		return sampledTable{t, sampler}, nil
	}
	return t, nil
}

// checkOptions refuses what is not known, since it may have been meant to change the result.
func checkOptions(format Format, o Options) error {
	for _, key := range slices.Sorted(maps.Keys(o.Values)) {
		value := o.Values[key]
		switch key {
		case "path", "paths", "basepath", "recursivefilelookup", "pathglobfilter", "timezone":
			continue
		case "ignorecorruptfiles", "ignoremissingfiles":
			if strings.EqualFold(value, "false") {
				continue
			}
		}
		if !format.Accepts(key, value) {
			return types.Unsupported("the option %s='%s' for %s files", key, value, format.Name())
		}
	}
	return nil
}

func indexOf(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

// nullable returns fields with everything nullable but map keys, for no file is
// trusted to have a value.
func nullable(fields []types.Field) []types.Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i].Nullable = true
		if f.Type.Nested() {
			t := &types.Type{Kind: f.Type.Kind, Fields: nullable(f.Type.Fields)}
			if t.Kind == types.KindMap {
				t.Fields[0].Nullable = false
			}
			fields[i].Type = t
		}
	}
	return fields
}
