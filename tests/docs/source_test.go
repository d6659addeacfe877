package docs

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A property is one whose whole key is a constant in the source.
type property struct {
	file     string   // one that names it
	defaults []string // what each reader falls back on; "" if that is computed, or stands for "not set"
}

// byDefault returns the default on which the readers agree, if they do.
func (p property) byDefault() string {
	if distinct := slices.Compact(slices.Clone(p.defaults)); len(distinct) == 1 {
		return distinct[0]
	}
	return ""
}

var (
	wholeKey = regexp.MustCompile(`^spark(\.[\w-]+)+$`)

	// readers take a key and then its default: the methods of conf.Reader, and what packages wrap them in.
	readers = strings.Fields("String Int Float Bool Bytes Duration count duration limit millis number positive text wait")

	timeUnits = map[string]time.Duration{"Millisecond": time.Millisecond, "Second": time.Second, "Minute": time.Minute, "Hour": time.Hour}
)

// propertiesInSource reads syntax only, since loading types would take a minute.
func propertiesInSource(t *testing.T) map[string]property {
	found := map[string]property{}
	for _, top := range []string{"connector", "graph", "internal", "java", "ml", "rdd", "sql", "stream"} {
		err := fs.WalkDir(repository, top, func(dir string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return err
			}
			if name := entry.Name(); name == "testdata" || name == "pb" || name == "spelling" || strings.HasSuffix(name, "test") {
				return fs.SkipDir
			}
			files, names := parsePackage(t, dir), scope{}
			for _, file := range files {
				names.declarePackageLevel(file)
			}
			for _, name := range slices.Sorted(maps.Keys(files)) {
				for _, declaration := range files[name].Decls {
					maps.Clone(names).scan(declaration, name, found)
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return found
}

// parsePackage returns the files of a folder that can bear on properties.
func parsePackage(t *testing.T, dir string) map[string]*ast.File {
	names, _ := fs.Glob(repository, path.Join(dir, "*.go"))
	files := map[string]*ast.File{}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		text := readFile(t, name)
		if !slices.ContainsFunc([]string{`"spark.`, "Key", "prefix", "conf.", "DefaultConfig"}, func(s string) bool { return strings.Contains(text, s) }) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = file
	}
	return files
}

// A scope has constants by their names, and the fields of a package's DefaultConfig after a dot.
type scope map[string]ast.Expr

func (s scope) declarePackageLevel(file *ast.File) {
	for _, declaration := range file.Decls {
		s.declare(declaration)
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Name.Name == "DefaultConfig" {
			for node := range ast.Preorder(f) {
				if field, ok := node.(*ast.KeyValueExpr); ok {
					s[fmt.Sprint(".", field.Key)] = field.Value
				}
			}
		}
	}
}

func (s scope) declare(node ast.Node) {
	if d, ok := node.(*ast.GenDecl); ok && d.Tok == token.CONST {
		for _, spec := range d.Specs {
			for i, value := range spec.(*ast.ValueSpec).Values {
				s[spec.(*ast.ValueSpec).Names[i].Name] = value
			}
		}
	}
}

func (s scope) scan(declaration ast.Decl, file string, found map[string]property) {
	ast.Inspect(declaration, func(node ast.Node) bool {
		s.declare(node)
		switch node := node.(type) {
		case *ast.ValueSpec:
			return !strings.HasPrefix(node.Names[0].Name, "former") // a table of the keys that Spark has renamed
		case *ast.CallExpr:
			if name := nameOf(node.Fun); len(node.Args) >= 2 && slices.Contains(readers, name) {
				if key := s.key(node.Args[0]); key != "" {
					found[key] = property{file, append(found[key].defaults, s.format(node.Args[1], name == "Bytes"))}
				}
			}
		case *ast.BasicLit, *ast.BinaryExpr:
			if key := s.key(node.(ast.Expr)); key != "" {
				found[key] = property{file, found[key].defaults}
				return false
			}
		}
		return true
	})
}

func nameOf(function ast.Expr) string {
	if selector, ok := function.(*ast.SelectorExpr); ok {
		return selector.Sel.Name
	}
	return fmt.Sprint(function)
}

func (s scope) key(e ast.Expr) string {
	if value, _ := s.evaluate(e); value.Kind() == constant.String && wholeKey.MatchString(constant.StringVal(value)) {
		return constant.StringVal(value)
	}
	return ""
}

func (s scope) evaluate(e ast.Expr) (value constant.Value, isTime bool) {
	switch e := e.(type) {
	case *ast.BasicLit:
		return constant.MakeFromLiteral(e.Value, e.Kind, 0), false
	case *ast.Ident:
		if e.Name == "true" || e.Name == "false" {
			return constant.MakeBool(e.Name == "true"), false
		}
		return s.evaluate(s[e.Name])
	case *ast.SelectorExpr:
		if unit, ok := timeUnits[e.Sel.Name]; ok {
			return constant.MakeInt64(int64(unit)), true
		}
		return s.evaluate(s["."+e.Sel.Name])
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return s.evaluate(e.X)
		}
	case *ast.BinaryExpr:
		if e.Op != token.ADD && e.Op != token.MUL && e.Op != token.SHL {
			break
		}
		x, xIsTime := s.evaluate(e.X)
		y, yIsTime := s.evaluate(e.Y)
		if x.Kind() != y.Kind() || x.Kind() != constant.Int && x.Kind() != constant.String {
			break
		}
		if e.Op == token.SHL {
			bits, _ := constant.Uint64Val(y)
			return constant.Shift(x, e.Op, uint(bits)), false
		}
		return constant.BinaryOp(x, e.Op, y), xIsTime || yIsTime
	}
	return constant.MakeUnknown(), false
}

// format writes a default as a user would set it.
func (s scope) format(e ast.Expr, isSize bool) string {
	value, isTime := s.evaluate(e)
	switch value.Kind() {
	case constant.String:
		return constant.StringVal(value)
	case constant.Bool, constant.Float:
		return value.String()
	case constant.Int:
		switch n, _ := constant.Int64Val(value); {
		case n <= 0:
			return ""
		case isTime:
			return inLargestUnit(n/int64(time.Millisecond), []int64{1000, 60, 60, 24}, "ms", "s", "min", "h", "d")
		case isSize:
			return inLargestUnit(n, []int64{1024, 1024, 1024}, "b", "k", "m", "g")
		}
		return value.String()
	}
	return ""
}

func inLargestUnit(n int64, steps []int64, units ...string) string {
	for len(steps) > 0 && n%steps[0] == 0 {
		n, steps, units = n/steps[0], steps[1:], units[1:]
	}
	return fmt.Sprint(n, units[0])
}
