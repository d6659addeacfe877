package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/iskra-engine/iskra/internal/ship/manifest"
)

// access classifies one mention of a variable.
func (p *program) access(mention cursor) manifest.Access {
	switch {
	case p.assigns(mention):
		return manifest.Assigns
	case p.prove(func(r *readProof) bool { return r.expression(mention) }):
		return manifest.Reads
	}
	return manifest.MayChange
}

// A readProof shows that a value is only read, by following it into local
// variables and into the application's functions. Whatever else might keep a
// reference to it, such as a return statement, defeats the proof.
//
// Calling a function value counts as reading it: what the function does to its
// own captures is a separate question.
type readProof struct {
	*program
	assumed map[*types.Var]bool // variables met so far, which all stand or fall together
}

func (p *program) prove(claim func(*readProof) bool) bool {
	r := &readProof{p, map[*types.Var]bool{}}
	if !claim(r) {
		return false
	}
	for v := range r.assumed {
		p.onlyRead[v] = true
	}
	return true
}

func (r *readProof) expression(c cursor) bool {
	for ; ; c = c.Parent() {
		parent := c.Parent().Node()
		kind, index := c.ParentEdge()
		switch kind {
		case edge.ParenExpr_X, edge.IndexExpr_X, edge.SliceExpr_X, edge.StarExpr_X:
			continue
		case edge.TypeAssertExpr_X:
			if parent.(*ast.TypeAssertExpr).Type != nil {
				continue
			}
		case edge.UnaryExpr_X:
			if address := parent.(*ast.UnaryExpr); address.Op == token.AND {
				if isInert(r.Info.TypeOf(address)) { // as in flag.TextVar(&re), which is how it gets its value
					return false
				}
				continue
			}
		case edge.SelectorExpr_X:
			sel := r.Info.Selections[parent.(*ast.SelectorExpr)]
			if sel.Kind() == types.FieldVal {
				continue
			}
			return r.method(sel)
		}
		if isAssigned(c) {
			return false
		}
		t := r.Info.TypeOf(c.Node().(ast.Expr))
		if pair, ok := t.(*types.Tuple); ok { // v, ok := m[k]
			t = pair.At(0).Type()
		}
		if isInert(t) {
			return true
		}
		switch kind {
		case edge.BinaryExpr_X, edge.BinaryExpr_Y:
			return true
		case edge.AssignStmt_Rhs:
			return r.target(parent.(*ast.AssignStmt).Lhs[index])
		case edge.ValueSpec_Values:
			return r.target(parent.(*ast.ValueSpec).Names[index])
		case edge.RangeStmt_X:
			loop := parent.(*ast.RangeStmt)
			_, receives := t.Underlying().(*types.Chan)
			return !receives && r.target(loop.Key) && r.target(loop.Value)
		case edge.CallExpr_Args:
			call := parent.(*ast.CallExpr)
			if !r.Info.Types[call.Fun].IsType() {
				return r.argument(call, index, t)
			}
		default:
			return false
		}
	}
}

// target follows a value into the expression that it is assigned to.
func (r *readProof) target(e ast.Expr) bool {
	if e == nil {
		return true
	}
	id, ok := e.(*ast.Ident)
	if !ok {
		return false
	}
	v, ok := r.Info.ObjectOf(id).(*types.Var)
	return id.Name == "_" || ok && r.local(v)
}

func (r *readProof) local(v *types.Var) bool {
	if isInert(v.Type()) || r.assumed[v] {
		return true
	}
	if answer, ok := r.onlyRead[v]; ok {
		return answer
	}
	if isGlobal(v) || v.Kind() == types.ResultVar {
		return false
	}
	r.assumed[v] = true
	for _, c := range r.mentions[v] {
		if !isAssigned(c) && !r.expression(c) {
			r.onlyRead[v] = false
			return false
		}
	}
	return true
}

// method follows a value into a method that it is the receiver of.
func (r *readProof) method(sel *types.Selection) bool {
	method := sel.Obj().(*types.Func).Origin()
	recv := method.Signature().Recv()
	if isPointer(sel.Recv()) && isInert(sel.Recv()) {
		return true
	}
	if _, ok := r.funcs[method]; ok {
		return r.local(recv)
	}
	switch name := typeName(recv.Type()); name {
	case "sync.Mutex", "sync.RWMutex":
		return true
	case "sync/atomic.Pointer", "sync/atomic.Value": // what they load may be changed
		return false
	default:
		return strings.HasPrefix(name, "sync/atomic.") && !isAtomicWrite(method) ||
			isInert(recv.Type()) && (!isPointer(recv.Type()) || passesPointer(sel))
	}
}

func (r *readProof) argument(call *ast.CallExpr, index int, t types.Type) bool {
	switch callee := typeutil.Callee(r.Info, call).(type) {
	case *types.Builtin:
		switch callee.Name() {
		case "len", "cap":
			return true
		case "copy":
			return index == 1 && holdsInert(t)
		case "append":
			return index == 1 && call.Ellipsis.IsValid() && holdsInert(t)
		}
	case *types.Func:
		callee = callee.Origin()
		params := callee.Signature().Params()
		if _, ok := r.funcs[callee]; ok {
			if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && isMethodExpr(r.Info.Selections[sel]) {
				return false // the arguments are shifted by the receiver
			}
			return params.Len() > 0 && r.local(params.At(min(index, params.Len()-1)))
		}
		if callee.Pkg() == nil || callee.Signature().Recv() != nil {
			return false
		}
		if callee.Pkg().Path() == "fmt" {
			return slices.Contains(formatters, callee.Name())
		}
		return holdsInert(t) && slices.Contains(readers[callee.Pkg().Path()], callee.Name())
	}
	return false
}

func isMethodExpr(sel *types.Selection) bool { return sel != nil && sel.Kind() == types.MethodExpr }

var formatters = strings.Fields("Errorf Print Printf Println Sprint Sprintf Sprintln")

// readers are standard functions that neither change a map or slice nor return
// a way to change it.
var readers = map[string][]string{
	"bytes":   strings.Fields("Clone Compare Contains Count Equal EqualFold HasPrefix HasSuffix Index IndexByte"),
	"maps":    strings.Fields("All Clone Equal Keys Values"),
	"slices":  strings.Fields("All Backward BinarySearch BinarySearchFunc Clone Compare Concat Contains ContainsFunc Equal Index IndexFunc Max MaxFunc Min MinFunc Values"),
	"sort":    strings.Fields("SearchFloat64s SearchInts SearchStrings"),
	"strings": {"Join"},
}

// isInert reports whether a copy of a value gives no way to change the original.
func isInert(t types.Type) bool {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return false
	}
	switch typeName(t) {
	case "regexp.Regexp", "strings.Replacer", "time.Location":
		return true
	case "error", "time.Time":
		return !isPointer(t)
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() != types.UnsafePointer
	case *types.Signature:
		return true
	case *types.Array:
		return isInert(t.Elem())
	case *types.Pointer:
		return isHandle(t.Elem())
	case *types.Struct:
		for f := range t.Fields() {
			if !isInert(f.Type()) {
				return false
			}
		}
		return true
	}
	return false
}

func holdsInert(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return isInert(t.Elem())
	case *types.Map:
		return isInert(t.Key()) && isInert(t.Elem())
	}
	return false
}

// isHandle recognises broadcasts and accumulators.
func isHandle(t types.Type) bool {
	if s, ok := t.Underlying().(*types.Struct); ok {
		for f := range s.Fields() {
			if typeName(f.Type()) == "github.com/iskra-engine/iskra/internal/ship.Anchor" {
				return true
			}
		}
	}
	return false
}
