// Package javaregex runs regular expressions written for java.util.regex.
//
// A pattern is translated twice (translate.go): for package regexp, which takes
// linear time, and for a backtracking engine, which has all of Java's features.
// The first is used whenever it is sure to give Java's answer, and then a quicker
// matcher (direct.go) tries it first. Flags and
// character classes (class.go) are spelled out in the translation, so neither
// engine's own dialect shows through.
package javaregex

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// ErrUnsupported marks a pattern that Java may accept but that is not translated.
var ErrUnsupported = errors.New("unsupported")

// A Regexp is for one goroutine at a time.
type Regexp struct {
	direct       *direct        // may be nil
	linear       *regexp.Regexp // nil if the pattern needs backtracking
	backtracking *regexp2.Regexp
	hasLineEnd   bool // linear agrees with Java only on one line
	hasWordEdge  bool // and then only on ASCII
	matchesEmpty bool // package regexp skips an empty match that follows another match
	groups       int
	names        map[string]int

	bounds  []int // of the latest matches
	matches []Match
}

// Compile parses a pattern.
func Compile(pattern string) (*Regexp, error) {
	t, err := translate(pattern)
	if err != nil {
		return nil, err
	}
	r := &Regexp{hasLineEnd: t.hasLineEnd, hasWordEdge: t.hasWordEdge, groups: t.groups, names: t.names}
	if r.backtracking, err = regexp2.Compile(string(t.backtracking)); err != nil {
		return nil, errors.New("it is not well formed")
	}
	if tree, err := syntax.Parse(string(t.linear), syntax.Perl); err == nil && !t.needsBacktracking {
		r.linear, r.matchesEmpty = regexp.MustCompile(string(t.linear)), canBeEmpty(tree)
		r.direct = newDirect(tree, t.groups)
	}
	return r, nil
}

func canBeEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, canBeEmpty)
	case syntax.OpRepeat:
		return re.Min == 0 || canBeEmpty(re.Sub[0])
	case syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !canBeEmpty(sub) })
	}
	return true
}

// Groups returns the number of capturing groups.
func (r *Regexp) Groups() int { return r.groups }

func (r *Regexp) linearSuits(s string) bool {
	if !r.hasLineEnd && !r.hasWordEdge {
		return r.linear != nil
	}
	for i := 0; i < len(s); i++ {
		for ; i+8 <= len(s) && isPrintable(s[i:i+8]); i += 8 {
		}
		if i == len(s) {
			break
		}
		// Other line ends begin with those two bytes.
		if c := s[i]; c == '\n' || c == '\r' || c >= utf8.RuneSelf && (r.hasWordEdge || (c == 0xc2 || c == 0xe2) && endsLine(s[i:])) {
			return false
		}
	}
	return r.linear != nil
}

// isPrintable reports whether eight bytes are all ASCII, and none is a control character.
func isPrintable(eight string) bool {
	const each = 0x0101010101010101
	word := binary.LittleEndian.Uint64([]byte(eight))
	return (word|(word-' '*each))&(0x80*each) == 0
}

func endsLine(s string) bool {
	return strings.HasPrefix(s, "\u0085") || strings.HasPrefix(s, "\u2028") || strings.HasPrefix(s, "\u2029")
}

// findDirectly sets r.bounds, or else reports false.
func (r *Regexp) findDirectly(s string, n int) (done bool) {
	if r.direct != nil {
		r.bounds, done = r.direct.find(r.bounds[:0], s, n)
	}
	return done
}

// Contains reports whether some part of s matches.
func (r *Regexp) Contains(s string) (bool, error) {
	switch {
	case !r.linearSuits(s):
		return r.backtracking.MatchString(s)
	case r.findDirectly(s, 1):
		return len(r.bounds) > 0, nil
	}
	return r.linear.MatchString(s), nil
}

// A Match has the start and end in bytes of the whole and of each group, or -1
// for a group that took no part.
type Match []int

// Group returns the text of a group, or of the whole for 0.
func (m Match) Group(s string, group int) string {
	if m[2*group] < 0 {
		return ""
	}
	return s[m[2*group]:m[2*group+1]]
}

// Find returns the first n matches, or all if n is negative. They are on loan until the next search.
// As in Java, an empty one may be in the middle of a character of four bytes, between the units of its UTF-16.
func (r *Regexp) Find(s string, n int) ([]Match, error) {
	matches, err := r.findBetweenCharacters(s, n)
	for i := len(matches) - 1; i >= 0 && err == nil; i-- {
		if at := matches[i][0]; at == matches[i][1] && at+3 < len(s) && s[at] >= 0xf0 && i+1 != n {
			var found bool
			if found, err = r.matchesWithinPair(s, at); found {
				matches = slices.Insert(matches, i+1, slices.Repeat(Match{at + 2}, len(matches[i])))
			}
		}
	}
	if n >= 0 && len(matches) > n {
		matches = matches[:n]
	}
	return matches, err
}

func (r *Regexp) findBetweenCharacters(s string, n int) ([]Match, error) {
	suits := r.linearSuits(s)
	if suits && r.findDirectly(s, n) {
		r.matches = r.matches[:0]
		for m := range slices.Chunk(r.bounds, 2*r.groups+2) {
			r.matches = append(r.matches, m)
		}
		return r.matches, nil
	}
	var matches []Match
	if suits && (n == 1 || !r.matchesEmpty) {
		for _, m := range r.linear.FindAllStringSubmatchIndex(s, n) {
			matches = append(matches, m)
		}
		return matches, nil
	}
	m, err := r.backtracking.FindStringMatch(s)
	for ; m != nil && err == nil && len(matches) != n; m, err = r.backtracking.FindNextMatch(m) {
		var match Match
		for _, group := range m.Groups() {
			start, length := -1, 0
			if len(group.Captures) > 0 {
				start, length = group.ByteRange()
			}
			match = append(match, start, start+length)
		}
		matches = append(matches, match)
	}
	return matches, err
}

// matchesWithinPair looks between the halves of the character at start, as Java does next
// after an empty match there. Two private characters stand for those halves.
func (r *Regexp) matchesWithinPair(s string, start int) (bool, error) {
	const half = "\ue000"
	m, err := r.backtracking.FindStringMatchStartingAt(s[:start]+half+half+s[start+4:], start+len(half))
	if m == nil {
		return false, err
	}
	at, length := m.ByteRange()
	if at == start+len(half) && length > 0 {
		return false, fmt.Errorf("a match of half a character is %w", ErrUnsupported)
	}
	return at == start+len(half), nil
}

// Expand appends a replacement for a match in s. In it $1 and ${name} stand for
// groups, and a backslash quotes the next character.
func (r *Regexp) Expand(dst []byte, replacement, s string, m Match) ([]byte, error) {
	for rest := replacement; rest != ""; {
		c := rest[0]
		rest = rest[1:]
		switch {
		case c != '\\' && c != '$':
			dst = append(dst, c)
		case rest == "":
			return nil, fmt.Errorf("nothing follows its last %c", c)
		case c == '\\':
			dst, rest = append(dst, rest[0]), rest[1:]
		case rest[0] == '{':
			name, after, closed := strings.Cut(rest[1:], "}")
			if !closed || r.names[name] == 0 {
				return nil, fmt.Errorf("no group is named %s", name)
			}
			dst, rest = append(dst, m.Group(s, r.names[name])...), after
		default:
			group, length := groupNumber(rest, r.groups)
			if length == 0 || group > r.groups {
				return nil, fmt.Errorf("there is no group $%c", rest[0])
			}
			dst, rest = append(dst, m.Group(s, group)...), rest[length:]
		}
	}
	return dst, nil
}

// groupNumber reads one digit, and more for as long as they name a group.
func groupNumber(s string, groups int) (group, length int) {
	for ; length < len(s) && '0' <= s[length] && s[length] <= '9'; length++ {
		next := 10*group + int(s[length]-'0')
		if length > 0 && next > groups {
			break
		}
		group = next
	}
	return group, length
}
