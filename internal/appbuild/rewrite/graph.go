package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/iskra-engine/iskra/internal/ship/manifest"
)

// graph says which code refers to which other code and to which globals.
type graph struct {
	units   []*unit // in source order
	unitOf  map[ast.Node]*unit
	methods map[string][]*types.Func // the application's, by name
	globals map[*types.Var]*global

	// callbacks are the names of methods that code outside the application
	// could call through one of its interfaces.
	callbacks map[string]bool
}

// A unit is a function, a literal, a site or the initialiser of a global.
type unit struct {
	id    string
	pkg   *types.Package
	pos   token.Pos
	fn    *types.Func // if it is declared
	site  *site       // if it is one, once that has been given an environment
	links []link
	uses  []use

	reachesGlobal bool
}

type link struct {
	to      *unit
	certain bool // rather than a guess at what lies behind an interface
	once    bool // through a sync.Once that belongs to the whole process
}

type use struct {
	v      *types.Var
	access manifest.Access
	pos    token.Pos
}

func (u *unit) link(l link) {
	if l.to != nil && l.to != u && !slices.Contains(u.links, l) {
		u.links = append(u.links, l)
	}
}

// addUse keeps the first of the strongest uses of each variable.
func addUse(uses []use, next use) []use {
	i := slices.IndexFunc(uses, func(u use) bool { return u.v == next.v })
	if i < 0 {
		return append(uses, next)
	}
	if next.access > uses[i].access {
		uses[i] = next
	}
	return uses
}

func (p *program) buildGraph() {
	p.graph = graph{
		unitOf:    map[ast.Node]*unit{},
		methods:   map[string][]*types.Func{},
		globals:   map[*types.Var]*global{},
		callbacks: p.foreignInterfaceMethods(),
	}
	p.declareUnits()
	p.inspect(p.root, p.linkNode)
	p.classifyGlobals()

	for changed := true; changed; {
		changed = false
		for _, u := range slices.Backward(p.units) {
			if !u.reachesGlobal && (len(u.uses) > 0 || slices.ContainsFunc(u.links, link.reachesGlobal)) {
				u.reachesGlobal, changed = true, true
			}
		}
	}
}

func (l link) reachesGlobal() bool { return l.to.reachesGlobal }

func (p *program) declareUnits() {
	counts := map[*types.Package]int{}
	declare := func(c cursor) *unit {
		pkg := p.packages[fileOf(c)]
		counts[pkg]++
		u := &unit{id: fmt.Sprintf("%s#%d", pkg.Path(), counts[pkg]), pkg: pkg, pos: c.Node().Pos()}
		p.units = append(p.units, u)
		p.unitOf[c.Node()] = u
		return u
	}
	p.inspect(p.root, func(c cursor) {
		switch n := c.Node().(type) {
		case *ast.FuncDecl:
			u := declare(c)
			if u.fn, _ = p.Info.Defs[n.Name].(*types.Func); u.fn != nil && n.Recv != nil {
				p.methods[u.fn.Name()] = append(p.methods[u.fn.Name()], u.fn)
			}
		case *ast.FuncLit:
			declare(c)
		case *ast.ValueSpec:
			if v, ok := p.Info.Defs[n.Names[0]].(*types.Var); ok && isGlobal(v) {
				p.declareGlobals(c, declare(c))
			}
		default:
			if p.sites[n] != nil {
				declare(c)
			}
		}
		if s := p.sites[c.Node()]; s != nil {
			s.unit = p.unitOf[c.Node()]
		}
	})
}

// enclosingUnit returns the unit whose execution evaluates c, if any.
func (p *program) enclosingUnit(c cursor) *unit {
	for outer := range c.Parent().Enclosing((*ast.FuncLit)(nil), (*ast.FuncDecl)(nil), (*ast.ValueSpec)(nil)) {
		if u := p.unitOf[outer.Node()]; u != nil {
			return u
		}
	}
	return nil
}

func (p *program) linkNode(c cursor) {
	switch n := c.Node().(type) {
	case *ast.FuncLit:
		if from := p.enclosingUnit(c); from != nil {
			from.link(link{to: p.unitOf[n], certain: true, once: p.runsOnce(c)})
		}
	case *ast.CallExpr:
		if from := p.enclosingUnit(c); from != nil {
			p.linkCallbacks(from, n)
		}
	case *ast.Ident:
		from := p.enclosingUnit(c)
		if from == nil {
			return
		}
		if v := p.variable(n); v != nil && isGlobal(v) {
			from.uses = addUse(from.uses, use{v, p.access(qualified(c)), n.Pos()})
		} else if s := p.siteAt(c); s != nil {
			p.linkFunc(from, s.fn, p.runsOnce(s.cursor))
			if own := p.unitOf[s.Node()]; own != nil {
				p.linkFunc(own, s.fn, p.runsOnce(s.cursor))
			}
		}
	}
}

func (p *program) linkFunc(from *unit, fn *types.Func, once bool) {
	targets := p.targets(fn)
	certain := len(targets) == 1 && p.own[fn.Pkg()]
	for _, target := range targets {
		from.link(link{to: p.funcUnit(target), certain: certain, once: once})
	}
}

func (p *program) funcUnit(fn *types.Func) *unit {
	if decl, ok := p.funcs[fn.Origin()]; ok {
		return p.unitOf[decl.Node()]
	}
	return nil
}

// targets returns the functions that a call of fn may run: fn itself, or the
// application's methods that fit if it belongs to an interface.
func (p *program) targets(fn *types.Func) []*types.Func {
	recv := fn.Signature().Recv()
	if recv == nil || !types.IsInterface(recv.Type()) {
		return []*types.Func{fn.Origin()}
	}
	var fitting []*types.Func
	for _, m := range p.methods[fn.Name()] {
		if m.Id() == fn.Id() && (isGeneric(m) || fn != fn.Origin() || types.Identical(m.Type(), fn.Type())) {
			fitting = append(fitting, m)
		}
	}
	return fitting
}

// linkCallbacks allows for the methods of a call's arguments, as in sort.Sort(x).
func (p *program) linkCallbacks(from *unit, call *ast.CallExpr) {
	for _, arg := range call.Args {
		t := p.Info.TypeOf(arg)
		if t == nil || typeName(t) == "" || types.IsInterface(t) {
			continue
		}
		for sel := range types.NewMethodSet(t).Methods() {
			if m := sel.Obj().(*types.Func); p.callbacks[m.Name()] {
				from.link(link{to: p.funcUnit(m)})
			}
		}
	}
}

func (p *program) foreignInterfaceMethods() map[string]bool {
	names := map[string]bool{}
	seen := map[*types.Package]bool{}
	var visit func(*types.Package)
	visit = func(pkg *types.Package) {
		if seen[pkg] {
			return
		}
		seen[pkg] = true
		for _, imported := range pkg.Imports() {
			visit(imported)
		}
		for _, name := range pkg.Scope().Names() {
			if iface, ok := pkg.Scope().Lookup(name).Type().Underlying().(*types.Interface); ok && !p.own[pkg] {
				for m := range iface.Methods() {
					names[m.Name()] = true
				}
			}
		}
	}
	for _, pkg := range p.Packages {
		visit(pkg.Types)
	}
	return names
}

// runsOnce reports whether a function value is handed to a package-level
// sync.Once, or to sync.OnceValue and its kin in a package-level declaration.
func (p *program) runsOnce(c cursor) bool {
	c = parenthesised(c)
	if kind, _ := c.ParentEdge(); kind != edge.CallExpr_Args {
		return false
	}
	call := c.Parent().Node().(*ast.CallExpr)
	callee, ok := typeutil.Callee(p.Info, call).(*types.Func)
	if !ok {
		return false
	}
	switch callee.FullName() {
	case "sync.OnceFunc", "sync.OnceValue", "sync.OnceValues":
		spec, ok := c.Parent().Parent().Node().(*ast.ValueSpec)
		return ok && p.unitOf[spec] != nil
	case "(*sync.Once).Do":
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok {
			id, _ := sel.X.(*ast.Ident)
			v := p.variable(id)
			return v != nil && isGlobal(v)
		}
	}
	return false
}
