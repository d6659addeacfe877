package xml

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

var declaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*\bencoding\s*=\s*["']([\w.:-]+)`)

// encodingOf returns the encoding that the user has chosen, or else the one that a file declares.
// A file that is valid UTF-8 is read so, as in Spark, since editors leave the declaration as it was.
// Any fault in reading is met again with the records.
func (r *reader) encodingOf(ctx context.Context, file text.Split) string {
	if r.Text.Encoding != "" || r.Text.Lenient {
		return r.Text.Encoding
	}
	var declared string
	text.ReadLines(ctx, file, text.Options{Delimiter: ">", Lenient: true}, func(tags []string) error {
		if found := declaration.FindStringSubmatch(tags[0]); found != nil {
			declared = found[1]
		}
		return lines.ErrStop
	})
	if declared == "" || strings.HasPrefix(strings.ToUpper(declared), "UTF") || (text.Options{Encoding: declared}).Validate() != nil {
		return ""
	}
	err := text.ReadLines(ctx, file, text.Options{}, func([]string) error { return ctx.Err() })
	if fault, ok := errors.AsType[*text.LineError](err); ok && fault.IsUndecodable {
		return declared
	}
	return ""
}
