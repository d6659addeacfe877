package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

// largestCopiedCapture is the compiler's own limit for capturing by value.
const largestCopiedCapture = 128

// capturedByValue reports whether a copy of v is as good as v itself.
func (p *program) capturedByValue(v *types.Var) bool {
	if v.Kind() == types.ResultVar { // every return statement assigns it
		return false
	}
	if hasFixedSize(v.Type()) && p.Sizes.Sizeof(v.Type()) > largestCopiedCapture {
		return false
	}
	mentions := p.mentions[v]
	return !slices.ContainsFunc(mentions, p.changesInPlace) && !p.isSharedLoopVariable(v, mentions[0])
}

// isSharedLoopVariable reports whether v is declared by a range statement in a
// file so old that all iterations share it.
func (p *program) isSharedLoopVariable(v *types.Var, mention cursor) bool {
	if !p.olderThan(fileOf(mention), "go1.22") {
		return false
	}
	for c := range mention.Enclosing((*ast.RangeStmt)(nil)) {
		if loop := c.Node().(*ast.RangeStmt); loop.Pos() < v.Pos() && v.Pos() < loop.X.Pos() {
			return true
		}
	}
	return false
}

func (p *program) olderThan(file *ast.File, goVersion string) bool {
	v := p.Info.FileVersions[file]
	return v != "" && version.Compare(v, goVersion) < 0
}

func hasFixedSize(t types.Type) bool {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return hasFixedSize(t.Elem())
	case *types.Struct:
		for f := range t.Fields() {
			if !hasFixedSize(f.Type()) {
				return false
			}
		}
	}
	return true
}

// changesInPlace reports whether a mention assigns to the variable's own
// memory or takes its address.
func (p *program) changesInPlace(c cursor) bool {
	for ; ; c = c.Parent() {
		t := p.Info.TypeOf(c.Node().(ast.Expr))
		switch kind, _ := c.ParentEdge(); kind {
		case edge.ParenExpr_X:
		case edge.SelectorExpr_X:
			sel := p.Info.Selections[c.Parent().Node().(*ast.SelectorExpr)]
			if passesPointer(sel) {
				return false
			}
			if method, ok := sel.Obj().(*types.Func); ok {
				return hasPointerReceiver(method)
			}
		case edge.IndexExpr_X:
			if !mayBeArray(t) {
				return false
			}
		case edge.SliceExpr_X:
			return mayBeArray(t)
		case edge.UnaryExpr_X:
			return c.Parent().Node().(*ast.UnaryExpr).Op == token.AND
		default:
			return isAssigned(c)
		}
	}
}

// passesPointer reports whether a selection follows a pointer on its way to
// the field or to the receiver.
func passesPointer(sel *types.Selection) bool {
	t := sel.Recv()
	for _, i := range sel.Index()[:len(sel.Index())-1] {
		if isPointer(t) {
			return true
		}
		t = t.Underlying().(*types.Struct).Field(i).Type()
	}
	return isPointer(t)
}

func hasPointerReceiver(method *types.Func) bool {
	recv := method.Signature().Recv()
	return recv != nil && isPointer(recv.Type())
}

func mayBeArray(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Array, *types.Interface: // the latter is a type parameter
		return true
	}
	return false
}

// isAssigned reports whether an expression is the target of a statement.
func isAssigned(c cursor) bool {
	switch kind, _ := c.ParentEdge(); kind {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return true
	}
	return false
}

// assigns reports whether a mention visibly changes the variable, or something
// that it refers to.
func (p *program) assigns(c cursor) bool {
	for ; ; c = c.Parent() {
		switch kind, index := c.ParentEdge(); kind {
		case edge.ParenExpr_X, edge.IndexExpr_X, edge.SliceExpr_X, edge.StarExpr_X, edge.TypeAssertExpr_X:
		case edge.UnaryExpr_X:
			if c.Parent().Node().(*ast.UnaryExpr).Op != token.AND {
				return false
			}
		case edge.SelectorExpr_X:
			sel := p.Info.Selections[c.Parent().Node().(*ast.SelectorExpr)]
			if sel.Kind() != types.FieldVal {
				return isAtomicWrite(sel.Obj())
			}
		case edge.CallExpr_Args:
			callee := typeutil.Callee(p.Info, c.Parent().Node().(*ast.CallExpr))
			switch callee := callee.(type) {
			case *types.Builtin:
				return index == 0 && slices.Contains([]string{"delete", "clear", "copy"}, callee.Name())
			case *types.Func:
				return index == 0 && callee.Signature().Recv() == nil && isAtomicWrite(callee)
			}
			return false
		default:
			return isAssigned(c)
		}
	}
}

func isAtomicWrite(fn types.Object) bool {
	return fn.Pkg() != nil && fn.Pkg().Path() == "sync/atomic" && !strings.HasPrefix(fn.Name(), "Load")
}
