package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// prefix begins every generated name.
const prefix = "_iskra_"

// An editor collects the changes to one file.
type editor struct {
	*program
	pkg     *types.Package
	file    *File
	ordinal int // of the file in its package

	edits    []edit
	imports  []string // paths; see importName
	aliases  []string // see alias
	appendix bytes.Buffer
}

// An edit replaces the text from start to end. Of those that start at the same
// place, the one made first comes first.
type edit struct {
	start, end token.Pos
	text       string
}

// An environment is the record of the innermost rewritten literal.
type environment struct {
	name     string
	captures []*types.Var
}

func (e *editor) insert(at token.Pos, format string, args ...any) {
	e.edits = append(e.edits, edit{at, at, fmt.Sprintf(format, args...)})
}

// closure returns the file's name for package closure.
func (e *editor) closure() string { return e.importName(ClosurePath) }

// importName returns a name for a package that nothing in the file can shadow.
func (e *editor) importName(path string) string {
	if !slices.Contains(e.imports, path) {
		e.imports = append(e.imports, path)
	}
	return fmt.Sprintf("%sp%d", prefix, slices.Index(e.imports, path))
}

// result returns the edited file, or nil if it is unchanged.
func (e *editor) result() []byte {
	if len(e.edits) == 0 && e.appendix.Len() == 0 {
		return nil
	}
	for _, path := range e.imports {
		e.insert(e.file.Syntax.Name.End(), "; import %s %q", e.importName(path), path)
	}
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })

	var out bytes.Buffer
	done := 0
	for _, edit := range e.edits {
		out.Write(e.file.Source[done:e.offset(edit.start)])
		out.WriteString(edit.text)
		done = e.offset(edit.end)
	}
	out.Write(e.file.Source[done:])
	out.WriteString("\n")
	for _, name := range e.aliases {
		fmt.Fprintf(&out, "type %s = %s\n", e.alias(name), name)
	}
	out.Write(e.appendix.Bytes())
	return out.Bytes()
}

func (e *editor) offset(pos token.Pos) int { return int(pos - e.file.Syntax.FileStart) }

func (e *editor) wrapSites() {
	for file := range e.root.Children() {
		if file.Node() == e.file.Syntax {
			e.walk(file, environment{})
		}
	}
}

func (e *editor) walk(c cursor, env environment) {
	if expr, ok := c.Node().(ast.Expr); ok && e.Info.Types[expr].Value != nil {
		return
	}
	children := func(env environment) {
		for child := range c.Children() {
			e.walk(child, env)
		}
	}
	if s := e.sites[c.Node()]; s != nil && s.escapes {
		switch s.kind {
		case literal:
			e.wrapLiteral(s, env, children)
		case methodValue:
			e.wrapMethodValue(s, func() { children(env) })
		case namedFunc:
			e.wrapNamedFunc(s)
		}
		return
	}
	if id, ok := c.Node().(*ast.Ident); ok {
		if v := e.variable(id); slices.Contains(env.captures, v) {
			text := env.field(v)
			if !e.capturedByValue(v) {
				text = "(*" + text + ")"
			}
			e.edits = append(e.edits, edit{id.Pos(), id.End(), text})
		}
	}
	children(env)
}

// field returns the part of the record that holds v, or its address.
func (env environment) field(v *types.Var) string {
	return env.name + ".Captures" + strings.Repeat(".Tail", slices.Index(env.captures, v)) + ".Head"
}

func (e *editor) wrapLiteral(s *site, outer environment, children func(environment)) {
	lit := s.Node().(*ast.FuncLit)
	if len(s.captures) == 0 && !s.generic {
		e.noteStatic(s, "", func() { children(environment{}) })
		return
	}
	s.unit.site = s
	env := environment{fmt.Sprintf("%senv%d", prefix, e.offset(lit.Pos())), s.captures}
	list := e.closure() + ".Nil{}"
	for _, v := range slices.Backward(s.captures) {
		capture := v.Name()
		if slices.Contains(outer.captures, v) {
			capture = outer.field(v)
		} else if !e.capturedByValue(v) {
			capture = "&" + capture
		}
		list = fmt.Sprintf("%s.Cons(%s, %s)", e.closure(), capture, list)
	}
	signature := onOneLine(e.file.Source[e.offset(lit.Type.Pos()):e.offset(lit.Type.End())])
	e.insert(lit.Pos(), "func() %s { %s := %s.Record(%s); return %[3]s.Note(%[5]q, %[2]s, ",
		signature, env.name, e.closure(), list, s.unit.id)
	// The body must capture env even if the compiler finds its other mentions dead.
	e.insert(lit.Body.Lbrace+1, " _ = %s; ", env.name)
	children(env)
	e.insert(lit.End(), ") }()")
}

// noteStatic ties a function that captures nothing to its unit, where there is
// something to be learned from that.
func (e *editor) noteStatic(s *site, typeArgument string, inside func()) {
	if s.unit.reachesGlobal {
		e.insert(s.Node().Pos(), "%s.Static%s(%q, ", e.closure(), typeArgument, s.unit.id)
		defer e.insert(s.Node().End(), ")")
	}
	inside()
}

// onOneLine returns the same tokens without comments or newlines.
func onOneLine(source []byte) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	var words []string
	for {
		_, tok, text := s.Scan()
		switch {
		case tok == token.EOF:
			return strings.TrimSuffix(strings.Join(words, " "), " ;")
		case tok == token.STRING:
			value, _ := strconv.Unquote(text)
			text = strconv.Quote(value)
		case !tok.IsLiteral():
			text = tok.String()
		}
		words = append(words, text)
	}
}
