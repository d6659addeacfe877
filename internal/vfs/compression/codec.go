// Package compression reads and writes compressed files in the formats that
// Hadoop gives to each file extension.
//
// A nil *Codec means no compression, and every method accepts it. Damage that
// a format can detect is an error, never a short read.
//
// Start with the table in codec.go. blocks.go is Hadoop's own framing of snappy
// and lz4; apart from that and reading bzip2, every format is a library's.
package compression

import (
	"fmt"
	"io"
	"strings"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/iskra-engine/iskra/internal/vfs/compression/bzip2"
)

// A Codec is a compression format.
type Codec struct {
	name      string
	extension string
	classes   []string // in hadoopPackage
	reader    func(io.Reader) (io.ReadCloser, error)
	writer    func(io.Writer) io.WriteCloser
}

const hadoopPackage = "org.apache.hadoop.io.compress."

// Each task has one core, so no codec starts goroutines.
var codecs = []*Codec{
	{
		name: "gzip", extension: ".gz", classes: []string{"GzipCodec"},
		reader: func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		writer: func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
	},
	{
		name: "bzip2", extension: ".bz2", classes: []string{"BZip2Codec"},
		reader: func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil },
		writer: func(w io.Writer) io.WriteCloser { return must(bzip2writer.NewWriter(w, nil)) },
	},
	{
		name: "zstd", extension: ".zst", classes: []string{"ZStandardCodec"},
		reader: newZstdReader,
		writer: func(w io.Writer) io.WriteCloser {
			return must(zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)))
		},
	},
	{
		name: "deflate", extension: ".deflate", classes: []string{"DefaultCodec", "DeflateCodec"},
		reader: newZlibReader,
		writer: func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
	},
	{
		name: "snappy", extension: ".snappy", classes: []string{"SnappyCodec"},
		reader: snappyBlocks.newReader, writer: snappyBlocks.newWriter,
	},
	{
		name: "lz4", extension: ".lz4", classes: []string{"Lz4Codec"},
		reader: lz4Blocks.newReader, writer: lz4Blocks.newWriter,
	},
}

// must is for constructors that fail only on invalid options.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newZstdReader(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// Named returns the codec with a short name such as "gzip", or a Hadoop class
// name, in any case. It returns nil for "", "none" and "uncompressed".
func Named(name string) (*Codec, error) {
	is := func(s string) bool { return strings.EqualFold(name, s) }
	if is("") || is("none") || is("uncompressed") {
		return nil, nil
	}
	known := "none"
	for _, c := range codecs {
		if is(c.name) || is(c.extension[1:]) {
			return c, nil
		}
		for _, class := range c.classes {
			if is(class) || is(hadoopPackage+class) {
				return c, nil
			}
		}
		known += ", " + c.name
	}
	return nil, fmt.Errorf("unknown compression %q; choose from %s", name, known)
}

// ForPath returns the codec that the extension of path names, or nil.
func ForPath(path string) *Codec {
	path = strings.ToLower(path)
	for _, c := range codecs {
		if strings.HasSuffix(path, c.extension) {
			return c
		}
	}
	return nil
}

// Extension returns the suffix of the codec's files, with its dot.
func (c *Codec) Extension() string {
	if c == nil {
		return ""
	}
	return c.extension
}

// NewWriter compresses to w. Close ends the stream and leaves w open.
func (c *Codec) NewWriter(w io.Writer) io.WriteCloser {
	if c == nil {
		return plainWriter{w}
	}
	return c.writer(w)
}

type plainWriter struct{ io.Writer }

func (plainWriter) Close() error { return nil }

// NewReader decompresses r. Close frees the decoder and leaves r open.
func (c *Codec) NewReader(r io.Reader) (io.ReadCloser, error) {
	if c == nil {
		return io.NopCloser(r), nil
	}
	decoder, err := c.reader(r)
	if err != nil {
		return nil, unexpectedEOF(err)
	}
	return decoder, nil
}

func unexpectedEOF(err error) error {
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}
