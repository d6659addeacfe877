package feature

import (
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/sql"
)

func init() {
	stage.Register(NewHashingTF)
	stage.RegisterFunction("hashingTFIndexOf", func(size int, term any) (int, error) {
		t := NewHashingTF()
		t.NumFeatures = size
		return t.IndexOf(term)
	})
}

const defaultHashedFeatures = 1 << 18

// A HashingTF counts terms by their hashes. They are strings, booleans or numbers.
type HashingTF struct {
	stage.Base
	InputCol, OutputCol string
	NumFeatures         int  `valid:"[1,2147483647]"`
	Binary              bool // every count is 1
}

// NewHashingTF returns one with Spark's defaults.
func NewHashingTF() *HashingTF {
	return &HashingTF{Base: stage.New("hashingTF"), NumFeatures: defaultHashedFeatures}
}

// IndexOf returns where a term is counted. A number must have the size that it has in its column, as an int64 for a BIGINT.
func (t *HashingTF) IndexOf(term any) (int, error) {
	t, err := stage.Checked(t)
	if err != nil {
		return 0, err
	}
	h, ok := murmurOfValue(term)
	if !ok {
		return 0, types.Invalid("HashingTF cannot hash a %T.", term)
	}
	return int(h.bucket(int32(t.NumFeatures))), nil
}

// Transform adds a column of sparse vectors.
func (t *HashingTF) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(t, d, func(t *HashingTF, c *frame.Columns) {
		terms := c.Typed(t.InputCol, "an array of strings, booleans, integers or floats", func(t *types.Type) bool {
			return t.Kind == types.KindArray && (t.Fields[0].Type.Kind <= types.KindDouble || t.Fields[0].Type.Kind == types.KindString)
		})
		counts := c.Call(sizedVector("hashing_tf", t.NumFeatures), hashingTerms{t.InputCol, int32(t.NumFeatures), t.Binary}, terms)
		c.Set(stage.OutputName(t, t.OutputCol), counts)
	})
}

type hashingTerms struct {
	column string
	size   int32
	binary bool
}

func (h hashingTerms) Kernel() fn.Kernel {
	var tally termTally
	return func(args []*vec.Vector, out *vec.Vector) error {
		if err := frame.RefuseNulls(args[0], h.column); err != nil {
			return err
		}
		terms := args[0].Children[0]
		views, onlyWords := vec.Values[vec.View](terms), terms.Type.Kind == types.KindString && terms.Valid == nil
		for _, span := range vec.Values[vec.Span](args[0])[:out.Len] {
			tally.startRow()
			for i := span.Start; i < span.Start+span.Len; i++ {
				if onlyWords {
					tally.add(murmurOfView(&views[i], terms.Buffers).bucket(h.size))
				} else {
					tally.add(murmurAt(terms, int(i)).bucket(h.size))
				}
			}
		}
		tally.write(out, int(h.size), h.binary, nil)
		return nil
	}
}

func murmurAt(terms *vec.Vector, i int) murmur {
	switch kind := terms.Type.Kind; {
	case terms.IsNull(i):
		return murmurSeed
	case kind == types.KindString:
		return murmurOfBytes(terms.Bytes(i))
	case kind == types.KindInt:
		return murmurOfInt(vec.Values[int32](terms)[i])
	case kind == types.KindLong:
		return murmurOfLong(vec.Values[int64](terms)[i])
	}
	h, _ := murmurOfValue(terms.Get(i))
	return h
}
