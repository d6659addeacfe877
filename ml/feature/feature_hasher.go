package feature

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/sql"
)

func init() { stage.Register(NewFeatureHasher) }

// A FeatureHasher puts a number at the hash of its column's name, and counts a category at the hash of "name=value".
type FeatureHasher struct {
	stage.Base
	InputCols   []string
	OutputCol   string
	NumFeatures int `valid:"[1,2147483647]"`
	// CategoricalCols are the inputs whose numbers are categories, as strings and booleans always are.
	CategoricalCols []string
}

// NewFeatureHasher returns one with Spark's defaults.
func NewFeatureHasher() *FeatureHasher {
	return &FeatureHasher{Base: stage.New("featureHasher"), NumFeatures: defaultHashedFeatures}
}

// Transform adds a column of sparse vectors. It leaves out values that are NULL.
func (t *FeatureHasher) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(t, d, func(t *FeatureHasher, c *frame.Columns) {
		if len(t.InputCols) == 0 {
			c.Fail(types.Invalid("FeatureHasher needs inputCols."))
		}
		var inputs []frame.Column
		for _, name := range t.InputCols {
			x := c.Typed(name, "a number, a string or a boolean", func(t *types.Type) bool {
				return t.Numeric() || t.Kind == types.KindString || t.Kind == types.KindBoolean
			})
			if x.Type.Numeric() && !slices.Contains(t.CategoricalCols, name) {
				inputs = append(inputs, x.Cast(types.Double))
			} else {
				inputs = append(inputs, x.Cast(types.String))
			}
		}
		hashed := c.Call(sizedVector("hash_features", t.NumFeatures), hashingFeatures{t.InputCols, int32(t.NumFeatures)}, inputs...)
		c.Set(stage.OutputName(t, t.OutputCol), hashed)
	})
}

type hashingFeatures struct {
	names []string
	size  int32
}

func (h hashingFeatures) Kernel() fn.Kernel {
	places, labels := make([]int32, len(h.names)), make([][]byte, len(h.names))
	for i, name := range h.names {
		places[i], labels[i] = murmurOfBytes([]byte(name)).bucket(h.size), []byte(name+"=")
	}
	var counts, indices []int32
	var values []float64
	entries, given := make([]uint64, 0, len(places)), make([]float64, len(places)) // an entry is an index, and below it a column
	return func(args []*vec.Vector, out *vec.Vector) error {
		counts, indices, values = counts[:0], indices[:0], values[:0]
		for row := range out.Len {
			entries = entries[:0]
			for i, column := range args {
				place := places[i]
				if column.IsNull(row) {
					continue
				} else if column.Type.Kind == types.KindDouble {
					given[i] = vec.Values[float64](column)[row]
				} else {
					labels[i] = append(labels[i][:len(h.names[i])+1], column.Bytes(row)...)
					place, given[i] = murmurOfBytes(labels[i]).bucket(h.size), 1
				}
				entries = append(entries, uint64(place)<<32|uint64(i))
			}
			slices.Sort(entries)
			first := len(indices)
			for i, e := range entries {
				if i > 0 && e>>32 == entries[i-1]>>32 {
					values[len(values)-1] += given[uint32(e)]
				} else {
					indices, values = append(indices, int32(e>>32)), append(values, given[uint32(e)])
				}
			}
			counts = append(counts, int32(len(indices)-first))
		}
		toIndices, toValues := udt.NewWriter(out).SparseRows(int(h.size), counts)
		copy(toIndices, indices)
		copy(toValues, values)
		return nil
	}
}
