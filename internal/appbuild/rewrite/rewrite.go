// Package rewrite changes an application's source so that its closures can be
// shipped. Package closure shows what a rewritten literal looks like.
//
// Rewritten code behaves as the original does and keeps every line where it
// was: text is inserted without newlines, and declarations are appended to the
// file. Where either cannot be promised, the expression is left alone and is
// refused if it is ever shipped.
//
// Start at [Rewrite]. It finds the expressions that make function values
// (sites.go), works out what code does to variables (writes.go, reads.go) and
// which package-level variables it reaches (graph.go, globals.go), and then
// edits each file (edit.go) and appends those findings (register.go).
package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// ClosurePath is the package that rewritten code imports.
const ClosurePath = "github.com/iskra-engine/iskra/closure"

// An App is the type-checked packages that may be rewritten.
type App struct {
	Fset     *token.FileSet
	Info     *types.Info // of all the packages, from [NewInfo]
	Sizes    types.Sizes
	Packages []*Package
	Root     string // messages name files relative to this folder
}

// A Package is one package of an [App].
type Package struct {
	Types *types.Package
	Files []*File
}

// A File is a source file, parsed with its comments.
type File struct {
	Path   string
	Source []byte
	Syntax *ast.File
}

// NewInfo returns an Info that records all that [Rewrite] needs.
func NewInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
}

// Rewrite returns the new text of each file that changes, by path.
func Rewrite(app App) map[string][]byte {
	p := newProgram(app)
	p.findSites()
	p.buildGraph()

	changed := map[string][]byte{}
	for _, pkg := range app.Packages {
		for i, file := range pkg.Files {
			e := &editor{program: p, pkg: pkg.Types, file: file, ordinal: i}
			e.wrapSites()
			if i == len(pkg.Files)-1 {
				e.register()
			}
			if text := e.result(); text != nil {
				changed[file.Path] = text
			}
		}
	}
	return changed
}

type cursor = inspector.Cursor

// program is an App and what has been learned about it.
type program struct {
	App
	root     cursor
	own      map[*types.Package]bool
	packages map[*ast.File]*types.Package
	funcs    map[*types.Func]cursor

	// mentions lists the expressions that name each variable, apart from its
	// declaration and from constants such as len(array).
	mentions map[*types.Var][]cursor
	onlyRead map[*types.Var]bool // settled answers of the analysis in reads.go

	sites map[ast.Node]*site
	graph
}

func newProgram(app App) *program {
	p := &program{
		App:      app,
		own:      map[*types.Package]bool{},
		packages: map[*ast.File]*types.Package{},
		funcs:    map[*types.Func]cursor{},
		mentions: map[*types.Var][]cursor{},
		onlyRead: map[*types.Var]bool{},
		sites:    map[ast.Node]*site{},
	}
	var files []*ast.File
	for _, pkg := range app.Packages {
		p.own[pkg.Types] = true
		for _, f := range pkg.Files {
			files = append(files, f.Syntax)
			p.packages[f.Syntax] = pkg.Types
		}
	}
	p.root = inspector.New(files).Root()
	p.inspect(p.root, func(c cursor) {
		switch n := c.Node().(type) {
		case *ast.FuncDecl:
			if fn, ok := p.Info.Defs[n.Name].(*types.Func); ok && n.Body != nil {
				p.funcs[fn] = c
			}
		case *ast.Ident:
			if v := p.variable(n); v != nil {
				p.mentions[v] = append(p.mentions[v], qualified(c))
			}
		}
	})
	return p
}

// inspect visits the nodes from c down that the compiler generates code for.
func (p *program) inspect(c cursor, visit func(cursor)) {
	c.Inspect(nil, func(c cursor) bool {
		if e, ok := c.Node().(ast.Expr); ok && p.Info.Types[e].Value != nil {
			return false
		}
		visit(c)
		return true
	})
}

// variable returns the application's variable that id refers to, if any.
func (p *program) variable(id *ast.Ident) *types.Var {
	if v, ok := p.Info.Uses[id].(*types.Var); ok && !v.IsField() && p.own[v.Pkg()] {
		return v
	}
	return nil
}

// position returns file:line in a form that is short and the same on every machine.
func (p *program) position(pos token.Pos) string {
	at := p.Fset.Position(pos)
	name, err := filepath.Rel(p.Root, at.Filename)
	if err != nil {
		name = at.Filename
	}
	return fmt.Sprintf("%s:%d", filepath.ToSlash(name), at.Line)
}

func isGlobal(v *types.Var) bool { return v.Kind() == types.PackageVar }

func isStandard(pkg *types.Package) bool {
	first, _, _ := strings.Cut(pkg.Path(), "/")
	return !strings.Contains(first, ".")
}

// qualified widens an identifier to the selector that it ends, as in pkg.Name.
func qualified(c cursor) cursor {
	if sel, ok := c.Parent().Node().(*ast.SelectorExpr); ok && sel.Sel == c.Node() {
		return c.Parent()
	}
	return c
}

// parenthesised widens an expression to include the parentheses around it.
func parenthesised(c cursor) cursor {
	for {
		if _, ok := c.Parent().Node().(*ast.ParenExpr); !ok {
			return c
		}
		c = c.Parent()
	}
}

func fileOf(c cursor) *ast.File {
	for f := range c.Enclosing((*ast.File)(nil)) {
		return f.Node().(*ast.File)
	}
	return nil
}

func within(pos token.Pos, n ast.Node) bool { return n.Pos() <= pos && pos < n.End() }

// typeName returns "path.Name" for a named type or a pointer to one, else "".
func typeName(t types.Type) string {
	if ptr, ok := types.Unalias(t).(*types.Pointer); ok {
		t = ptr.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return ""
	}
	if named.Obj().Pkg() == nil {
		return named.Obj().Name()
	}
	return named.Obj().Pkg().Path() + "." + named.Obj().Name()
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}
