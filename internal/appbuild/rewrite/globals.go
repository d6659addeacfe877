package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/iskra-engine/iskra/internal/ship/manifest"
)

// A global is one of the application's package-level variables.
type global struct {
	initialiser *unit
	value       ast.Expr // nil if it starts out zero
	embedded    bool     // by go:embed

	changed      bool // some code is not proved to only read it
	assigned     bool // other than below
	assignedInit bool // by an init function
	assignedOnce bool // under a sync.Once

	// local says that each process makes its own, so it is never shipped.
	local    bool
	sentinel bool
}

func (p *program) declareGlobals(c cursor, initialiser *unit) {
	spec := c.Node().(*ast.ValueSpec)
	embedded := embeds(spec.Doc) || embeds(c.Parent().Node().(*ast.GenDecl).Doc)
	for i, name := range spec.Names {
		g := &global{initialiser: initialiser, embedded: embedded}
		if len(spec.Values) > 0 {
			g.value = spec.Values[min(i, len(spec.Values)-1)]
		}
		p.globals[p.Info.Defs[name].(*types.Var)] = g
	}
}

func embeds(doc *ast.CommentGroup) bool {
	return doc != nil && slices.ContainsFunc(doc.List, func(c *ast.Comment) bool {
		return strings.HasPrefix(c.Text, "//go:embed")
	})
}

// classifyGlobals decides which globals are left to each process, and removes
// their uses from the graph.
func (p *program) classifyGlobals() {
	guarded := p.unitsRunOnce()
	for _, u := range p.units {
		for _, use := range u.uses {
			g := p.globals[use.v]
			g.changed = g.changed || use.access != manifest.Reads
			switch {
			case use.access != manifest.Assigns:
			case guarded[u]:
				g.assignedOnce = true
			case u.fn != nil && u.fn.Name() == "init" && u.fn.Signature().Recv() == nil:
				g.assignedInit = true
			default:
				g.assigned = true
			}
		}
	}
	for v, g := range p.globals {
		fixed := !g.assigned && !g.assignedInit && !g.assignedOnce
		g.sentinel = fixed && g.value != nil && isErrorReference(v.Type())
		g.local = g.sentinel ||
			!g.assigned && (g.assignedOnce || slices.Contains(processLocalTypes, typeName(v.Type()))) ||
			fixed && p.isForeignFunc(g.value) ||
			fixed && g.embedded ||
			!g.changed && p.isPlainData(g.value)
	}
	for _, u := range p.units {
		u.uses = slices.DeleteFunc(u.uses, func(use use) bool {
			g := p.globals[use.v]
			if g.local {
				// Functions inside it, such as a pool's New, may read other globals.
				u.link(link{to: g.initialiser})
			}
			return g.local
		})
	}
}

var processLocalTypes = strings.Fields(`
	database/sql.DB embed.FS html/template.Template log.Logger log/slog.Logger net/http.Client
	sync.Mutex sync.Once sync.Pool sync.RWMutex text/template.Template`)

// unitsRunOnce returns the units that can be reached only through a sync.Once.
func (p *program) unitsRunOnce() map[*unit]bool {
	guarded := map[*unit]bool{}
	for {
		verdicts := map[*unit]bool{}
		for _, u := range p.units {
			for _, l := range u.links {
				verdict, seen := verdicts[l.to]
				verdicts[l.to] = (verdict || !seen) && (l.once || guarded[u])
			}
		}
		before := len(guarded)
		for u, verdict := range verdicts {
			if verdict {
				guarded[u] = true
			}
		}
		if len(guarded) == before {
			return guarded
		}
	}
}

func isErrorReference(t types.Type) bool {
	errorType := types.Universe.Lookup("error").Type().Underlying().(*types.Interface)
	return (types.IsInterface(t) || isPointer(t)) && types.Implements(t, errorType)
}

// isForeignFunc recognises a function made outside the application, as by sync.OnceValue.
func (p *program) isForeignFunc(value ast.Expr) bool {
	call, ok := value.(*ast.CallExpr)
	if !ok {
		return false
	}
	_, isFunc := p.Info.TypeOf(call).Underlying().(*types.Signature)
	callee, ok := typeutil.Callee(p.Info, call).(*types.Func)
	return isFunc && ok && !p.own[callee.Pkg()]
}

// isPlainData reports whether an initialiser is made of constants alone, and so
// gives the same value in every process.
func (p *program) isPlainData(value ast.Expr) bool {
	if value == nil || p.Info.Types[value].Value != nil {
		return true
	}
	switch e := value.(type) {
	case *ast.UnaryExpr:
		return e.Op == token.AND && p.isPlainData(e.X)
	case *ast.KeyValueExpr:
		id, _ := e.Key.(*ast.Ident)
		field, _ := p.Info.Uses[id].(*types.Var)
		return (field != nil && field.IsField() || p.isPlainData(e.Key)) && p.isPlainData(e.Value)
	case *ast.CompositeLit:
		return !slices.ContainsFunc(e.Elts, func(elt ast.Expr) bool { return !p.isPlainData(elt) })
	}
	return false
}
