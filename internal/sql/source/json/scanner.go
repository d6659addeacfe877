package json

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth is how deeply arrays and objects may nest, as in Spark.
const maxDepth = 1000

type kind uint8

const (
	aNull kind = iota
	aBoolean
	anInteger
	aFraction
	aString
	anArray
	anObject
)

// A node is one value. Those within it follow it, up to the node at end.
type node struct {
	kind kind
	end  int32
	key  string // within an object
	text string // of a string, decoded; of anything else, as it was written
}

// syntax is what is allowed beyond RFC 8259.
type syntax struct{ singleQuotes, nonNumbers, leadingZeros, controls, anyEscape bool }

// A scanner turns text into a flat list of nodes.
type scanner struct {
	syntax
	text    string
	at      int
	nodes   []node
	problem string // why the last call failed
}

func (s *scanner) reset(text string) { s.text, s.at, s.nodes = text, 0, s.nodes[:0] }

// more skips white space, and reports whether anything follows.
func (s *scanner) more() bool {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return true
		}
	}
	return false
}

func (s *scanner) take(c byte) bool {
	found := s.more() && s.text[s.at] == c
	if found {
		s.at++
	}
	return found
}

func (s *scanner) expected(what string) bool {
	if s.problem = "the JSON ends where " + what + " should be"; s.at < len(s.text) {
		c, _ := utf8.DecodeRuneInString(s.text[s.at:])
		s.problem = "the JSON has " + strconv.QuoteRune(c) + " where " + what + " should be"
	}
	return false
}

// value appends the nodes of the next value.
func (s *scanner) value(key string, depth int) (ok bool) {
	if !s.more() {
		return s.expected("a value")
	}
	start, index, n := s.at, len(s.nodes), node{key: key}
	s.nodes = append(s.nodes, n)
	switch c := s.text[start]; {
	case c == '"' || c == '\'' && s.singleQuotes:
		n.kind = aString
		n.text, ok = s.quoted()
	case (c == '{' || c == '[') && depth == maxDepth:
		s.problem = "the JSON is nested more than " + strconv.Itoa(maxDepth) + " deep"
	case c == '{':
		n.kind, ok = anObject, s.list('}', func() bool { return s.member(depth + 1) })
	case c == '[':
		n.kind, ok = anArray, s.list(']', func() bool { return s.value("", depth+1) })
	default:
		n.kind, ok = s.word()
	}
	if n.kind != aString {
		n.text = s.text[start:s.at]
	}
	n.end = int32(len(s.nodes))
	s.nodes[index] = n
	return ok
}

// list reads from an opening bracket to its closer.
func (s *scanner) list(closer byte, item func() bool) bool {
	if s.at++; s.take(closer) {
		return true
	}
	for item() {
		if s.take(closer) {
			return true
		} else if !s.take(',') {
			return s.expected("a comma or " + string(closer))
		}
	}
	return false
}

func (s *scanner) member(depth int) bool {
	if !s.more() || s.text[s.at] != '"' && (s.text[s.at] != '\'' || !s.singleQuotes) {
		return s.expected("a name in quotes")
	}
	key, ok := s.quoted()
	return ok && (s.take(':') || s.expected("a colon")) && s.value(key, depth)
}

func (s *scanner) quoted() (string, bool) {
	quote := s.text[s.at]
	s.at++
	var decoded []byte
	for from := s.at; s.at < len(s.text); {
		switch c := s.text[s.at]; {
		case c == quote:
			rest := s.text[from:s.at]
			if s.at++; decoded == nil {
				return rest, true
			}
			return string(append(decoded, rest...)), true
		case c == '\\':
			decoded = append(decoded, s.text[from:s.at]...)
			r, ok := s.escape()
			if !ok {
				return "", s.expected("an escape")
			}
			decoded, from = utf8.AppendRune(decoded, r), s.at
		case c < ' ' && !s.controls:
			return "", s.expected("a closing quote")
		default:
			s.at++
		}
	}
	return "", s.expected("a closing quote")
}

func (s *scanner) escape() (rune, bool) {
	if r, ok := s.codeUnit(); ok {
		if at := s.at; utf16.IsSurrogate(r) {
			low, _ := s.codeUnit()
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				s.at = at
			}
		}
		return r, true
	}
	s.at++
	r, size := utf8.DecodeRuneInString(s.text[s.at:])
	if i := strings.IndexRune(`"\/bfnrt`, r); i >= 0 {
		r = rune("\"\\/\b\f\n\r\t"[i])
	} else if size == 0 || r == 'u' || !s.anyEscape && (r != '\'' || !s.singleQuotes) {
		return 0, false
	}
	s.at += size
	return r, true
}

// codeUnit reads an escape such as \u00e9.
func (s *scanner) codeUnit() (rune, bool) {
	hex, ok := strings.CutPrefix(s.text[s.at:], `\u`)
	if !ok || len(hex) < 4 {
		return 0, false
	}
	unit, err := strconv.ParseUint(hex[:4], 16, 16)
	if err == nil {
		s.at += len(`\u0000`)
	}
	return rune(unit), err == nil
}

func isNonNumber(word string) bool {
	switch word {
	case "NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF":
		return true
	}
	return false
}

// word reads a number, true, false or null.
func (s *scanner) word() (kind, bool) {
	start := s.at
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	switch word := s.text[start:s.at]; {
	case word == "null":
		return aNull, true
	case word == "true" || word == "false":
		return aBoolean, true
	case s.nonNumbers && isNonNumber(word):
		return aFraction, true
	default:
		if k, ok := s.number(word); ok {
			return k, true
		}
	}
	s.at = start
	return aNull, s.expected("a value")
}

func (s *scanner) number(word string) (k kind, ok bool) {
	digits := func() int {
		n := 0
		for n < len(word) && '0' <= word[n] && word[n] <= '9' {
			n++
		}
		word = word[n:]
		return n
	}
	skip := func(a, b byte) bool {
		found := word != "" && (word[0] == a || word[0] == b)
		if found {
			word = word[1:]
		}
		return found
	}
	skip('-', '-')
	isPadded := strings.HasPrefix(word, "0") && !s.leadingZeros
	n := digits()
	k, ok = anInteger, n == 1 || n > 1 && !isPadded
	if skip('.', '.') {
		k, ok = aFraction, digits() > 0 && ok
	}
	if skip('e', 'E') {
		skip('+', '-')
		k, ok = aFraction, digits() > 0 && ok
	}
	return k, ok && word == ""
}
