package conf

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// blanks are Java's, and the look-alikes that come with text from a web page or a word processor.
const blanks = " \t\f\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"

// An entry is a property as it is written.
type entry struct {
	parts []string // its lines, without their indents and the backslashes that join them
	key   string
	raw   string // the value, with its escapes
}

// value trims as Spark does. An escaped line break stays: it is deliberate, such as a delimiter.
func (e entry) value() (string, error) {
	value, _, err := unescapeUntil(trimEnd(e.raw), "")
	return strings.Trim(value, " \t\f"), err
}

// trimEnd removes the blanks that are not escaped.
func trimEnd(raw string) string {
	if trimmed := strings.TrimRight(raw, blanks); !continues(trimmed) {
		return trimmed
	}
	return raw
}

// parseProperties reads the format of java.util.Properties, and has valueOf interpret each entry. The
// usual library for this imports net/http, which every application would then have to compile.
func parseProperties(lines []string, valueOf func(entry) (string, error)) (map[string]string, error) {
	values := map[string]string{}
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], blanks)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		e, first := entry{}, i+1
		for continues(line) {
			e.parts, line = append(e.parts, line[:len(line)-1]), ""
			if i++; i < len(lines) {
				line = strings.TrimLeft(lines[i], blanks)
			}
		}
		e.parts = append(e.parts, line)
		key, rest, err := unescapeUntil(strings.Join(e.parts, ""), blanks+"=:")
		if rest = strings.TrimLeft(rest, blanks); strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":") {
			rest = strings.TrimLeft(rest[1:], blanks)
		}
		if e.key, e.raw = key, rest; err == nil {
			values[key], err = valueOf(e)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", first, err)
		}
	}
	return values, nil
}

// continues reports whether line ends in a backslash that is not itself escaped.
func continues(line string) bool {
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

// unescapeUntil decodes text, which must not continue, up to an unescaped stop.
func unescapeUntil(text, stops string) (decoded, rest string, err error) {
	var units []uint16 // as in Java, two \u escapes may make one character
	for runes := []rune(text); len(runes) > 0; runes = runes[1:] {
		r := runes[0]
		if strings.ContainsRune(stops, r) {
			rest = string(runes)
			break
		}
		if r == '\\' {
			runes = runes[1:]
			r = runes[0]
			if i := strings.IndexRune("tnrf", r); i >= 0 {
				r = rune("\t\n\r\f"[i])
			} else if r == 'u' {
				unit, err := strconv.ParseUint(string(runes[1:min(5, len(runes))]), 16, 16)
				if err != nil || len(runes) < 5 {
					return "", "", errors.New(`\u needs four hexadecimal digits; write a backslash as \\`)
				}
				units, runes = append(units, uint16(unit)), runes[4:]
				continue
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units)), rest, nil
}
