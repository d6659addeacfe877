package csv

import (
	"context"
	"runtime"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation/csvrow"
	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

func (Format) Infer(ctx context.Context, in files.Input) ([]types.Field, error) {
	o, err := parseOptions(in.Options)
	if single := in.Options.Parser().SingleVariant(); err != nil || single != nil {
		return single, err
	}
	for i := 0; i < len(in.Files) && o.names == nil; i++ {
		h, err := o.readHead(ctx, in.Files[i])
		if err != nil {
			return nil, err
		}
		o.names = h.names
	}
	var found [][]csvrow.Evidence
	if o.inferTypes {
		splits, err := o.Splits(ctx, in.Files, runtime.GOMAXPROCS(0))
		if err != nil {
			return nil, err
		}
		if found, err = lines.Survey(splits, func(s text.Split) ([]csvrow.Evidence, error) { return o.examine(ctx, s) }); err != nil {
			return nil, err
		}
	}
	fields := make([]types.Field, len(o.names))
	for i, name := range o.names {
		var all csvrow.Evidence
		for _, columns := range found {
			all = all.With(columns[i])
		}
		fields[i] = types.Field{Name: name, Type: o.TypeOf(all)}
	}
	return fields, nil
}

func (o *options) examine(ctx context.Context, s text.Split) ([]csvrow.Evidence, error) {
	h, err := o.readHead(ctx, s.File)
	if err != nil {
		return nil, err
	}
	positions, err := o.positions(s.File, h)
	if err != nil {
		return nil, err
	}
	columns := make([]csvrow.Evidence, len(positions))
	return columns, o.records(ctx, s, h, func(r *record) error {
		if o.header && (o.lenient || len(h.fields) > 1) && h.isRepeatedBy(r) {
			return nil // as in Spark, a repeated header gives no types
		}
		for i, at := range positions {
			if at < len(r.fields) {
				o.Observe(&columns[i], r.fields[at], h.decimalComma)
			}
		}
		return nil
	})
}
