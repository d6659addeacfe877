package xmlrow

import (
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation"
	"github.com/iskra-engine/iskra/internal/sql/fn/notation/xmltree"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// kinds is the set of the kinds of text that a field has had.
type kinds uint16

const (
	aLong kinds = 1 << iota
	aDecimal
	aDouble
	aBoolean
	aTime
	aDate
	aTimestamp
	aLocalTimestamp
	aString
)

// digits are the most that decimals have had before and after the point.
type digits struct{ whole, scale int }

func (d *digits) widen(e digits) { d.whole, d.scale = max(d.whole, e.whole), max(d.scale, e.scale) }

// A Shape is what is known of a field. The zero value has met only empty elements.
type Shape struct {
	name       string // as it was first spelt
	kinds      kinds
	digits     digits
	members    map[string]*Shape // by key
	isRepeated bool
	lastParent int // which of its parent's occurrences it was last seen in
	seen       int // how often it has occurred with members
}

func (s *Shape) member(key, name string) *Shape {
	if s.members == nil {
		s.members = map[string]*Shape{}
	}
	if s.members[key] == nil {
		s.members[strings.Clone(key)] = &Shape{name: strings.Clone(name)}
	}
	return s.members[key]
}

// Merge makes room for all that another shape has met.
func (s *Shape) Merge(other *Shape) {
	s.digits.widen(other.digits)
	s.kinds, s.isRepeated = s.kinds|other.kinds, s.isRepeated || other.isRepeated
	for key, m := range other.members {
		s.member(key, m.name).Merge(m)
	}
}

// Observe makes room in a shape for a record, or for one that is malformed if that is zero. It reports whether it had to.
func (r *Reader) Observe(s *Shape, p notation.Policy, record int32) (widened bool) {
	if record != 0 {
		r.link(record)
		return r.observeMembers(s, record)
	} else if p.Mode != notation.Permissive {
		return false
	}
	m := s.member(r.keyOf(p.CorruptColumn), p.CorruptColumn)
	widened, m.kinds = m.kinds&aString == 0, m.kinds|aString
	return widened
}

func (r *Reader) observeMembers(s *Shape, element int32) (widened bool) {
	s.seen++
	members := len(s.members)
	for i := r.members[element].first; i != 0; i = r.members[i].next {
		if r.isSpace(i) {
			continue
		}
		m, value := s.member(r.keyOf(r.members[i].name), r.members[i].name), i
		kinds, digits, wasRepeated := m.kinds, m.digits, m.isRepeated
		m.isRepeated, m.lastParent = m.isRepeated || m.lastParent == s.seen, s.seen
		if only := r.members[i].first; only != 0 && r.members[only].next == 0 && r.Nodes[only].Kind == xmltree.Text {
			value = only
		}
		if r.Nodes[value].Kind == xmltree.Element {
			widened = r.observeMembers(m, value) || widened
		} else if m.kinds&aString == 0 {
			m.kinds |= r.kindOf(r.Nodes[value].Text, &m.digits)
		}
		widened = widened || m.kinds != kinds || m.digits != digits || m.isRepeated != wasRepeated
	}
	return widened || len(s.members) != members
}

func (r *Reader) kindOf(text string, d *digits) kinds {
	text, isNull := r.clean(text)
	if isNull || text == "" {
		return 0
	} else if !r.isTyping || text != types.Trim(text) {
		return aString
	}
	if strings.Trim(text, "0123456789+-.eE") == "" {
		if r.careful && len(text) > 1 && text[0] == '0' && strings.Trim(text, "0123456789") == "" { // a code such as 01067
			return aString
		} else if _, ok := notation.ParseInteger(text); ok {
			return aLong
		} else if t := r.decimalOf(text); t != nil {
			d.widen(digits{t.Precision - t.Scale, t.Scale})
			return aDecimal
		} else if _, ok := r.values.ParseFloat(text, 64); ok {
			return aDouble
		}
	}
	switch {
	case notation.IsBoolean(text):
		return aBoolean
	case r.values.IsTime(text):
		return aTime
	case r.dates && r.values.IsDate(text):
		return aDate
	case r.values.IsLocalTimestamp(text):
		return aLocalTimestamp
	case r.values.IsTimestamp(text):
		return aTimestamp
	}
	return aString
}

func (r *Reader) decimalOf(text string) (t *types.Type) {
	if r.decimals {
		if _, t, ok := types.ParseDecimal(text); ok {
			return t
		}
	}
	return nil
}

// FieldsOf returns the fields that fit the records that a shape has met.
func (r *Reader) FieldsOf(s *Shape) []types.Field {
	fields := []types.Field{}
	for _, m := range s.members {
		t := r.typeOf(m)
		if m.isRepeated {
			t = types.Array(t, true)
		}
		fields = append(fields, types.Field{Name: m.name, Type: t, Nullable: true})
	}
	slices.SortFunc(fields, func(a, b types.Field) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

func (r *Reader) typeOf(s *Shape) *types.Type {
	// Where an element is now a struct and now plain text, the text needs a field to go to.
	if value := s.members[r.keyOf(r.valueTag)]; value != nil {
		value.kinds |= s.kinds
		value.digits.widen(s.digits)
		return types.Struct(r.FieldsOf(s)...)
	}
	if s.kinds&aLong != 0 {
		s.digits.widen(digits{whole: types.DecimalFor(types.Long).Precision})
	}
	switch k, d := s.kinds, s.digits; {
	case s.members != nil && k == 0:
		return types.Struct(r.FieldsOf(s)...)
	case s.members != nil:
	case k == aLong:
		return types.Long
	case k|aLong == aLong|aDecimal && d.whole+d.scale <= types.MaxPrecision:
		return types.Decimal(d.whole+d.scale, d.scale)
	case k != 0 && k&^(aLong|aDecimal|aDouble) == 0:
		return types.Double
	case k == aBoolean:
		return types.Boolean
	case k == aTime:
		return types.Time(6)
	case k == aDate:
		return types.Date
	case k == aLocalTimestamp, k == aDate|aLocalTimestamp && r.values.DatesAreTimestamps():
		return types.TimestampNTZ
	case k&^aLocalTimestamp == aTimestamp, k&^aLocalTimestamp == aDate|aTimestamp && r.values.DatesAreTimestamps():
		return types.Timestamp
	}
	return types.String
}
