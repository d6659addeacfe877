package fn

import (
	"encoding/binary"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

func init() {
	Register(
		define("upper(str) - str in upper case.", returning(types.String, UnaryText(appendUpper), aString), "upper('Spark 4')", "ucase('straße я')", "upper(NULL)").alias("ucase"),
		define("lower(str) - str in lower case.", returning(types.String, UnaryText(appendLower), aString), "lower('Spark 4')", "lcase('ΟΔΟΣ İ')", "lower('')").alias("lcase"),
		define("initcap(str) - str in lower case, but for the first letter after each space.", returning(types.String, UnaryText(appendInitcap), aString),
			"initcap('sPark  sql-shell')", "initcap('ящик ǆ ßa')"),
	)
}

// A letterCase is how to change text to upper, lower or title case.
type letterCase struct {
	first byte // of the ASCII letters that change
	to    int  // as for unicode.To
	caser func(language.Tag, ...cases.Option) cases.Caser
}

var (
	appendUpper = letterCase{'a', unicode.UpperCase, cases.Upper}.append
	appendLower = letterCase{'A', unicode.LowerCase, cases.Lower}.append
	appendTitle = letterCase{'a', unicode.TitleCase, cases.Title}.append
)

// AppendLower appends s in lower case, as Java has it in most locales.
func AppendLower(dst []byte, s string) []byte { return appendLower(dst, s) }

func (l letterCase) append(dst []byte, s string) []byte {
	start := len(dst)
	dst = append(dst, s...)
	rest := dst[start:]
	for ; len(rest) >= 8; rest = rest[8:] {
		eight := binary.LittleEndian.Uint64(rest)
		if eight&HighBits != 0 {
			return l.appendBeyondASCII(dst[:start], s)
		}
		binary.LittleEndian.PutUint64(rest, FlipCase(eight, l.first))
	}
	for i, c := range rest {
		if c >= utf8.RuneSelf {
			return l.appendBeyondASCII(dst[:start], s)
		}
		if c-l.first < 26 {
			rest[i] = c ^ 0x20
		}
	}
	return dst
}

// HighBits are clear in eight characters of ASCII.
const HighBits = 0x8080808080808080

// FlipCase changes the letters from first, which is 'a' or 'A', among eight characters of ASCII.
func FlipCase(eight uint64, first byte) uint64 {
	const each = HighBits >> 7
	fromFirst := eight + uint64(0x80-first)*each
	pastLast := fromFirst - 26*each
	return eight ^ fromFirst&^pastLast&HighBits>>2
}

func (l letterCase) appendBeyondASCII(dst []byte, s string) []byte {
	start, common := len(dst), &commonCases()[l.to]
	for _, c := range s {
		switch {
		case int(c) < len(common) && common[c] != 0:
			c = rune(common[c])
		case 0x2E80 <= c && c < 0xA640: // Chinese and Japanese have no case
		case c >= utf8.RuneSelf && changesSpecially(c):
			return append(dst[:start], l.caser(language.Und).String(validString(s))...)
		default:
			c = unicode.To(l.to, c)
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst
}

// commonCases has what unicode.To gives for the characters of two bytes or less, or zero if there is more to it.
var commonCases = sync.OnceValue(func() *[unicode.MaxCase][0x800]uint16 {
	var all [unicode.MaxCase][0x800]uint16
	for to := range all {
		for c := range rune(len(all[to])) {
			if !changesSpecially(c) {
				all[to][c] = uint16(unicode.To(to, c))
			}
		}
	}
	return &all
})

// changesSpecially is true of any character that may become several, or depends on its neighbours.
func changesSpecially(c rune) bool {
	switch c {
	case 'ß', 'İ', 'ŉ', 'ǰ', 'ΐ', 'Σ', 'ΰ', 'և', utf8.RuneError:
		return true
	}
	return 0x1E96 <= c && c <= 0x1E9A || 0x1F50 <= c && c <= 0x1FFC || 0xFB00 <= c && c <= 0xFB17
}

func validString(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string(notation.ValidText([]byte(s)))
}

func appendInitcap(dst []byte, s string) []byte {
	for word := range strings.SplitAfterSeq(validString(s), " ") {
		_, size := utf8.DecodeRuneInString(word)
		dst = appendTitle(dst, word[:size])
		// The whole word decides whether a sigma is final, so its first letter is lowered too.
		start := len(dst)
		skipped := len(appendLower(dst, word[:size])) - start
		dst = appendLower(dst, word)
		dst = append(dst[:start], dst[start+skipped:]...)
	}
	return dst
}
