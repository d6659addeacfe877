package spelling

import (
	"bytes"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var repository = os.DirFS("../../..")

// withSQL does what linking the SQL engine does.
func withSQL(t *testing.T) {
	table, err := fs.ReadFile(repository, "internal/sql/query/properties.txt")
	if err != nil {
		t.Fatal(err)
	}
	keys := regexp.MustCompile(`(?m)^\S+`).FindAllString(string(table), -1)
	SQLKeys = func() iter.Seq[string] { return slices.Values(keys) }
	t.Cleanup(func() { SQLKeys = nil })
}

func TestSuggestions(t *testing.T) {
	if mistake := mistakeIn("spark.sql.shuffle.partition"); mistake != "" {
		t.Errorf("without SQL: %s", mistake)
	}
	withSQL(t)
	for wrong, right := range map[string]string{
		"spark.executor.memroy":          "spark.executor.memory",
		"spark.excutor.memory":           "spark.executor.memory",
		"spark.executors.core":           "spark.executor.cores",
		"spark.executor.mem":             "spark.executor.memory",
		"spark.executor_memory":          "spark.executor.memory",
		"spark.executor.memory.overhead": "spark.executor.memoryOverhead",
		"spark.eventlog.dir":             "spark.eventLog.dir",
		"spark.max.cores":                "spark.cores.max",
		"spark.mastr":                    "spark.master",
		"spark.default.paralellism":      "spark.default.parallelism",
		"spark.shuffle.partitions":       "spark.sql.shuffle.partitions",
		"spark.sql.default.parallelism":  "spark.default.parallelism",
		"spark.sql.shufle.partitions":    "spark.sql.shuffle.partitions",
		"spark.sql.adaptive.enable":      "spark.sql.adaptive.enabled",
		"spark.iskra.file.lenient":       "spark.iskra.files.lenient",
		"spark.kryoserializer.bufer":     "spark.kryoserializer.buffer",
	} {
		if got := mistakeIn(wrong); !strings.HasSuffix(got, wrong+"; did you mean "+right+"?") {
			t.Errorf("%s: %q, want %s", wrong, got, right)
		}
	}
	for _, key := range []string{
		"spark.myapp.x", "spark.myapp.name", "spark.myapp.id", "spark.app.owner", "spark.a", "spark.", "spark.db.password", "spark.input",
		"spark.hadoop.fs.s3a.endpoint", "spark.executorEnv.PATH", "spark.sql.catalog.mine", "sparkle", "spark.\xff.é",
		"spark.shuffle.compress", "spark.network.timeout", "spark.shuffle.io.maxRetries", "spark.rpc.io.maxRetries", "spark.sql.cbo.enabled",
	} {
		if got := mistakeIn(key); got != "" {
			t.Errorf("%s: %s", key, got)
		}
	}
	if mistakeIn("spark.iskra.turbo") == "" {
		t.Error("a key under spark.iskra cannot be the user's own")
	}
}

func TestEachThingIsSaidOnce(t *testing.T) {
	reported.Clear()
	c := map[string]string{}
	for _, key := range []string{
		"spark.serializer", "spark.extraListeners", "spark.kryoserializer.bufer", "spark.master", "spark.myapp.ClassPath",
		"spark.serializer.objectStreamReset", "spark.rdd.compress", // PySpark sets these by itself
	} {
		c[key] = "hunter2"
	}
	var out bytes.Buffer
	log := slog.New(slog.NewTextHandler(&out, nil))
	Report(log, c)
	Report(log, c)
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], "did you mean spark.kryoserializer.buffer?") ||
		!strings.HasSuffix(lines[1], `no effect: spark.extraListeners, spark.serializer"`) || strings.Contains(out.String(), "hunter2") {
		t.Errorf("logged:\n%s", &out)
	}
}

// notProperties look like keys, but name the metadata of columns and tables.
var notProperties = []string{"spark.sessionWindow", "spark.timeWindow", "spark.sql.partitionProvider", "spark.sql.create.version"}

func TestTheTableHasWhatTheSourceReads(t *testing.T) {
	withSQL(t)
	literal := regexp.MustCompile(`"(spark(?:\.\w+)+)"`)
	read := map[string]string{}
	for _, root := range []string{"internal", "java", "python", "rdd", "sql"} {
		err := fs.WalkDir(repository, root, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && slices.Contains([]string{"testdata", "pb", "spelling"}, entry.Name()):
				return fs.SkipDir
			case strings.HasSuffix(name, "_test.go") || path.Ext(name) != ".go" && path.Ext(name) != ".py":
				return nil
			}
			text, err := fs.ReadFile(repository, name)
			for _, match := range literal.FindAllSubmatch(text, -1) {
				read[string(match[1])] = name
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for key, file := range read {
		if !IsKnown(key) && !slices.Contains(notProperties, key) {
			t.Errorf("%s reads %s, which Spark lacks: add it to ownKeys", file, key)
		}
		if onlyForJVM(key) && !strings.HasPrefix(file, "internal/cli/submit") { // whose flags only set them
			t.Errorf("%s reads %s, which is said to have no effect", file, key)
		}
	}
	for key := range strings.FieldsSeq(ownKeys) {
		if read[key] == "" {
			t.Errorf("nothing reads %s: remove it from ownKeys", key)
		}
	}
}
