package compression

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/zlib"
)

// A zlibReader reads concatenated streams, as Hadoop does. The library stops
// after the first, which would silently drop the rest of a merged file.
type zlibReader struct {
	io.ReadCloser
	source *bufio.Reader // a ByteReader, so that the library does not read ahead
}

func newZlibReader(r io.Reader) (io.ReadCloser, error) {
	source := bufio.NewReader(r)
	stream, err := zlib.NewReader(source)
	return &zlibReader{stream, source}, err
}

func (z *zlibReader) Read(p []byte) (int, error) {
	for {
		n, err := z.ReadCloser.Read(p)
		if err != io.EOF {
			return n, err
		}
		if _, err := z.source.Peek(1); err != nil {
			return n, err
		}
		if err := z.ReadCloser.(zlib.Resetter).Reset(z.source, nil); err != nil || n > 0 {
			return n, err
		}
	}
}
