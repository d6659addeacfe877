package csv

import (
	"context"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation/csvrow"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

// maxRecordBytes stops a stray quote from pulling a whole file into memory.
const maxRecordBytes = 128 << 20

const strayQuoteAdvice = "If quotes are plain text here, set the option `quote` to ''; if no record has several lines, set `multiLine` to false"

const spacedQuoteCause = "a space comes before a quote, so a separator within the quotes divides the field. " +
	"Set the option `ignoreLeadingWhiteSpace` to true, or to false if those quotes are plain text"

// splitsQuotes reports whether some fields are the pieces of one that has a space before its quote.
func (o *options) splitsQuotes(fields []csvrow.Field) bool {
	isOpen := false
	for i := 0; o.doubtsSpaces && i < len(fields); i++ {
		text := fields[i].Text
		if fields[i].Quoted || strings.Count(text, `"`)%2 == 0 {
			continue
		} else if isOpen && strings.HasSuffix(strings.TrimRight(text, " "), `"`) {
			return true
		}
		isOpen = strings.HasPrefix(strings.TrimLeft(text, " "), `"`)
	}
	return false
}

// A record is on loan until the next one.
type record struct {
	fields []csvrow.Field
	text   string
	back   int // lines before its last
}

// A joiner makes records of lines. Unless the user has chosen an escape, it reads
// quotes both as RFC 4180 does and as Spark writes them, and takes what fits.
type joiner struct {
	*options
	width         int // of a record that fits; 0 if any does
	first, second csvrow.Scanner
	pending       []byte // the lines of a record that is still open
	back          int
	number        int // of the lines that each has come to
	record        record
}

func (o *options) newJoiner(sep string, width int) *joiner {
	j := &joiner{options: o, width: width, first: csvrow.Scanner{Dialect: o.Dialect}, second: csvrow.Scanner{Dialect: o.Dialect}}
	j.first.Sep, j.second.Sep = sep, sep
	if o.guessEscape {
		j.first.Escape = o.Quote
	}
	return j
}

// add returns the record that a line completes, if any.
func (j *joiner) add(line, end string) (*record, error) {
	isStart := j.back == 0
	if isStart && j.Skips(line) {
		return nil, nil
	}
	if !j.multiLine {
		end = ""
	} else if j.lenient && j.Text.Delimiter == "" {
		end = "\n"
	}
	a, b := &j.first, &j.second
	advance(a, isStart, line, end)
	if j.guessEscape && (!isStart || a.Open || strings.IndexByte(line, '\\') >= 0) {
		advance(b, isStart, line, end)
	} else {
		b = a
	}
	// A reading that ended on an earlier line did not fit, and has no fields left.
	fits := func(s *csvrow.Scanner) bool {
		return len(s.Fields) > 0 && (s.Fits(j.width) || j.width == 0 && s.Fits(len(s.Fields)))
	}
	switch fitsA, fitsB := fits(a), fits(b); {
	case fitsA && fitsB && a != b && !slices.Equal(a.Fields, b.Fields):
		return nil, j.fault("a backslash inside quotes may be an escape or plain text. Set the option `escape` to a backslash if Spark wrote the file, or else to a double quote")
	case fitsA:
	case fitsB:
		a = b
	case j.multiLine && (a.Open && (!a.Sloppy || b.Open || b.Sloppy) || b.Open && !b.Sloppy):
		if j.pending = append(append(j.pending, line...), end...); len(j.pending) > maxRecordBytes {
			return nil, j.fault("a quote is not closed within 128 MB. " + strayQuoteAdvice)
		}
		j.back++
		return nil, nil
	case len(a.Fields) == 0 && !a.Open || a.Sloppy && !b.Sloppy && len(b.Fields) > 0:
		a = b
	}
	if (a.Sloppy || a.Open) && !isStart && !j.lenient {
		return nil, j.fault("a quote is closed only in the middle of a later field. " + strayQuoteAdvice)
	}
	return j.complete(a, line)
}

// complete returns the record that a scanner has, given its last line.
func (j *joiner) complete(s *csvrow.Scanner, line string) (*record, error) {
	s.Close()
	if cause := j.Violation(s); cause != "" {
		return nil, j.fault(cause)
	}
	j.record = record{s.Fields, line, j.back}
	if j.back > 0 {
		j.record.text = string(j.pending) + line
		j.pending, j.back = j.pending[:0], 0
	}
	return &j.record, nil
}

func advance(s *csvrow.Scanner, isStart bool, line, end string) {
	if isStart || !s.Open {
		s.Reset()
	}
	if isStart || s.Open {
		s.Feed(line, end)
	}
}

func (j *joiner) fault(cause string) error { return &lines.Fault{Cause: cause, Back: j.back} }

// finish returns what is left when the lines end, which only a lenient reader takes for a record.
func (j *joiner) finish() (*record, error) {
	if j.back == 0 {
		return nil, nil
	} else if j.lenient {
		return j.complete(&j.first, "")
	}
	return nil, &lines.Fault{Cause: "a quote is never closed. " + strayQuoteAdvice, Back: j.back - 1}
}

// records visits the data records of a split that starts outside quotes.
func (o *options) records(ctx context.Context, s text.Split, h *head, visit func(*record) error) error {
	skip := 0
	if s.Start == 0 {
		skip = h.lines
	}
	return o.newJoiner(h.sep, h.width).each(ctx, s, skip, visit)
}

// each visits the records of a split, after skipping some lines.
func (j *joiner) each(ctx context.Context, s text.Split, skip int, visit func(*record) error) error {
	pass := func(r *record, err error) error {
		if r == nil {
			return err
		}
		return visit(r)
	}
	return lines.Each(ctx, s, j.Options, func(line, end string) error {
		if j.number++; j.number <= skip {
			return nil
		}
		return pass(j.add(line, end))
	}, func() error { return pass(j.finish()) })
}
