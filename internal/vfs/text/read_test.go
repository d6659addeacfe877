package text

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/compression"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// save writes a file, compressed if its extension says so, and lists it.
func save(t testing.TB, path, content string) vfs.File {
	var data bytes.Buffer
	w := compression.ForPath(path).NewWriter(&data)
	w.Write([]byte(content))
	must(t, w.Close())
	os.Remove(path) // ext4 flushes a file that is rewritten in place
	must(t, os.WriteFile(path, data.Bytes(), 0o666))
	files, err := vfs.List(t.Context(), path)
	must(t, err)
	return files[0]
}

// readCut reads the splits between the given cut points, in order.
func readCut(t testing.TB, f vfs.File, o Options, l limits, cuts ...int64) (all []string, err error) {
	var start int64
	for _, end := range append(cuts, f.Size) {
		err = readLines(t.Context(), Split{f, start, end}, o, l, func(lines []string) error {
			if len(lines) == 0 || len(lines) > batchLines {
				t.Errorf("a batch has %d lines", len(lines))
			}
			all = append(all, lines...)
			clear(lines)
			return nil
		})
		if err != nil {
			break
		}
		start = end
	}
	return all, err
}

var newline = regexp.MustCompile("\r\n|\r|\n")

func naiveLines(text, delimiter string) []string {
	lines := newline.Split(text, -1)
	if delimiter != "" {
		lines = strings.Split(text, delimiter)
	}
	if lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func utf16LE(text string) string {
	var raw []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		raw = append(raw, byte(unit), byte(unit>>8))
	}
	return string(raw)
}

func latin1(text string) string {
	var raw []byte
	for _, r := range text {
		raw = append(raw, byte(r))
	}
	return string(raw)
}

func TestAnyCutsGiveEveryLineOnce(t *testing.T) {
	dir := t.TempDir()
	plain := func(s string) string { return s }
	forms := []struct {
		name, encoding string
		encode         func(string) string
	}{
		{"plain", "", plain},
		{"plain", "", plain},
		{"marked", "", func(s string) string { return utf8BOM + s }},
		{"utf16", "", func(s string) string { return utf16LE(utf8BOM + s) }},
		{"latin1", "ISO-8859-1", latin1},
		{"packed.lz4", "", plain},
	}
	delimiters := []string{"", "", "", "\n", "\r\n", "\n\n", "|", "||", "|||", "|a|", "é", "é|é"}
	pieces := []string{"a", "é", "\n", "\r", "\r\n", "|", "||", strings.Repeat("long", 20)}
	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(seed, 0))
		form := forms[random.IntN(len(forms))]
		o := Options{Encoding: form.encoding, Delimiter: delimiters[random.IntN(len(delimiters))]}
		var text string
		for range random.IntN(30) {
			text += pieces[random.IntN(len(pieces))]
		}
		f := save(t, filepath.Join(dir, form.name), form.encode(text))
		cuts := make([]int64, random.IntN(12))
		for i := range cuts {
			cuts[i] = random.Int64N(f.Size + 1)
		}
		slices.Sort(cuts)
		l := limits{block: 1 + random.IntN(1<<random.IntN(9)), line: MaxLineBytes}
		got, err := readCut(t, f, o, l, cuts...)
		if want := naiveLines(text, o.Delimiter); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s %q, %+v, cuts %v, block %d:\ngot  %q, %v\nwant %q", seed, form.name, text, o, cuts, l.block, got, err, want)
		}
	}
}

func TestFullBatchesAndLinesLongerThanABlock(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r", "<>"} {
		for _, text := range []string{
			strings.Repeat("a"+end, batchLines) + "last",
			strings.Repeat("a"+end, 3*batchLines) + strings.Repeat("b", 3*blockBytes) + end + "c" + end,
		} {
			f := save(t, filepath.Join(t.TempDir(), "data"), text)
			got, err := readCut(t, f, Options{Delimiter: strings.Trim(end, "\r\n")}, defaultLimits, f.Size-2)
			if want := naiveLines(text, end); err != nil || !slices.Equal(got, want) {
				t.Errorf("ending %q: got %d lines, %v; want %d", end, len(got), err, len(want))
			}
		}
	}
}

// Each case is read with a cut at every byte, and whole.
func TestEncodings(t *testing.T) {
	for _, c := range []struct {
		file, raw string
		options   Options
		want      string // with LF between lines
		wantErr   string
	}{
		{raw: "\xef\xbb\xbfa\nb", want: "a\nb"},
		{raw: "\xef\xbb\xbfé", options: Options{Encoding: "cp1252"}, want: "é"},
		{raw: "a\ufffd\n\ufeffb", want: "a\ufffd\n\ufeffb"},
		{raw: "\xfe\xff\x00a\x00\n\x0a\x0a", want: "a\n\u0a0a"},
		{raw: "\x00a\x00\n\x00b", options: Options{Encoding: "utf-16"}, want: "a\nb"},
		{raw: "\xff\xfe\x00\x00a\x00\x00\x00", want: "a"},
		{raw: utf16LE("a\ufffd\n😀\ufffd"), options: Options{Encoding: "UTF-16LE"}, want: "a\ufffd\n😀\ufffd"},
		{file: "data.gz", raw: utf16LE("\ufeffa\nb"), want: "a\nb"},
		{raw: "\x80\n\xe9", options: Options{Encoding: "windows-1252"}, want: "€\né"},
		{raw: "\x80\n\xe9", options: Options{Encoding: "latin1"}, want: "\u0080\né"},
		{raw: "\x93\xfa\n\x96\x7b", options: Options{Encoding: "Shift_JIS"}, want: "日\n本"},
		{raw: "\x81\x25\x82", options: Options{Encoding: "IBM037"}, want: "a\nb"},
		// As Spark 4.3.0 reads them.
		{raw: "a\xe2\x82b\xff\xfec\xf0\x9f\x98\n\xc0\x80", options: Options{Lenient: true}, want: "a\ufffdb\ufffd\ufffdc\ufffd\n\ufffd\ufffd"},

		{raw: "a\nb\nné\xe9\nd", wantErr: "line 3: byte 0xE9 at column 3 is not valid UTF-8"},
		{raw: "a\r\nb\xc3", wantErr: "line 2: byte 0xC3"},
		{file: "data.gz", raw: "a\n\xe9", wantErr: "line 2: byte 0xE9"},
		{raw: "\xe9\n\x81", options: Options{Encoding: "windows-1252"}, wantErr: "line 2: the bytes at column 1 are not valid windows-1252"},
		{raw: "a\n\xe9", options: Options{Encoding: "ascii"}, wantErr: "line 2:"},
		{raw: utf16LE("\ufeff\ufffd\na") + "\x00\xd8b\x00", wantErr: "line 2: the bytes at column 2 are not valid UTF-16LE"},
		{raw: utf16LE("\ufeffa\nb") + "c", wantErr: "line 2:"},
		{raw: utf16LE("\ufeffa\nb") + "c", options: Options{Lenient: true}, want: "a\nb\ufffd"},
	} {
		if c.file == "" {
			c.file = "data"
		}
		f := save(t, filepath.Join(t.TempDir(), c.file), c.raw)
		check := func(how, got string, err error) {
			if c.wantErr == "" && (err != nil || got != c.want) {
				t.Errorf("%q %s: got %q, %v; want %q", c.raw, how, got, err, c.want)
			}
			if c.wantErr != "" && (!vfs.IsPermanent(err) || !strings.HasPrefix(err.Error(), f.Path+", "+c.wantErr) || !strings.Contains(err.Error(), "rdd.Encoding")) {
				t.Errorf("%q %s: got error %v; want %q", c.raw, how, err, c.wantErr)
			}
		}
		for cut := range f.Size {
			lines, err := readCut(t, f, c.options, defaultLimits, cut)
			check(fmt.Sprint("cut at ", cut), strings.Join(lines, "\n"), err)
		}
		whole, err := ReadAll(t.Context(), f, c.options)
		check("whole", whole, err)
	}
}

func TestDelimiterInsideADoubleByteCharacter(t *testing.T) {
	f := save(t, filepath.Join(t.TempDir(), "data"), "\x83|a|b") // ポ ends in the byte of |
	got, err := readCut(t, f, Options{Encoding: "Shift_JIS", Delimiter: "|"}, defaultLimits, 1)
	if want := []string{"ポa", "b"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLineLimit(t *testing.T) {
	for _, length := range []int{20, 21, 500} {
		f := save(t, filepath.Join(t.TempDir(), "data"), "a\r\n"+strings.Repeat("x", length)+"\r\nb")
		for cut := range min(f.Size, 30) {
			_, err := readCut(t, f, Options{}, limits{block: 1 + int(cut), line: 20}, cut)
			refused := vfs.IsPermanent(err) && strings.Contains(err.Error(), "line 2: the line is longer than the limit of 20 bytes")
			if refused != (length > 20) || !refused && err != nil {
				t.Errorf("%d bytes, cut at %d: got %v", length, cut, err)
			}
		}
	}
}

func TestEmitErrorIsReturnedUnchanged(t *testing.T) {
	f := save(t, filepath.Join(t.TempDir(), "data"), strings.Repeat("a\n", 5000))
	stop, calls := errors.New("stop"), 0
	err := ReadLines(t.Context(), Split{f, 0, f.Size}, Options{}, func([]string) error { calls++; return stop })
	if err != stop || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestFileRewrittenWhileRead(t *testing.T) {
	f := save(t, filepath.Join(t.TempDir(), "data"), strings.Repeat("a\n", blockBytes))
	rewritten := false
	err := ReadLines(t.Context(), Split{f, 0, f.Size}, Options{}, func([]string) error {
		if !rewritten {
			rewritten = true
			must(t, os.WriteFile(f.Path, bytes.Repeat([]byte("b\n"), 2*blockBytes), 0o666))
		}
		return nil
	})
	if !errors.Is(err, vfs.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestInvalidOptions(t *testing.T) {
	for _, o := range []Options{{Encoding: "klingon"}, {Encoding: "UTF-7"}, {Delimiter: "\xfe"}, {Delimiter: utf8BOM}} {
		if o.Validate() == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
}

func BenchmarkReadLines(b *testing.B) {
	for name, line := range map[string]string{
		"LF":    "the quick brown fox jumps over the lazy dog and runs far away\n",
		"CRLF":  "the quick brown fox jumps over the lazy dog and runs far away\r\n",
		"UTF-8": "the quick brown fox jumps over the lazy dög and runs far away\n",
	} {
		b.Run(name, func(b *testing.B) {
			f := save(b, filepath.Join(b.TempDir(), "data"), strings.Repeat(line, 500_000))
			b.SetBytes(f.Size)
			b.ReportAllocs()
			for b.Loop() {
				must(b, ReadLines(b.Context(), Split{f, 0, f.Size}, Options{}, func([]string) error { return nil }))
			}
		})
	}
}
