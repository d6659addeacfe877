package sink

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/uncompressed"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A Parquet file is its row groups, and then a footer that says where they are:
//
//	PAR1 | row group ... | footer | u32 size of the footer | PAR1
//
// A row group has a chunk for each leaf of the schema, so it is held in memory
// until it is whole. parquet_schema.go makes a tree of the columns,
// parquet_shred.go takes rows down it, and parquet_chunk.go makes the pages.
const (
	magic = "PAR1"

	maxGroupRows      = 1 << 20 // a row group is the least that a task can read
	defaultGroupBytes = 128 << 20
	// A row group may grow to this whether or not there is memory for it, so
	// that a task which is short of memory still writes a file worth reading.
	minGroupBytes = 1 << 20
)

type parquetCodec struct {
	compress.Codec
	extension string
}

var parquetCodecs = map[string]parquetCodec{
	"snappy":       {new(quickSnappy), ".snappy"},
	"gzip":         {&gzip.Codec{Level: gzip.DefaultCompression}, ".gz"},
	"zstd":         {new(zstd.Codec), ".zstd"},
	"none":         {new(uncompressed.Codec), ""},
	"uncompressed": {new(uncompressed.Codec), ""},
}

type parquetFormat struct {
	row        *types.Type
	codec      parquetCodec
	groupBytes int64
	timestamps string
	// The calendars are for INT96, and for all else.
	int96Calendar, calendar notation.Calendar
	isLegacy                bool // it has the layout of Spark 1.4, which old Hive and Impala need
}

// Two of the ways to store a timestamp. The third is in microseconds.
const (
	inInt96  = "INT96"
	inMillis = "TIMESTAMP_MILLIS"
)

func newParquet(s Spec, o *notation.Options) (Format, error) {
	name := strings.ToLower(o.Text("compression", o.Text("parquet.compression", "snappy")))
	codec, known := parquetCodecs[name]
	switch {
	case name == "lz4" || name == "lz4_raw" || name == "lzo" || name == "brotli":
		return nil, types.Unsupported("writing Parquet with %s", name)
	case !known:
		return nil, unknownCodec(name, "snappy, gzip, zstd and none")
	}
	// Only properties set these.
	f := &parquetFormat{row: types.Struct(s.Schema...), codec: codec, timestamps: strings.ToUpper(o.Text("outputTimestampType", inInt96)), isLegacy: o.Flag("writeLegacyFormat", false)}
	if f.groupBytes = int64(o.Int("parquet.block.size", defaultGroupBytes)); f.groupBytes <= 0 {
		return nil, types.Invalid("parquet.block.size is %d, but must be a positive number of bytes.", f.groupBytes)
	}
	f.calendar = notation.Calendar{Mode: o.RebaseMode("datetimeRebaseModeInWrite"), Zone: cmp.Or(o.Zone, time.UTC)}
	f.int96Calendar = notation.Calendar{Mode: o.RebaseMode("int96RebaseModeInWrite"), Zone: f.calendar.Zone}
	return f, s.checkNamed(func(t *types.Type) bool { return t.Kind != types.KindInterval && t.SRID != types.AnySRID })
}

func (f *parquetFormat) Extension() string { return f.codec.extension + ".parquet" }

func (f *parquetFormat) NewWriter(w io.Writer, memory Memory) Writer {
	p := &parquetWriter{parquetFormat: f, out: output{w: w}, memory: memory, pager: pager{codec: f.codec.Codec}}
	p.footer.Schema = []format.SchemaElement{{Name: "spark_schema", NumChildren: thrift.New(int32(len(f.row.Fields)))}}
	for _, field := range f.row.Fields {
		p.columns = append(p.columns, p.addNode(field, format.Optional, place{}))
	}
	p.out.write([]byte(magic))
	return p
}

type parquetWriter struct {
	*parquetFormat
	out     output
	memory  Memory
	footer  format.FileMetaData
	columns []*node
	chunks  []*chunk // by leaf
	pager   pager
	top     entries
	rows    int64 // in the chunks
}

// An output counts bytes, and keeps the first error.
type output struct {
	w      io.Writer
	offset int64
	err    error
}

func (o *output) write(data []byte) {
	if o.offset += int64(len(data)); o.err == nil {
		_, o.err = o.w.Write(data)
	}
}

func (p *parquetWriter) Write(b *vec.Batch) error {
	p.top.setRows(b.Len)
	for i, column := range p.columns {
		if err := column.shred(b.Columns[i], &p.top); err != nil {
			return err
		}
	}
	p.rows += int64(b.Len)
	var held, pending int64
	for _, c := range p.chunks {
		if c.pageIsFull() {
			if err := c.endPage(&p.pager); err != nil {
				return err
			}
		}
		held, pending = held+c.heldBytes(), pending+c.pendingBytes()
	}
	granted := p.memory.Resize(held)
	if p.rows >= maxGroupRows || pending >= p.groupBytes || !granted && pending >= minGroupBytes {
		return p.endGroup()
	}
	return p.out.err
}

func (p *parquetWriter) endGroup() error {
	if p.rows == 0 {
		return p.out.err
	}
	group := format.RowGroup{NumRows: p.rows, FileOffset: p.out.offset, Ordinal: int16(len(p.footer.RowGroups))}
	for _, c := range p.chunks {
		written, err := c.writeTo(&p.out, &p.pager)
		if err != nil {
			return err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: written})
		group.TotalByteSize += written.TotalUncompressedSize
	}
	group.TotalCompressedSize = p.out.offset - group.FileOffset
	p.footer.RowGroups, p.footer.NumRows, p.rows = append(p.footer.RowGroups, group), p.footer.NumRows+p.rows, 0
	p.memory.Resize(0)
	return p.out.err
}

func (p *parquetWriter) Close() error {
	if err := p.endGroup(); err != nil {
		return err
	}
	p.footer.Version, p.footer.CreatedBy = 1, "iskra"
	p.footer.KeyValueMetadata = []format.KeyValue{
		{Key: "org.apache.spark.version", Value: "4.3.0"}, // by which Spark knows the calendar of old dates
		{Key: "org.apache.spark.sql.parquet.row.metadata", Value: p.row.WithNulls().JSON()},
	}
	p.markHybrid(p.calendar, "legacyDateTime")
	p.markHybrid(p.int96Calendar, "legacyINT96")
	for range p.chunks {
		p.footer.ColumnOrders = append(p.footer.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &p.footer)
	if err != nil {
		return err
	}
	p.out.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return p.out.err
}

func (p *parquetWriter) markHybrid(c notation.Calendar, mark string) {
	if c.Mode != notation.Legacy {
		return
	}
	for _, property := range []format.KeyValue{{Key: "org.apache.spark." + mark}, {Key: "org.apache.spark.timeZone", Value: c.ZoneName()}} {
		if !slices.Contains(p.footer.KeyValueMetadata, property) {
			p.footer.KeyValueMetadata = append(p.footer.KeyValueMetadata, property)
		}
	}
}

// quickSnappy compresses as hard as Spark's does. The library's default takes twice as long.
type quickSnappy struct{ snappy.Codec }

func (*quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}
