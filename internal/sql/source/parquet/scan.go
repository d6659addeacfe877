package parquet

import (
	"context"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/internal/vfs"
)

const (
	splitsPerCore = 4
	// Fewer rows than minSplitRows do not repay a task's setup, or decoding a dictionary again.
	minSplitRows = 64 << 10
	maxSplitRows = 1 << 20
)

type scan struct {
	Request source.Request
	Fields  []types.Field // of Request.Columns
	Files   []vfs.File
	Parts   []split
}

// A split is pieces of one file.
type split struct {
	File   int
	Pieces []piece
}

// A piece is the rows From, ... To-1 of a row group.
type piece struct{ Group, From, To int }

func choose(schema []types.Field, fields []int) []types.Field {
	chosen := make([]types.Field, len(fields))
	for i, field := range fields {
		chosen[i] = schema[field]
	}
	return chosen
}

func (Format) Plan(ctx context.Context, in files.Input, r source.Request) (source.Scan, error) {
	footers, err := footersOf(ctx, in.Files)
	if err != nil {
		return nil, err
	}
	s := &scan{Request: r, Fields: choose(in.Schema, r.Fields), Files: in.Files}
	kept, rows := make([][]piece, len(footers)), 0
	for i, f := range footers {
		nodes, err := f.fields(s.Fields)
		if err != nil {
			return nil, blame(in.Files[i].Path, err)
		}
		judge := newJudge(f, nodes, r.Columns)
		for j := range f.groups {
			if g := &f.groups[j]; g.rows > 0 && judge.mayMatch(g, r.Filters, nil) {
				kept[i], rows = append(kept[i], piece{j, 0, g.rows}), rows+g.rows
			}
		}
	}
	cores := max(r.Cores, 1)
	target := min(max(rows/(cores*splitsPerCore), minSplitRows), maxSplitRows)
	if slices.ContainsFunc(s.Fields, func(f types.Field) bool { return f.Type.Nested() }) {
		cores = 1 // a nested column cannot skip to the middle of a row group cheaply
	}
	for file, groups := range kept {
		s.addSplits(file, groups, target, cores)
	}
	return s, nil
}

// addSplits joins small row groups, and cuts a large one into at most maxCuts pieces.
func (s *scan) addSplits(file int, groups []piece, target, maxCuts int) {
	room := 0
	for _, g := range groups {
		cuts := min(max(g.To/target, 1), maxCuts)
		for i := range cuts {
			p := piece{g.Group, g.To * i / cuts, g.To * (i + 1) / cuts}
			if p.To-p.From > room {
				s.Parts, room = append(s.Parts, split{File: file}), target
			}
			last := &s.Parts[len(s.Parts)-1]
			last.Pieces, room = append(last.Pieces, p), room-(p.To-p.From)
		}
	}
}

func (s *scan) Splits() int { return len(s.Parts) }

func (s *scan) Read(ctx context.Context, index int, hints []*source.RuntimeFilter, emit func(*vec.Batch) error) error {
	part := s.Parts[index]
	file := s.Files[part.File]
	f, err := footerOf(ctx, file)
	if err != nil {
		return err
	}
	read := func(contents vfs.Reader) error {
		r, err := newReader(f, s.Fields)
		if err != nil {
			return err
		}
		defer r.release()
		sieve, err := newSieve(r, s.Request, hints, index)
		if err != nil {
			return err
		}
		out := newCoalescer(s.Request.Columns[:s.Request.Emit], emit)
		for _, p := range part.Pieces {
			if g := &f.groups[p.Group]; sieve.open(g) {
				r.open(contents, g)
				if err := r.read(ctx, p, sieve.apply, out); err != nil {
					return err
				}
			}
		}
		return out.flush()
	}
	if len(s.Fields) == 0 { // as for count(*), the footer says it all
		return read(nil)
	}
	return withFile(ctx, file, read)
}
