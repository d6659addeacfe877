package codec

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

// schema lists the layout of p and of each type it refers to. Types are numbered
// rather than named, so that renaming one leaves stored files readable.
func (p *plan) schema() (string, error) {
	var s schemaWriter
	if _, err := s.describe(p); err != nil {
		return "", err
	}
	order := "little"
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		order = "big"
	}
	return fmt.Sprintf("format %d, %d-bit %s-endian; %s", FormatVersion, 8*unsafe.Sizeof(0), order, strings.Join(s.layouts, "; ")), nil
}

type schemaWriter struct {
	plans   []*plan
	layouts []string
}

func (s *schemaWriter) describe(p *plan) (name string, err error) {
	if i := slices.Index(s.plans, p); i >= 0 {
		return fmt.Sprint("#", i), nil
	}
	i := len(s.plans)
	s.plans, s.layouts = append(s.plans, p), append(s.layouts, "")
	fields := make([]string, len(p.fields))
	for j := range p.fields {
		o := &p.fields[j]
		kind, err := s.kind(o)
		if err != nil {
			return "", o.blame(err)
		}
		fields[j] = fmt.Sprintf("%s@%d %s", o.path, o.offset, kind)
	}
	s.layouts[i] = fmt.Sprintf("#%d size %d {%s}", i, p.size, strings.Join(fields, ", "))
	if p.flat {
		s.layouts[i] += " flat"
	}
	return fmt.Sprint("#", i), nil
}

func (s *schemaWriter) kind(o *op) (string, error) {
	var prefix string
	switch o.kind {
	case opArray:
		prefix = fmt.Sprintf("[%d]", o.count)
	case opSlice:
		prefix = "[]"
	case opPointer:
		prefix = "*"
	case opMap:
		key, err := s.describe(o.key)
		if err != nil {
			return "", err
		}
		prefix = "map[" + key + "]"
	case opTime:
		return "time", nil
	case opLocation:
		return "location", nil
	case opMarshaler:
		return "marshaled " + o.owner.typ.String(), nil
	case opInterface, opType, opSentinel:
		return "", &Error{Type: o.owner.typ, Reason: "an interface can be read back only by the binary that wrote it; use a concrete type"}
	default:
		return o.owner.typ.Kind().String(), nil
	}
	elem, err := s.describe(o.elem)
	return prefix + elem, err
}
