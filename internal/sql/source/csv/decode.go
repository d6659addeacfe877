package csv

import (
	"context"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

type decoder struct{ Options files.Options }

func (d decoder) Decode(ctx context.Context, s text.Split, rows *lines.Rows) error {
	o, err := parseOptions(d.Options)
	if err != nil {
		return err
	}
	h, err := o.readHead(ctx, s.File)
	if err != nil {
		return err
	}
	positions, err := o.positions(s.File, h)
	if err != nil {
		return err
	}
	if o.Corrupt >= 0 {
		positions = slices.Insert(positions, o.Corrupt, -1)
	}
	return o.records(ctx, s, h, func(r *record) error {
		fault := o.checkWidth(r, h)
		for i, v := range rows.Columns {
			switch at := positions[rows.Fields[i]]; {
			case at < 0:
			case at >= len(r.fields):
				v.SetNull(rows.Row)
			case !o.set(v, rows.Row, r.fields[at], h):
				v.SetNull(rows.Row)
				if fault == nil {
					fault = lines.Mismatch(r.fields[at].text, d.Options.Schema[rows.Fields[i]].Name, v.Type)
					fault.Back = r.back
				}
			}
		}
		return rows.End(&o.Options, r.text, fault)
	})
}

// checkWidth lets pass what loses nothing, unless the user has chosen a mode.
func (o *options) checkWidth(r *record, h *head) *lines.Fault {
	n := len(r.fields)
	if n == h.width || o.Mode == lines.Unset && !slices.ContainsFunc(r.fields[min(n, h.width):], func(f field) bool { return f.text != "" }) {
		return nil
	}
	fault := lines.Faultf("the record has %d fields, but the table has %d columns", n, h.width)
	if fault.Back = r.back; h.width == 1 {
		fault.Cause += "; if the first line is a title, remove it or set the option `comment` to its first character"
	}
	return fault
}

// textOf returns the text of a field, unless it is NULL.
func (o *options) textOf(f field) (s string, isNull bool) {
	if f.text == "" && f.quoted {
		return o.empty, o.empty == o.null
	}
	return f.text, f.text == "" || f.text == o.null
}

func (o *options) set(v *vec.Vector, row int, f field, h *head) bool {
	s, isNull := o.textOf(f)
	if isNull {
		v.SetNull(row)
		return true
	}
	if v.Type.Floating() && len(o.specials) > 0 && o.specials[s] != "" {
		s = o.specials[s]
	}
	if h.decimalComma && (v.Type.Floating() || v.Type.Kind == types.KindDecimal) {
		if !o.inferred && mayBeGrouped(s) {
			return false
		}
		s = strings.Replace(s, ",", ".", 1)
	}
	if o.values.Set(v, row, s) {
		return true
	}
	if o.Mode != lines.Unset {
		return false
	}
	if s = types.Trim(s); s == "" || s == "NA" || s == "N/A" || strings.EqualFold(s, "NULL") || s == `\N` {
		v.SetNull(row)
		return true
	}
	return o.values.Set(v, row, s)
}
