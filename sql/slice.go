package sql

import (
	"context"
	"reflect"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// FromSlice copies rows into a DataFrame. A struct gives a column for each field, and
// any other T gives one column, named value.
//
// The columns that a query reads travel to every executor, so keep large data in files.
func (s *Session) FromSlice[T any](rows []T) DataFrame {
	table, err := newSliceTable(reflect.ValueOf(rows))
	return s.table(caller("FromSlice"), err, query.Fixed{Table: table})
}

// A sliceTable is a [source.Table] in the driver's memory.
type sliceTable struct {
	fields []types.Field
	rows   int
	chunks []chunk
}

// A chunk is a batch with each column encoded apart, so that a scan can take a few.
type chunk struct {
	rows    int
	columns [][]byte
}

func newSliceTable(rows reflect.Value) (*sliceTable, error) {
	fields, encode, err := rowEncoderFor(rows.Type().Elem())
	if err != nil {
		return nil, err
	}
	t := &sliceTable{fields: fields, rows: rows.Len()}
	for start := 0; start < t.rows; start += vec.BatchRows {
		c := chunk{rows: min(vec.BatchRows, t.rows-start)}
		for field := range fields {
			b := vec.Batch{Len: c.rows, Columns: []*vec.Vector{encode(rows.Slice(start, start+c.rows), field)}}
			c.columns = append(c.columns, b.Encode(nil))
		}
		t.chunks = append(t.chunks, c)
	}
	return t, nil
}

func (t *sliceTable) Name() string { return "slice" }

func (t *sliceTable) Schema() []types.Field { return t.fields }

func (t *sliceTable) Statistics(context.Context) (source.Statistics, error) {
	return source.Statistics{Rows: float64(t.rows)}, nil
}

func (t *sliceTable) Plan(_ context.Context, r source.Request) (source.Scan, error) {
	s := &sliceScan{request: r}
	for _, c := range t.chunks {
		read := chunk{rows: c.rows}
		for _, field := range r.Fields {
			read.columns = append(read.columns, c.columns[field])
		}
		s.chunks = append(s.chunks, read)
	}
	return s, nil
}

type sliceScan struct {
	request source.Request
	chunks  []chunk
}

func (s *sliceScan) Splits() int { return min(len(s.chunks), max(s.request.Cores, 1)) }

func (s *sliceScan) Read(_ context.Context, split int, _ []*source.RuntimeFilter, emit func(*vec.Batch) error) error {
	filter, err := expr.CompileFilter(s.request.Filters, s.request.Columns, split)
	if err != nil {
		return err
	}
	var kept vec.Batch
	for _, c := range s.chunks[split*len(s.chunks)/s.Splits() : (split+1)*len(s.chunks)/s.Splits()] {
		b := &vec.Batch{Len: c.rows}
		for i, data := range c.columns {
			column, err := vec.Decode(data, []*types.Type{s.request.Columns[i].Type})
			if err != nil {
				return err
			}
			b.Columns = append(b.Columns, column.Columns[0])
		}
		rows, err := filter.Select(b)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			continue
		}
		if b.Columns = slices.Clip(b.Columns[:s.request.Emit]); len(rows) < b.Len {
			kept.Gather(b, rows)
			b = &kept
		}
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}
