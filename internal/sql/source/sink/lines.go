package sink

import (
	"bytes"
	"io"
	"time"
	"unicode/utf8"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/internal/vfs/compression"
)

const lineBufferBytes = 64 << 10

// A lineFormat has a line for each row.
type lineFormat struct {
	extension string
	codec     *compression.Codec
	header    []byte
	appendRow func(dst []byte, columns []*vec.Vector, row int) []byte // with its line's end
}

func newLineFormat(extension string, o options) (*lineFormat, error) {
	name := o.take("compression", "none")
	codec, err := compression.Named(name)
	if err != nil {
		return nil, unknownCodec(name, "gzip, bzip2, zstd, deflate, snappy, lz4 and none")
	}
	return &lineFormat{extension: extension, codec: codec}, nil
}

func (f *lineFormat) Extension() string { return f.extension + f.codec.Extension() }

func (f *lineFormat) NewWriter(w io.Writer, _ Memory) Writer {
	return &lineWriter{format: f, out: f.codec.NewWriter(w), buffer: bytes.Clone(f.header)}
}

type lineWriter struct {
	format *lineFormat
	out    io.WriteCloser
	buffer []byte
}

func (w *lineWriter) Write(b *vec.Batch) error {
	for row := range b.Len {
		if w.buffer = w.format.appendRow(w.buffer, b.Columns, row); len(w.buffer) >= lineBufferBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *lineWriter) flush() error {
	_, err := w.out.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}

func (w *lineWriter) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.out.Close()
}

func newText(s Spec, o options) (Format, error) {
	if len(s.Schema) != 1 {
		return nil, types.Errorf("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "A text file holds one column, not %d.", len(s.Schema))
	}
	f, err := newLineFormat(".txt", o)
	if err != nil {
		return nil, err
	}
	f.appendRow = func(dst []byte, columns []*vec.Vector, row int) []byte {
		if !columns[0].IsNull(row) {
			values, at := columns[0].Resolve(row)
			dst = append(dst, values.Bytes(at)...)
		}
		return append(dst, '\n')
	}
	return f, s.checkSchema(func(t *types.Type) bool { return t.Kind == types.KindString })
}

// appendScalar appends a value of a flat vector that CSV and JSON spell alike,
// which is any but a string, a binary or a nested one.
func appendScalar(dst []byte, v *vec.Vector, i int, zone *time.Location) []byte {
	switch v.Type.Kind {
	case types.KindDecimal:
		return types.AppendScientific(dst, v.Decimal(i), v.Type.Scale)
	case types.KindDouble:
		return types.AppendFloat(dst, vec.Values[float64](v)[i], 64)
	case types.KindInt, types.KindDate:
		return types.Formatter{}.AppendInteger(dst, v.Type, int64(vec.Values[int32](v)[i]))
	case types.KindLong:
		return types.Formatter{}.AppendInteger(dst, v.Type, vec.Values[int64](v)[i])
	case types.KindTimestamp:
		return appendISOTimestamp(dst, vec.Values[int64](v)[i], zone)
	case types.KindTimestampNTZ:
		return appendISOTimestamp(dst, vec.Values[int64](v)[i], nil)
	}
	return types.Formatter{}.Append(dst, v.Type, v.Get(i))
}

// appendISOTimestamp appends a time to the millisecond, and its offset if it has a zone.
func appendISOTimestamp(dst []byte, instant int64, zone *time.Location) []byte {
	offset := types.ToLocal(instant, zone) - instant
	days, micros := types.FloorDiv(instant, types.MicrosPerDay)
	carry, micros := types.FloorDiv(micros+offset, types.MicrosPerDay)
	dst = time.UnixMicro(micros).UTC().AppendFormat(types.AppendDate(dst, int32(days+carry)), "T15:04:05.000")
	switch {
	case zone == nil:
		return dst
	case offset == 0:
		return append(dst, 'Z')
	case offset < 0:
		dst, offset = append(dst, '-'), -offset
	default:
		dst = append(dst, '+')
	}
	return bytes.TrimSuffix(time.UnixMicro(offset).UTC().AppendFormat(dst, time.TimeOnly), []byte(":00"))
}

// validText puts U+FFFD for each stray byte or unfinished character, as Java does.
func validText(text []byte) (valid []byte) {
	if utf8.Valid(text) {
		return text
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		for !utf8.FullRune(text[:size]) && size < len(text) && !utf8.FullRune(text[:size+1]) {
			size++
		}
		valid, text = utf8.AppendRune(valid, r), text[size:]
	}
	return valid
}
