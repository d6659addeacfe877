package ship

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/ship/manifest"
)

// A path says how a part of a value was reached, last step first. A nil path is
// the packed value itself. Each step is one of three kinds.
type path struct {
	parent *path

	field string // or "[]" for an element

	capture *manifest.Use
	closure *unit

	global *manifest.Global
}

func (p *path) then(field string) *path { return &path{parent: p, field: field} }

// variable returns the nearest step that is a variable, or nil, and the
// selectors that follow it.
func (p *path) variable() (*path, string) {
	const longest = 12
	var steps []string
	for ; p != nil && p.field != ""; p = p.parent {
		step := p.field
		if step != "[]" {
			step = "." + step
		}
		steps = append([]string{step}, steps[:min(len(steps), longest)]...)
	}
	if len(steps) > longest {
		steps[longest] = "..."
	}
	return p, strings.Join(steps, "")
}

// refuse makes the error for the part at p, which is a t.
func (p *path) refuse(t reflect.Type, reason string) error {
	return p.refuseBelow("", t, reason)
}

func (p *path) refuseBelow(selectors string, t reflect.Type, reason string) error {
	v, steps := p.variable()
	steps += selectors
	switch {
	case v == nil && t.Kind() == reflect.Func: // the fields are the engine's, and mean nothing to a user
		return fmt.Errorf("cannot ship a function: %s", reason)
	case v == nil:
		return fmt.Errorf("cannot ship value%s (%v): %s", steps, t, reason)
	case v.global != nil:
		return fmt.Errorf("cannot ship the package-level variable %s%s (%v), declared at %s: %s",
			v.global.Name, steps, t, v.global.Pos, reason)
	}
	return fmt.Errorf("cannot ship %s: it captures %s%s (%v) at %s: %s",
		v.parent.describeClosure(v.closure), v.capture.Name, steps, t, v.capture.Pos, reason)
}

// describeClosure names the closure at p, and the variable that holds it.
func (p *path) describeClosure(u *unit) string {
	text := "the closure at " + u.Pos
	switch v, steps := p.variable(); {
	case v == nil:
		return text
	case v.global != nil:
		return fmt.Sprintf("%s, held in the package-level variable %s%s", text, v.global.Name, steps)
	default:
		return fmt.Sprintf("%s, held in %s%s at %s", text, v.capture.Name, steps, v.capture.Pos)
	}
}

// explain restates the codec's complaint about the part at p in a user's terms.
func (p *path) explain(err error) error {
	if complaint, ok := errors.AsType[*codec.Error](err); ok && p != nil {
		return p.refuseBelow(complaint.Path, complaint.Type, complaint.Reason)
	}
	return err
}
