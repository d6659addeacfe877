package fn

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/ml/linalg"
)

func init() {
	// aggregate_metrics(names, vector, weight) is MLlib's Summarizer. Its result has a field for each name.
	Register(Function{
		Name: "aggregate_metrics", Kind: Aggregate, Internal: true, Bind: bindFeatureMetrics,
		Format: func(name string, args []string) string {
			return name + "(" + strings.Join(args[min(len(args), 1):], ", ") + ")"
		},
	})
}

// featureMetrics have a value for each feature. The metric count is the only other.
var featureMetrics = map[string]func(*featureSummary, featureTotals) float64{
	"mean":        func(s *featureSummary, f featureTotals) float64 { return f.mean() * (f.weight / s.weight) },
	"sum":         func(_ *featureSummary, f featureTotals) float64 { return f.origin*f.weight + f.sum },
	"variance":    (*featureSummary).variance,
	"std":         func(s *featureSummary, f featureTotals) float64 { return math.Sqrt(s.variance(f)) },
	"numNonZeros": func(_ *featureSummary, f featureTotals) float64 { return f.rows },
	"max":         func(s *featureSummary, f featureTotals) float64 { return s.withZeros(f).greatest },
	"min":         func(s *featureSummary, f featureTotals) float64 { return s.withZeros(f).least },
	"normL1":      func(_ *featureSummary, f featureTotals) float64 { return f.magnitudes },
	"normL2": func(_ *featureSummary, f featureTotals) float64 {
		return math.Sqrt(f.spread() + f.mean()*f.mean()*f.weight)
	},
}

func bindFeatureMetrics(c *Call) (*Bound, error) {
	args, err := c.Expect(AnyType, Param{Name: "VECTOR", Accepts: udt.IsVector}, Is(types.Double))
	if err != nil {
		return nil, err
	}
	names, _ := c.Args[0].Value.([]any)
	fields := make([]types.Field, len(names))
	for i, value := range names {
		name, _ := value.(string)
		if fields[i] = (types.Field{Name: name, Type: udt.VectorType}); name == "count" {
			fields[i].Type = types.Long
		} else if featureMetrics[name] == nil {
			return nil, types.Invalid("There is no metric %q. There are count and %s.", name, strings.Join(slices.Sorted(maps.Keys(featureMetrics)), ", "))
		}
	}
	if len(fields) == 0 {
		return nil, types.Invalid("A summary needs at least one metric.")
	}
	return digestingColumns(args, types.Struct(fields...), len(args), 0, func(bool) digester { return &featureDigester{fields: fields} }), nil
}

// featureTotals are of the values of a feature that are not zero. The sums are of their distances
// from the first, so a large mean costs no digits.
type featureTotals struct {
	rows, weight                float64
	origin, sum, squares        float64
	magnitudes, least, greatest float64
}

func (f *featureTotals) add(x, weight float64) {
	if f.rows == 0 {
		f.origin, f.least, f.greatest = x, math.MaxFloat64, -math.MaxFloat64
	}
	d := x - f.origin
	f.rows, f.weight, f.magnitudes = f.rows+1, f.weight+weight, f.magnitudes+weight*math.Abs(x)
	f.sum, f.squares = f.sum+weight*d, f.squares+weight*d*d
	if x < f.least { // which NaN is not
		f.least = x
	}
	if x > f.greatest {
		f.greatest = x
	}
}

func (f *featureTotals) merge(o featureTotals) {
	if f.rows == 0 {
		*f = o
	} else if o.rows > 0 {
		d := o.origin - f.origin
		f.rows, f.weight, f.magnitudes = f.rows+o.rows, f.weight+o.weight, f.magnitudes+o.magnitudes
		f.sum, f.squares = f.sum+o.sum+d*o.weight, f.squares+o.squares+d*(2*o.sum+d*o.weight)
		f.least, f.greatest = min(f.least, o.least), max(f.greatest, o.greatest)
	}
}

func (f featureTotals) offset() float64 {
	if f.rows == 0 {
		return 0
	}
	return f.sum / f.weight
}

func (f featureTotals) mean() float64 { return f.origin + f.offset() }

func (f featureTotals) spread() float64 { return max(f.squares-f.sum*f.offset(), 0) }

// A featureSummary is of the rows that have weight.
type featureSummary struct {
	rows, weight, squaredWeights float64
	features                     []featureTotals
}

func (s *featureSummary) Size() int { return 48 + 64*len(s.features) }

func (s *featureSummary) withZeros(f featureTotals) featureTotals {
	if f.rows < s.rows {
		f.least, f.greatest = min(f.least, 0), max(f.greatest, 0)
	}
	return f
}

func (s *featureSummary) variance(f featureTotals) float64 {
	spread, freedom := f.spread(), s.weight-s.squaredWeights/s.weight
	if s.rows < 2 || freedom <= 0 {
		return 0
	} else if f.rows < s.rows {
		spread += f.mean() * f.mean() * f.weight * max(s.weight-f.weight, 0) / s.weight
	}
	return spread / freedom
}

// count adds some rows, but not their features.
func (s *featureSummary) count(rows, weight, squaredWeights float64, size int) error {
	if s.rows == 0 {
		s.features = make([]featureTotals, size)
	} else if size != len(s.features) {
		return types.Invalid("The vectors of a summary must have one size, but have %d and %d.", len(s.features), size)
	}
	s.rows, s.weight, s.squaredWeights = s.rows+rows, s.weight+weight, s.squaredWeights+squaredWeights
	return nil
}

type featureDigester struct {
	fields           []types.Field
	vectors, weights *vec.Vector
}

func (a *featureDigester) start() digest                  { return &featureSummary{} }
func (a *featureDigester) load(args []*vec.Vector, _ int) { a.vectors, a.weights = args[1], args[2] }

func (a *featureDigester) add(d digest, from, to int) error {
	s, vectors, weights := d.(*featureSummary), udt.View(a.vectors), vec.Values[float64](a.weights)
	for row := from; row < to; row++ {
		weight := weights[row]
		switch {
		case a.vectors.IsNull(row) || a.weights.IsNull(row):
			return types.Invalid("A summary takes no vector or weight that is NULL. Drop or fill such rows first.")
		case !(weight >= 0):
			return types.Invalid("A summary has the weight %v, but each must be at least 0.", weight)
		case weight == 0:
			continue
		}
		x := vectors.At(row)
		if err := x.Check(); err != nil {
			return types.Invalid("A vector is malformed: %v.", err)
		} else if err := s.count(1, weight, weight*weight, x.Len()); err != nil {
			return err
		}
		for j, value := range x.Stored() {
			if value != 0 {
				s.features[j].add(value, weight)
			}
		}
	}
	return nil
}

func (f *featureTotals) numbers() [8]*float64 {
	return [...]*float64{&f.rows, &f.weight, &f.origin, &f.sum, &f.squares, &f.magnitudes, &f.least, &f.greatest}
}

func (a *featureDigester) appendState(dst []byte, d digest) []byte {
	s := d.(*featureSummary)
	put := func(x float64) { dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(x)) }
	for _, x := range [...]float64{s.rows, s.weight, s.squaredWeights} {
		put(x)
	}
	for j := range s.features {
		for _, x := range s.features[j].numbers() {
			put(*x)
		}
	}
	return dst
}

func (a *featureDigester) merge(d digest, state []byte) error {
	next := func() (x float64) {
		x, state = math.Float64frombits(binary.LittleEndian.Uint64(state)), state[8:]
		return x
	}
	s, rows, weight, squaredWeights := d.(*featureSummary), next(), next(), next()
	if rows == 0 {
		return nil
	}
	err := s.count(rows, weight, squaredWeights, len(state)/64)
	for j := 0; j < len(s.features) && err == nil; j++ {
		var other featureTotals
		for _, x := range other.numbers() {
			*x = next()
		}
		s.features[j].merge(other)
	}
	return err
}

func (a *featureDigester) finish(d digest, out *vec.Vector, row int) error {
	s, result := d.(*featureSummary), make([]any, len(a.fields))
	values := make([]float64, len(s.features))
	for i, field := range a.fields {
		metric := featureMetrics[field.Name]
		if metric == nil {
			result[i] = int64(s.rows)
			continue
		} else if s.rows == 0 {
			return types.Invalid("There is no %s: there are no rows, or their weights are all zero.", field.Name)
		}
		for j, f := range s.features {
			values[j] = metric(s, f)
		}
		result[i] = udt.VectorValue(linalg.Dense(values...))
	}
	out.Set(row, result)
	return nil
}
