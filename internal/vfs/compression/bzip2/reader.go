// Package bzip2 decompresses bzip2, including the "randomised" blocks that
// Hadoop still writes for repetitive data. Go's libraries refuse those, and so
// cannot read all of Spark's output.
//
// No byte of a block is returned before its checksum has matched. Start with
// [Reader.nextBlock]; block.go undoes the encoder's steps in reverse order.
//
//	file:   stream, stream, ...
//	stream: "BZh", level '1'-'9', block, block, ..., endMagic, CRC of CRCs, padding to a byte
//	block:  blockMagic, CRC, randomised bit, origin, alphabet, selectors, codes, symbols
package bzip2

import (
	"bufio"
	"errors"
	"io"
	"math/bits"
)

const (
	streamMagic   = 'B'<<16 | 'Z'<<8 | 'h'
	blockMagic    = 0x314159265359
	endMagic      = 0x177245385090
	bytesPerLevel = 100_000
)

var (
	errHeader   = errors.New("bzip2: invalid header")
	errBlock    = errors.New("bzip2: invalid block")
	errChecksum = errors.New("bzip2: invalid checksum")
)

// A Reader decompresses one or more concatenated streams.
type Reader struct {
	bits      bitReader
	blockSize int // 0 between streams
	streamCRC uint32
	block     blockDecoder
	unread    []byte
	err       error
}

// NewReader returns a Reader of the compressed data in r.
func NewReader(r io.Reader) *Reader { return &Reader{bits: bitReader{source: bufio.NewReader(r)}} }

func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		if r.err = r.nextBlock(); r.bits.err != nil {
			r.err = r.bits.err // the cause of whatever the missing bits looked like
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// nextBlock decodes a block into unread, or passes the end of a stream.
func (r *Reader) nextBlock() error {
	if r.blockSize == 0 {
		magic, level := r.bits.read(24), r.bits.read(8)-'0'
		if magic != streamMagic || level < 1 || level > 9 {
			return errHeader
		}
		r.blockSize, r.streamCRC = level*bytesPerLevel, 0
	}
	magic, crc := r.bits.read(48), uint32(r.bits.read(32))
	switch magic {
	case blockMagic:
		data, err := r.block.decode(&r.bits, r.blockSize)
		if err != nil {
			return err
		} else if checksum(data) != crc {
			return errChecksum
		}
		r.unread, r.streamCRC = data, bits.RotateLeft32(r.streamCRC, 1)^crc
		return nil
	case endMagic:
		if crc != r.streamCRC {
			return errChecksum
		}
		r.blockSize, r.bits.count = 0, 0
		_, err := r.bits.source.Peek(1)
		return err
	}
	return errBlock
}

// A bitReader reads the most significant bit first. After an error it gives zeros.
type bitReader struct {
	source *bufio.Reader
	buffer uint64
	count  int // of unread bits, at the low end of buffer
	err    error
}

func (b *bitReader) peek(n int) int {
	for ; b.count < n; b.count += 8 {
		next, err := b.source.ReadByte()
		if err != nil && b.err == nil {
			if b.err = err; err == io.EOF {
				b.err = io.ErrUnexpectedEOF
			}
		}
		b.buffer = b.buffer<<8 | uint64(next)
	}
	return int(b.buffer >> (b.count - n) & (1<<n - 1))
}

func (b *bitReader) read(n int) int {
	value := b.peek(n)
	b.count -= n
	return value
}

// crcTable is for CRC-32 with the opposite bit order to hash/crc32's.
var crcTable = func() (table [256]uint32) {
	for i := range table {
		crc := uint32(i) << 24
		for range 8 {
			crc = crc<<1 ^ (crc>>31)*0x04c11db7
		}
		table[i] = crc
	}
	return table
}()

func checksum(data []byte) uint32 {
	crc := ^uint32(0)
	for _, b := range data {
		crc = crc<<8 ^ crcTable[byte(crc>>24)^b]
	}
	return ^crc
}
