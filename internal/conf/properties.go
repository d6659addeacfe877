package conf

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

const blanks = " \t\f"

// parseProperties reads the format of java.util.Properties. The usual library
// for this imports net/http, which every application would then have to compile.
func parseProperties(text string) (map[string]string, error) {
	values := map[string]string{}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], blanks)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		for continues(line) {
			line = line[:len(line)-1]
			if i+1 < len(lines) {
				i++
				line += strings.TrimLeft(lines[i], blanks)
			}
		}
		key, rest, err := unescapeUntil(line, blanks+"=:")
		if rest = strings.TrimLeft(rest, blanks); strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":") {
			rest = strings.TrimLeft(rest[1:], blanks)
		}
		if err == nil {
			values[key], _, err = unescapeUntil(rest, "")
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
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
