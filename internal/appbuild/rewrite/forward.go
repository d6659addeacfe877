package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// This file replaces closures that the compiler would make by itself, for
// method values and inside generic code, with literals that forward the call.

const forwardEnv = prefix + "env"

// A forwarder is the text around the function that a literal forwards to.
type forwarder struct {
	signature   string
	open, close string
}

// forwarderFor fails if the site's type cannot be written where the site is,
// or if one more frame would disarm a call of recover.
func (e *editor) forwarderFor(s *site) (f forwarder, ok bool) {
	recovers := func(fn *types.Func) bool {
		decl, ok := e.funcs[fn]
		return ok && e.callsRecover(decl)
	}
	if e.callsRecover(s.cursor) || slices.ContainsFunc(e.targets(s.fn), recovers) {
		return f, false
	}
	sig := e.Info.TypeOf(s.Node().(ast.Expr)).(*types.Signature)
	signature, ok := e.spell(sig, s.Node().Pos())
	if !ok {
		return f, false
	}
	var args []string
	for i := range sig.Params().Len() {
		args = append(args, parameterName(i))
	}
	call := strings.Join(args, ", ")
	if sig.Variadic() {
		call += "..."
	}
	result := ""
	if sig.Results().Len() > 0 {
		result = "return "
	}
	f.signature = signature
	f.open = fmt.Sprintf("return %s.Note(%q, %s, %s { _ = %[3]s; ", e.closure(), s.unit.id, forwardEnv, signature)
	if s.fn.Origin().Signature().TypeParams().Len() > 0 {
		// The assignment infers type arguments that a call could not.
		f.open += fmt.Sprintf("var %sf %s = ", prefix, signature)
		f.close = fmt.Sprintf("; %s%sf", result, prefix)
	} else {
		f.open += result
	}
	f.close += "(" + call + ") }) }()"
	s.unit.site = s
	return f, true
}

func (e *editor) wrapNamedFunc(s *site) {
	node := s.Node()
	instantiates := s.fn.Origin().Signature().TypeParams().Len() > 0
	isMethod := e.selector(s) != nil
	// Elsewhere the compiler makes a plain function of it.
	if s.generic && (instantiates || isMethod) || instantiates && isMethod {
		if f, ok := e.forwarderFor(s); ok {
			e.insert(node.Pos(), "func() %s { %s := %s.Record(%[3]s.Nil{}); %s", f.signature, forwardEnv, e.closure(), f.open)
			e.insert(node.End(), "%s", f.close)
		}
		return
	}
	if !s.unit.reachesGlobal {
		return
	}
	typeArgument := ""
	if instantiates { // its type arguments may have been inferred from where it was going
		signature, ok := e.spell(e.Info.TypeOf(node.(ast.Expr)), node.Pos())
		if ok {
			typeArgument = "[" + signature + "]"
		} else if writtenTypeArguments(node) < s.fn.Origin().Signature().TypeParams().Len() {
			return
		}
	}
	e.noteStatic(s, typeArgument, func() {})
}

func writtenTypeArguments(n ast.Node) int {
	switch n := n.(type) {
	case *ast.IndexExpr:
		return 1
	case *ast.IndexListExpr:
		return len(n.Indices)
	}
	return 0
}

func (e *editor) wrapMethodValue(s *site, children func()) {
	sel := e.selector(s)
	operator, path, ok := e.receiverOf(sel)
	var f forwarder
	if ok = ok && sel.Pos() == s.Node().Pos(); ok {
		f, ok = e.forwarderFor(s)
	}
	if !ok {
		children()
		return
	}
	receiver := forwardEnv + ".Captures.Head"
	nilCheck := ""
	if types.IsInterface(s.fn.Signature().Recv().Type()) {
		nilCheck = fmt.Sprintf("_ = %s.%s; ", receiver, sel.Sel.Name)
	}
	e.insert(sel.Pos(), "func() %s { %s := %s.Record(%[3]s.Cons(%s(", f.signature, forwardEnv, e.closure(), operator)
	children()
	e.insert(sel.X.End(), ")%s, %s.Nil{})); %s%s%s", path, e.closure(), nilCheck, f.open, receiver)
	e.insert(s.Node().End(), "%s", f.close)
}

// receiverOf makes explicit what x.M binds: operator(x)path.
func (e *editor) receiverOf(sel *ast.SelectorExpr) (operator, path string, ok bool) {
	selection := e.Info.Selections[sel]
	bound := selection.Recv()
	hidden := false
	t := bound
	for _, i := range selection.Index()[:len(selection.Index())-1] {
		if ptr, ok := t.Underlying().(*types.Pointer); ok {
			t = ptr.Elem()
		}
		field := t.Underlying().(*types.Struct).Field(i)
		t = field.Type()
		hidden = hidden || !field.Exported() && field.Pkg() != e.pkg
		if !hidden {
			path, bound = path+"."+field.Name(), t
		} else if isPointer(t) || types.IsInterface(t) {
			return "", "", false // it could change between binding and calling
		}
	}
	switch wantsPointer := hasPointerReceiver(selection.Obj().(*types.Func)); {
	case wantsPointer && !isPointer(bound):
		operator = "&"
	case !wantsPointer && isPointer(bound):
		operator = "*"
	}
	return operator, path, true
}
