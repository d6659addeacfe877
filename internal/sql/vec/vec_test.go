package vec_test

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

func anyType(t *rapid.T, depth int) *types.Type {
	plain := []*types.Type{types.Null, types.Boolean, types.Short, types.Long, types.Decimal(38, 2), types.String}
	switch choice := rapid.IntRange(0, len(plain)+min(depth, 1)*3-1).Draw(t, "type"); choice - len(plain) {
	case 0:
		return types.Array(anyType(t, depth-1), true)
	case 1:
		return types.Map(anyType(t, 0), anyType(t, depth-1), true)
	case 2:
		return types.Struct(types.Field{Type: anyType(t, depth-1)}, types.Field{Type: anyType(t, depth-1)})
	default:
		return plain[choice]
	}
}

func anyValue(t *rapid.T, of *types.Type) any {
	n := rapid.IntRange(0, 4).Draw(t, "n")
	if n == 4 {
		return nil
	}
	values, entries := []any{}, []types.Entry{}
	switch of.Kind {
	case types.KindNull:
		return nil
	case types.KindBoolean:
		return n > 1
	case types.KindShort:
		return rapid.Int16().Draw(t, "short")
	case types.KindLong:
		return rapid.Int64().Draw(t, "long")
	case types.KindDecimal:
		return types.Int128{Lo: rapid.Uint64().Draw(t, "low") >> 1, Hi: int64(n / 3)}
	case types.KindString:
		return rapid.StringN(0, 10*n, -1).Draw(t, "string")
	case types.KindStruct:
		return []any{anyValue(t, of.Fields[0].Type), anyValue(t, of.Fields[1].Type)}
	case types.KindMap:
		for range n {
			entries = append(entries, types.Entry{Key: anyValue(t, of.Fields[0].Type), Value: anyValue(t, of.Fields[1].Type)})
		}
		return entries
	}
	for range n {
		values = append(values, anyValue(t, of.Fields[0].Type))
	}
	return values
}

func check(t *rapid.T, step string, v *vec.Vector, want []any) {
	if v.Len != len(want) {
		t.Fatalf("%s: %d rows, want %d", step, v.Len, len(want))
	}
	for i := range want {
		if got := v.Get(i); !reflect.DeepEqual(got, want[i]) {
			t.Fatalf("%s: row %d is %v, want %v", step, i, got, want[i])
		}
	}
}

// The same vectors are reused from round to round, as an operator's are.
func TestMovingRowsKeepsTheirValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		of := anyType(t, 2)
		src, gathered, flat, kept := vec.New(of), vec.New(of), vec.New(of), vec.New(of)
		var all []any
		for range 4 {
			src.Reset(0)
			var values []any
			for range rapid.IntRange(1, 70).Draw(t, "rows") {
				values = append(values, anyValue(t, of))
				src.Add(values[len(values)-1])
			}
			check(t, "added", src, values)

			rows := rapid.SliceOfN(rapid.Int32Range(-1, int32(len(values)-1)), 0, 90).Draw(t, "gathered")
			if rapid.Bool().Draw(t, "constant") {
				src.Reset(0)
				src.Add(values[0])
				src.Repeat(len(values))
				for i := range values {
					values[i] = values[0]
				}
			}
			want := make([]any, len(rows))
			for i, row := range rows {
				if row >= 0 {
					want[i] = values[row]
				}
			}
			gathered.Gather(src, rows, true)
			check(t, "gathered", gathered, want)
			check(t, "flat", src.Flat(flat), values)

			kept.Append(gathered, nil)
			kept.Append(src, []int32{0})
			all = append(append(all, want...), values[0])
		}
		check(t, "kept", kept, all)

		b := &vec.Batch{Len: kept.Len, Columns: []*vec.Vector{kept}}
		decoded, err := vec.Decode(b.Encode(nil), []*types.Type{of})
		if err != nil {
			t.Fatal(err)
		}
		check(t, "decoded", decoded.Columns[0], all)
	})
}
