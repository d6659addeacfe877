package csv

import (
	"context"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

// maxRecordBytes stops a stray quote from pulling a whole file into memory.
const maxRecordBytes = 128 << 20

const strayQuoteAdvice = "If quotes are plain text here, set the option `quote` to ''; if no record has several lines, set `multiLine` to false"

// A record is on loan until the next one.
type record struct {
	fields []field
	text   string
	back   int // lines before its last
}

// A joiner makes records of lines. Unless the user has chosen an escape, it reads
// quotes both as RFC 4180 does and as Spark writes them, and takes what fits.
type joiner struct {
	*options
	width         int // of a record that fits; 0 if any does
	first, second scanner
	pending       []byte // the lines of a record that is still open
	back          int
	record        record
}

func (o *options) newJoiner(sep string, width int) *joiner {
	j := &joiner{options: o, width: width, first: scanner{dialect: o.dialect}, second: scanner{dialect: o.dialect}}
	j.first.sep, j.second.sep = sep, sep
	if o.guessEscape {
		j.first.escape = o.quote
	}
	return j
}

func (o *options) skips(line string) bool {
	return lines.IsBlank(line) || o.comment != "" && line[0] == o.comment[0]
}

// add returns the record that a line completes, if any.
func (j *joiner) add(line, end string) (*record, error) {
	isStart := j.back == 0
	if isStart && j.skips(line) {
		return nil, nil
	}
	if !j.multiLine {
		end = ""
	}
	a, b := &j.first, &j.second
	advance(a, isStart, line, end)
	if j.guessEscape && (!isStart || a.open || strings.Contains(line, `\`)) {
		advance(b, isStart, line, end)
	} else {
		b = a
	}
	// A reading that ended on an earlier line did not fit, and has no fields left.
	fits := func(s *scanner) bool {
		return len(s.fields) > 0 && (s.fits(j.width) || j.width == 0 && s.fits(len(s.fields)))
	}
	switch fitsA, fitsB := fits(a), fits(b); {
	case fitsA && fitsB && a != b && !slices.Equal(a.fields, b.fields):
		return nil, j.fault("a backslash inside quotes may be an escape or plain text. Set the option `escape` to a backslash if Spark wrote the file, or else to a double quote")
	case fitsA:
	case fitsB:
		a = b
	case j.multiLine && (a.open && (!a.sloppy || b.open || b.sloppy) || b.open && !b.sloppy):
		if j.pending = append(append(j.pending, line...), end...); len(j.pending) > maxRecordBytes {
			return nil, j.fault("a quote is not closed within 128 MB. " + strayQuoteAdvice)
		}
		j.back++
		return nil, nil
	case len(a.fields) == 0 && !a.open || a.sloppy && !b.sloppy && len(b.fields) > 0:
		a = b
	}
	if (a.sloppy || a.open) && !isStart {
		return nil, j.fault("a quote is closed only in the middle of a later field. " + strayQuoteAdvice)
	}
	a.close()
	j.record = record{a.fields, line, j.back}
	if !isStart {
		j.record.text = string(j.pending) + line
		j.pending, j.back = j.pending[:0], 0
	}
	return &j.record, nil
}

func advance(s *scanner, isStart bool, line, end string) {
	if isStart || !s.open {
		s.reset()
	}
	if isStart || s.open {
		s.feed(line, end)
	}
}

func (j *joiner) fault(cause string) error { return &lines.Fault{Cause: cause, Back: j.back} }

func (j *joiner) finish() error {
	if j.back == 0 {
		return nil
	}
	return &lines.Fault{Cause: "a quote is never closed. " + strayQuoteAdvice, Back: j.back - 1}
}

// records visits the data records of a split that starts outside quotes.
func (o *options) records(ctx context.Context, s text.Split, h *head, visit func(*record) error) error {
	j, skip := o.newJoiner(h.sep, h.width), 0
	if s.Start == 0 {
		skip = h.lines
	}
	return lines.Each(ctx, s, o.Options, func(line, end string) error {
		if skip > 0 {
			skip--
			return nil
		}
		r, err := j.add(line, end)
		if r == nil {
			return err
		}
		return visit(r)
	}, j.finish)
}
