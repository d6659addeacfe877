package javaregex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

type span struct{ first, last rune }

// A set of characters has its spans in order, and none touch.
type set []span

// setOf takes the first and last character of each span.
func setOf(pairs string) (s set) {
	for pair := range slices.Chunk([]rune(pairs), 2) {
		s = append(s, span{pair[0], pair[1]})
	}
	return s.union(nil)
}

func setOfTables(tables ...*unicode.RangeTable) (s set) {
	add := func(first, last, stride rune) {
		if stride == 1 {
			s = append(s, span{first, last})
			return
		}
		for c := first; c <= last; c += stride {
			s = append(s, span{c, c})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s.union(nil)
}

func (s set) has(c rune) bool {
	return slices.ContainsFunc(s, func(r span) bool { return r.first <= c && c <= r.last })
}

func (s set) union(other set) (merged set) {
	all := slices.Concat(s, other)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	for _, r := range all {
		if n := len(merged); n > 0 && r.first <= merged[n-1].last+1 {
			merged[n-1].last = max(merged[n-1].last, r.last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s set) complement() (gaps set) {
	var next rune
	for _, r := range append(slices.Clip(s), span{unicode.MaxRune + 1, 0}) {
		if next < r.first {
			gaps = append(gaps, span{next, r.first - 1})
		}
		next = r.last + 1
	}
	return gaps
}

func (s set) intersect(other set) set { return s.complement().union(other.complement()).complement() }

// String returns the set in a syntax that both engines read.
func (s set) String() string {
	switch {
	case len(s) == 0:
		return `[^\x{0}-\x{10ffff}]`
	case len(s) == 1 && s[0].first == s[0].last:
		return fmt.Sprintf(`\x{%x}`, s[0].first)
	}
	text := []byte{'['}
	for _, r := range s {
		text = fmt.Appendf(text, `\x{%x}-\x{%x}`, r.first, r.last)
	}
	return string(text) + "]"
}

// folded adds the other cases of each member, if case is being ignored.
func (t *translator) folded(s set) set {
	if !t.ignoreCase {
		return s
	}
	limit := rune(unicode.MaxASCII)
	if t.unicodeCase {
		limit = rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)
	}
	var others set
	for _, r := range s {
		for c := r.first; c <= min(r.last, limit); c++ {
			for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
				if other <= limit {
					others = append(others, span{other, other})
				}
			}
		}
	}
	return s.union(others)
}

// class reads what follows a [.
func (t *translator) class() set {
	t.descend()
	negated := t.accept("^")
	all, members := set{}.complement(), set{}
	for first := true; t.err == nil; first = false {
		switch t.skipComments(); {
		case !first && t.accept("]"):
			t.depth--
			if all = all.intersect(members); negated {
				return all.complement()
			}
			return all
		case t.accept("["):
			members = members.union(t.class())
		case t.accept("&&"):
			if !first && !strings.HasPrefix(t.rest, "]") {
				all, members = all.intersect(members), nil
			}
		default:
			members = members.union(t.folded(t.classRange()))
		}
	}
	return nil
}

func (t *translator) classRange() set {
	from, single := t.classMember()
	if !single || strings.HasPrefix(t.rest, "-]") || strings.HasPrefix(t.rest, "-[") || !t.accept("-") {
		return from
	}
	to, single := t.classMember()
	if !single || to[0].last < from[0].first {
		t.fail("a range of characters runs backwards")
		return nil
	}
	return set{{from[0].first, to[0].last}}
}

func (t *translator) classMember() (s set, single bool) {
	if t.accept(`\`) {
		return t.escapedSet()
	}
	c := t.next()
	return set{{c, c}}, true
}

// escapedSet reads what follows a backslash.
func (t *translator) escapedSet() (s set, single bool) {
	c := t.next()
	switch {
	case strings.ContainsRune("dswhvDSWHV", c):
		s = t.named(string(unicode.ToLower(c)))
	case (c == 'p' || c == 'P') && t.accept("{"):
		s = t.named(t.until("}"))
	case c == 'p' || c == 'P':
		s = t.named(string(t.next()))
	default:
		c = t.escapedRune(c)
		return set{{c, c}}, true
	}
	if unicode.IsUpper(c) {
		return t.folded(s).complement(), false
	}
	return s, false
}

var asciiClasses = map[string]set{
	"d": setOf("09"), "s": setOf("\t\r  "), "w": setOf("09AZaz__"),
	"h":     setOf("  \t\t\u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000"),
	"v":     setOf("\n\r\u0085\u0085\u2028\u2029"),
	"Lower": setOf("az"), "Upper": setOf("AZ"), "Alpha": setOf("azAZ"), "Digit": setOf("09"), "Alnum": setOf("azAZ09"),
	"ASCII": setOf("\x00\x7f"), "Punct": setOf("!/:@[`{~"), "Graph": setOf("!~"), "Print": setOf(" ~"),
	"Blank": setOf("  \t\t"), "Cntrl": setOf("\x00\x1f\x7f\x7f"), "XDigit": setOf("09afAF"), "Space": setOf("\t\r  "),
}

func (t *translator) named(name string) set {
	tables := unicodeTables(name)
	if s, ok := asciiClasses[name]; ok && (!t.unicodeClasses || tables == nil) {
		return s
	}
	if tables == nil {
		t.fail("the class %s is unknown or %w", name, ErrUnsupported)
	}
	return setOfTables(tables...)
}

func unicodeTables(name string) []*unicode.RangeTable {
	for _, prefix := range []string{"Is", "java", "gc=", "general_category=", "sc=", "script="} {
		name = strings.TrimPrefix(name, prefix)
	}
	if table := unicode.Categories[name]; table != nil {
		return []*unicode.RangeTable{table}
	}
	alphabetic := []*unicode.RangeTable{unicode.L, unicode.Nl, unicode.Other_Alphabetic}
	switch strings.ToLower(name) {
	case "alpha", "alphabetic":
		return alphabetic
	case "alnum":
		return append(alphabetic, unicode.Nd)
	case "w":
		return append(alphabetic, unicode.Nd, unicode.M, unicode.Pc, unicode.Join_Control)
	case "letter":
		return []*unicode.RangeTable{unicode.L}
	case "letterordigit":
		return []*unicode.RangeTable{unicode.L, unicode.Nd}
	case "d", "digit":
		return []*unicode.RangeTable{unicode.Nd}
	case "lower", "lowercase":
		return []*unicode.RangeTable{unicode.Ll, unicode.Other_Lowercase}
	case "upper", "uppercase":
		return []*unicode.RangeTable{unicode.Lu, unicode.Other_Uppercase}
	case "punct", "punctuation":
		return []*unicode.RangeTable{unicode.P}
	case "s", "space", "white_space":
		return []*unicode.RangeTable{unicode.White_Space}
	case "ideographic":
		return []*unicode.RangeTable{unicode.Ideographic}
	}
	for script, table := range unicode.Scripts {
		if strings.EqualFold(script, name) {
			return []*unicode.RangeTable{table}
		}
	}
	return nil
}
