package fn

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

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

func appendUpper(dst []byte, s string) []byte { return appendInCase(dst, s, 'a', cases.Upper) }

func appendLower(dst []byte, s string) []byte { return appendInCase(dst, s, 'A', cases.Lower) }

// appendInCase changes the ASCII letters from first on by itself.
func appendInCase(dst []byte, s string, first byte, caser func(language.Tag, ...cases.Option) cases.Caser) []byte {
	start := len(dst)
	dst = append(dst, s...)
	for i, c := range dst[start:] {
		if c >= utf8.RuneSelf {
			return append(dst[:start], caser(language.Und).String(strings.ToValidUTF8(s, "\uFFFD"))...)
		}
		if c-first < 26 {
			dst[start+i] = c ^ 0x20
		}
	}
	return dst
}

func appendInitcap(dst []byte, s string) []byte {
	for word := range strings.SplitAfterSeq(s, " ") {
		_, size := utf8.DecodeRuneInString(word)
		dst = appendInCase(dst, word[:size], 'a', cases.Title)
		// The whole word decides whether a sigma is final, so its first letter is lowered too.
		start := len(dst)
		skipped := len(appendLower(dst, word[:size])) - start
		dst = appendLower(dst, word)
		dst = append(dst[:start], dst[start+skipped:]...)
	}
	return dst
}
