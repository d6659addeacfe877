package rewrite

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

type siteKind uint8

const (
	literal     siteKind = iota // func() {...}
	methodValue                 // x.M
	namedFunc                   // F, pkg.F[T] or T.M
)

// A site is an expression that makes a function value.
type site struct {
	cursor
	kind    siteKind
	fn      *types.Func // unless a literal
	generic bool        // inside a generic function, whose closures hold its dictionary
	escapes bool        // its value might be shipped

	holder   *types.Var   // the local variable that it is assigned to, if any
	captures []*types.Var // of a literal, in order of first mention
	unit     *unit
}

// findSites finds every site and decides which of them might be shipped. The
// others are not rewritten, which would only slow them down.
func (p *program) findSites() {
	var held []*site
	p.inspect(p.root, func(c cursor) {
		s := p.siteAt(c)
		if s == nil || p.isOnlyCalled(s.cursor) {
			return
		}
		p.sites[s.Node()] = s
		s.generic = p.inGenericFunc(c)
		if p.olderThan(fileOf(c), "go1.18") { // package closure is generic
			return
		}
		if s.holder = p.holderOf(s.cursor); s.holder != nil {
			held = append(held, s)
		} else {
			s.escapes = true
		}
	})
	// A literal that escapes takes the functions that it captures with it.
	for changed := true; changed; {
		changed = false
		for _, s := range held {
			if !s.escapes && p.leaks(s.holder) {
				s.escapes, changed = true, true
			}
		}
	}
	for _, s := range p.sites {
		if s.escapes && s.kind == literal {
			s.captures = p.freeVariables(s.cursor)
		}
	}
}

func (p *program) siteAt(c cursor) *site {
	switch n := c.Node().(type) {
	case *ast.FuncLit:
		return &site{cursor: c, kind: literal}
	case *ast.Ident:
		fn, ok := p.Info.Uses[n].(*types.Func)
		if !ok {
			return nil
		}
		s := &site{cursor: qualified(c), kind: namedFunc, fn: fn}
		if sel, ok := s.Node().(*ast.SelectorExpr); ok && p.Info.Selections[sel] != nil && !isMethodExpr(p.Info.Selections[sel]) {
			s.kind = methodValue
		}
		outer := parenthesised(s.cursor)
		if kind, _ := outer.ParentEdge(); kind == edge.IndexExpr_X || kind == edge.IndexListExpr_X {
			s.cursor = outer.Parent() // type arguments
		}
		return s
	}
	return nil
}

// isOnlyCalled reports whether a function value is called on the spot, or is
// handed to the standard library as a callback.
func (p *program) isOnlyCalled(c cursor) bool {
	c = parenthesised(c)
	switch kind, index := c.ParentEdge(); kind {
	case edge.CallExpr_Fun:
		return true
	case edge.CallExpr_Args:
		callee, ok := typeutil.Callee(p.Info, c.Parent().Node().(*ast.CallExpr)).(*types.Func)
		if !ok || callee.Pkg() == nil || p.own[callee.Pkg()] || !isStandard(callee.Pkg()) {
			return false
		}
		// Containers take their elements as any or as a type parameter, and give them back.
		params := callee.Origin().Signature().Params()
		if index >= params.Len() {
			return false
		}
		_, isCallback := params.At(index).Type().Underlying().(*types.Signature)
		return isCallback
	}
	return false
}

func (p *program) holderOf(c cursor) *types.Var {
	c = parenthesised(c)
	var target ast.Expr
	switch kind, index := c.ParentEdge(); kind {
	case edge.AssignStmt_Rhs:
		target = c.Parent().Node().(*ast.AssignStmt).Lhs[index]
	case edge.ValueSpec_Values:
		target = c.Parent().Node().(*ast.ValueSpec).Names[index]
	}
	if id, ok := target.(*ast.Ident); ok {
		if v, ok := p.Info.ObjectOf(id).(*types.Var); ok && !isGlobal(v) && v.Kind() != types.ResultVar {
			return v
		}
	}
	return nil
}

// leaks reports whether the function in a local variable might be shipped.
func (p *program) leaks(v *types.Var) bool {
	return slices.ContainsFunc(p.mentions[v], func(c cursor) bool {
		if !isAssigned(c) && !p.isOnlyCalled(c) {
			return true
		}
		for lit := range c.Enclosing((*ast.FuncLit)(nil)) {
			if s := p.sites[lit.Node()]; s != nil && s.escapes && !within(v.Pos(), lit.Node()) {
				return true
			}
		}
		return false
	})
}

func (p *program) freeVariables(lit cursor) []*types.Var {
	var free []*types.Var
	p.inspect(lit, func(c cursor) {
		if id, ok := c.Node().(*ast.Ident); ok {
			v := p.variable(id)
			if v != nil && !isGlobal(v) && !within(v.Pos(), lit.Node()) && !slices.Contains(free, v) {
				free = append(free, v)
			}
		}
	})
	return free
}

func (p *program) inGenericFunc(c cursor) bool {
	for decl := range c.Enclosing((*ast.FuncDecl)(nil)) {
		if fn, ok := p.Info.Defs[decl.Node().(*ast.FuncDecl).Name].(*types.Func); ok {
			return isGeneric(fn)
		}
	}
	return false
}

func isGeneric(fn *types.Func) bool {
	sig := fn.Origin().Signature()
	return sig.TypeParams().Len() > 0 || sig.RecvTypeParams().Len() > 0
}

// selector returns the x.M of a method value or method expression, else nil.
func (p *program) selector(s *site) *ast.SelectorExpr {
	e := s.Node().(ast.Expr)
	switch index := e.(type) {
	case *ast.IndexExpr:
		e = index.X
	case *ast.IndexListExpr:
		e = index.X
	}
	if sel, ok := ast.Unparen(e).(*ast.SelectorExpr); ok && p.Info.Selections[sel] != nil {
		return sel
	}
	return nil
}

// callsRecover reports whether the function that c is in, or that c declares,
// calls recover somewhere under c. Such a call works only in the frame that
// was deferred, so no other frame may be put around it.
func (p *program) callsRecover(c cursor) bool {
	found := false
	c.Inspect(nil, func(c cursor) bool {
		if id, ok := c.Node().(*ast.Ident); ok && p.Info.Uses[id] == types.Universe.Lookup("recover") {
			found = true
		}
		_, nested := c.Node().(*ast.FuncLit)
		return !nested
	})
	return found
}
