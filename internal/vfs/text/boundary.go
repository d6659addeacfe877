package text

import (
	"bytes"
	"io"
)

// A boundaries finds where lines start in the raw bytes of a file.
type boundaries struct {
	file      io.ReaderAt
	size      int64
	delimiter []byte // empty means LF, CRLF or CR
	window    int    // bytes per read
}

// after returns the first line start that is greater than offset, or the size
// of the file. It may give up once that is known to lie beyond limit, and then
// returns some offset beyond limit.
func (b boundaries) after(offset, limit int64) (int64, error) {
	if offset >= b.size {
		return b.size, nil
	}
	position, err := b.unambiguousOffset(offset)
	if err != nil {
		return 0, err
	}
	overlap := max(len(b.delimiter)-1, 1)
	buf := make([]byte, b.window+overlap+1)
	for position <= limit {
		n, err := b.file.ReadAt(buf, position)
		if err != nil && err != io.EOF {
			return 0, err
		}
		atEOF := position+int64(n) == b.size
		data := buf[:n]
		for end := b.firstLineEnd(data); end > 0; end = b.firstLineEnd(data) {
			if position, data = position+int64(end), data[end:]; position > offset {
				return position, nil
			}
		}
		if atEOF {
			return b.size, nil
		}
		position += int64(max(0, len(data)-overlap))
	}
	return position, nil
}

// firstLineEnd returns the offset after the first complete delimiter in data, or 0.
func (b boundaries) firstLineEnd(data []byte) int {
	if len(b.delimiter) > 0 {
		if i := bytes.Index(data, b.delimiter); i >= 0 {
			return i + len(b.delimiter)
		}
		return 0
	}
	i := bytes.IndexAny(data, "\r\n")
	switch {
	case i < 0 || data[i] == '\n':
		return i + 1
	case i+1 == len(data): // its LF may be still to come
		return 0
	case data[i+1] == '\n':
		return i + 2
	}
	return i + 1
}

// unambiguousOffset backs up from offset to a place that no occurrence of the
// delimiter straddles. A search from there finds the same delimiters as one from
// the start of the file, even in a run such as |||||| with the delimiter ||.
func (b boundaries) unambiguousOffset(offset int64) (int64, error) {
	reach := int64(len(b.delimiter) - 1)
	if reach <= 0 {
		return offset, nil
	}
	var data []byte // the file from base on
	base := offset
	for offset > 0 {
		from := max(0, offset-reach)
		if from < base {
			base = max(0, from-int64(b.window))
			data = make([]byte, min(offset+reach, b.size)-base)
			if n, err := b.file.ReadAt(data, base); n < len(data) {
				return 0, err
			}
		}
		i := bytes.Index(data[from-base:min(offset+reach, b.size)-base], b.delimiter)
		if i < 0 {
			break
		}
		offset = from + int64(i)
	}
	return offset, nil
}
