package query_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/sql/query"
)

func TestAHotJoinKeyIsSharedBetweenTasks(t *testing.T) {
	c := conf.New()
	c.Set("spark.master", "local[3]")
	c.Set("spark.sql.autoBroadcastJoinThreshold", "-1")
	c.Set("spark.iskra.sql.buckets", "4")
	d, err := driver.Start(c)
	if err != nil {
		t.Fatal(err)
	}
	defer d.Stop(true)
	session, err := query.NewSession(d, c)
	if err != nil {
		t.Fatal(err)
	}
	first := func(statement string) (text string) {
		result, err := session.Execute(t.Context(), statement)
		if err != nil {
			t.Fatal(err)
		}
		for row := range result.Rows() {
			text = fmt.Sprint(row)
		}
		return text
	}

	const rows = 200_000
	join := fmt.Sprintf(`SELECT count(*), sum(a.id), count(b.id) FROM (SELECT id, if(id < 100, id, 7) AS k FROM range(%d)) a
		LEFT JOIN range(50) b ON a.k = b.id`, rows)
	if got, want := first(join), fmt.Sprint([]int64{rows, rows * (rows - 1) / 2, rows - 50}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	// Three buckets have a task each, and the hot one has a task for each core.
	if stages := first("EXPLAIN ANALYZE " + join); !regexp.MustCompile(`partial aggregate +6 `).MatchString(stages) {
		t.Errorf("the join did not run as six tasks:\n%s", stages)
	}
}
