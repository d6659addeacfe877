package text

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

const (
	utf8BOM     = "\ufeff"
	replacement = "\ufffd"
	maxBOMBytes = 4
)

// A charset is an encoding with the name that errors call it by.
type charset struct {
	name     string
	encoding encoding.Encoding // nil for UTF-8, which needs only checking
	bom      string            // set for the Unicode encodings
}

var utf8Charset = charset{"UTF-8", nil, utf8BOM}

// The UTF-32LE mark begins with the UTF-16LE one, so it comes first.
var unicodeCharsets = []charset{
	utf8Charset,
	{"UTF-32LE", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "\xff\xfe\x00\x00"},
	{"UTF-32BE", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "\x00\x00\xfe\xff"},
	{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xff\xfe"},
	{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\xfe\xff"},
}

// aliases are names from Java and Python that the IANA index does not serve.
var aliases = map[string]string{
	"": "UTF-8", "UTF8": "UTF-8", "UTF-8-SIG": "UTF-8", "UTF-16": "UTF-16BE", "UTF-32": "UTF-32BE",
	"ASCII": "US-ASCII", "LATIN-1": "ISO-8859-1", "SJIS": "SHIFT_JIS", "CP932": "SHIFT_JIS", "GB2312": "GBK",
}

func charsetNamed(name string) (charset, error) {
	key := strings.Replace(strings.ToUpper(name), "CP125", "WINDOWS-125", 1)
	if alias, ok := aliases[key]; ok {
		key = alias
	}
	e, _ := ianaindex.IANA.Encoding(key) // nil if unknown, or known but not implemented
	if e != nil {
		key, _ = ianaindex.IANA.Name(e)
	}
	if alias, ok := aliases[key]; ok {
		key = alias
	}
	for _, c := range unicodeCharsets {
		if c.name == key {
			return c, nil
		}
	}
	if e == nil {
		return charset{}, fmt.Errorf("unknown encoding %q; use an IANA name such as UTF-8, UTF-16LE, ISO-8859-1, windows-1252 or Shift_JIS", name)
	}
	return charset{name: name, encoding: e}, nil
}

// forHead returns the charset of a file that begins with head, and the length
// of its byte order mark. A mark overrides c.
func (c charset) forHead(head []byte) (charset, int) {
	for _, marked := range unicodeCharsets {
		if bytes.HasPrefix(head, []byte(marked.bom)) {
			return marked, len(marked.bom)
		}
	}
	return c, 0
}

// rawDelimiter returns the bytes that stand for delimiter in a file, and whether
// finding them at any offset is sure to be finding a delimiter.
func (c charset) rawDelimiter(delimiter string) (raw string, canCut bool) {
	if c.encoding == nil {
		return delimiter, true
	}
	encoder := c.encoding.NewEncoder()
	if newline, _ := encoder.String("\r\n"); newline != "\r\n" {
		return "", false
	}
	if _, singleByte := c.encoding.(*charmap.Charmap); singleByte {
		raw, err := encoder.String(delimiter)
		return raw, err == nil
	}
	switch name, _ := ianaindex.MIME.Name(c.encoding); name {
	case "US-ASCII", "Shift_JIS", "EUC-JP", "EUC-KR", "GBK", "GB18030", "Big5":
		// CR and LF are never the second byte of a character; a | may be.
		return delimiter, strings.Trim(delimiter, "\r\n") == ""
	}
	return "", false
}

// decode converts r to UTF-8. Unless lenient, bytes that c cannot decode come out
// as invalid UTF-8, so that one check finds the faults of every encoding.
func (c charset) decode(r io.Reader, lenient bool) io.Reader {
	switch {
	case c.encoding == nil:
		return r
	case lenient:
		return transform.NewReader(r, c.encoding.NewDecoder())
	}
	return transform.NewReader(r, strictDecoder{c.encoding.NewDecoder(), c})
}

// A strictDecoder spoils the first U+FFFD of each call that the library, which
// never fails on bad input, has put in.
type strictDecoder struct {
	transform.Transformer
	charset charset
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	for decoded := dst[:nDst]; ; {
		i := bytes.Index(decoded, []byte(replacement))
		if i < 0 {
			return nDst, nSrc, err
		}
		// A Unicode file may really hold the character; then it encodes back.
		end := i + len(replacement)
		raw, _ := d.charset.encoding.NewEncoder().Bytes(decoded[:end])
		if d.charset.bom == "" || !bytes.HasPrefix(src, raw) {
			decoded[i] = 0xff
			return nDst, nSrc, err
		}
		decoded, src = decoded[end:], src[len(raw):]
	}
}

// replaceInvalid gives each malformed sequence of UTF-8 one U+FFFD.
func replaceInvalid(s string) string {
	s, _ = unicode.UTF8.NewDecoder().String(s) // replaces instead of failing
	return s
}
