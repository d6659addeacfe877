package csv

import (
	"context"
	"runtime"
	"strconv"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

// shapes is the set of the kinds of text that a column has.
type shapes uint16

const (
	anInt shapes = 1 << iota
	aLong
	aHugeInteger
	aDouble
	aCommaDouble // 3,50
	aGrouped     // 1,234, which only others in its column can explain
	aDate
	aTimestamp
	aBoolean
	aString

	integers = anInt | aLong | aHugeInteger
)

type evidence struct {
	shapes shapes
	digits int // of the longest integer
}

func (Format) Infer(ctx context.Context, in files.Input) ([]types.Field, error) {
	o, err := parseOptions(in.Options)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(in.Files) && o.names == nil; i++ {
		h, err := o.readHead(ctx, in.Files[i])
		if err != nil {
			return nil, err
		}
		o.names = h.names
	}
	var found [][]evidence
	if o.inferTypes {
		splits, err := o.splits(ctx, in.Files, runtime.GOMAXPROCS(0))
		if err != nil {
			return nil, err
		}
		if found, err = lines.Survey(splits, func(s text.Split) ([]evidence, error) { return o.examine(ctx, s) }); err != nil {
			return nil, err
		}
	}
	fields := make([]types.Field, len(o.names))
	for i, name := range o.names {
		var all evidence
		for _, columns := range found {
			all = evidence{all.shapes | columns[i].shapes, max(all.digits, columns[i].digits)}
		}
		fields[i] = types.Field{Name: name, Type: all.settle(in.Values["dateformat"] == "" && in.Values["timestampformat"] == "")}
	}
	return fields, nil
}

func (o *options) examine(ctx context.Context, s text.Split) ([]evidence, error) {
	h, err := o.readHead(ctx, s.File)
	if err != nil {
		return nil, err
	}
	positions, err := o.positions(s.File, h)
	if err != nil {
		return nil, err
	}
	columns := make([]evidence, len(positions))
	return columns, o.records(ctx, s, h, func(r *record) error {
		for i, at := range positions {
			if e := &columns[i]; at < len(r.fields) && e.shapes&aString == 0 {
				if value, isNull := o.textOf(r.fields[at]); !isNull {
					shape, digits := o.shapeOf(value, h)
					*e = evidence{e.shapes | shape, max(e.digits, digits)}
				}
			}
		}
		return nil
	})
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func countDigits(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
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

// mayBeGrouped reports whether the comma of a number could be after the thousands.
func mayBeGrouped(s string) bool {
	whole, fraction, _ := strings.Cut(unsigned(s), ",")
	return len(fraction) == 3 && 1 <= len(whole) && len(whole) <= 3 && whole != "0"
}

func (o *options) shapeOf(s string, h *head) (shape shapes, digits int) {
	number := unsigned(types.Trim(s))
	digits = countDigits(number)
	switch {
	case len(o.specials) > 0 && o.specials[s] != "" || number == "NaN" || number == "Inf" || number == "Infinity":
		return aDouble, 0
	case number == "" || digits > 1 && number[0] == '0': // a code such as 01067
	case digits == len(unsigned(s)) && digits <= types.MaxPrecision:
		if x, err := strconv.ParseInt(s, 10, 64); err != nil {
			return aHugeInteger, digits
		} else if x != int64(int32(x)) {
			return aLong, digits
		}
		return anInt, digits
	case h.decimalComma && digits > 0 && digits+1 < len(number) && number[digits] == ',' && digits+1+countDigits(number[digits+1:]) == len(number):
		if mayBeGrouped(number) {
			return aGrouped, 0
		}
		return aCommaDouble, 0
	case strings.Trim(number, "0123456789.eE+-") == "":
		if _, ok := types.ParseFloat(s, 64); ok {
			return aDouble, 0
		}
	}
	switch {
	case o.dates && o.values.IsDate(s):
		return aDate, 0
	case o.values.IsTimestamp(s):
		return aTimestamp, 0
	case lines.IsBoolean(s):
		return aBoolean, 0
	}
	return aString, 0
}

func (e evidence) settle(datesAreTimestamps bool) *types.Type {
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
	case only(integers | aDouble), only(integers|aCommaDouble|aGrouped) && e.shapes&aCommaDouble != 0:
		return types.Double
	case only(aDate):
		return types.Date
	case only(aTimestamp), only(aDate|aTimestamp) && datesAreTimestamps:
		return types.Timestamp
	case only(aBoolean):
		return types.Boolean
	}
	return types.String
}
