package compression

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/iskra-engine/iskra/internal/vfs"
)

func madeUpText(lines int) []byte {
	var text []byte
	for i := range lines {
		text = fmt.Appendf(text, "line %d of a made-up text\n", i%7)
	}
	return text
}

func writeAll(w io.WriteCloser, data []byte) error {
	for piece := range slices.Chunk(data, 50_000) {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return w.Close()
}

func compress(newWriter func(io.Writer) io.WriteCloser, data []byte) []byte {
	var out bytes.Buffer
	return must(&out, writeAll(newWriter(&out), data)).Bytes()
}

func listed(t *testing.T, name string, data []byte) vfs.File {
	path := filepath.Join(t.TempDir(), name)
	return must(vfs.List(t.Context(), must(path, os.WriteFile(path, data, 0o666))))[0]
}

func readFile(ctx context.Context, f vfs.File) ([]byte, error) {
	r, err := Open(ctx, f)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

type format struct {
	extension string
	newWriter func(io.Writer) io.WriteCloser
}

// formats are the codecs' own, and the standard frames that are only read.
func formats() map[string]format {
	all := map[string]format{
		"lz4 frame":    {".lz4", func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) }},
		"snappy frame": {".snappy", func(w io.Writer) io.WriteCloser { return snappy.NewBufferedWriter(w) }},
	}
	for _, c := range codecs {
		all[c.name] = format{c.Extension(), c.NewWriter}
	}
	return all
}

// The fixtures were written by Spark 4.3.0's saveAsTextFile, and by the formats'
// reference tools. The block in spark.bz2 is randomised.
func TestReadsOtherWriters(t *testing.T) {
	for _, f := range must(vfs.List(t.Context(), "testdata/{spark,cli}*")) {
		want := madeUpText(12000)
		if strings.Contains(f.Path, "long-line") { // one block of several chunks
			want = []byte(strings.Repeat("ab", 300000) + "\n")
		}
		if got, err := readFile(t.Context(), f); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %d bytes, %v; want %d", f.Path, len(got), err, len(want))
		}
	}
}

func TestRoundTripAndConcatenation(t *testing.T) {
	noise := make([]byte, writtenBlockBytes+1)
	rand.NewChaCha8([32]byte{}).Read(noise)
	for name, format := range formats() {
		var merged, want []byte
		for _, data := range [][]byte{[]byte("x"), nil, noise, madeUpText(6000), nil} {
			merged, want = append(merged, compress(format.newWriter, data)...), append(want, data...)
			got, err := readFile(t.Context(), listed(t, "data"+format.extension, merged))
			if err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s: got %d bytes, %v; want %d", name, len(got), err, len(want))
			}
		}
	}
}

func TestTruncationIsAnError(t *testing.T) {
	for name, format := range formats() {
		one := compress(format.newWriter, madeUpText(9))
		two := slices.Concat(one, one)
		for n := 1; n < len(two); n++ {
			// Snappy frames have no end mark, so a bare header is an empty stream.
			if n == len(one) || name == "snappy frame" && n%len(one) == len(snappyBlocks.frameMagic) {
				continue
			}
			r, err := ForPath(format.extension).NewReader(bytes.NewReader(two[:n]))
			if err == nil {
				_, err = io.ReadAll(r)
			}
			if err == nil {
				t.Errorf("%s: two streams of %d bytes, cut at %d, read without error", name, len(one), n)
			}
		}
	}
}

func TestCorruptionIsPermanentAndNamesTheFile(t *testing.T) {
	for name, format := range formats() {
		whole := compress(format.newWriter, madeUpText(100))
		for _, data := range [][]byte{madeUpText(100), whole[:len(whole)/2]} {
			f := listed(t, "data"+format.extension, data)
			if _, err := readFile(t.Context(), f); !vfs.IsPermanent(err) || !strings.Contains(err.Error(), f.Path) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestStorageFailureIsNotBlamedOnTheData(t *testing.T) {
	noise := make([]byte, 3*readBufferBytes)
	rand.NewChaCha8([32]byte{}).Read(noise)
	ctx, cancel := context.WithCancel(t.Context())
	r := must(Open(ctx, listed(t, "data.gz", compress(ForPath(".gz").NewWriter, noise))))
	defer r.Close()
	cancel()
	if _, err := io.ReadAll(r); !errors.Is(err, context.Canceled) || vfs.IsPermanent(err) {
		t.Errorf("got %v", err)
	}
}

func TestWriteFailureIsReported(t *testing.T) {
	_, closed := io.Pipe()
	closed.Close()
	for _, c := range codecs {
		if err := writeAll(c.NewWriter(closed), madeUpText(10)); err == nil {
			t.Errorf("%s: no error", c.name)
		}
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"": "", "none": "", "GZIP": ".gz", "zstd": ".zst", "bz2": ".bz2", "Lz4Codec": ".lz4",
		"org.apache.hadoop.io.compress.DefaultCodec": ".deflate",
	} {
		if c, err := Named(name); err != nil || c.Extension() != want || ForPath("A"+strings.ToUpper(want)) != c {
			t.Errorf("Named(%q) has extension %q, error %v; want %q", name, c.Extension(), err, want)
		}
	}
	if _, err := Named("lzo"); err == nil || !strings.Contains(err.Error(), "gzip") {
		t.Errorf("an unknown name gave %v; want the choices", err)
	}
}

// FuzzBlocks checks that any bytes survive a round trip, and that decoding them
// ends without a panic.
func FuzzBlocks(f *testing.F) {
	both := []*Codec{ForPath(".snappy"), ForPath(".lz4")}
	for _, format := range formats() {
		f.Add(compress(format.newWriter, madeUpText(20)))
	}
	f.Add([]byte("\x7f\xff\xff\xff\x00\x00\x00\x05\xff\xff\xff\xff\x07"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range both {
			if r, err := c.NewReader(bytes.NewReader(data)); err == nil {
				io.Copy(io.Discard, r)
			}
			got, err := io.ReadAll(must(c.NewReader(bytes.NewReader(compress(c.NewWriter, data)))))
			if err != nil || !bytes.Equal(got, data) {
				t.Errorf("%s: round trip gave %q, %v", c.name, got, err)
			}
		}
	})
}
