package sink

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

type jsonRows struct{ zone *time.Location }

func newJSON(s Spec, o options) (Format, error) {
	f, err := newLineFormat(".json", o)
	if err != nil {
		return nil, err
	}
	f.appendRow = func(dst []byte, columns []*vec.Vector, row int) []byte {
		return append(jsonRows{s.Zone}.appendObject(dst, s.Schema, columns, row), '\n')
	}
	var keyErr error
	if err := s.checkNamed(func(t *types.Type) bool {
		if t.Kind == types.KindMap {
			// Spark would write the address of a Java object.
			if key := t.Fields[0].Type; key.Nested() || key.Kind == types.KindBinary {
				keyErr = types.Unsupported("writing a map with keys of %s as JSON", key.SQL())
			}
		}
		return t.Kind != types.KindInterval
	}); err != nil {
		return nil, err
	}
	return f, keyErr
}

// appendObject leaves out the fields that are null.
func (j jsonRows) appendObject(dst []byte, fields []types.Field, values []*vec.Vector, row int) []byte {
	dst = append(dst, '{')
	start := len(dst)
	for i, v := range values {
		if !v.IsNull(row) {
			dst = appendJSONString(separate(dst, start), []byte(fields[i].Name))
			dst = j.appendValue(append(dst, ':'), fields[i].Type, v, row)
		}
	}
	return append(dst, '}')
}

// separate appends a comma if a list that begins at start has an item.
func separate(dst []byte, start int) []byte {
	if len(dst) > start {
		return append(dst, ',')
	}
	return dst
}

func (j jsonRows) appendValue(dst []byte, t *types.Type, column *vec.Vector, row int) []byte {
	if column.IsNull(row) {
		return append(dst, "null"...)
	}
	v, i := column.Resolve(row)
	start := len(dst)
	switch {
	case t.Kind == types.KindStruct:
		return j.appendObject(dst, t.Fields, v.Children, i)
	case t.Kind == types.KindArray:
		dst = append(dst, '[')
		span := vec.Values[vec.Span](v)[i]
		for k := range span.Len {
			dst = j.appendValue(separate(dst, start+1), t.Fields[0].Type, v.Children[0], int(span.Start+k))
		}
		return append(dst, ']')
	case t.Kind == types.KindMap:
		dst = append(dst, '{')
		span := vec.Values[vec.Span](v)[i]
		for k := range span.Len {
			dst = appendJSONKey(separate(dst, start+1), v.Children[0], int(span.Start+k))
			dst = j.appendValue(append(dst, ':'), t.Fields[1].Type, v.Children[1], int(span.Start+k))
		}
		return append(dst, '}')
	case t.Kind == types.KindString:
		return appendJSONString(dst, v.Bytes(i))
	case t.Kind == types.KindBinary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes(i)), '"')
	case t.Kind == types.KindBoolean:
		return appendScalar(dst, v, i, j.zone)
	case t.Numeric():
		// NaN and the infinities, which end in letters, have to be strings.
		if number := appendScalar(dst, v, i, j.zone); number[len(number)-1] <= '9' {
			return number
		}
	}
	return append(appendScalar(append(dst, '"'), v, i, j.zone), '"')
}

// appendJSONKey writes dates, times and intervals as their numbers, as Spark does.
func appendJSONKey(dst []byte, keys *vec.Vector, i int) []byte {
	if keys.Type.Kind == types.KindString {
		return appendJSONString(dst, keys.Bytes(i))
	} else if keys.Type.Numeric() {
		return append(appendScalar(append(dst, '"'), keys, i, nil), '"')
	}
	return fmt.Appendf(dst, `"%v"`, keys.Get(i))
}

func appendJSONString(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range validText(text) {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if at := strings.IndexByte("\"\\\b\f\n\r\t", c); at >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[at])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, c)
		}
	}
	return append(dst, '"')
}
