package lines

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/sql/fn/javatime"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// Values reads values from text. It is immutable.
type Values struct {
	zone                 *time.Location
	date, timestamp, ntz *javatime.Pattern // nil to read as CAST does
}

// Formats returns the reader that the options for dates and times ask for.
func (p *Parser) Formats() *Values {
	pattern := func(key string) *javatime.Pattern {
		if !p.Has(key) {
			return nil
		}
		compiled, err := javatime.Compile(p.Text(key, ""), javatime.Parsing)
		if err != nil {
			p.Err = err
		}
		return compiled
	}
	v := &Values{p.Env.Zone, pattern("dateFormat"), pattern("timestampFormat"), pattern("timestampNTZFormat")}
	if p.Has("timeZone") {
		var err error
		if v.zone, err = types.LoadZone(p.Text("timeZone", "")); err != nil {
			p.Err = err
		}
	}
	if v.zone == nil {
		v.zone = time.UTC
	}
	return v
}

// CanSet reports whether Set reads a type.
func CanSet(t *types.Type) bool {
	return t.Kind <= types.KindTimestampNTZ || t.ANSIInterval()
}

// Set sets a row to what some text means, and reports whether it means anything.
func (c *Values) Set(v *vec.Vector, row int, s string) (ok bool) {
	switch t := v.Type; t.Kind {
	case types.KindString, types.KindBinary:
		v.SetText(row, s)
		return true
	case types.KindBoolean:
		vec.Values[bool](v)[row] = strings.EqualFold(s, "true")
		return IsBoolean(s)
	case types.KindByte:
		return setInteger[int8](v, row, s)
	case types.KindShort:
		return setInteger[int16](v, row, s)
	case types.KindInt:
		return setInteger[int32](v, row, s)
	case types.KindLong:
		return setInteger[int64](v, row, s)
	case types.KindFloat:
		x, ok := types.ParseFloat(s, 32)
		vec.Values[float32](v)[row] = float32(x)
		return ok
	case types.KindDouble:
		vec.Values[float64](v)[row], ok = types.ParseFloat(s, 64)
	case types.KindDecimal:
		x, wellFormed, fits := types.ParseDecimalAs(strings.ReplaceAll(s, ",", ""), t)
		if ok = wellFormed && fits && (!strings.Contains(s, ",") || grouped.MatchString(s)); ok {
			v.SetDecimal(row, x)
		}
	case types.KindDate:
		vec.Values[int32](v)[row], ok = c.parseDate(s)
	case types.KindTimestamp:
		vec.Values[int64](v)[row], ok = c.parseTimestamp(s)
	case types.KindTimestampNTZ:
		vec.Values[int64](v)[row], ok = c.parseNTZ(s)
	case types.KindYearMonth, types.KindDayTime:
		var value any
		if value, ok = types.ParseInterval(s, t); ok {
			v.Set(row, value)
		}
	}
	return ok
}

// grouped is the only use of commas that a decimal may make: 3,50 is not 350.
var grouped = regexp.MustCompile(`^[-+]?\d{1,3}(,\d{3})+(\.\d*)?$`)

func setInteger[T int8 | int16 | int32 | int64](v *vec.Vector, row int, s string) bool {
	x, err := strconv.ParseInt(s, 10, 64)
	vec.Values[T](v)[row] = T(x)
	return err == nil && int64(T(x)) == x
}

// IsBoolean reports whether s is true or false, in any case.
func IsBoolean(s string) bool { return strings.EqualFold(s, "true") || strings.EqualFold(s, "false") }

func (c *Values) parseDate(s string) (int32, bool) {
	if c.date == nil {
		return types.ParseDate(s)
	}
	wall, _, ok := c.date.Parse(s)
	days, _ := types.FloorDiv(wall.Unix(), types.MicrosPerDay/types.MicrosPerSecond)
	return int32(days), ok
}

func (c *Values) parseTimestamp(s string) (int64, bool) {
	if c.timestamp == nil {
		micros, _, ok := types.ParseTimestamp(s, c.zone)
		return micros, ok
	}
	wall, zone, ok := c.timestamp.Parse(s)
	if zone == nil {
		zone = c.zone
	}
	return types.ToInstant(wall.UnixMicro(), zone), ok
}

func (c *Values) parseNTZ(s string) (int64, bool) {
	if c.ntz == nil {
		_, hasZone, _ := types.ParseTimestamp(s, c.zone)
		micros, ok := types.ParseTimestampNTZ(s)
		return micros, ok && !hasZone
	}
	wall, _, ok := c.ntz.Parse(s)
	return wall.UnixMicro(), ok
}

// IsDate reports whether inference takes s for a date.
func (c *Values) IsDate(s string) bool {
	if c.date == nil && (len(s) != len(time.DateOnly) || s[4] != '-' || s[7] != '-' || s[9] < '0' || s[9] > '9') {
		return false
	}
	_, ok := c.parseDate(s)
	return ok
}

// IsTimestamp reports whether inference takes s for a timestamp. With no pattern
// it needs a year, a month and a day, so that nothing is made up.
func (c *Values) IsTimestamp(s string) bool {
	if c.timestamp == nil && (len(s) < len("2006-1-2") || s[4] != '-' || s[6] != '-' && s[7] != '-') {
		return false
	}
	_, ok := c.parseTimestamp(s)
	return ok
}

// Mismatch returns the fault of a value that is not of its column's type.
func Mismatch(value, column string, t *types.Type) *Fault {
	advice := map[types.Kind]string{types.KindDate: "dateFormat", types.KindTimestamp: "timestampFormat", types.KindTimestampNTZ: "timestampNTZFormat"}
	fault := Faultf("the value '%.80s' in the column `%s` is no %s", value, column, t.SQL())
	if option := advice[t.Kind]; option != "" {
		fault.Cause += " (the option `" + option + "` gives its pattern)"
	}
	return fault
}
