// Package lines has what the formats that are text share: options, splits,
// estimates, batching, filters and the handling of malformed records.
//
// A format supplies a [Decoder], which fills [Rows] from the lines of a split.
// Unless the user has chosen a mode, a malformed record is an error that gives
// its file and line.
//
// Start with [Each], then scan.go.
package lines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

// ErrStop ends [Each] early, and successfully.
var ErrStop = errors.New("no more lines are wanted")

// A Fault is what is wrong with a record. [Each] adds where it is.
type Fault struct {
	Cause string
	Back  int // how many lines before the current one the record began
}

func (f *Fault) Error() string { return f.Cause }

// Faultf returns a fault in the current line.
func Faultf(format string, args ...any) *Fault { return &Fault{Cause: fmt.Sprintf(format, args...)} }

// FaultOf returns a fault in the current line, or nil if there is no cause.
func FaultOf(cause string) *Fault {
	if cause == "" {
		return nil
	}
	return &Fault{Cause: cause}
}

// At returns the error for a fault that was found at a line.
func (f *Fault) At(path string, line int) error {
	return types.Errorf("FAILED_READ_FILE.NO_HINT", "%s, line %d: %s.", path, line-f.Back, f.Cause)
}

// Whole returns the split that is all of a file.
func Whole(f vfs.File) text.Split { return text.Split{File: f, End: f.Size} }

// Each calls visit with each line of a split and what ended it. Then, if there
// is a finish, it calls that.
func Each(ctx context.Context, s text.Split, o Options, visit func(line, end string) error, finish func() error) error {
	var visitErr error
	number, err := count(ctx, s, o, func(line, end string) error {
		visitErr = visit(line, end)
		return visitErr
	})
	if err != nil && visitErr == nil {
		return o.explain(o.Tolerance.Screen(err))
	}
	if err == nil && finish != nil {
		err = finish()
	}
	if err == ErrStop {
		return nil
	}
	fault, ok := err.(*Fault)
	if !ok {
		return err
	}
	// Only a failure pays for counting the lines of earlier splits.
	earlier, err := count(ctx, text.Split{File: s.File, End: s.Start}, o, func(_, _ string) error { return nil })
	if err != nil {
		return o.explain(err)
	}
	return fault.At(s.File.Path, earlier+number)
}

// count visits lines, and returns how many it came to.
func count(ctx context.Context, s text.Split, o Options, visit func(line, end string) error) (n int, err error) {
	reading := o.reading()
	err = text.ReadLines(ctx, s, reading, func(batch []string) error {
		if n == 0 && s.Start == 0 && o.Text == (text.Options{}) && isWide(batch[0]) {
			return (&Fault{Cause: "every other byte is NUL, as in UTF-16 with no byte order mark. Set the option `" +
				o.encodingKey() + "`, for example to 'UTF-16LE'"}).At(s.File.Path, 1)
		}
		for _, line := range batch {
			end := reading.Delimiter
			if o.KeepEnds && o.Text.Delimiter == "" {
				if trimmed, isCRLF := strings.CutSuffix(line, "\r"); isCRLF {
					line, end = trimmed, "\r\n"
				}
				for i := strings.IndexByte(line, '\r'); i >= 0; i = strings.IndexByte(line, '\r') {
					n++
					if err := visit(line[:i], "\r"); err != nil {
						return err
					}
					line = line[i+1:]
				}
			}
			n++
			if err := visit(line, end); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	return n, err
}

// isWide reports whether a line looks like UTF-16, whose Latin letters are valid UTF-8 too.
func isWide(line string) bool {
	return len(line) >= 4 && (line[0] == 0) != (line[1] == 0) && (line[2] == 0) != (line[3] == 0) && 2*strings.Count(line, "\x00") >= len(line)
}

// Unpadded removes what is no part of a line of JSON or XML: the byte order mark of a file
// that was joined on, and the Ctrl-Z or NULs with which some programs end one.
func (o *Options) Unpadded(line string) string {
	if line == "" || line[0] < 0x80 && line[len(line)-1] >= ' ' || o.Text.Lenient {
		return line
	}
	return strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), "\x00\x1a")
}

func (o Options) encodingKey() string { return cmp.Or(o.EncodingKey, "encoding") }

// All returns the text of a file.
func All(ctx context.Context, f vfs.File, o Options) (string, error) {
	all, err := text.ReadAll(ctx, f, o.Text)
	return all, o.explain(o.Tolerance.Screen(err))
}

// explain replaces advice that is meant for RDD programs.
func (o Options) explain(err error) error {
	e, ok := errors.AsType[*text.LineError](err)
	if !ok {
		return err
	}
	advice := ". If its records end in something else, set the option `lineSep`"
	if e.IsUndecodable {
		advice = ". Set the option `" + o.encodingKey() + "`, for example to 'windows-1252'"
	}
	return (&Fault{Cause: e.Cause + advice}).At(e.Path, int(e.Line))
}
