package javaregex

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth bounds the nesting of groups and classes.
const maxDepth = 500

type flags struct{ ignoreCase, unicodeCase, unicodeClasses, multiline, dotAll, unixLines, comments bool }

type translator struct {
	rest string
	flags
	depth int
	err   error

	linear, backtracking    []byte
	needsBacktracking       bool
	hasLineEnd, hasWordEdge bool
	groups                  int
	names                   map[string]int
}

func translate(pattern string) (*translator, error) {
	t := &translator{rest: unquote(pattern), names: map[string]int{}}
	if t.sequence(); t.rest != "" {
		t.fail("a ) closes no group")
	}
	return t, t.err
}

var quotation = regexp.MustCompile(`(?s)\\Q.*?(\\E|$)|\\.`)

// unquote spells out what lies between \Q and \E.
func unquote(pattern string) string {
	return quotation.ReplaceAllStringFunc(pattern, func(s string) string {
		quoted, ok := strings.CutPrefix(s, `\Q`)
		if !ok {
			return s
		}
		var spelled []byte
		for _, c := range strings.TrimSuffix(quoted, `\E`) {
			spelled = fmt.Appendf(spelled, `\x{%x}`, c)
		}
		return string(spelled)
	})
}

// fail keeps the first error and drops the input, which ends every loop.
func (t *translator) fail(format string, args ...any) {
	t.err, t.rest = cmp.Or(t.err, fmt.Errorf(format, args...)), ""
}

func (t *translator) accept(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) next() rune {
	c, size := utf8.DecodeRuneInString(t.rest)
	if t.rest = t.rest[size:]; size == 0 {
		t.fail("it ends too soon")
	}
	return c
}

func (t *translator) until(end string) string {
	text, rest, found := strings.Cut(t.rest, end)
	if t.rest = rest; !found {
		t.fail("a %s is missing", end)
	}
	return text
}

func (t *translator) skipComments() {
	for t.comments {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.accept("#") {
			return
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
}

func (t *translator) emit(s string) {
	t.linear, t.backtracking = append(t.linear, s...), append(t.backtracking, s...)
}

func (t *translator) emitBacktracking(s string) {
	t.needsBacktracking = true
	t.emit(s)
}

func (t *translator) emitAnchor(plain, exact string) {
	t.hasLineEnd, t.hasWordEdge = t.hasLineEnd || plain == `\z`, t.hasWordEdge || plain != `\z`
	t.linear, t.backtracking = append(t.linear, plain...), append(t.backtracking, "(?:"+exact+")"...)
}

func (t *translator) descend() {
	if t.depth++; t.depth > maxDepth {
		t.fail("it is nested more than %d deep", maxDepth)
	}
}

// sequence translates up to a closing parenthesis or the end.
func (t *translator) sequence() {
	for t.skipComments(); t.rest != "" && t.rest[0] != ')'; t.skipComments() {
		if t.accept("|") {
			t.emit("|")
			continue
		}
		start := len(t.backtracking)
		t.atom()
		t.skipComments()
		t.quantifier(start)
	}
}

var repetition = regexp.MustCompile(`^([*+?]|\{\d+(,\d*)?\})`)

func (t *translator) quantifier(atomStart int) {
	count := repetition.FindString(t.rest)
	if count == "" {
		return
	}
	t.accept(count)
	t.emit(count)
	if t.accept("?") {
		t.emit("?")
	} else if t.accept("+") {
		t.backtracking = slices.Insert(t.backtracking, atomStart, []byte("(?>")...)
		t.emitBacktracking(")")
	}
}

func (t *translator) lineEnds() set {
	if t.unixLines {
		return setOf("\n\n")
	}
	return setOf("\n\n\r\r\u0085\u0085\u2028\u2029")
}

func (t *translator) atom() {
	switch c := t.next(); c {
	case '(':
		t.group()
	case '[':
		t.emit(t.class().String())
	case '.':
		if t.dotAll {
			t.emit(set{}.complement().String())
		} else {
			t.emit(t.lineEnds().complement().String())
		}
	case '^':
		if t.multiline {
			t.emitBacktracking(`(?:(?:\A|(?<=` + t.lineEnds().String() + `)` + t.notWithinCRLF() + `)(?!\z))`)
		} else {
			t.emit(`(?:\A)`)
		}
	case '$':
		t.endOfLine(t.multiline)
	case '*', '+', '?', '{':
		t.fail("a %c repeats nothing", c)
	case '\\':
		t.escape()
	default:
		t.emit(t.folded(set{{c, c}}).String())
	}
}

func (t *translator) notWithinCRLF() string {
	if t.unixLines {
		return ""
	}
	return `(?!(?<=\r)\n)`
}

func (t *translator) endOfLine(anyLine bool) {
	end := t.lineEnds().String()
	if !t.unixLines {
		end = `(?:\r\n|` + end + `)`
	}
	if !anyLine {
		end += `\z`
	}
	t.emitAnchor(`\z`, `\z|(?=`+end+`)`+t.notWithinCRLF())
}

var groupName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]*$`)

func (t *translator) group() {
	outer := t.flags
	special := slices.IndexFunc(backtrackingGroups, t.accept)
	switch {
	case special >= 0:
		t.emitBacktracking("(" + backtrackingGroups[special])
	case t.accept("?<"):
		name := t.until(">")
		if !groupName.MatchString(name) || t.names[name] != 0 {
			t.fail("a group cannot be named %q", name)
		}
		t.groups++
		t.names[name] = t.groups
		t.emit("(")
	case t.accept("?"):
		if t.setFlags() != ':' {
			return
		}
		t.emit("(?:")
	default:
		t.groups++
		t.emit("(")
	}
	t.descend()
	t.sequence()
	if !t.accept(")") {
		t.fail("a group is not closed")
	}
	t.emit(")")
	t.flags, t.depth = outer, t.depth-1
}

var backtrackingGroups = []string{"?=", "?!", "?<=", "?<!", "?>"}

// setFlags returns the character that ends them.
func (t *translator) setFlags() rune {
	for on := true; t.err == nil; {
		switch c := t.next(); c {
		case ':', ')':
			return c
		case '-':
			on = false
		case 'i':
			t.ignoreCase = on
		case 'u':
			t.unicodeCase = on
		case 'U':
			t.unicodeClasses, t.unicodeCase = on, on
		case 'm':
			t.multiline = on
		case 's':
			t.dotAll = on
		case 'd':
			t.unixLines = on
		case 'x':
			t.comments = on
		default:
			t.fail("there is no flag %c", c)
		}
	}
	return 0
}

func (t *translator) escape() {
	switch group, length := groupNumber(t.rest, t.groups); {
	case length > 0 && t.rest[0] != '0':
		t.rest = t.rest[length:]
		t.backReference(group)
	case t.accept("k<"):
		name := t.until(">")
		if t.names[name] == 0 {
			t.fail("no group is named %s", name)
		}
		t.backReference(t.names[name])
	case t.accept("X"), t.accept("b{g}"):
		t.fail("grapheme clusters are %w", ErrUnsupported)
	case t.accept("A"):
		t.emit(`(?:\A)`)
	case t.accept("z"):
		t.emit(`(?:\z)`)
	case t.accept("Z"):
		t.endOfLine(false)
	case t.accept("G"):
		t.emitBacktracking(`\G`)
	case t.accept("b"):
		t.emitAnchor(`\b`, `\b`)
	case t.accept("B"):
		t.emitAnchor(`\B`, `\B`)
	case t.accept("R"):
		t.emit(`(?:\r\n|` + asciiClasses["v"].String() + `)`)
	default:
		members, _ := t.escapedSet()
		t.emit(t.folded(members).String())
	}
}

func (t *translator) backReference(group int) {
	switch {
	case group > t.groups:
		t.emitBacktracking(`(?!)`)
	case t.ignoreCase:
		t.emitBacktracking(fmt.Sprintf(`(?i:\%d)`, group))
	default:
		t.emitBacktracking(fmt.Sprintf(`(?:\%d)`, group))
	}
}

var octal = regexp.MustCompile(`^([0-3][0-7]{2}|[0-7]{1,2})`)

// escapedRune reads the rest of an escape that began with c.
func (t *translator) escapedRune(c rune) rune {
	switch control := strings.IndexRune("tnrfae", c); {
	case control >= 0:
		return rune("\t\n\r\f\a\x1b"[control])
	case c == 'c':
		return t.next() ^ 64
	case c == '0':
		return t.code(t.take(len(octal.FindString(t.rest))), 8)
	case c == 'x' && t.accept("{"):
		return t.code(t.until("}"), 16)
	case c == 'x':
		return t.code(t.take(2), 16)
	case c == 'u':
		unit := t.code(t.take(4), 16)
		if utf16.IsSurrogate(unit) && t.accept(`\u`) {
			return utf16.DecodeRune(unit, t.code(t.take(4), 16))
		}
		return unit
	case c == 'N':
		t.fail("named characters are %w", ErrUnsupported)
	case asciiClasses["Alnum"].has(c):
		t.fail(`there is no escape \%c`, c)
	}
	return c
}

func (t *translator) take(n int) (taken string) {
	if n <= len(t.rest) {
		taken, t.rest = t.rest[:n], t.rest[n:]
	}
	return taken
}

func (t *translator) code(digits string, base int) rune {
	c, err := strconv.ParseUint(digits, base, 21)
	if err != nil || c > utf8.MaxRune {
		t.fail("%q is not the code of a character", digits)
		return 0
	}
	return rune(c)
}
