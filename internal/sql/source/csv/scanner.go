package csv

import "strings"

// A dialect says how a line divides into fields.
type dialect struct {
	sep                       string
	quote, escape             string // one byte, or empty for none
	trimLeading, trimTrailing bool
}

type field struct {
	text   string
	quoted bool
}

// A scanner cuts one record into fields, a line at a time.
type scanner struct {
	dialect
	fields []field
	open   bool   // the last line ended inside quotes
	sloppy bool   // text has followed a closing quote
	value  []byte // of the quoted field so far
}

func (s *scanner) reset() { s.fields, s.open, s.sloppy = s.fields[:0], false, false }

func (s *scanner) fits(width int) bool { return !s.open && !s.sloppy && len(s.fields) == width }

// feed scans a line. Its end becomes part of a field that is left open.
func (s *scanner) feed(line, end string) {
	for more := true; more; {
		if !s.open {
			if s.trimLeading {
				line = s.skipSpace(line)
			}
			if line != "" && s.quote != "" && line[0] == s.quote[0] {
				s.open, s.value, line = true, s.value[:0], line[1:]
			}
		}
		var f field
		if s.open {
			if f.text, line = s.unquote(line); s.open {
				s.value = append(s.value, end...)
				return
			}
			f.quoted = true
		}
		text := line
		i := s.indexSep(line)
		if more = i >= 0; more {
			text, line = line[:i], line[i+len(s.sep):]
		}
		if s.trimTrailing {
			text = strings.TrimRightFunc(text, isSpace)
		}
		if !f.quoted {
			f.text = text
		} else if s.skipSpace(text) != "" {
			// As in Spark, the quotes were then only text.
			f.text, s.sloppy = s.quote+f.text+s.quote+text, true
		}
		s.fields = append(s.fields, f)
	}
}

func (s *scanner) indexSep(line string) int {
	if len(s.sep) == 1 {
		return strings.IndexByte(line, s.sep[0])
	}
	return strings.Index(line, s.sep)
}

// unquote reads up to a closing quote, and returns the field and what follows.
func (s *scanner) unquote(line string) (text, rest string) {
	from, quote := 0, s.quote[0]
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case s.escape != "" && c == s.escape[0] && i+1 < len(line) && (line[i+1] == quote || line[i+1] == c):
			s.value = append(s.value, line[from:i]...)
			i++
			from = i
		case c == quote:
			if s.open = false; from == 0 && len(s.value) == 0 {
				return line[:i], line[i+1:]
			}
			return string(append(s.value, line[from:i]...)), line[i+1:]
		}
	}
	s.value = append(s.value, line[from:]...)
	return "", ""
}

// close ends a field that is open.
func (s *scanner) close() {
	if s.open {
		s.fields, s.open = append(s.fields, field{string(s.value), true}), false
	}
}

func isSpace(c rune) bool { return c <= ' ' }

func (s *scanner) skipSpace(line string) string {
	for line != "" && line[0] <= ' ' && !strings.HasPrefix(line, s.sep) {
		line = line[1:]
	}
	return line
}
