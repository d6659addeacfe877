// Package attr reads and writes what a column's metadata says of its features, in Spark's form.
package attr

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A Kind is empty for a feature of which nothing is known.
type Kind string

const (
	Numeric Kind = "numeric"
	Nominal Kind = "nominal"
	Binary  Kind = "binary"
)

// An Attribute describes a number, or one element of a vector.
type Attribute struct {
	Kind  Kind   `json:"type,omitzero"`
	Name  string `json:"name,omitzero"`
	Index *int   `json:"idx,omitzero"` // within a group, which sets it

	Values    []string `json:"vals,omitzero"`
	NumValues *int     `json:"num_vals,omitzero"` // in place of Values
	Ordinal   *bool    `json:"ord,omitzero"`

	Min      *float64 `json:"min,omitzero"`
	Max      *float64 `json:"max,omitzero"`
	Std      *float64 `json:"std,omitzero"`
	Sparsity *float64 `json:"sparsity,omitzero"`
}

// Categories returns how many values a feature can have, if it is known to have few.
func (a Attribute) Categories() (n int, known bool) {
	switch {
	case a.Kind == Binary:
		return 2, true
	case a.Kind == Nominal && a.NumValues != nil:
		return *a.NumValues, true
	}
	return len(a.Values), a.Kind == Nominal && a.Values != nil
}

// Of returns the attribute of a column of numbers.
func Of(f types.Field) Attribute {
	a := read[Attribute](f)
	if a == nil {
		return Attribute{}
	}
	a.Kind = cmp.Or(a.Kind, Numeric)
	return *a
}

// Metadata is the reverse of [Of].
func (a Attribute) Metadata() string {
	if a.Kind == Numeric {
		a.Kind = ""
	}
	return write(a)
}

// A Group describes the elements of a vector.
type Group struct {
	Size       int         // or -1, if it is not known
	Attributes []Attribute // nil, or one for each element
}

type storedGroup struct {
	ByKind map[Kind][]Attribute `json:"attrs,omitzero"`
	Size   *int                 `json:"num_attrs"`
}

// SizeOf returns the size of [GroupOf], several times as quickly.
func SizeOf(f types.Field) int {
	stored := read[struct {
		Size *int `json:"num_attrs"`
	}](f)
	if stored == nil || stored.Size == nil {
		return -1
	}
	return max(*stored.Size, -1)
}

// GroupOf returns the attributes of a column of vectors.
func GroupOf(f types.Field) Group {
	const mostDescribed = 1 << 26
	stored := read[storedGroup](f)
	if stored == nil || stored.Size == nil || *stored.Size < 0 {
		return Group{Size: -1}
	}
	g := Group{Size: *stored.Size}
	if stored.ByKind != nil && g.Size <= mostDescribed {
		g.Attributes = make([]Attribute, g.Size)
		for i := range g.Attributes {
			g.Attributes[i].Kind = Numeric
		}
	}
	for kind, all := range stored.ByKind {
		for _, a := range all {
			if a.Kind = kind; a.Index != nil && *a.Index >= 0 && *a.Index < len(g.Attributes) {
				g.Attributes[*a.Index] = a
			}
		}
	}
	return g
}

// Metadata is the reverse of [GroupOf].
func (g Group) Metadata() string {
	if g.Size < 0 {
		return ""
	}
	stored := storedGroup{Size: &g.Size}
	if g.Attributes != nil {
		stored.ByKind = map[Kind][]Attribute{}
	}
	for i, a := range g.Attributes {
		kind := cmp.Or(a.Kind, Numeric)
		if kind == Numeric && a.Name == "" && cmp.Or(a.Min, a.Max, a.Std, a.Sparsity) == nil {
			continue
		}
		a.Kind, a.Index = "", &i
		stored.ByKind[kind] = append(stored.ByKind[kind], a)
	}
	return write(stored)
}

type metadata[T any] struct {
	Described *T `json:"ml_attr"`
}

func read[T any](f types.Field) *T {
	var m metadata[T]
	if f.Metadata == "" || json.Unmarshal([]byte(f.Metadata), &m) != nil {
		return nil
	}
	return m.Described
}

func write[T any](described T) string {
	text, _ := json.Marshal(metadata[T]{&described}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // which cannot fail
	return string(text)
}
