package json

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

// A shape is a type that widens as it meets values. The zero value has met only nulls.
type shape struct {
	kind    types.Kind
	digits  int // of a decimal
	element *shape
	fields  map[string]*shape
}

func (Format) Infer(ctx context.Context, in files.Input) ([]types.Field, error) {
	o, err := parseOptions(in.Options)
	if err != nil {
		return nil, err
	}
	splits, err := o.splits(ctx, in.Files, runtime.GOMAXPROCS(0))
	if err != nil {
		return nil, err
	}
	shapes, err := lines.Survey(splits, func(split text.Split) (*shape, error) {
		root, s := &shape{kind: types.KindStruct}, &scanner{syntax: o.syntax}
		return root, o.records(ctx, split, s, func(object int32, _ string, fault *lines.Fault) error {
			if fault == nil {
				o.observe(root, s.nodes, object)
				return nil
			}
			if o.Mode == lines.Permissive {
				root.field(o.CorruptColumn).widen(types.KindString, 0)
			}
			return o.Refuse(fault)
		})
	})
	if err != nil {
		return nil, err
	}
	var root shape
	for _, s := range shapes {
		root.merge(s)
	}
	return o.fieldsOf(&root), nil
}

// widen makes room for a kind of value, and reports whether the shape is then of that kind.
func (s *shape) widen(k types.Kind, digits int) bool {
	isNumber := func(k types.Kind) bool { return k == types.KindLong || k == types.KindDecimal || k == types.KindDouble }
	s.digits = max(s.digits, digits)
	switch {
	case k == types.KindNull || k == s.kind:
	case s.kind == types.KindNull:
		s.kind = k
	case !isNumber(k) || !isNumber(s.kind):
		s.kind = types.KindString
	case k == types.KindDouble || s.kind == types.KindDouble:
		s.kind = types.KindDouble
	default:
		s.kind = types.KindDecimal
	}
	if s.kind == types.KindArray && s.element == nil {
		s.element = &shape{}
	}
	return s.kind == k
}

func (s *shape) field(name string) *shape {
	f := s.fields[name]
	if f == nil {
		if f = (&shape{}); s.fields == nil {
			s.fields = map[string]*shape{}
		}
		s.fields[strings.Clone(name)] = f
	}
	return f
}

func (s *shape) merge(other *shape) {
	if !s.widen(other.kind, other.digits) {
		return
	}
	if s.kind == types.KindArray {
		s.element.merge(other.element)
	}
	for name, f := range other.fields {
		s.field(name).merge(f)
	}
}

// longDigits is the precision of the decimal that stands for a BIGINT.
const longDigits = 20

func (o *options) observe(s *shape, nodes []node, i int32) {
	switch n := &nodes[i]; {
	case n.kind == aNull || n.text == "":
	case n.kind == anArray:
		for j, ok := i+1, s.widen(types.KindArray, 0); ok && j < n.end; j = nodes[j].end {
			o.observe(s.element, nodes, j)
		}
	case n.kind == anObject:
		for j, ok := i+1, s.widen(types.KindStruct, 0); ok && j < n.end; j = nodes[j].end {
			o.observe(s.field(nodes[j].key), nodes, j)
		}
	case n.kind == aString && o.timestamps && o.values.IsTimestamp(n.text):
		s.widen(types.KindTimestamp, 0)
	case n.kind == aString || o.onlyStrings:
		s.widen(types.KindString, 0)
	case n.kind == aBoolean:
		s.widen(types.KindBoolean, 0)
	case n.kind == aFraction || len(strings.TrimPrefix(n.text, "-")) > types.MaxPrecision:
		s.widen(types.KindDouble, 0)
	default:
		if _, err := strconv.ParseInt(n.text, 10, 64); err == nil {
			s.widen(types.KindLong, longDigits)
		} else {
			s.widen(types.KindDecimal, len(strings.TrimPrefix(n.text, "-")))
		}
	}
}

func (o *options) fieldsOf(s *shape) []types.Field {
	fields := []types.Field{}
	for _, name := range slices.Sorted(maps.Keys(s.fields)) {
		if t := o.typeOf(s.fields[name]); t != nil {
			fields = append(fields, types.Field{Name: name, Type: t, Nullable: true})
		}
	}
	return fields
}

// typeOf returns nil for what is left out of the schema, such as an object with no members.
func (o *options) typeOf(s *shape) *types.Type {
	switch s.kind {
	case types.KindNull:
		if !o.dropAllNulls {
			return types.String
		}
	case types.KindArray:
		if element := o.typeOf(s.element); element != nil {
			return types.Array(element, true)
		}
	case types.KindStruct:
		if fields := o.fieldsOf(s); len(fields) > 0 {
			return types.Struct(fields...)
		}
	case types.KindDecimal:
		return types.Decimal(s.digits, 0)
	default:
		return &types.Type{Kind: s.kind}
	}
	return nil
}
