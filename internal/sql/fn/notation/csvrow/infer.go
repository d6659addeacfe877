package csvrow

import (
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// shapes is the set of the kinds of text that a column has.
type shapes uint16

const (
	anInt shapes = 1 << iota
	aLong
	aHugeInteger
	aDouble
	aCommaDouble  // 3,50
	aGrouped      // 1,234, which only others in its column can explain
	aPointGrouped // 1.234 where commas may be decimal: likewise
	aTime
	aDate
	aTimestamp
	aLocalTimestamp
	aBoolean
	aString

	integers = anInt | aLong | aHugeInteger
)

// Evidence is what the fields of a column say of its type. The zero value has met none.
type Evidence struct {
	shapes shapes
	digits int // of the longest huge integer
}

// With returns the evidence of both.
func (e Evidence) With(other Evidence) Evidence {
	return Evidence{e.shapes | other.shapes, max(e.digits, other.digits)}
}

// Observe adds a field to the evidence.
func (r *Reader) Observe(e *Evidence, f Field, decimalComma bool) {
	if e.shapes&aString != 0 {
		return
	}
	if s, isNull := r.TextOf(f); !isNull && s != "" {
		shape, digits := r.shapeOf(s, decimalComma)
		*e = e.With(Evidence{shape, digits})
	}
}

func countDigits(s string) (n int) {
	for n < len(s) && s[n]-'0' < 10 {
		n++
	}
	return n
}

func unsigned(s string) string {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:]
	}
	return s
}

// MayBeGrouped reports whether a mark, which is a comma or a point, could be after a number's thousands.
func MayBeGrouped(s, mark string) bool {
	whole, fraction, _ := strings.Cut(unsigned(s), mark)
	return len(fraction) == 3 && 1 <= len(whole) && len(whole) <= 3 && whole != "0"
}

func (r *Reader) shapeOf(s string, decimalComma bool) (shape shapes, digits int) {
	if r.dates && len(s) == len("2006-01-02") && s[4] == '-' && r.values.IsDate(s) {
		return aDate, 0 // no number looks like that
	}
	if shape, digits = r.numberShape(s, decimalComma); shape != 0 {
		return shape, digits
	}
	switch {
	case r.specials[s] != "":
		return aDouble, 0
	case r.values.IsTime(s):
		return aTime, 0
	case r.dates && r.values.IsDate(s):
		return aDate, 0
	case r.values.IsLocalTimestamp(s):
		return aLocalTimestamp, 0
	case r.values.IsTimestamp(s):
		return aTimestamp, 0
	case notation.IsBoolean(s):
		return aBoolean, 0
	}
	return aString, 0
}

// numberShape returns no shape for what is not a number.
func (r *Reader) numberShape(s string, decimalComma bool) (shape shapes, digits int) {
	number := unsigned(types.Trim(s))
	digits = countDigits(number)
	hasFraction := digits > 0 && digits+1 < len(number) && digits+1+countDigits(number[digits+1:]) == len(number)
	switch {
	case number == "" || r.careful && digits > 1 && number[0] == '0': // a code such as 01067
		return 0, 0
	case digits == len(unsigned(s)) && digits < len("2147483648"):
		return anInt, 0
	case digits == len(unsigned(s)):
		if x, ok := notation.ParseInteger(s); ok && x == int64(int32(x)) {
			return anInt, 0
		} else if ok {
			return aLong, 0
		}
	case hasFraction && number[digits] == '.':
		if decimalComma && MayBeGrouped(number, ".") {
			return aPointGrouped, 0
		}
		return aDouble, 0
	case hasFraction && number[digits] == ',' && decimalComma:
		if MayBeGrouped(number, ",") {
			return aGrouped, 0
		}
		return aCommaDouble, 0
	case r.careful && number[0] <= '9' && strings.Trim(number, "0123456789.eE+-") != "": // such as 12D
		return 0, 0
	}
	if _, t, ok := types.ParseDecimal(s); ok && t.Scale == 0 && s == types.Trim(s) && (digits == len(number) || !r.careful && number[digits:] == ".") {
		return aHugeInteger, t.Precision
	}
	if _, ok := r.values.ParseFloat(s, 64); ok {
		return aDouble, 0
	}
	return 0, 0
}

// TypeOf returns the narrowest type for a column.
func (r *Reader) TypeOf(e Evidence) *types.Type {
	only := func(allowed shapes) bool { return e.shapes != 0 && e.shapes&^allowed == 0 }
	switch {
	case only(anInt):
		return types.Int
	case only(anInt | aLong):
		return types.Long
	case only(integers) && e.shapes&aLong != 0:
		return types.Decimal(max(e.digits, types.DecimalFor(types.Long).Precision), 0)
	case only(integers):
		return types.Decimal(e.digits, 0)
	case only(integers|aDouble|aPointGrouped) && e.shapes&aDouble != 0, only(integers|aCommaDouble|aGrouped) && e.shapes&aCommaDouble != 0:
		return types.Double
	case only(aTime):
		return types.Time(6)
	case only(aDate):
		return types.Date
	case only(aLocalTimestamp), only(aDate|aLocalTimestamp) && r.values.DatesAreTimestamps():
		return types.TimestampNTZ
	case only(aTimestamp | aLocalTimestamp), only(aDate|aTimestamp|aLocalTimestamp) && r.values.DatesAreTimestamps():
		return types.Timestamp
	case only(aBoolean):
		return types.Boolean
	}
	return types.String
}
