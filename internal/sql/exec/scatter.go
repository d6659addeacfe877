package exec

import (
	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A scattering gathers the rows of each bucket of a block into pages.
type scattering struct {
	out       *block.Writer
	types     []*types.Type
	pageBytes int64 // if not zero, a page ends at this size too

	waiting []*vec.Batch
	held    []int64 // the bytes of each of those
	bytes   int64   // of them all
	sizes   []Size  // of what has been flushed
	rows    [][]int32

	dictionaries []pageDictionary // by column, or nil
}

func newScattering(out *block.Writer, of []*types.Type, buckets int, pageBytes int64) *scattering {
	return &scattering{
		out: out, types: of, pageBytes: pageBytes,
		waiting: make([]*vec.Batch, buckets), held: make([]int64, buckets), sizes: make([]Size, buckets), rows: make([][]int32, buckets),
	}
}

// add takes the bucket of each row, or a single one for them all.
func (s *scattering) add(b *vec.Batch, routes []int32) error {
	if len(routes) == 1 {
		return s.addTo(int(routes[0]), b, nil)
	}
	for i, bucket := range routes {
		s.rows[bucket] = append(s.rows[bucket], int32(i))
	}
	for bucket, rows := range s.rows {
		if len(rows) > 0 {
			if err := s.addTo(bucket, b, rows); err != nil {
				return err
			}
			s.rows[bucket] = rows[:0]
		}
	}
	return nil
}

func (s *scattering) addTo(bucket int, b *vec.Batch, rows []int32) error {
	n := b.Len
	if rows != nil {
		n = len(rows)
	}
	filled := s.waiting[bucket] != nil && s.waiting[bucket].Len+n > vec.BatchRows
	if filled || s.pageBytes > 0 && s.held[bucket] >= s.pageBytes {
		if err := s.flush(bucket); err != nil {
			return err
		}
	}
	page := s.waiting[bucket]
	if page == nil {
		page = &vec.Batch{Columns: vec.NewAll(s.types)}
		s.waiting[bucket] = page
		if filled && s.pageBytes == 0 { // so this page is likely to fill too
			for _, v := range page.Columns {
				v.Reserve(vec.BatchRows)
			}
		}
	}
	page.Append(b, rows)
	size := page.Size()
	s.bytes, s.held[bucket] = s.bytes+size-s.held[bucket], size
	return nil
}

func (s *scattering) flush(bucket int) error {
	page := s.waiting[bucket]
	if page == nil {
		return nil
	}
	s.waiting[bucket] = nil
	s.sizes[bucket].Rows += int64(page.Len)
	s.sizes[bucket].Bytes += s.held[bucket]
	s.bytes, s.held[bucket] = s.bytes-s.held[bucket], 0
	for i := range s.dictionaries {
		page.Columns[i] = s.dictionaries[i].coded(page.Columns[i])
	}
	return s.out.Append(bucket, PageOf(page))
}

func (s *scattering) flushAll() error {
	for bucket := range s.waiting {
		if err := s.flush(bucket); err != nil {
			return err
		}
	}
	return nil
}
