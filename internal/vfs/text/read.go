package text

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/compression"
)

// MaxFileBytes is the most text that [ReadAll] returns, as in Spark.
const MaxFileBytes = 1<<31 - 1

// ReadLines calls emit with the lines of a split, without their delimiters, in
// batches of at most 1024. The slice is borrowed until emit returns. The strings
// may be kept, but each keeps its block of about 64 KB alive. An error from emit
// stops the reading and is returned unchanged.
func ReadLines(ctx context.Context, s Split, o Options, emit func(lines []string) error) error {
	return readLines(ctx, s, o, defaultLimits, emit)
}

func readLines(ctx context.Context, split Split, o Options, l limits, emit func([]string) error) error {
	c, err := o.charset()
	if err != nil {
		return vfs.Permanent(err)
	}
	r := &splitReader{Split: split, scanner: scanner{limits: l, delimiter: o.Delimiter, lenient: o.Lenient, charset: c}}
	var emitErr error
	r.emit = func(lines []string) error {
		emitErr = emit(lines)
		return emitErr
	}
	if split.Start >= split.End {
		return nil
	}
	var file io.Closer
	if compression.ForPath(split.File.Path) != nil {
		stream, openErr := compression.Open(ctx, split.File)
		if openErr != nil {
			return openErr
		}
		file, err = stream, r.readStream(stream)
	} else {
		raw, openErr := vfs.Open(ctx, split.File)
		if openErr != nil {
			return openErr
		}
		file, err = raw, r.readRange(raw)
	}
	if closeErr := file.Close(); closeErr != nil && emitErr == nil {
		return closeErr // a file that was rewritten explains whatever else went wrong
	}
	if fault, ok := err.(lineFault); ok {
		return fault.at(split.File.Path, r.emitted+1)
	}
	return err
}

type splitReader struct {
	Split
	scanner
}

// readStream reads a file that cannot be cut: its first split owns every line.
func (r *splitReader) readStream(stream io.Reader) error {
	if r.Start > 0 {
		return nil
	}
	decoded, c, err := decodeStream(stream, r.charset, r.lenient)
	if err != nil {
		return err
	}
	r.charset = c
	return r.scan(decoded, blockBytes)
}

func (r *splitReader) readRange(file vfs.Reader) error {
	head, err := readHead(file)
	if err != nil {
		return err
	}
	var bomBytes int
	r.charset, bomBytes = r.charset.forHead(head)
	delimiter, canCut := r.charset.rawDelimiter(r.delimiter)
	if !canCut {
		return r.readStream(io.MultiReader(bytes.NewReader(head), file))
	}
	lines := boundaries{file, r.File.Size, []byte(delimiter), max(1, r.block/16)}
	from := int64(bomBytes)
	if r.Start > 0 {
		if from, err = lines.after(r.Start, r.End); err != nil || from > r.End {
			return err
		}
	}
	// Giving up only cuts short a line that the scanner then refuses as overlong.
	to, err := lines.after(r.End, r.End+4*int64(r.line))
	if err != nil {
		return err
	}
	err = r.scan(r.charset.decode(io.NewSectionReader(file, from, to-from), r.lenient), to-from)
	if _, ok := err.(lineFault); ok {
		// Only a failure pays for counting the lines of earlier splits.
		earlier, err := countLines(io.NewSectionReader(file, 0, from), delimiter)
		if err != nil {
			return err
		}
		r.emitted += earlier
	}
	return err
}

// countLines counts the lines of r, whatever its bytes are.
func countLines(r io.Reader, delimiter string) (int64, error) {
	s := scanner{limits: defaultLimits, delimiter: delimiter, lenient: true, emit: func([]string) error { return nil }}
	err := s.scan(r, blockBytes)
	if _, ok := err.(lineFault); ok {
		return s.emitted, nil // an earlier line is overlong too: report that one
	}
	return s.emitted, err
}

func readHead(r io.Reader) ([]byte, error) {
	head := make([]byte, maxBOMBytes)
	n, err := fill(r, head)
	if err == io.EOF {
		err = nil
	}
	return head[:n], err
}

// decodeStream decodes a whole file and returns the charset that it used.
func decodeStream(r io.Reader, c charset, lenient bool) (io.Reader, charset, error) {
	head, err := readHead(r)
	c, bomBytes := c.forHead(head)
	return c.decode(io.MultiReader(bytes.NewReader(head[bomBytes:]), r), lenient), c, err
}

// ReadAll returns the text of a file, decompressed if its extension says so.
// The delimiter plays no part.
func ReadAll(ctx context.Context, f vfs.File, o Options) (string, error) {
	c, err := o.charset()
	if err != nil {
		return "", vfs.Permanent(err)
	}
	tooLarge := vfs.Permanent(fmt.Errorf("%s is too large to read whole (the limit is %d bytes); read it by lines", f.Path, MaxFileBytes))
	if f.Size > MaxFileBytes {
		return "", tooLarge
	}
	file, err := compression.Open(ctx, f)
	if err != nil {
		return "", err
	}
	var builder strings.Builder
	decoded, c, err := decodeStream(file, c, o.Lenient)
	if err == nil {
		builder.Grow(int(f.Size))
		_, err = io.CopyBuffer(&builder, io.LimitReader(decoded, MaxFileBytes+1), make([]byte, min(f.Size+512, blockBytes)))
	}
	if closeErr := file.Close(); closeErr != nil {
		return "", closeErr
	}
	switch text := builder.String(); {
	case err != nil:
		return "", err
	case len(text) > MaxFileBytes:
		return "", tooLarge
	case utf8.ValidString(text):
		return text, nil
	case o.Lenient:
		return replaceInvalid(text), nil
	default:
		// Read it again as lines, to say where the fault is.
		s := scanner{limits: limits{blockBytes, MaxFileBytes}, charset: c, emit: func([]string) error { return nil }}
		fault, _ := s.scan(strings.NewReader(text), blockBytes).(lineFault)
		return "", fault.at(f.Path, s.emitted+1)
	}
}
