// Package text reads files as one column of strings: a row for each line, or for each file.
package text

import (
	"context"

	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

// Format is a [files.Format].
type Format struct{}

func (Format) Name() string { return "text" }

func (Format) Accepts(key, _ string) bool { return key == "wholetext" || lines.AcceptsText(key) }

func (Format) Infer(context.Context, files.Input) ([]types.Field, error) {
	return []types.Field{{Name: "value", Type: types.String}}, nil
}

func (Format) Statistics(_ context.Context, in files.Input) (source.Statistics, error) {
	return lines.Statistics(in), nil
}

func (Format) Plan(ctx context.Context, in files.Input, r source.Request) (source.Scan, error) {
	if len(in.Schema) > 1 || len(in.Schema) == 1 && in.Schema[0].Type.Kind != types.KindString {
		return nil, types.Errorf("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "Text files have one column, which is a STRING.")
	}
	p := lines.Parser{Options: files.Options{Values: in.Values}}
	d := decoder{p.Common(), p.Flag("wholeText", false)}
	if p.Err != nil {
		return nil, p.Err
	}
	scan := &lines.Scan{Request: r, Decoder: d}
	if d.Whole {
		for _, f := range in.Files {
			if f.Size > 0 {
				scan.Parts = append(scan.Parts, lines.Whole(f))
			}
		}
		return scan, nil
	}
	var err error
	scan.Parts, err = lines.Splits(ctx, in.Files, r.Cores, d.Options)
	return scan, err
}

type decoder struct {
	Options lines.Options
	Whole   bool
}

func (d decoder) Decode(ctx context.Context, s text.Split, rows *lines.Rows) error {
	add := func(line, _ string) error {
		for _, v := range rows.Columns {
			v.SetText(rows.Row, line)
		}
		return rows.End(&d.Options, line, nil)
	}
	if !d.Whole {
		return lines.Each(ctx, s, d.Options, add, nil)
	}
	all, err := lines.All(ctx, s.File, d.Options)
	if err != nil {
		return err
	}
	return add(all, "")
}
