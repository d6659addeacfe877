// Package text cuts files into splits and reads them as lines of valid UTF-8.
//
// The splits of a file yield every line exactly once, wherever they are cut. As
// in Hadoop, a split owns the lines that start after its Start and no later than
// its End, and the split that starts at 0 also owns the first line. Input that
// cannot be decoded is a permanent error, unless the options are lenient.
//
// Start with [ReadLines]: it moves both ends of a split to line starts
// (boundary.go), decodes the bytes between them (encoding.go), and cuts the
// result into lines (scanner.go).
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Options say how bytes become lines.
type Options struct {
	Encoding  string // of files with no byte order mark; empty means UTF-8
	Delimiter string // empty means LF, CRLF or CR
	Lenient   bool   // undecodable bytes become U+FFFD, as in Spark
}

// Validate reports an encoding or delimiter that cannot be used.
func (o Options) Validate() error {
	_, err := o.charset()
	return err
}

// charset validates the options and returns the encoding that they name.
func (o Options) charset() (charset, error) {
	c, err := charsetNamed(o.Encoding)
	if err != nil {
		return c, err
	}
	// This refuses invalid UTF-8 too. Decoding adds and removes these characters.
	if strings.ContainsRune(o.Delimiter, utf8.RuneError) || strings.Contains(o.Delimiter, utf8BOM) {
		return c, fmt.Errorf("the delimiter %q must be UTF-8 text without U+FFFD or U+FEFF", o.Delimiter)
	}
	return c, nil
}
