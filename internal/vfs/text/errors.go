package text

import (
	"fmt"
	"unicode/utf8"

	"github.com/iskra-engine/iskra/internal/vfs"
)

// A lineFault is what is wrong with the line that a scanner has stopped at.
type lineFault string

func (f lineFault) Error() string { return string(f) }

func (f lineFault) at(path string, line int64) error {
	return vfs.Permanent(fmt.Errorf("%s, line %d: %s", path, line, string(f)))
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
	return lineFault(cause + `; name the file's encoding, as in rdd.Encoding("windows-1252"), ` +
		"or set spark.iskra.files.lenient=true to read such bytes as U+FFFD")
}

func overlong(limit int) lineFault {
	return lineFault(fmt.Sprintf("the line is longer than the limit of %d bytes; "+
		"if its records end in something else, set rdd.Delimiter", limit))
}
