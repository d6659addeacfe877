package rewrite

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// spell writes a type as source that means the same at pos. It fails for types
// that the package has no right to name, and for shadowed local ones.
func (e *editor) spell(t types.Type, pos token.Pos) (string, bool) {
	imports := len(e.imports)
	s := speller{editor: e, pos: pos}
	text := s.typ(t)
	if s.failed {
		e.imports = e.imports[:imports] // they would be unused
	}
	return text, !s.failed
}

type speller struct {
	*editor
	pos    token.Pos
	failed bool
}

func (s *speller) typ(t types.Type) string {
	switch t := t.(type) {
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return s.importName("unsafe") + ".Pointer"
		}
		return s.named(types.Universe.Lookup(t.Name()), nil)
	case *types.Alias:
		if text, ok := s.spell(t.Rhs(), s.pos); ok {
			return text
		}
		return s.named(t.Obj(), t.TypeArgs())
	case *types.Named:
		return s.named(t.Obj(), t.TypeArgs())
	case *types.TypeParam:
		return s.named(t.Obj(), nil)
	case *types.Pointer:
		return "*" + s.typ(t.Elem())
	case *types.Slice:
		return "[]" + s.typ(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.typ(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", s.typ(t.Key()), s.typ(t.Elem()))
	case *types.Chan:
		keyword := [...]string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}[t.Dir()]
		return fmt.Sprintf("%s (%s)", keyword, s.typ(t.Elem()))
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Struct:
		return s.structure(t)
	case *types.Interface:
		var methods []string
		for m := range t.Methods() {
			methods = append(methods, s.member(m)+s.signature(m.Signature()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	s.failed = true
	return ""
}

func parameterName(i int) string { return prefix + "a" + strconv.Itoa(i) }

func (s *speller) signature(sig *types.Signature) string {
	var params, results []string
	for i := range sig.Params().Len() {
		t := sig.Params().At(i).Type()
		if sig.Variadic() && i == sig.Params().Len()-1 {
			params = append(params, parameterName(i)+" ..."+s.typ(t.Underlying().(*types.Slice).Elem()))
		} else {
			params = append(params, parameterName(i)+" "+s.typ(t))
		}
	}
	for v := range sig.Results().Variables() {
		results = append(results, s.typ(v.Type()))
	}
	return "(" + strings.Join(params, ", ") + ") (" + strings.Join(results, ", ") + ")"
}

func (s *speller) structure(t *types.Struct) string {
	var fields []string
	for i := range t.NumFields() {
		f := t.Field(i)
		name, text := s.member(f), s.typ(f.Type())
		if !f.Embedded() {
			text = name + " " + text
		} else if base, _, _ := strings.Cut(text, "["); !strings.HasSuffix("."+strings.TrimPrefix(base, "*"), "."+name) {
			s.failed = true // under another name it would be another field
		}
		if t.Tag(i) != "" {
			text += " " + strconv.Quote(t.Tag(i))
		}
		fields = append(fields, text)
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

func (s *speller) member(obj types.Object) string {
	if !obj.Exported() && obj.Pkg() != s.pkg {
		s.failed = true
	}
	return obj.Name()
}

func (s *speller) named(obj types.Object, args *types.TypeList) string {
	name := obj.Name()
	switch pkg := obj.Pkg(); {
	case pkg != nil && pkg != s.pkg:
		if !obj.Exported() || pkg.Scope().Lookup(name) != obj || !mayImport(s.pkg.Path(), pkg.Path()) {
			s.failed = true
		}
		name = s.importName(pkg.Path()) + "." + name
	case s.resolves(obj, s.pos):
	case args.Len() == 0 && s.resolves(obj, s.file.Syntax.Name.Pos()):
		name = s.alias(name)
	default:
		s.failed = true
	}
	if args.Len() == 0 {
		return name
	}
	var texts []string
	for t := range args.Types() {
		texts = append(texts, s.typ(t))
	}
	return name + "[" + strings.Join(texts, ", ") + "]"
}

// resolves reports whether obj's name means obj at pos.
func (s *speller) resolves(obj types.Object, pos token.Pos) bool {
	_, found := s.pkg.Scope().Innermost(pos).LookupParent(obj.Name(), pos)
	return found == obj
}

// alias returns a name that nothing shadows for a type that is visible at the
// top of the file.
func (e *editor) alias(name string) string {
	if !slices.Contains(e.aliases, name) {
		e.aliases = append(e.aliases, name)
	}
	return fmt.Sprintf("%s%d_%s", prefix, e.ordinal, name)
}

func mayImport(importer, path string) bool {
	if strings.HasPrefix(path, "vendor/") {
		return false
	}
	i := strings.LastIndex("/"+path+"/", "/internal/")
	return i < 0 || i > 0 && strings.HasPrefix(importer+"/", path[:i])
}
