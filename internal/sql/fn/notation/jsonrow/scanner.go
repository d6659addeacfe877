// Package jsonrow reads and writes one record of JSON.
//
// Text becomes a flat list of nodes (scanner.go), in which a [Reader] finds records
// to store in vectors (store.go) or to take a schema from (infer.go). [NewParser]
// and [Infer] put those together for single strings, and a [Writer] goes the other
// way. Files are package source/json's.
package jsonrow

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/iskra-engine/iskra/internal/sql/vec"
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
type syntax struct{ singleQuotes, nonNumbers, leadingZeros, controls, anyEscape, comments, bareNames bool }

// A scanner turns text into a flat list of nodes.
type scanner struct {
	syntax
	text    string
	at      int
	nodes   []node
	problem string // why the last call failed

	decoded     []byte // the strings that had escapes
	hasHalfPair bool   // one had half of a surrogate pair
}

func (s *scanner) reset(text string) {
	s.text, s.at = text, 0
	s.forget()
}

// forget drops the nodes, whose strings must no longer be in use.
func (s *scanner) forget() { s.nodes, s.decoded, s.hasHalfPair = s.nodes[:0], s.decoded[:0], false }

// more skips white space, and reports whether anything follows.
func (s *scanner) more() bool { return s.at < len(s.text) && s.text[s.at] > '/' || s.skipSpace() }

func (s *scanner) skipSpace() bool {
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			s.at++
		case c != '/' || !s.comments || !s.skipComment():
			return true
		}
	}
	return false
}

func (s *scanner) skipComment() (found bool) {
	rest := s.text[s.at:]
	if found = strings.HasPrefix(rest, "//"); found {
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\r' && r != '\n' })
	} else if strings.HasPrefix(rest, "/*") {
		_, rest, found = strings.Cut(rest[2:], "*/")
	}
	if found {
		s.at = len(s.text) - len(rest)
	}
	return found
}

func (s *scanner) take(c byte) bool {
	found := s.at < len(s.text) && s.text[s.at] == c || s.skipSpace() && s.text[s.at] == c
	if found {
		s.at++
	}
	return found
}

func (s *scanner) expected(what string) bool {
	if s.problem = "the JSON ends where " + what + " should be"; s.at < len(s.text) {
		c, _ := utf8.DecodeRuneInString(s.text[s.at:])
		s.problem = "the JSON has " + strconv.QuoteRune(c) + " where " + what + " should be"
		if option := s.optionFor(c, what); option != "" {
			s.problem += ", which needs the option `" + option + "`"
		}
	}
	return false
}

// optionFor names the option that would allow the character at which the scanner has stopped, if there is one.
func (s *scanner) optionFor(c rune, expected string) string {
	switch rest := s.text[s.at:]; {
	case expected == "an escape":
		if c != 'u' {
			return "allowBackslashEscapingAnyCharacter"
		}
	case expected == "a closing quote":
		return "allowUnquotedControlChars"
	case !s.comments && (strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*")):
		return "allowComments"
	case expected == "a name in quotes" && unicode.IsLetter(c):
		return "allowUnquotedFieldNames"
	case expected == "a value" && !s.leadingZeros && c == '0' && digitsEnd(rest, 0) > 1:
		return "allowNumericLeadingZeros"
	}
	return ""
}

// value appends the nodes of the next value.
func (s *scanner) value(key string, depth int) (ok bool) {
	if !s.more() {
		return s.expected("a value")
	}
	start, index := s.at, len(s.nodes)
	var k kind
	var text string
	switch c := s.text[start]; {
	case c == '"' || c == '\'' && s.singleQuotes:
		k = aString
		text, ok = s.quoted()
	case c != '{' && c != '[':
		k, ok = s.word()
		text = s.text[start:s.at]
	case depth == maxDepth:
		s.problem = "the JSON is nested more than " + strconv.Itoa(maxDepth) + " deep"
	default:
		if s.nodes = append(s.nodes, node{key: key}); c == '{' {
			k, ok = anObject, s.list('}', func() bool { return s.member(depth + 1) })
		} else {
			k, ok = anArray, s.list(']', func() bool { return s.value("", depth+1) })
		}
		n := &s.nodes[index]
		n.kind, n.end, n.text = k, int32(len(s.nodes)), s.text[start:s.at]
		return ok
	}
	s.nodes = append(s.nodes, node{})
	n := &s.nodes[index]
	n.kind, n.end, n.key, n.text = k, int32(index+1), key, text
	return ok
}

// list reads from an opening bracket to its closer.
func (s *scanner) list(closer byte, item func() bool) bool {
	if s.at++; s.take(closer) {
		return true
	}
	for item() {
		if !s.take(',') {
			return s.take(closer) || s.expected("a comma or "+string(closer))
		}
	}
	return false
}

func (s *scanner) member(depth int) bool {
	var key string
	var ok bool
	if s.at < len(s.text) && s.text[s.at] == '"' || s.skipSpace() && (s.text[s.at] == '"' || s.text[s.at] == '\'' && s.singleQuotes) {
		key, ok = s.quoted()
	} else {
		key, ok = s.bareName()
	}
	return ok && (s.take(':') || s.expected("a colon")) && s.value(key, depth)
}

func (s *scanner) bareName() (string, bool) {
	text := s.text[s.at:]
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$@#*+-", r)
	})
	if !s.bareNames || len(rest) == len(text) {
		return "", s.expected("a name in quotes")
	}
	s.at += len(text) - len(rest)
	return text[:len(text)-len(rest)], true
}

// plainEnd skips, eight at a time, bytes that are no quote, backslash or control character.
func plainEnd(text string, at int, quote byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[at : at+8]))
		if found := (((word ^ ones*uint64(quote)) - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return at
}

func (s *scanner) quoted() (string, bool) {
	quote, from := s.text[s.at], s.at+1
	start := len(s.decoded)
	for s.at = plainEnd(s.text, from, quote); s.at < len(s.text); s.at = plainEnd(s.text, s.at, quote) {
		switch c := s.text[s.at]; {
		case c == quote:
			rest := s.text[from:s.at]
			if s.at++; len(s.decoded) == start {
				return rest, true
			}
			s.decoded = append(s.decoded, rest...)
			return vec.Lend(s.decoded[start:]), true
		case c == '\\':
			s.decoded = append(s.decoded, s.text[from:s.at]...)
			r, ok := s.escape()
			if !ok {
				return "", s.expected("an escape")
			}
			s.decoded, from = utf8.AppendRune(s.decoded, r), s.at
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
				s.at, s.hasHalfPair = at, true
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

func inWord(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 26 || c == '.' || c == '-' || c == '+' }

// word reads a number, true, false or null.
func (s *scanner) word() (kind, bool) {
	text := s.text[s.at:]
	k, n := s.number(text)
	if n == 0 || n < len(text) && inWord(text[n]) {
		for n = 0; n < len(text) && inWord(text[n]); {
			n++
		}
		switch word := text[:n]; {
		case word == "null":
			k = aNull
		case word == "true" || word == "false":
			k = aBoolean
		case s.nonNumbers && isNonNumber(word):
			k = aFraction
		default:
			return aNull, s.expected("a value")
		}
	}
	s.at += n
	return k, true
}

func digitsEnd(text string, at int) int {
	for at < len(text) && text[at]-'0' < 10 {
		at++
	}
	return at
}

// number returns the length of the number that some text starts with, or zero.
func (s *scanner) number(text string) (k kind, n int) {
	start := 0
	if text[0] == '-' {
		start++
	}
	if k, n = anInteger, digitsEnd(text, start); n == start || n > start+1 && text[start] == '0' && !s.leadingZeros {
		return k, 0
	}
	if n < len(text) && text[n] == '.' {
		if k, start, n = aFraction, n+1, digitsEnd(text, n+1); n == start {
			return k, 0
		}
	}
	if n < len(text) && text[n]|0x20 == 'e' {
		if start = n + 1; start < len(text) && (text[start] == '+' || text[start] == '-') {
			start++
		}
		if k, n = aFraction, digitsEnd(text, start); n == start {
			return k, 0
		}
	}
	return k, n
}
