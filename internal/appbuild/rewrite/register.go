package rewrite

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/ship/manifest"
)

// register appends an init function that hands the package's manifest to the
// run time. All the package's sites must have been wrapped by then.
//
// The manifest is not a package-level variable, and sites are known by constant
// strings, so that the order in which variables are initialised stays the same.
func (e *editor) register() {
	var units, globals, sentinels strings.Builder
	for _, u := range e.units {
		if u.pkg == e.pkg && (u.reachesGlobal || u.site != nil) {
			fmt.Fprintf(&units, "\t{%s},\n", e.describeUnit(u))
		}
	}
	for _, name := range e.pkg.Scope().Names() {
		v, _ := e.pkg.Scope().Lookup(name).(*types.Var)
		switch g := e.globals[v]; {
		case g == nil:
		case g.sentinel:
			fmt.Fprintf(&sentinels, "&%s, ", name)
		case !g.local:
			shown := strings.TrimPrefix(e.pkg.Name()+"."+name, "main.")
			fmt.Fprintf(&globals, "\t{ID: %q, Name: %q, Pos: %q, Addr: &%s},\n", globalID(v), shown, e.position(v.Pos()), name)
		}
	}
	// The main package always registers, which marks the binary as instrumented.
	if e.pkg.Name() != "main" && units.Len()+globals.Len()+sentinels.Len() == 0 {
		return
	}
	fmt.Fprintf(&e.appendix, "func init() { %s.Register(%[1]s.Package{\n"+
		"Units: []%[1]s.Unit{\n%s},\nGlobals: []%[1]s.Global{\n%[3]s},\nSentinels: []interface{}{%s},\n}) }\n",
		e.closure(), &units, &globals, &sentinels)
}

func globalID(v *types.Var) string { return v.Pkg().Path() + "." + v.Name() }

func (e *editor) describeUnit(u *unit) string {
	fields := []string{fmt.Sprintf("ID: %q, Pos: %q", u.id, e.position(u.pos))}
	add := func(format string, args ...any) { fields = append(fields, fmt.Sprintf(format, args...)) }

	if u.fn != nil && u.fn.Signature().Recv() != nil {
		add("Receiver: %q, Method: %q", typeName(u.fn.Signature().Recv().Type()), u.fn.Name())
	}
	if ids := linkedIDs(u, true); ids != "" {
		add("Calls: %s.IDs{%s}", e.closure(), ids)
	}
	if ids := linkedIDs(u, false); ids != "" {
		add("MayCall: %s.IDs{%s}", e.closure(), ids)
	}
	var globals []manifest.Use
	for _, use := range u.uses {
		globals = append(globals, manifest.Use{Name: globalID(use.v), Access: use.access, Pos: e.position(use.pos)})
	}
	if len(globals) > 0 {
		add("Globals: %s", e.describeUses(globals))
	}
	if u.site != nil {
		add("Captures: %s, Generic: %d > 0", e.describeUses(e.capturesOf(u.site)), flag(u.site.generic))
	}
	return strings.Join(fields, ", ")
}

// flag helps to write a boolean in a package that may have redefined true.
func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

func linkedIDs(u *unit, certain bool) string {
	var ids []string
	for _, l := range u.links {
		if id := fmt.Sprintf("%q", l.to.id); l.certain == certain && l.reachesGlobal() && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return strings.Join(ids, ", ")
}

func (e *editor) describeUses(uses []manifest.Use) string {
	var items []string
	for _, u := range uses {
		items = append(items, fmt.Sprintf("{Name: %q, Access: %d, Pos: %q}", u.Name, u.Access, u.Pos))
	}
	return fmt.Sprintf("[]%s.Use{%s}", e.closure(), strings.Join(items, ", "))
}

// capturesOf describes the environment of a site.
func (p *program) capturesOf(s *site) []manifest.Use {
	if s.kind == methodValue {
		sel := p.selector(s)
		access := manifest.MayChange
		if isAtomicWrite(s.fn) {
			access = manifest.Assigns
		} else if p.prove(func(r *readProof) bool { return r.method(p.Info.Selections[sel]) }) {
			access = manifest.Reads
		}
		return []manifest.Use{{Name: types.ExprString(sel.X), Access: access, Pos: p.position(sel.Pos())}}
	}
	var captures []manifest.Use
	for _, v := range s.captures {
		var uses []use
		for _, c := range p.mentions[v] {
			if pos := c.Node().Pos(); within(pos, s.Node()) {
				uses = addUse(uses, use{v, p.access(c), pos})
			}
		}
		captures = append(captures, manifest.Use{Name: v.Name(), Access: uses[0].access, Pos: p.position(uses[0].pos)})
	}
	return captures
}
