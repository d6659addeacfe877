package sql

import (
	"fmt"
	"strings"
	"testing"
)

// Each shortcut for many rows must give what the same question does when it is put so that the shortcut cannot apply.
func TestShortcutsChangeNoAnswer(t *testing.T) {
	for seed, properties := range []map[string]string{{}, {"spark.iskra.sql.batchRows": "777", "spark.iskra.sql.buckets": "5"}} {
		session, folder := start(t, properties), t.TempDir()+"/t"
		rowsOf(t, session, fmt.Sprintf(`INSERT OVERWRITE DIRECTORY '%s' USING parquet OPTIONS ('parquet.block.size' = 30000)
			SELECT id, nullif(int(h %% 7), 0) AS g, nullif('name number ' || h %% 53, 'name number 5') AS s, int(h %% 3001) AS k,
				if(id BETWEEN 9000 AND 9002, NULL, id div 3) AS rising, CASE h %% 4001 WHEN 0 THEN double('NaN') WHEN 1 THEN NULL ELSE h %% 997 - 500D END AS x
			FROM (SELECT id, shiftrightunsigned(xxhash64(id, %d), 1) AS h FROM range(0, 16000, 1, 2))`, folder, seed))
		rowsOf(t, session, "CREATE TEMPORARY VIEW t AS SELECT * FROM parquet.`"+folder+"`")
		same := func(quick, plain string) {
			t.Helper()
			if got, want := rowsOf(t, session, quick), rowsOf(t, session, plain); got != want || want == "" {
				t.Errorf("%s\ngave %.300s\nwant %.300s", quick, got, want)
			}
		}
		digest := func(query string) string { return "SELECT count(*), sum(xxhash64(*) >> 20) FROM (" + query + ")" }

		for _, order := range []string{"rising", "rising DESC", "rising NULLS LAST", "rising DESC NULLS FIRST", "x", "x DESC", "s DESC, k"} {
			numbered := "SELECT row_number() OVER (ORDER BY " + order + ", id) + 0 AS n, id FROM t"
			for _, rows := range []int{2, 40} {
				same(fmt.Sprintf("SELECT id FROM t ORDER BY %s, id LIMIT %d", order, rows), fmt.Sprintf("SELECT id FROM (%s) WHERE n <= %d ORDER BY n", numbered, rows))
			}
			same("SELECT xxhash64(collect_list(id)) FROM (SELECT id FROM t ORDER BY "+order+", id)", "SELECT xxhash64(collect_list(id)) FROM ("+numbered+") WHERE n > 0")
		}
		for _, rank := range []string{"rank() OVER (PARTITION BY g ORDER BY x DESC)", "row_number() OVER (PARTITION BY s, g ORDER BY k, id)", "rank() OVER (ORDER BY s NULLS LAST)"} {
			ranked := "SELECT * FROM (SELECT id, " + rank + " AS n FROM t) WHERE "
			same(digest(ranked+"n <= 5"), digest(ranked+"n % 1000000 <= 5"))
		}

		const totals = "count(*), sum(k), max(x), min(s), avg(rising), count(x) FILTER (WHERE k > 9) FROM t"
		var parts []string
		for _, set := range []string{"g, s, k", "g, s, NULL", "NULL, s, NULL", "NULL, s, NULL", "NULL, NULL, k", "NULL, NULL, NULL"} {
			parts = append(parts, "SELECT "+set+", "+totals+" GROUP BY ALL")
		}
		same(digest("SELECT g, s, k, "+totals+" GROUP BY GROUPING SETS ((s), (), (g, s, k), (g, s), (k), (s))"), digest(strings.Join(parts, " UNION ALL ")))

		const joined = "FROM t LEFT JOIN (SELECT id AS k, nullif('a long first name ' || id % 50, 'a long first name 3') AS a, 'b' || id % 3 AS b FROM range(2900)) d USING (k)"
		same(digest("SELECT a, b, g, count(*) "+joined+" GROUP BY ALL"), digest("SELECT w.*, n FROM (SELECT struct(a, b, g) AS w, count(*) AS n "+joined+" GROUP BY 1)"))
	}
}
