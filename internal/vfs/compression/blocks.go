package compression

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

// Hadoop frames snappy and lz4 as a series of blocks, with no magic number, no
// checksum and no end mark. Lengths are big-endian uint32.
//
//	block: | decompressed length | chunk | chunk | ...   until that length is reached
//	chunk: | compressed length | compressed bytes |
const (
	// writtenBlockBytes fits Hadoop's 256 KB buffers even if it does not compress.
	writtenBlockBytes = 128 << 10
	// maxChunkBytes bounds what a corrupt length can make a reader allocate.
	maxChunkBytes = 64 << 20
	// maxLZ4Ratio is the most that one byte of an lz4 block can expand to.
	maxLZ4Ratio = 255
)

// A blockFormat is a compression algorithm inside Hadoop's framing.
type blockFormat struct {
	// compress and decompress may reuse the memory of buf for their result.
	compress   func(buf, data []byte) ([]byte, error)
	decompress func(buf, chunk []byte, limit int) ([]byte, error)

	// The algorithm's own stream format, which other tools write under the same extension.
	frameMagic  string
	frameReader func(io.Reader) io.Reader
}

var snappyBlocks = &blockFormat{
	compress: func(buf, data []byte) ([]byte, error) { return snappy.Encode(buf[:cap(buf)], data), nil },
	decompress: func(buf, chunk []byte, limit int) ([]byte, error) {
		if n, err := snappy.DecodedLen(chunk); err != nil || n > limit {
			return nil, snappy.ErrCorrupt
		}
		return snappy.Decode(buf[:cap(buf)], chunk)
	},
	frameMagic:  "\xff\x06\x00\x00sNaPpY",
	frameReader: func(r io.Reader) io.Reader { return snappy.NewReader(r) },
}

var lz4Blocks = &blockFormat{
	compress: func(buf, data []byte) ([]byte, error) {
		buf = resize(buf, lz4.CompressBlockBound(len(data)))
		n, err := lz4.CompressBlock(data, buf, nil)
		return buf[:n], err
	},
	decompress: func(buf, chunk []byte, limit int) ([]byte, error) {
		buf = resize(buf, min(limit, maxLZ4Ratio*len(chunk)))
		n, err := lz4.UncompressBlock(chunk, buf)
		return buf[:n], err
	},
	frameMagic:  "\x04\x22\x4d\x18",
	frameReader: func(r io.Reader) io.Reader { return lz4.NewReader(r) },
}

func resize(buf []byte, n int) []byte { return slices.Grow(buf[:0], n)[:n] }

func (f *blockFormat) newReader(r io.Reader) (io.ReadCloser, error) {
	source := bufio.NewReader(r)
	head, err := source.Peek(len(f.frameMagic))
	if err != nil && err != io.EOF {
		return nil, err
	}
	if string(head) == f.frameMagic {
		return io.NopCloser(f.frameReader(source)), nil
	}
	return io.NopCloser(&blockReader{format: f, source: source}), nil
}

type blockReader struct {
	format    *blockFormat
	source    io.Reader
	remaining int // decompressed bytes that the current block still owes
	chunk     []byte
	data      []byte
	unread    []byte // of data
	err       error
}

func (r *blockReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.nextChunk()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *blockReader) nextChunk() (err error) {
	for r.remaining == 0 {
		if r.remaining, err = r.readLength(); err != nil {
			return err
		}
	}
	size, err := r.readLength()
	if err != nil {
		return unexpectedEOF(err)
	}
	if size == 0 || size > maxChunkBytes {
		return fmt.Errorf("a chunk claims %d bytes", size)
	}
	r.chunk = resize(r.chunk, size)
	if _, err := io.ReadFull(r.source, r.chunk); err != nil {
		return unexpectedEOF(err)
	}
	if r.data, err = r.format.decompress(r.data, r.chunk, min(r.remaining, maxChunkBytes)); err != nil {
		return err
	}
	r.remaining -= len(r.data)
	r.unread = r.data
	return nil
}

func (r *blockReader) readLength() (int, error) {
	var length int32
	err := binary.Read(r.source, binary.BigEndian, &length)
	if length < 0 {
		return 0, errors.New("a length is negative")
	}
	return int(length), err
}

func (f *blockFormat) newWriter(w io.Writer) io.WriteCloser {
	return &blockWriter{format: f, sink: w, data: make([]byte, 0, writtenBlockBytes)}
}

// A blockWriter writes blocks of one chunk each.
type blockWriter struct {
	format *blockFormat
	sink   io.Writer
	data   []byte
	chunk  []byte
	err    error
}

func (w *blockWriter) Write(p []byte) (written int, err error) {
	for written < len(p) && w.err == nil {
		n := min(len(p)-written, writtenBlockBytes-len(w.data))
		w.data = append(w.data, p[written:written+n]...)
		written += n
		if len(w.data) == writtenBlockBytes {
			w.err = w.flush()
		}
	}
	return written, w.err
}

func (w *blockWriter) Close() error {
	if w.err == nil && len(w.data) > 0 {
		w.err = w.flush()
	}
	return w.err
}

func (w *blockWriter) flush() (err error) {
	if w.chunk, err = w.format.compress(w.chunk, w.data); err != nil {
		return err
	}
	lengths := []uint32{uint32(len(w.data)), uint32(len(w.chunk))}
	w.data = w.data[:0]
	if err := binary.Write(w.sink, binary.BigEndian, lengths); err != nil {
		return err
	}
	_, err = w.sink.Write(w.chunk)
	return err
}
