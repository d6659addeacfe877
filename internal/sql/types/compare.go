package types

import (
	"cmp"
	"slices"
)

// CompareFloats orders as Spark does: NaN is equal to itself and greater than
// anything else, and the two zeros are equal.
func CompareFloats[F float32 | float64](a, b F) int { return cmp.Compare(-b, -a) }

// CompareBooleans puts false before true.
func CompareBooleans(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// Cmp orders calendar intervals field by field, which serves only to group them.
func (x Interval) Cmp(y Interval) int {
	return cmp.Or(cmp.Compare(x.Months, y.Months), cmp.Compare(x.Days, y.Days), cmp.Compare(x.Micros, y.Micros))
}

// Compare orders two values of a type as Spark does, with NULL first. Maps, which
// SQL cannot order, go by their entries as they are stored.
func Compare(t *Type, a, b any) int {
	if a == nil || b == nil {
		return CompareBooleans(a != nil, b != nil)
	}
	switch x := a.(type) {
	case bool:
		return CompareBooleans(x, b.(bool))
	case int8:
		return cmp.Compare(x, b.(int8))
	case int16:
		return cmp.Compare(x, b.(int16))
	case int32:
		return cmp.Compare(x, b.(int32))
	case int64:
		return cmp.Compare(x, b.(int64))
	case float32:
		return CompareFloats(x, b.(float32))
	case float64:
		return CompareFloats(x, b.(float64))
	case Int128:
		return x.Cmp(b.(Int128))
	case string:
		return cmp.Compare(x, b.(string))
	case Interval:
		return x.Cmp(b.(Interval))
	case []Entry:
		return slices.CompareFunc(x, b.([]Entry), func(a, b Entry) int {
			return cmp.Or(Compare(t.Fields[0].Type, a.Key, b.Key), Compare(t.Fields[1].Type, a.Value, b.Value))
		})
	}
	x, y := a.([]any), b.([]any)
	if t.Kind == KindArray {
		return slices.CompareFunc(x, y, func(a, b any) int { return Compare(t.Fields[0].Type, a, b) })
	}
	for i, f := range t.Fields {
		if order := Compare(f.Type, x[i], y[i]); order != 0 {
			return order
		}
	}
	return 0
}
