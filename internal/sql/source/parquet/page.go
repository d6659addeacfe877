package parquet

import (
	"hash/crc32"
	"io"
)

// The kinds of page.
const (
	pageData       = 0
	pageDictionary = 2
	pageDataV2     = 3
)

const (
	maxPageBytes  = 1 << 30
	maxPageValues = 1 << 26
	// readAhead usually brings the next page's header along with a page.
	readAhead = 2 << 10
)

var errHugePage = unsupported("pages of more than %d bytes or %d values", maxPageBytes, maxPageValues)

// A page is a header, and where its body lies in the file.
type page struct {
	kind             int
	offset           int64
	stored, inflated int // bytes
	checksum         uint32
	hasChecksum      bool

	count       int // of values, nulls included
	encoding    int
	levelsInRLE [2]bool // definition and repetition, in version 1
	levelBytes  [2]int  // the same, in version 2, which does not compress them
	isRaw       bool    // not compressed, whatever the chunk's codec
}

func (p *page) parse(w *wire) {
	for id := range w.fields() {
		switch id {
		case 1:
			p.kind = w.int()
		case 2:
			p.inflated = w.int()
		case 3:
			p.stored = w.int()
		case 4:
			p.checksum, p.hasChecksum = uint32(w.int()), true
		case 5, 7, 8:
			p.parseDetails(w, id == 8)
		}
	}
}

func (p *page) parseDetails(w *wire, isV2 bool) {
	for id := range w.fields() {
		switch {
		case id == 1:
			p.count = w.int()
		case id == 2 && !isV2, id == 4 && isV2:
			p.encoding = w.int()
		case (id == 3 || id == 4) && p.kind == pageData:
			p.levelsInRLE[id-3] = w.int() == encodingRLE
		case (id == 5 || id == 6) && isV2:
			p.levelBytes[id-5] = w.int()
		case id == 7 && isV2:
			p.isRaw = !w.bool()
		}
	}
}

// A pager reads the pages of a chunk. What it returns is on loan until the next call.
type pager struct {
	file      io.ReaderAt
	next, end int64 // offsets of the next header, and of the end of the chunk

	window []byte
	at     int64 // the offset of window
}

func (p *pager) reset(file io.ReaderAt, c *chunk) {
	*p = pager{file: file, next: c.start, end: c.end, window: p.window[:0]}
}

// from returns at least n bytes that start at an offset, or all up to the end of the chunk.
func (p *pager) from(offset int64, n int) ([]byte, error) {
	end := min(offset+int64(n), p.end)
	if offset < p.at || end > p.at+int64(len(p.window)) || len(p.window) == 0 {
		p.window, p.at = sized(p.window, int(min(end+readAhead, p.end)-offset)), offset
		if _, err := p.file.ReadAt(p.window, offset); err != nil {
			p.window = p.window[:0]
			return nil, err
		}
	}
	return p.window[offset-p.at:], nil
}

// header reads the next header, and moves past its page.
func (p *pager) header() (page, error) {
	for want := 64; ; {
		data, err := p.from(p.next, want)
		if err != nil {
			return page{}, err
		}
		var h page
		w := wire{data: data, kind: thriftStruct}
		if h.parse(&w); w.failed {
			if want = 4 * len(data); p.next+int64(len(data)) == p.end || want > maxFooterBytes {
				return page{}, corruption("a column ends early, or the header of a page cannot be decoded")
			}
			continue
		}
		h.offset = p.next + int64(len(data)-len(w.data))
		p.next = h.offset + int64(h.stored)
		switch levels := h.levelBytes; {
		case min(h.stored, h.inflated, h.count, levels[0], levels[1]) < 0 || p.next > p.end || levels[0]+levels[1] > h.stored:
			return page{}, corruption("the header of a page has impossible sizes")
		case max(h.stored, h.inflated) > maxPageBytes || h.count > maxPageValues:
			return page{}, errHugePage
		}
		return h, nil
	}
}

// body returns a page as it is stored.
func (p *pager) body(h *page) ([]byte, error) {
	data, err := p.from(h.offset, h.stored)
	if err != nil {
		return nil, err
	}
	if data = data[:h.stored]; h.hasChecksum && crc32.ChecksumIEEE(data) != h.checksum {
		return nil, corruption("a page does not match its checksum")
	}
	return data, nil
}
