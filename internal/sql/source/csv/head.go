package csv

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation"
	"github.com/iskra-engine/iskra/internal/sql/fn/notation/csvrow"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// headLines is how many lines are evidence of the separator.
const headLines = 8

var separators = []string{",", ";", "\t", "|"}

// A head is what the start of a file says about the rest.
type head struct {
	sep          string
	decimalComma bool
	lines        int            // before the data
	names        []string       // nil if the file has no record
	header       string         // the text of the first record
	fields       []csvrow.Field // of that
	width        int
}

// isRepeatedBy reports whether a record is the header again, as where files have been joined.
func (h *head) isRepeatedBy(r *record) bool { return strings.TrimPrefix(r.text, "\ufeff") == h.header }

// announcedBy returns the separator that Excel's first line, such as sep=;, names, or "".
// A spreadsheet that does not know that line saves it in quotes, or padded.
func announcedBy(line string) string {
	const prefix = "sep="
	if line = strings.Trim(line, `"`); len(line) <= len(prefix) || !strings.EqualFold(line[:len(prefix)], prefix) {
		return ""
	}
	rest := strings.Replace(line[len(prefix):], `\t`, "\t", 1)
	if rest[0] >= utf8.RuneSelf || strings.Trim(rest[1:], rest[:1]+`" `) != "" {
		return ""
	}
	return rest[:1]
}

func (o *options) readHead(ctx context.Context, f vfs.File) (*head, error) {
	h := &head{sep: o.Sep}
	if o.guessSep {
		h.sep = ""
		if err := o.findSeparator(ctx, f, h); err != nil {
			return nil, err
		}
		h.decimalComma = h.sep == ";"
	}
	var first [][]csvrow.Field
	j, wanted := o.newJoiner(h.sep, 0), 1
	err := j.each(ctx, lines.Whole(f), h.lines, func(r *record) error {
		if j.number == 1 && !o.lenient && announcedBy(r.text) == h.sep {
			h.lines = 1
			return nil
		}
		if first = append(first, slices.Clone(r.fields)); len(first) == 1 {
			if h.fields = first[0]; o.Mode == notation.Unset && o.splitsQuotes(r.fields) {
				return &lines.Fault{Cause: spacedQuoteCause, Back: r.back}
			}
			if h.names, h.header = o.NamesOf(r.fields, o.header), r.text; o.header {
				h.lines = j.number
			}
			if o.header && o.inferred && o.Mode == notation.Unset && mayBeTitle(r.fields) {
				wanted, j.width = headLines, len(r.fields)
			}
		}
		if len(first) == wanted {
			return lines.ErrStop
		}
		return nil
	})
	if err == nil && wanted > 1 && isTitle(first[0], first[1:]) {
		err = lines.Faultf("this looks like a title above the header. Remove it, or set the option `comment` to its first character, or `mode` to read it as the header").At(f.Path, h.lines)
	}
	if h.width = len(o.names); o.names == nil {
		h.width = len(h.names)
	}
	return h, err
}

func (o *options) findSeparator(ctx context.Context, f vfs.File, h *head) error {
	var sample []string
	number, first := 0, 0
	err := lines.Each(ctx, lines.Whole(f), o.Options, func(line, _ string) error {
		number++
		if sep := announcedBy(line); sep != "" && number == 1 {
			h.sep, h.lines = sep, 1
			return lines.ErrStop
		}
		if !o.Skips(line) {
			if sample = append(sample, line); len(sample) == 1 {
				first = number
			}
		}
		if len(sample) == headLines {
			return lines.ErrStop
		}
		return nil
	}, nil)
	if err != nil || h.sep != "" {
		return err
	}
	h.sep = ","
	if len(sample) == 0 || !o.inferred && !o.IsWhole && o.widthOf(sample[:1], ",") == len(o.names) && (len(o.names) == 1 || !o.header) {
		return nil
	}
	if o.header {
		dividing := func(evidence []string) []string {
			return slices.DeleteFunc(slices.Clone(separators), func(sep string) bool { return o.widthOf(evidence, sep) < 2 })
		}
		found := dividing(sample)
		if len(found) > 1 && len(sample) > 1 {
			return lines.Faultf("the fields may be separated by %q or by %q. Set the option `sep`", found[0], found[1]).At(f.Path, first)
		}
		if found = append(found, dividing(sample[:1])...); len(found) > 0 {
			h.sep = found[0]
			return nil
		}
		sample = sample[1:]
	}
	for _, sep := range []string{";", "\t"} {
		if width := o.widthOf(sample, sep); width > 1 && width >= o.widthOf(sample, ",") {
			return lines.Faultf("the fields seem to be separated by %q, but this line is no header that shows it. Set the option `sep`, and remove any title above the header", sep).At(f.Path, first)
		}
	}
	return nil
}

// widthOf returns the number of fields that all the lines have, or 0.
func (o *options) widthOf(sample []string, sep string) (width int) {
	s := o.newJoiner(sep, 0).first
	for i, line := range sample {
		s.Reset()
		s.Feed(line, "")
		if s.Close(); s.Sloppy || i > 0 && len(s.Fields) != width {
			return 0
		}
		width = len(s.Fields)
	}
	return width
}

// positions returns where in a file's records each of the options' names is.
func (o *options) positions(f vfs.File, h *head) ([]int, error) {
	at := make([]int, len(o.names))
	for i := range at {
		at[i] = i
	}
	names := slices.DeleteFunc(slices.Clone(h.names), func(name string) bool { return name == o.CorruptColumn && o.Corrupt >= 0 })
	if !o.header || h.names == nil || o.byPosition || !o.inferred && !o.checkNames || slices.EqualFunc(names, o.names, strings.EqualFold) {
		return at, nil
	}
	for i, name := range o.names {
		at[i] = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
	if o.checkNames || len(names) != len(at) || slices.Contains(at, -1) {
		return nil, lines.Faultf("the header has the columns %q, but the table has %q. To match them by position, set the option `enforceSchema` to true", names, o.names).At(f.Path, h.lines)
	}
	return at, nil
}
