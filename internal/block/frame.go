package block

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

// A frame is a page on disk or on the wire. Integers are little-endian.
//
//	+-------------+----------+-----------+-------------+------+
//	| stored size | raw size | body CRC  | header CRC  | body |
//	|     u32     |   u32    |    u32    |     u32     |      |
//	+-------------+----------+-----------+-------------+------+
//
// The body is an S2 block if the sizes differ, else the page itself. The header
// has its own checksum so that a damaged size is never allocated.
const frameHeader = 16

// MaxPage is the largest page, and so the largest record, that can leave memory.
const MaxPage = 2<<30 - 1

// ErrCorrupt is matched by the error for a page that cannot be read back.
var ErrCorrupt = errors.New("corrupt block")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func appendFrame(dst, page []byte, compress bool) ([]byte, error) {
	if len(page) > MaxPage {
		return dst, fmt.Errorf("a record of %d bytes is over the limit of 2 GiB", len(page))
	}
	start := len(dst)
	dst = slices.Grow(dst, frameHeader+s2.MaxEncodedLen(len(page)))[:start+frameHeader]
	body := page
	if compress {
		// A small saving is not worth the time to decompress.
		if packed := s2.Encode(dst[len(dst):cap(dst)], page); len(packed) < len(page)-len(page)/8 {
			body = packed
		}
	}
	dst = append(dst, body...)
	header := dst[start:]
	binary.LittleEndian.PutUint32(header, uint32(len(body)))
	binary.LittleEndian.PutUint32(header[4:], uint32(len(page)))
	binary.LittleEndian.PutUint32(header[8:], checksum(body))
	binary.LittleEndian.PutUint32(header[12:], checksum(header[:12]))
	return dst, nil
}

// buffers holds scratch space for frames on their way to or from a page.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// ReadFrame reads one frame and returns its page in a fresh allocation. Errors
// of r are returned as they are; damage gives one that matches [ErrCorrupt].
func ReadFrame(r io.Reader) ([]byte, error) {
	var header [frameHeader]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	if checksum(header[:12]) != binary.LittleEndian.Uint32(header[12:]) {
		return nil, fmt.Errorf("%w: a page's header fails its checksum", ErrCorrupt)
	}
	stored := int(binary.LittleEndian.Uint32(header[:]))
	page := make([]byte, binary.LittleEndian.Uint32(header[4:]))
	body := page
	if stored != len(page) {
		scratch := buffers.Get().(*[]byte)
		defer buffers.Put(scratch)
		*scratch = slices.Grow((*scratch)[:0], stored)
		body = (*scratch)[:stored]
	}
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, err
	}
	if checksum(body) != binary.LittleEndian.Uint32(header[8:]) {
		return nil, fmt.Errorf("%w: a page fails its checksum", ErrCorrupt)
	}
	if stored != len(page) {
		if _, err := s2.Decode(page, body); err != nil {
			return nil, fmt.Errorf("%w: %v", ErrCorrupt, err)
		}
	}
	return page, nil
}

// WriteFrame writes a page as a compressed frame.
func WriteFrame(w io.Writer, page []byte) error {
	scratch := buffers.Get().(*[]byte)
	defer buffers.Put(scratch)
	var err error
	if *scratch, err = appendFrame((*scratch)[:0], page, true); err != nil {
		return err
	}
	_, err = w.Write(*scratch)
	return err
}
