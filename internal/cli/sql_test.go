package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func runSQL(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Setenv("SPARK_CONF_DIR", t.TempDir())
	var out, errs strings.Builder
	status = Main(append([]string{"sql", "--master", "local[2]"}, args...), &out, &errs)
	return status, out.String(), errs.String()
}

func TestSQLPrintsEachFormat(t *testing.T) {
	const query = `SELECT 1.50 AS n, 'a,"b"' AS s, array(1, NULL) AS a, double('NaN') AS d, NULL AS z`
	for format, want := range map[string]string{
		"tsv":  "1.50\ta,\"b\"\t[1,null]\tNaN\tNULL\n",
		"csv":  "n,s,a,d,z\n1.50,\"a,\"\"b\"\"\",\"[1, null]\",NaN,\n",
		"json": `{"n":1.50,"s":"a,\"b\"","a":[1,null],"d":"NaN","z":null}` + "\n",
		"table": `+------+-------+-----------+-----+------+
|    n | s     | a         |   d | z    |
+------+-------+-----------+-----+------+
| 1.50 | a,"b" | [1, null] | NaN | NULL |
+------+-------+-----------+-----+------+
`,
	} {
		if status, got, stderr := runSQL(t, "--format", format, "-e", query); status != 0 || got != want || stderr != "" {
			t.Errorf("%s: status %d, stderr %q, and\n%s\nwant\n%s", format, status, stderr, got, want)
		}
	}
}

func TestSQLPrintsAHeaderIfAsked(t *testing.T) {
	status, got, stderr := runSQL(t, "--hiveconf", "hive.cli.print.header=true", "-e", "SELECT map('k', array('v')) AS m, 1 AS n")
	if want := "m\tn\n" + `{"k":["v"]}` + "\t1\n"; status != 0 || got != want {
		t.Errorf("status %d, stdout %q, stderr %q", status, got, stderr)
	}
}

func TestSQLRunsAFileAsWindowsSavesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "script.sql")
	script := "\ufeffCREATE TEMP VIEW v AS\r\nSELECT ';' AS s; -- a comment; with a semicolon\r\nSELECT s FROM v -- and no end"
	if err := os.WriteFile(path, []byte(script), 0o644); err != nil {
		t.Fatal(err)
	}
	if status, got, stderr := runSQL(t, "-f", path); status != 0 || got != ";\n" {
		t.Errorf("status %d, stdout %q, stderr %q", status, got, stderr)
	}
}

func TestSQLSaysWhereInAFileItStopped(t *testing.T) {
	for script, want := range map[string]string{
		"-- J\xfcrgen's\rSELECT 1;\r\rSELECT nothing;\x1a": "script.sql, the statement from line 4: [UNRESOLVED_COLUMN",
		"SELECT 1;\nSELECT '\xe9'":                         "script.sql, line 2: this is not UTF-8",
	} {
		if status, _, stderr := runSQL(t, "-f", write(t, t.TempDir(), "script.sql", script)); status != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%q: status %d, stderr %q", script, status, stderr)
		}
	}
}

func TestSQLStopsAtTheFirstErrorAndPointsToIt(t *testing.T) {
	for statement, phrases := range map[string][]string{
		"SELECT id,\n  7 DIV (id - 1) FROM range(3)":             {"[DIVIDE_BY_ZERO]", "22012", "line 2, position 3", "\n  ^^^^^^^"},
		"SELECT idd FROM range(3)":                               {"[UNRESOLVED_COLUMN.WITH_SUGGESTION]", "`id`"},
		"SET spark.sql.icu.caseMappings.enabled = false":         {"UNSUPPORTED_FEATURE", "caseMappings"},
		"SET spark.sql.ansi.enabled = perhaps":                   {"INVALID_CONF_VALUE", "perhaps"},
		"CREATE OR REPLACE TEMP VIEW v AS SELECT * FROM v":       {"RECURSIVE_VIEW"},
		"CREATE TEMP VIEW V AS SELECT 2":                         {"TEMP_TABLE_OR_VIEW_ALREADY_EXISTS"},
		"DROP VIEW v; SELECT * FROM v":                           {"TABLE_OR_VIEW_NOT_FOUND"},
		"SELECT * FROM parquet.`" + t.TempDir() + "/no.parquet`": {"PATH_NOT_FOUND", "no.parquet"},
	} {
		status, stdout, stderr := runSQL(t, "-e", "CREATE TEMP VIEW v AS SELECT 1; SELECT 'before'; "+statement+"; SELECT 'after'")
		for _, phrase := range phrases {
			if status != 1 || stdout != "before\n" || !strings.Contains(stderr, phrase) {
				t.Errorf("%s: status %d, stdout %q, and no %q in\n%s", statement, status, stdout, phrase, stderr)
			}
		}
	}
}
