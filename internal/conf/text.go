package conf

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// padding is what DOS and some tools leave at the end of a file.
const padding = "\x00\x1a"

// lineEnds also drops the marks that joining files leaves at the starts of lines.
var lineEnds = strings.NewReplacer("\r\n\ufeff", "\n", "\n\ufeff", "\n", "\r\n", "\n", "\r", "\n")

// Lines returns the lines of a file that someone has typed: UTF-8, or what its byte order
// mark says, with any line ends. Only a line that starts with comment may be in another
// encoding, so any may if that is empty.
func Lines(file []byte, comment string) ([]string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(lineEnds.Replace(strings.TrimRight(string(text), padding)), "\n")
	for i, line := range lines {
		isComment := strings.HasPrefix(strings.TrimSpace(line), comment)
		if strings.Contains(line, "\x00") || !isComment && !utf8.ValidString(line) {
			return nil, fmt.Errorf("line %d: this is not UTF-8 text; save the file as UTF-8", i+1)
		}
	}
	return lines, nil
}

// ReadLines returns the [Lines] of a conf file, whose comments start with #.
func ReadLines(path string) ([]string, error) { return readLines(path, "#") }

func readLines(path, comment string) ([]string, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines, err := Lines(file, comment)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	return lines, nil
}

// NewXMLDecoder reads a file in the encoding that its byte order mark, or else its declaration, names.
func NewXMLDecoder(file []byte) *xml.Decoder {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file) // replaces instead of failing
	isMarked := len(text) != len(file)
	d := xml.NewDecoder(bytes.NewReader(bytes.TrimRight(text, padding)))
	d.CharsetReader = func(name string, r io.Reader) (io.Reader, error) {
		if isMarked || strings.HasPrefix(strings.ToUpper(name), "UTF") {
			return r, nil
		}
		charset, _ := ianaindex.IANA.Encoding(name)
		if charset == nil {
			return nil, errors.New("unknown encoding; save the file as UTF-8")
		}
		return charset.NewDecoder().Reader(r), nil
	}
	return d
}
