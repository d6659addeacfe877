package parquet

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	writer "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

func write[T any](t testing.TB, path string, rows []T, options ...writer.WriterOption) {
	file := must(os.Create(path))
	defer file.Close()
	w := writer.NewGenericWriter[T](file, options...)
	must(w.Write(rows))
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
}

type record struct {
	Row    int64    `parquet:"row,delta"`
	Coded  *int32   `parquet:"coded,dict"`
	Plain  *int64   `parquet:"plain,plain"`
	Big    uint32   `parquet:"big"`
	Real   *float64 `parquet:"real,split"`
	Word   *string  `parquet:"word,dict"`
	Text   *string  `parquet:"text,plain"`
	Prefix string   `parquet:"prefix,delta"`
	Flag   *bool    `parquet:"flag"`
	List   []int32  `parquet:"list,list"`
	Bare   []string `parquet:"bare,dict"`
}

func orNull[T any](p *T) any {
	if p == nil {
		return nil
	}
	return *p
}

func anys[T any](items []T) []any {
	all := make([]any, len(items))
	for i, item := range items {
		all[i] = item
	}
	return all
}

func (r record) values() []any {
	return []any{r.Row, orNull(r.Coded), orNull(r.Plain), int64(r.Big), orNull(r.Real), orNull(r.Word), orNull(r.Text), r.Prefix, orNull(r.Flag), anys(r.List), anys(r.Bare)}
}

func unless[T any](isNull bool, value T) *T {
	if isNull {
		return nil
	}
	return &value
}

// randomRecords come in stretches that differ in their nulls, repeats and range.
func randomRecords(random *rand.Rand, n int) []record {
	records := make([]record, n)
	var nulls, repeats float64
	var base, spread, x int
	for i := range records {
		if i == 0 || random.IntN(1500) == 0 {
			nulls, repeats = []float64{0, 0, 0.02, 0.5, 1}[random.IntN(5)], []float64{0, 0.5, 0.98}[random.IntN(3)]
			base, spread = random.IntN(100)-50, 1<<random.IntN(11)
		}
		if random.Float64() >= repeats {
			x = base + random.IntN(spread)
		}
		isNull := func() bool { return random.Float64() < nulls }
		text := strings.Repeat("ab", x&7) + fmt.Sprint(x)
		if x%500 == 0 {
			text += "ü"
		}
		real := float64(x)
		if x%97 == 0 {
			real = math.NaN()
		}
		records[i] = record{
			int64(i), unless(isNull(), int32(x)), unless(isNull(), int64(x)), uint32(x), unless(isNull(), real), unless(isNull(), text),
			unless(isNull(), text), text, unless(isNull(), x%3 == 0), slices.Repeat([]int32{int32(x)}, x&3), slices.Repeat([]string{text}, x&2),
		}
	}
	return records
}

func randomFilter(random *rand.Rand, r source.Request, all *vec.Batch) *expr.Expr {
	column := random.IntN(len(r.Columns))
	c := expr.Ref(r.Columns[column])
	some := func() *expr.Expr { return expr.Literal(c.Type, all.Columns[column].Get(random.IntN(all.Len))) }
	switch random.IntN(10) {
	case 0:
		return call([]string{"isnull", "isnotnull"}[random.IntN(2)], c)
	case 1:
		return expr.Or(randomFilter(random, r, all), randomFilter(random, r, all))
	case 2:
		return call("not", randomFilter(random, r, all))
	case 3:
		return call("in", c, some(), some(), some())
	case 4:
		return call("<=", ref(r, "coded"), ref(r, "plain"))
	}
	return call([]string{"<", "<=", "=", ">", ">="}[random.IntN(5)], c, some())
}

func sameRows(a, b *vec.Vector) bool {
	same := a.Len == b.Len
	for row := 0; same && row < a.Len; row++ {
		x, y := a.Get(row), b.Get(row)
		same = reflect.DeepEqual(x, y) || isNaN(x) && isNaN(y)
	}
	return same
}

func TestFilteredReadsAgreeWithFilteringWhatWasWritten(t *testing.T) {
	for seed := range uint64(16) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random, path := rand.New(rand.NewPCG(seed, 0)), filepath.Join(t.TempDir(), "f")
			records := randomRecords(random, 1+random.IntN(12_000))
			codecs := []compress.Codec{&writer.Uncompressed, &writer.Snappy, &writer.Zstd, &writer.Lz4Raw}
			write(t, path, records, writer.Compression(codecs[seed%4]), writer.DataPageVersion(1+random.IntN(2)),
				writer.PageBufferSize(256<<random.IntN(10)), writer.MaxRowsPerRowGroup(500<<random.IntN(6)))
			table := open(t, path)
			r := everything(table)
			all := &vec.Batch{Len: len(records), Columns: vec.NewAll(expr.TypesOf(r.Columns))}
			for _, record := range records {
				for i, value := range record.values() {
					all.Columns[i].Add(value)
				}
			}
			for round := range 12 {
				r.Filters, r.Emit = nil, len(r.Columns)-random.IntN(2)*random.IntN(len(r.Columns))
				for range round % 4 {
					r.Filters = append(r.Filters, randomFilter(random, r, all))
				}
				want := all.Clone(must(must(expr.CompileFilter(r.Filters, r.Columns, 0)).Select(all)))
				got := must(collect(t, table, r))
				for i, v := range got.Columns {
					if !sameRows(v, want.Columns[i]) {
						t.Fatalf("%s differs under %v: %d rows, want %d", r.Columns[i], r.Filters, got.Len, want.Len)
					}
					if v.ASCII && v.Type.Kind == types.KindString && strings.Contains(strings.Join(texts(v), ""), "ü") {
						t.Fatalf("%s is wrongly marked as ASCII", r.Columns[i])
					}
				}
			}
		})
	}
}

func TestAllBelow(t *testing.T) {
	for _, limit := range []int{1, 3, 1000, maxPageValues} {
		for at := range 19 {
			for _, code := range []uint32{0, uint32(limit) - 1, uint32(limit), 1 << 31, math.MaxUint32} {
				codes := slices.Repeat([]uint32{uint32(limit) - 1}, 19)
				codes[at] = code
				if got := allBelow(codes, limit); got != (int(code) < limit) {
					t.Errorf("allBelow(%v, %d) = %v", codes, limit, got)
				}
			}
		}
	}
}
