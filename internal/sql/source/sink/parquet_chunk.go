package sink

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/iskra-engine/iskra/internal/sql/source/columnar"

	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A page ends with the batch that takes it to either limit, so it has whole rows.
const (
	pageEntries = 20_000
	pageBytes   = 1 << 20
)

//lint:ignore SA1019 Spark writes this name for the encoding, and every reader knows it.
const byDictionary = format.PlainDictionary

// A chunk is the pages of one leaf in the current row group. Values arrive in the
// PLAIN encoding, so that dictionaries and statistics need not know Spark's types.
type chunk struct {
	place
	physical    format.Type
	width       int // see plainWidth
	inMillis    bool
	isUnordered bool // so it has no bounds

	defs, reps, values []byte // of the open page

	pages      [][]byte // finished, with their headers
	meta       format.ColumnMetaData
	dictionary columnar.Dictionary
	isPlain    bool // the dictionary has been given up for later pages
	bounds     bounds
}

// A pager is what a file's chunks share to make pages.
type pager struct {
	codec                     compress.Codec
	codes                     []int32
	body, encoded, compressed []byte
}

func (c *chunk) pageIsFull() bool { return len(c.defs) >= pageEntries || len(c.values) >= pageBytes }

func (c *chunk) pendingBytes() int64 {
	return c.meta.TotalCompressedSize + int64(len(c.defs)+len(c.reps)+len(c.values)+len(c.dictionary.Values))
}

func (c *chunk) heldBytes() int64 {
	return c.meta.TotalCompressedSize + int64(cap(c.defs)+cap(c.reps)+cap(c.values)+c.dictionary.HeldBytes())
}

// firstValue returns the size of the first of some PLAIN values.
func firstValue(values []byte, width int) int {
	if width > 0 {
		return width
	}
	return 4 + int(binary.LittleEndian.Uint32(values))
}

// encode appends the codes of the page's values, unless the dictionary fills up, or its first values hardly repeat.
func (c *chunk) encode(codes []int32) (_ []int32, fits bool) {
	const maxDictionaryBytes, trial = 1 << 20, 4096
	isFirst := c.dictionary.Len() == 0
	for values := c.values; len(values) > 0; {
		size := firstValue(values, c.width)
		code, fits := c.dictionary.Code(values[:size], maxDictionaryBytes)
		if !fits || isFirst && len(codes) == trial && c.dictionary.Len() > trial*98/100 {
			return codes, false
		}
		codes, values = append(codes, code), values[size:]
	}
	return codes, true
}

func (c *chunk) endPage(p *pager) error {
	if len(c.defs) == 0 {
		return nil
	}
	p.body = p.body[:0]
	if err := p.addLevels(c.reps, c.rep); err != nil {
		return err
	}
	if err := p.addLevels(c.defs, c.def); err != nil {
		return err
	}
	encoding, err := c.encodeValues(p)
	if err != nil {
		return err
	}
	page, err := c.seal(p, p.body, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(len(c.defs)), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	})})
	if !slices.Contains(c.meta.Encoding, encoding) {
		c.meta.Encoding = append(c.meta.Encoding, encoding)
	}
	c.pages, c.meta.NumValues = append(c.pages, page), c.meta.NumValues+int64(len(c.defs))
	c.defs, c.reps, c.values = c.defs[:0], c.reps[:0], c.values[:0]
	return err
}

func (p *pager) addLevels(levels []uint8, highest uint8) (err error) {
	if highest > 0 {
		p.encoded, err = (&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(p.encoded, levels)
		p.body = append(binary.LittleEndian.AppendUint32(p.body, uint32(len(p.encoded))), p.encoded...)
	}
	return err
}

// encodeValues adds the open page's values to the pager's body.
func (c *chunk) encodeValues(p *pager) (_ format.Encoding, err error) {
	if c.physical != format.Boolean && !c.isPlain && len(c.values) > 0 {
		known, isFirst := len(c.dictionary.Values), c.dictionary.Len() == 0
		var fits bool
		if p.codes, fits = c.encode(p.codes[:0]); fits {
			if p.encoded, err = new(rle.DictionaryEncoding).EncodeInt32(p.encoded, p.codes); err != nil {
				return 0, err
			}
			// The first page shows whether values repeat enough.
			if !isFirst || len(p.encoded)+len(c.dictionary.Values) < len(c.values) {
				c.bounds.add(c.physical, c.dictionary.Values[known:], c.width)
				p.body = append(p.body, p.encoded...)
				return byDictionary, nil
			}
		}
		c.dictionary.CloseAt(known)
		c.isPlain = true
	}
	c.bounds.add(c.physical, c.values, c.width)
	if c.physical != format.Boolean {
		p.body = append(p.body, c.values...)
		return format.Plain, nil
	}
	for eight := range slices.Chunk(c.values, 8) {
		var packed byte
		for i, value := range eight {
			packed |= value << i
		}
		p.body = append(p.body, packed)
	}
	return format.Plain, nil
}

// seal compresses a page, puts its header before it, and counts its bytes.
func (c *chunk) seal(p *pager, body []byte, header format.PageHeader) (_ []byte, err error) {
	if len(body) > math.MaxInt32/4*3 { // compression may enlarge it
		return nil, types.Unsupported("a Parquet page of %d bytes, in the column `%s`", len(body), c.path[0])
	}
	if p.compressed, err = p.codec.Encode(p.compressed[:0], body); err != nil {
		return nil, err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(p.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(p.compressed))
	start, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	c.meta.TotalUncompressedSize += int64(len(start) + len(body))
	c.meta.TotalCompressedSize += int64(len(start) + len(p.compressed))
	return slices.Concat(start, p.compressed), err
}

// writeTo writes the chunk, and leaves it empty.
func (c *chunk) writeTo(out *output, p *pager) (format.ColumnMetaData, error) {
	if err := c.endPage(p); err != nil {
		return c.meta, err
	}
	if n := c.dictionary.Len(); n > 0 {
		page, err := c.seal(p, c.dictionary.Values, format.PageHeader{
			Type:                 format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(n), Encoding: byDictionary}),
		})
		if err != nil {
			return c.meta, err
		}
		c.meta.DictionaryPageOffset = out.offset
		out.write(page)
	}
	meta := c.meta
	meta.DataPageOffset = out.offset
	for _, page := range c.pages {
		out.write(page)
	}
	meta.Type, meta.PathInSchema, meta.Codec, meta.Encoding = c.physical, c.path, p.codec.CompressionCodec(), append(meta.Encoding, format.RLE)
	if !c.isUnordered {
		meta.Statistics.MinValue, meta.Statistics.MaxValue = c.bounds.result(c.physical)
	}
	*c = chunk{place: c.place, physical: c.physical, width: c.width, inMillis: c.inMillis, isUnordered: c.isUnordered}
	return meta, nil
}
