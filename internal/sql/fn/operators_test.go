package fn_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/parse"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// An operatorTable is what testdata/record_operators.py saw Spark do.
type operatorTable struct {
	Zone    string
	Paired  int
	Samples map[string][]*string
	// A case is ANSI mode, an expression, the types of a and b, and the outcome: an
	// error, or else the type, nullability, name and each result, separated by "|".
	Cases [][5]string

	env    fn.Env
	types  map[string]*types.Type
	values map[string][]any
}

func operatorMust[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func loadOperatorTable(t *testing.T) *operatorTable {
	file := operatorMust(os.Open("testdata/operators.json.gz"))
	defer file.Close()
	table := &operatorTable{types: map[string]*types.Type{}, values: map[string][]any{}}
	if err := json.NewDecoder(operatorMust(gzip.NewReader(file))).Decode(table); err != nil {
		t.Fatal(err)
	}
	table.env.Zone = operatorMust(types.LoadZone(table.Zone))
	for name, samples := range table.Samples {
		of := operatorMust(parse.Type(name))
		table.types[name] = of
		for _, text := range samples {
			source := expr.Literal(types.Null, nil)
			if of.Kind == types.KindArray {
				var elements []any
				for element := range strings.SplitSeq(*text, ";") {
					elements = append(elements, element)
				}
				source = expr.Literal(types.Array(types.String, true), elements)
			} else if text != nil {
				source = expr.Literal(types.String, *text)
			}
			table.values[name] = append(table.values[name], operatorMust(expr.Evaluate(operatorMust(expr.Cast(table.env, source, of)))))
		}
	}
	return table
}

func (table *operatorTable) bind(env fn.Env, text string, a, b *expr.Expr) (*expr.Expr, error) {
	if cast, target, ok := strings.Cut(text, "(a as "); ok {
		if cast == "try_cast" {
			env.Mode = fn.Try
		}
		return expr.CallWith(fn.Call{Name: "cast", Env: env, Target: table.types[strings.TrimSuffix(target, ")")]}, []*expr.Expr{a})
	}
	words := strings.FieldsFunc(strings.Replace(text, "~", "~ ", 1), func(r rune) bool { return strings.ContainsRune("(), ", r) })
	switch {
	case words[0] == "coalesce":
		common, err := (&fn.Call{Env: env}).Common(a.Type, b.Type)
		if err != nil {
			return nil, err
		}
		return expr.Coalesce(operatorMust(expr.Cast(env, a, common)), operatorMust(expr.Cast(env, b, common))), nil
	case len(words) == 2:
		return expr.Call(env, words[0], a)
	case words[0] == "a":
		return expr.Call(env, words[1], a, b)
	}
	return expr.Call(env, words[0], a, b)
}

func operatorFailure(err error) string {
	if e, ok := errors.AsType[*types.Error](err); ok {
		return "!" + e.Condition
	}
	return err.Error()
}

// sameFailure lets any error stand for one to which Spark has given no proper name.
func sameFailure(got, want string) bool {
	unnamed := want == "!null" || strings.HasSuffix(want, "Exception") || strings.HasPrefix(want, "!_LEGACY") || want == "!INTERNAL_ERROR"
	family := "!INVALID_INTERVAL_FORMAT"
	return got == want || unnamed && strings.HasPrefix(got, "!") || strings.HasPrefix(got, family) && strings.HasPrefix(want, family)
}

func sameResult(got, want string) bool {
	// Java 17, which made the table, writes some floats with more digits than later versions do.
	for _, size := range []int{32, 64} {
		if x, err := strconv.ParseFloat(want, size); err == nil && strings.Contains(want, "E") && len(got) < len(want) && (size == 64 || len(want) < 16) {
			if y, _ := strconv.ParseFloat(got, size); x == y {
				return true
			}
		}
	}
	// Bytes that are not UTF-8 did not survive the recording.
	return sameFailure(got, want) || strings.ContainsRune(want, '\ufffd')
}

// knownDifferences are deliberate, by expression and the type of a.
var knownDifferences = map[[2]string]string{
	{"negative(a)", "decimal(38,10)"}:              roundsTo34Digits,
	{"negative(a)", "decimal(38,37)"}:              roundsTo34Digits,
	{"abs(a)", "decimal(38,10)"}:                   roundsTo34Digits,
	{"abs(a)", "decimal(38,37)"}:                   roundsTo34Digits,
	{"cast(a as timestamp)", "decimal(38,10)"}:     roundsTo34Digits,
	{"try_cast(a as timestamp)", "decimal(38,10)"}: roundsTo34Digits,
	{"try_cast(a as timestamp)", "date"}:           nullIfTooLate,
	{"try_cast(a as timestamp_ntz)", "date"}:       nullIfTooLate,
}

const (
	roundsTo34Digits = "Spark loses the digits after the 34th"
	nullIfTooLate    = "Spark declares it not null, but a date can be too late for a timestamp"
)

// check returns how Iskra differs from Spark on one case.
func (table *operatorTable) check(c [5]string) (differences []string) {
	env, want := table.env, strings.Split(c[4], "|")
	if c[0] == "False" {
		env.Mode = fn.Legacy
	}
	columns := []expr.Column{{ID: 1, Name: "a", Type: table.types[c[2]], Nullable: c[2] == "void"}, {ID: 2, Name: "b", Type: table.types[c[3]], Nullable: c[3] == "void"}}
	e, err := table.bind(env, c[1], expr.Ref(columns[0]), expr.Ref(columns[1]))
	switch {
	case err != nil && sameFailure(operatorFailure(err), c[4]):
		return nil
	case err != nil:
		return []string{fmt.Sprintf("got %s, want %s", operatorFailure(err), want[0])}
	case e.Type.String() != want[0]:
		return []string{fmt.Sprintf("got %s, want %s", e.Type, want[0])}
	case fmt.Sprint(e.Nullable) != want[1]:
		differences = append(differences, "nullable should be "+want[1])
	}
	if words := strings.Fields(c[1]); len(words) == 3 && words[0] == "a" {
		call := fn.Call{Name: words[1], Args: expr.ArgsOf(expr.Refs(columns))}
		if name := call.String(); name != want[2] && c[2] != "void" && c[3] != "void" {
			differences = append(differences, fmt.Sprintf("named %s, want %s", name, want[2]))
		}
	}
	program := operatorMust(expr.Compile([]*expr.Expr{e}, columns, 0))
	xs, ys, results := table.values[c[2]], table.values[c[3]], want[3:]
	if slices.Contains(strings.FieldsFunc(c[1], func(r rune) bool { return strings.ContainsRune("() ", r) }), "b") {
		xs, ys = xs[:min(len(xs), table.Paired)], ys[:min(len(ys), table.Paired)]
	}
	for i, want := range results {
		x, y, got := xs[i/len(ys)], ys[i%len(ys)], "NULL"
		out, err := program.Eval(&vec.Batch{Len: 1, Columns: []*vec.Vector{vec.Of(columns[0].Type, x), vec.Of(columns[1].Type, y)}})
		if err != nil {
			got = operatorFailure(err)
		} else if value := out[0].Get(0); value != nil {
			got = string(types.Formatter{Zone: env.Zone, Scientific: env.Mode == fn.Legacy}.Append(nil, e.Type, value))
		}
		if !sameResult(got, want) || err != nil && !e.CanFail() {
			differences = append(differences, fmt.Sprintf("for %q and %q got %s, want %s (CanFail %v)",
				types.Format(columns[0].Type, x, env.Zone), types.Format(columns[1].Type, y, env.Zone), got, want, e.CanFail()))
		}
	}
	return differences
}

func TestOperatorsAndCastsAgreeWithSpark(t *testing.T) {
	table := loadOperatorTable(t)
	for _, c := range table.Cases {
		differences := table.check(c)
		if reason, ok := knownDifferences[[2]string{c[1], c[2]}]; ok {
			if len(differences) == 0 {
				t.Errorf("%s of %s no longer differs because %s", c[1], c[2], reason)
			}
			continue
		}
		for _, difference := range differences {
			t.Errorf("ANSI %s: %s of %s, %s: %s", c[0], c[1], c[2], c[3], difference)
		}
	}
}
