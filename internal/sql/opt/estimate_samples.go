package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/kernel"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// sample returns some rows of some fields of a table, or nil.
func (e *Estimator) sample(t *tableFacts, fields []int) *vec.Batch {
	if t.sampler == nil || len(fields) == 0 {
		return nil
	}
	missing := where(fields, func(field int) bool {
		_, tried := t.samples[field]
		return !tried
	})
	if len(missing) > 0 {
		batch, err := t.sampler.Sample(e.ctx, missing)
		for i, field := range missing {
			if t.samples[field] = nil; err == nil && batch != nil && batch.Len > 0 {
				t.samples[field] = batch.Columns[i]
			}
		}
	}
	columns := each(fields, func(field int) *vec.Vector { return t.samples[field] })
	if !all(columns, func(v *vec.Vector) bool { return v != nil && v.Len == columns[0].Len }) {
		return nil
	}
	return &vec.Batch{Len: columns[0].Len, Columns: columns}
}

// countInSample returns how many rows of a sample meet some filters, and of how
// many. The latter is zero if that cannot be told.
func (e *Estimator) countInSample(s *plan.Scan, filters []*expr.Expr) (kept, total float64) {
	columns := distinctColumns(filters...)
	batch := e.sample(e.table(s), each(columns, func(c expr.Column) int { return fieldOf(s, c.ID) }))
	if batch == nil {
		return 0, 0
	}
	filter, err := expr.CompileFilter(filters, columns, 0)
	if err != nil {
		return 0, 0
	}
	rows, err := filter.Select(batch)
	if err != nil {
		return 0, 0
	}
	return float64(len(rows)), float64(batch.Len)
}

// A sampleProfile is what a sample tells of a whole column.
type sampleProfile struct {
	distinct float64 // zero if unknown
	sorted   bool    // and only partly seen
}

func (e *Estimator) profile(t *tableFacts, field int) sampleProfile {
	return memoised(t.profiles, field, func() sampleProfile {
		if batch := e.sample(t, []int{field}); batch != nil {
			return profileOf(batch.Columns[0], t.Rows)
		}
		return sampleProfile{}
	})
}

// profileOf counts runs of equal values, not rows: a sample is made of stretches
// of rows, and neighbours are often alike.
func profileOf(v *vec.Vector, tableRows float64) sampleProfile {
	hashes := make([]uint64, v.Len)
	kernel.Hash(v, hashes, true)
	runs := slices.Compact(hashes)
	counts := make(map[uint64]int32, len(runs))
	for _, hash := range runs {
		counts[hash]++
	}
	var once, twice float64
	for _, count := range counts {
		switch count {
		case 1:
			once++
		case 2:
			twice++
		}
	}
	seen, scale := float64(len(counts)), max(tableRows/float64(v.Len), 1)
	profile := sampleProfile{distinct: seen * scale, sorted: scale > 1}
	if once < seen { // Chao's estimate of the values that were not seen
		profile.distinct = min(profile.distinct, seen+once*(once-1)/(2*(twice+1)))
	}
	compare := kernel.Comparer(v, v)
	for i := 1; i < v.Len && profile.sorted; i++ {
		profile.sorted = compare(i-1, i) <= 0
	}
	return profile
}
