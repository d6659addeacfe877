package sink

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

type csvRows struct {
	separator, null []byte
	zone            *time.Location
}

var separatorEscapes = strings.NewReplacer(`\t`, "\t", `\b`, "\b", `\f`, "\f", `\'`, "'")

func newCSV(s Spec, o options) (Format, error) {
	f, err := newLineFormat(".csv", o)
	if err != nil {
		return nil, err
	}
	separator := separatorEscapes.Replace(o.take("sep", o.take("delimiter", ",")))
	if separator == "" {
		return nil, types.Errorf("INVALID_OPTIONS", "The option `sep` must not be empty.")
	} else if strings.ContainsAny(separator, "\\\"\r\n") {
		return nil, types.Unsupported("a CSV separator with a backslash, a quote or a line's end in it")
	}
	rows := &csvRows{[]byte(separator), []byte(o.take("nullvalue", "")), s.Zone}
	f.appendRow = rows.append
	if header := o.take("header", "false"); strings.EqualFold(header, "true") {
		var names []*vec.Vector
		for _, field := range s.Schema {
			names = append(names, vec.Of(types.String, field.Name))
		}
		f.header = rows.append(nil, names, 0)
	} else if !strings.EqualFold(header, "false") {
		return nil, types.Errorf("INVALID_OPTIONS", "The option `header` must be true or false, not '%s'.", header)
	}
	return f, s.checkSchema(func(t *types.Type) bool {
		return !t.Nested() && t.Kind != types.KindNull && t.Kind != types.KindInterval
	})
}

func (c *csvRows) append(dst []byte, columns []*vec.Vector, row int) []byte {
	lineStart := len(dst)
	for i, v := range columns {
		if i > 0 {
			dst = append(dst, c.separator...)
		}
		start := len(dst)
		if v.IsNull(row) {
			dst = append(dst, trimCell(c.null)...)
		} else if dst = c.appendValue(dst, v, row); len(dst) == start {
			dst = append(dst, `""`...)
			continue
		}
		cell := dst[start:]
		isComment := i == 0 && len(cell) > 0 && cell[0] == '#'
		if isComment || slices.ContainsFunc(cell, needsQuotes) || bytes.Contains(cell, c.separator) {
			dst = appendQuotedCell(dst[:start], bytes.Clone(cell))
		}
	}
	if len(dst) == lineStart {
		return dst // Spark writes no empty lines, and so drops a row of one NULL
	}
	return append(dst, '\n')
}

func (c *csvRows) appendValue(dst []byte, v *vec.Vector, row int) []byte {
	switch values, at := v.Resolve(row); v.Type.Kind {
	case types.KindString:
		return append(dst, trimCell(validText(values.Bytes(at)))...)
	case types.KindBinary:
		return fmt.Appendf(dst, "[% X]", values.Bytes(at))
	default:
		return appendScalar(dst, values, at, c.zone)
	}
}

func trimCell(text []byte) []byte { return bytes.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

func needsQuotes(c byte) bool { return c == '"' || c == '\n' || c == '\r' }

func appendQuotedCell(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}
