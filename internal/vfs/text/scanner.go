package text

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// MaxLineBytes is the length of the longest line, in UTF-8. Without a limit,
	// a huge file with no delimiter would take the whole executor down.
	MaxLineBytes = 512 << 20

	blockBytes = 64 << 10
	batchLines = 1024
)

// limits are the sizes that tests shrink to reach every edge with little data.
type limits struct{ block, line int }

var defaultLimits = limits{block: blockBytes, line: MaxLineBytes}

// A scanner cuts a stream of UTF-8 into batches of lines.
type scanner struct {
	limits
	delimiter string
	lenient   bool
	charset   charset // only for messages
	emit      func([]string) error

	batch   []string
	suspect bool  // the current block may hold an invalid or overlong line
	emitted int64 // lines so far
}

// scan emits every line of r, which probably has about sizeHint bytes. After a
// lineFault, the lines before the faulty one have all been emitted.
func (s *scanner) scan(r io.Reader, sizeHint int64) error {
	buf := make([]byte, 0, min(sizeHint+1, int64(s.block)))
	s.batch = make([]string, 0, min(sizeHint+1, batchLines))
	// A delimiter that is incomplete, or a CR, may straddle two reads.
	overlap := max(len(s.delimiter), 1)
	for {
		if len(buf) == cap(buf) {
			buf = slices.Grow(buf, min(len(buf), s.line+overlap+1-len(buf)))
		}
		searched := max(0, len(buf)-overlap)
		n, err := fill(r, buf[len(buf):min(cap(buf), len(buf)+s.block)])
		buf = buf[:len(buf)+n]
		if err == io.EOF {
			_, err := s.cutBlock(string(buf), true)
			return err
		} else if err != nil {
			return err
		}
		if end := s.lastLineEnd(buf[searched:]); end > 0 {
			// The block's one allocation: every line is a substring of it.
			used, err := s.cutBlock(string(buf[:searched+end]), false)
			if err != nil {
				return err
			}
			buf = buf[:copy(buf, buf[used:])]
		} else if len(buf) > s.line+overlap {
			return overlong(s.line)
		}
	}
}

// fill is io.ReadFull, except that it reports a short read as io.EOF.
func fill(r io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var read int
		read, err = r.Read(buf[n:])
		n += read
	}
	return n, err
}

// lastLineEnd returns the offset after the last complete delimiter in data, or 0.
func (s *scanner) lastLineEnd(data []byte) int {
	if s.delimiter != "" {
		if i := bytes.LastIndex(data, []byte(s.delimiter)); i >= 0 {
			return i + len(s.delimiter)
		}
		return 0
	}
	data = bytes.TrimSuffix(data, []byte("\r")) // its LF may be still to come
	afterLF := bytes.LastIndexByte(data, '\n') + 1
	return afterLF + bytes.LastIndexByte(data[afterLF:], '\r') + 1
}

// cutBlock emits the lines of block and returns how many bytes they took. Only
// a delimiter that overlaps itself, such as || in |||, leaves any over.
func (s *scanner) cutBlock(block string, isLast bool) (used int, err error) {
	s.suspect = len(block) > s.line || !utf8.ValidString(block)
	cut := s.cutAtDelimiter
	if s.delimiter == "" {
		cut = s.cutAtLF
		if strings.IndexByte(block, '\r') >= 0 {
			cut = s.cutAtNewline
		}
	}
	rest := block
	for more := true; more; {
		rest = cut(rest)
		more = len(s.batch) == cap(s.batch)
		if !more && isLast && rest != "" {
			s.batch = append(s.batch, rest)
		}
		if err := s.flush(); err != nil {
			return 0, err
		}
	}
	return len(block) - len(rest), nil
}

// cutAtLF, like the two functions after it, moves lines from the front of text
// to the batch until either runs out.
func (s *scanner) cutAtLF(text string) (rest string) {
	batch := s.batch
	for len(batch) < cap(batch) {
		i := strings.IndexByte(text, '\n')
		if i < 0 {
			break
		}
		batch, text = append(batch, text[:i]), text[i+1:]
	}
	s.batch = batch
	return text
}

func (s *scanner) cutAtNewline(text string) (rest string) {
	batch := s.batch
	lf := -1 // the offset of the next LF, or the length of text; kept while CRs end lines
	for len(batch) < cap(batch) {
		if lf < 0 {
			if lf = strings.IndexByte(text, '\n'); lf < 0 {
				lf = len(text)
			}
		}
		end, next := lf, lf+1
		if cr := strings.IndexByte(text[:lf], '\r'); cr >= 0 {
			end = cr
			if cr+1 < lf || lf == len(text) {
				next = cr + 1
			}
		} else if lf == len(text) {
			break
		}
		batch, text, lf = append(batch, text[:end]), text[next:], lf-next
	}
	s.batch = batch
	return text
}

func (s *scanner) cutAtDelimiter(text string) (rest string) {
	for len(s.batch) < cap(s.batch) {
		line, after, found := strings.Cut(text, s.delimiter)
		if !found {
			break
		}
		s.batch, text = append(s.batch, line), after
	}
	return text
}

func (s *scanner) flush() error {
	lines := s.batch
	s.batch = s.batch[:0]
	var fault error
	if s.suspect {
		lines, fault = s.checkEach(lines)
	}
	if len(lines) > 0 {
		s.emitted += int64(len(lines))
		if err := s.emit(lines); err != nil {
			return err
		}
	}
	return fault
}

// checkEach returns the lines before the first faulty one.
func (s *scanner) checkEach(lines []string) ([]string, error) {
	for i, line := range lines {
		switch {
		case len(line) > s.line:
			return lines[:i], overlong(s.line)
		case utf8.ValidString(line):
		case s.lenient:
			lines[i] = replaceInvalid(line)
		default:
			return lines[:i], undecodable(line, s.charset)
		}
	}
	return lines, nil
}
