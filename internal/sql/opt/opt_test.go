package opt

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

func scriptTables() tables {
	r := rand.New(rand.NewPCG(1, 1))
	abc := []column{{"a", 100}, {"b", 10}, {"c", 1000}}
	return tables{
		newTable(r, "t", 1000, 8, abc...), newTable(r, "u", 1000, 8, abc...), newTable(r, "v", 1000, 8, abc...),
		newTable(r, "sales", 1e7, 8, column{"item", 1e5}, column{"store", 100}, column{"day", 1000}, column{"price", 1e4}),
		newTable(r, "items", 1e5, 8, column{"item", 1e5}, column{"brand", 1000}),
		newTable(r, "stores", 100, 8, column{"store", 100}, column{"city", 10}),
		newTable(r, "days", 1000, 8, column{"day", 1000}, column{"month", 12}),
	}
}

// TestPlans runs the files in testdata, each named for what it tests. A case gives
// a query and its optimised plan, whose answer must be that of the original. In the
// file of an optional rule, "fires" says that the rule changes the plan, and "holds"
// that it does not.
func TestPlans(t *testing.T) {
	catalog := scriptTables()
	for _, rule := range Rules() {
		if _, err := os.Stat("testdata/" + rule); err != nil {
			t.Errorf("rule %s has no cases: %v", rule, err)
		}
	}
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			root, config, err := analyzed(catalog, d.Input)
			if err != nil {
				d.Fatalf(t, "%v", err)
			}
			want, err := answer(root)
			if failure, ok := errors.AsType[*types.Error](err); ok {
				_, err := checkedOptimize(config, root, nil)
				if same, ok := errors.AsType[*types.Error](err); !ok || same.Condition != failure.Condition {
					d.Fatalf(t, "got %v, want %v", err, failure)
				}
				return failure.Condition
			}
			shown := func(disabled ...string) string {
				optimized, err := checkedOptimize(config, root, want, disabled...)
				if err != nil {
					d.Fatalf(t, "%v", err)
				}
				return renumbered(plan.Format(optimized))
			}
			shown(Rules()...)
			text := shown()
			if rule := strings.TrimPrefix(path, "testdata/"); d.Cmd != "plan" && (shown(rule) != text) != (d.Cmd == "fires") {
				t.Errorf("%s: it is not so that %s %s:\n%s", d.Pos, rule, d.Cmd, text)
			}
			return text
		})
	})
}

var columnID = regexp.MustCompile(`#\d+`)

// renumbered numbers columns as they appear, so that plans do not depend on how ids are handed out.
func renumbered(text string) string {
	numbers := map[string]string{}
	return columnID.ReplaceAllStringFunc(text, func(id string) string {
		return memoised(numbers, id, func() string { return fmt.Sprint("#", len(numbers)+1) })
	})
}

var (
	firstSeed = flag.Uint64("seed", 1, "of the first random query")
	queries   = flag.Uint64("queries", 400, "how many random queries to try")
)

func TestRandomQueriesKeepTheirAnswers(t *testing.T) {
	const longest = 1500
	for seed := *firstSeed; seed < *firstSeed+*queries; seed++ {
		r := rand.New(rand.NewPCG(seed, 0))
		catalog := tables(each([]string{"t", "u", "v"}, func(name string) *table {
			return newTable(r, name, math.Pow(10, 6*r.Float64()), r.IntN(6), column{"a", 1 << r.IntN(16)}, column{"b", 10}, column{"c", 1000})
		}))
		query := randomQuery(r)
		for len(query) > longest {
			query = randomQuery(r)
		}
		root, config, err := analyzed(catalog, query)
		if err != nil {
			t.Fatalf("seed %d: %s\n%v", seed, query, err)
		}
		want, err := answer(root)
		if err != nil {
			t.Fatalf("seed %d: %s\n%v\n%s", seed, query, err, plan.Format(root))
		}
		for _, disabled := range [][]string{nil, Rules(), where(Rules(), func(string) bool { return r.IntN(3) == 0 })} {
			if _, err := checkedOptimize(config, root, want, disabled...); err != nil {
				t.Fatalf("seed %d: %s\n%v", seed, query, err)
			}
		}
	}
}
