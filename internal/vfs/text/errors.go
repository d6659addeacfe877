package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/iskra-engine/iskra/internal/vfs"
)

// A LineError says that a line of a file cannot be read. Its text has advice for
// RDD programs, which other callers replace with their own.
type LineError struct {
	Path string
	Line int64
	lineFault
}

func (e *LineError) Error() string {
	advice := "if its records end in something else, set rdd.Delimiter"
	if e.IsUndecodable {
		advice = `name the file's encoding, as in rdd.Encoding("windows-1252"), ` +
			"or set spark.iskra.files.lenient=true to read such bytes as U+FFFD"
	}
	return fmt.Sprintf("%s, line %d: %s; %s", e.Path, e.Line, e.Cause, advice)
}

// A lineFault is what is wrong with the line that a scanner has stopped at.
type lineFault struct {
	Cause         string
	IsUndecodable bool // or else it is too long
}

func (f lineFault) Error() string { return f.Cause }

func (f lineFault) at(path string, line int64) error {
	return vfs.Permanent(&LineError{path, line, f})
}

// binaryKinds are what people give in place of text, by their first bytes.
var binaryKinds = map[string]string{
	"PK\x03\x04": "a zip archive or an Excel workbook", "\xd0\xcf\x11\xe0": "an Excel workbook", "\x1f\x8b": "gzip without the extension .gz", "PAR1": "Parquet",
}

// undecodable describes a line, decoded from c, that is not valid UTF-8.
func undecodable(line string, c charset) lineFault {
	column, offset := 1, 0
	for offset < len(line) {
		r, size := utf8.DecodeRuneInString(line[offset:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		column, offset = column+1, offset+size
	}
	cause := fmt.Sprintf("the bytes at column %d are not valid %s", column, c.name)
	if c.encoding == nil {
		cause = fmt.Sprintf("byte 0x%02X at column %d is not valid UTF-8", line[offset], column)
	}
	for start, kind := range binaryKinds {
		if strings.HasPrefix(line, start) {
			cause += ", and the file seems to be " + kind + " rather than text"
		}
	}
	return lineFault{cause, true}
}

func overlong(limit int) lineFault {
	return lineFault{Cause: fmt.Sprintf("the line is longer than the limit of %d bytes", limit)}
}
