package json

import (
	"context"
	"encoding/base64"
	"slices"
	"strconv"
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
	var fields []types.Field
	var columns []*vec.Vector
	for i, field := range rows.Fields {
		if field != o.Corrupt {
			fields, columns = append(fields, d.Options.Schema[field]), append(columns, rows.Columns[i])
		}
	}
	w := writer{scanner: scanner{syntax: o.syntax}, values: o.values, emptyIsFault: o.Mode != lines.Unset}
	return o.records(ctx, s, &w.scanner, func(object int32, text string, fault *lines.Fault) error {
		if w.fault = fault; fault == nil {
			w.setFields(columns, fields, rows.Row, object)
		} else {
			for _, v := range columns {
				v.SetNull(rows.Row)
			}
		}
		return rows.End(&o.Options, text, w.fault)
	})
}

// A writer stores nodes in vectors. A value that does not fit is NULL, and a fault.
type writer struct {
	scanner
	values       *lines.Values
	emptyIsFault bool
	fault        *lines.Fault // the record's first
	found        []int32      // a stack: the node of each field of the objects being stored
}

func (w *writer) setFields(columns []*vec.Vector, fields []types.Field, row int, object int32) {
	base := len(w.found)
	w.found = slices.Grow(w.found, len(fields))[:base+len(fields)]
	clear(w.found[base:])
	// Members tend to come in the order of the fields, so each search starts after the last match.
	next := 0
	for i := object + 1; i < w.nodes[object].end; i = w.nodes[i].end {
		for range fields {
			at := next
			if next++; next == len(fields) {
				next = 0
			}
			if fields[at].Name == w.nodes[i].key {
				w.found[base+at] = i
				break
			}
		}
	}
	for at, v := range columns {
		if i := w.found[base+at]; i == 0 {
			v.SetNull(row)
		} else {
			w.set(v, row, i, fields[at].Name)
		}
	}
	w.found = w.found[:base]
}

func (w *writer) set(v *vec.Vector, row int, i int32, name string) {
	n, t := &w.nodes[i], v.Type
	switch {
	case n.kind == aNull:
		v.SetNull(row)
	case n.kind == anObject && t.Kind == types.KindStruct:
		w.setFields(v.Children, t.Fields, row, i)
	case n.kind == anArray && t.Kind == types.KindArray, n.kind == anObject && t.Kind == types.KindMap:
		elements := v.Children[len(v.Children)-1]
		start := elements.Len
		for j := i + 1; j < n.end; j = w.nodes[j].end {
			if t.Kind == types.KindMap {
				v.Children[0].Add(w.nodes[j].key)
			}
			elements.Grow(1)
			w.set(elements, elements.Len-1, j, name)
		}
		vec.Values[vec.Span](v)[row] = vec.Span{Start: int32(start), Len: int32(elements.Len - start)}
	case !w.setScalar(v, row, n):
		v.SetNull(row)
		// Inference takes an empty string for NULL, so only a chosen mode counts it as malformed.
		if w.fault == nil && (n.text != "" || w.emptyIsFault) {
			w.fault = lines.Mismatch(n.text, name, t)
		}
	}
}

func (w *writer) setScalar(v *vec.Vector, row int, n *node) (ok bool) {
	s := n.text
	switch t := v.Type; {
	case t.Kind == types.KindString:
		ok = true
	case t.Kind == types.KindBoolean:
		ok = n.kind == aBoolean
	case t.Integral():
		ok = n.kind == anInteger
	case t.Floating():
		ok = n.kind == anInteger || n.kind == aFraction || w.nonNumbers && isNonNumber(s)
	case t.Kind == types.KindDecimal:
		ok = n.kind == anInteger || n.kind == aFraction || n.kind == aString
	case t.Kind == types.KindBinary && n.kind == aString:
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(s))
		s, ok = string(decoded), err == nil
	case t.Kind == types.KindTimestamp && n.kind == anInteger:
		seconds, err := strconv.ParseInt(s, 10, 64)
		vec.Values[int64](v)[row], ok = types.Product(seconds, types.MicrosPerSecond).Int64()
		return ok && err == nil
	default:
		ok = n.kind == aString
	}
	return ok && w.values.Set(v, row, s)
}
