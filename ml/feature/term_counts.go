package feature

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/show"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/sql"
)

// A termCount says how often a word occurs, and in how many documents.
type termCount struct {
	Term      string `sql:"term"`
	Times     int64  `sql:"times"`
	Documents int64  `sql:"documents"`
}

// documentsOf returns a column of words, on its own.
func documentsOf(d sql.DataFrame, step, column string) sql.DataFrame {
	return frame.Select(d, step, func(c *frame.Columns) []frame.Column { return []frame.Column{wordsColumn(c, column)} })
}

// commonestTerms returns the words that meet a condition on the columns of [termCount], the commonest first and equals
// in order. No others come to the driver.
func commonestTerms(ctx context.Context, d sql.DataFrame, step, column string, most int, condition string, args ...any) ([]termCount, error) {
	documents, err := frame.ReadBatches(ctx, documentsOf(d, step, column), step, frame.Once)
	if err != nil {
		return nil, err
	}
	defer documents.Release()
	partial := explicit.Map[*vec.Batch, termCount](explicit.Step{Name: step}, documents.RDD, countingTerms{column}).Cache()
	defer partial.Unpersist()
	// The documents are read now, since the query below does not know whether their errors could quote a credential.
	if _, err := partial.Count(ctx); err != nil {
		return nil, err
	}
	totals := d.Session().FromRDD(partial).GroupBy("term").Agg("sum(times) AS times", "sum(documents) AS documents").Where(condition, args...)
	if most < math.MaxInt32 {
		totals = totals.OrderBy("times DESC", "term").Limit(most)
	}
	terms, err := totals.Collect[termCount](ctx)
	slices.SortFunc(terms, func(a, b termCount) int {
		if a.Times != b.Times {
			return cmp.Compare(b.Times, a.Times)
		}
		return compareAsJava(a.Term, b.Term)
	})
	return terms, err
}

// compareAsJava is quick for the many strings whose UTF-8 and UTF-16 are in one order.
func compareAsJava(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] && min(a[i], b[i]) >= 0xEE {
			return show.CompareUTF16(a, b)
		} else if a[i] != b[i] {
			break
		}
	}
	return strings.Compare(a, b)
}

func setOfTerms(terms []termCount) *termSet {
	words := make([]string, len(terms))
	for i, t := range terms {
		words[i] = t.Term
	}
	return newTermSet(words)
}

// A task passes its counts on whenever it has this many words, or bytes of long ones.
const mostCountedTerms, mostCountedBytes = 1 << 19, 16 << 20

type countingTerms struct{ column string }

func (c countingTerms) Apply(in explicit.Input[*vec.Batch], emit func(...termCount) error) error {
	type count struct{ times, documents, lastDocument int64 }
	var counts []count
	finder, seen, hasNull := termFinder{termSet: newTermSet(nil)}, int64(0), false
	flush := func() (err error) {
		rows := make([]termCount, 0, vec.BatchRows)
		for id := 0; id < len(counts) && err == nil; id++ {
			if rows = append(rows, termCount{finder.word(id), counts[id].times, counts[id].documents}); len(rows) == cap(rows) || id == len(counts)-1 {
				rows, err = rows[:0], emit(rows...)
			}
		}
		finder.termSet, counts = newTermSet(nil), counts[:0]
		return err
	}
	err := in.Each(func(b *vec.Batch) error {
		err := eachDocument(b.Columns[0], c.column, func(_ int, d document) {
			seen++
			for i, id := range finder.find(d) {
				if id < 0 {
					if id, hasNull = finder.add(&d.words[i], d.all.Buffers), hasNull || d.isNull(i); int(id) == len(counts) {
						counts = append(counts, count{})
					}
				}
				n := &counts[id]
				n.times, n.documents, n.lastDocument = n.times+1, n.documents+min(seen-n.lastDocument, 1), seen
			}
		})
		if hasNull {
			return frame.BadRow("The column `%s` has a NULL among its words. Drop those first, as array_compact does.", c.column)
		} else if err == nil && (finder.len() >= mostCountedTerms || len(finder.heap) >= mostCountedBytes) {
			return flush()
		}
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}
