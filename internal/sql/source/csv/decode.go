package csv

import (
	"context"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation"
	"github.com/iskra-engine/iskra/internal/sql/fn/notation/csvrow"
	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

type decoder struct{ Options files.Options }

func (d decoder) Layout() (lines.Layout, error) { return parseOptions(d.Options) }

func (*options) CheckSchema(fields []types.Field) error { return csvrow.CheckSchema(fields) }

func (d decoder) Decode(ctx context.Context, s text.Split, rows *lines.Rows) error {
	o, err := parseOptions(d.Options)
	if err != nil {
		return err
	}
	h, err := o.readHead(ctx, s.File)
	if err != nil {
		return err
	}
	variants := &csvrow.Variants{Reader: o.Reader}
	if o.IsWhole {
		return o.decodeWhole(ctx, s, h, variants, rows)
	}
	positions, err := o.positions(s.File, h)
	if err != nil {
		return err
	}
	if o.Corrupt >= 0 {
		positions = slices.Insert(positions, o.Corrupt, -1)
	}
	// Spark counts fields only if it is to read them all.
	countsFields := !o.lenient || len(slices.DeleteFunc(slices.Clone(rows.Fields), func(f int) bool { return f == o.Corrupt })) == len(o.names)
	dropsHeaders := o.header && o.Mode == notation.Unset && o.cannotHoldHeader(d.Options.Schema, positions, h)
	return o.records(ctx, s, h, func(r *record) error {
		if dropsHeaders && h.isRepeatedBy(r) {
			return nil
		}
		var fault *lines.Fault
		if len(r.fields) != h.width && countsFields {
			fault = o.checkWidth(r, h)
		}
		for i, v := range rows.Columns {
			switch at := positions[rows.Fields[i]]; {
			case at < 0:
			case at >= len(r.fields):
				v.Set(rows.Row, d.Options.Existing[d.Options.Schema[rows.Fields[i]].Name])
			case v.Type.Kind == types.KindVariant:
				if err := variants.SetField(v, rows.Row, at, r.fields[at]); err != nil {
					return err
				}
			case !o.set(v, rows.Row, r.fields[at], h):
				v.SetNull(rows.Row)
				if fault == nil {
					mismatch := notation.Mismatch{Value: r.fields[at].Text, Column: d.Options.Schema[rows.Fields[i]].Name, Type: v.Type}
					fault = &lines.Fault{Cause: mismatch.Cause(), Back: r.back}
					if h.decimalComma && mayBeGrouped(mismatch.Value) {
						fault.Cause += "; between semicolons, its mark may follow the thousands. If it is a decimal point, set the option `sep`"
					}
				}
			}
		}
		return rows.End(&o.Options, r.text, fault)
	})
}

// cannotHoldHeader reports whether a line that repeats the header is surely no data: it
// has several names, and one is in a column that is not for text.
func (o *options) cannotHoldHeader(schema []types.Field, positions []int, h *head) bool {
	for i, at := range positions {
		t := schema[i].Type
		if len(h.fields) < 2 || at < 0 || at >= len(h.fields) || t.Kind == types.KindString || t.Kind == types.KindVariant {
			continue
		}
		v := vec.New(t)
		if v.Reset(1); !o.set(v, 0, h.fields[at], h) {
			return true
		}
	}
	return false
}

// decodeWhole makes each record an object, whose keys are the file's own header.
func (o *options) decodeWhole(ctx context.Context, s text.Split, h *head, variants *csvrow.Variants, rows *lines.Rows) error {
	var names []string
	if o.header {
		names = h.names
	}
	return o.records(ctx, s, h, func(r *record) error {
		var fault *lines.Fault
		if names != nil && len(r.fields) != len(names) {
			fault = o.checkWidth(r, h)
		}
		for i, v := range rows.Columns {
			if rows.Fields[i] == o.Corrupt {
				continue
			} else if err := variants.SetRecord(v, rows.Row, r.fields, names); err != nil {
				return err
			}
		}
		return rows.End(&o.Options, r.text, fault)
	})
}

// checkWidth lets pass what loses nothing, unless the user has chosen a mode.
func (o *options) checkWidth(r *record, h *head) *lines.Fault {
	n := len(r.fields)
	if o.Mode == notation.Unset && o.splitsQuotes(r.fields) {
		return &lines.Fault{Cause: spacedQuoteCause, Back: r.back}
	}
	if o.Mode == notation.Unset && !slices.ContainsFunc(r.fields[min(n, h.width):], hasText) {
		return nil
	}
	fault := lines.FaultOf(csvrow.WrongWidth(n, h.width))
	if fault.Back = r.back; h.width == 1 {
		fault.Cause += "; if the first line is a title, remove it or set the option `comment` to its first character"
	}
	return fault
}

func (o *options) set(v *vec.Vector, row int, f csvrow.Field, h *head) bool {
	s, isNull := o.TextOf(f)
	if isNull {
		v.SetNull(row)
		return true
	}
	if h.decimalComma && (v.Type.Floating() || v.Type.Kind == types.KindDecimal) {
		if !o.inferred && mayBeGrouped(s) {
			return false
		}
		s = strings.Replace(s, ",", ".", 1)
	}
	if o.Set(v, row, s) {
		return true
	}
	if o.Mode != notation.Unset {
		return false
	}
	if s = types.Trim(s); s == "" || s == "NA" || s == "N/A" || strings.EqualFold(s, "NULL") || s == `\N` {
		v.SetNull(row)
		return true
	}
	return o.Set(v, row, s)
}

func mayBeGrouped(s string) bool {
	mark := strings.IndexAny(s, ",.")
	return mark > 0 && strings.Trim(s, "+-0123456789") == s[mark:mark+1] && csvrow.MayBeGrouped(s, s[mark:mark+1])
}
