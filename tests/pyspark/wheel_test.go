//go:build pyspark

package pyspark

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
)

func TestWheelGivesLocalSessionsAndTheCommand(t *testing.T) {
	dir := t.TempDir()
	run := func(program string, args ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Stderr = dir, &stderr
		stdout, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
		}
		return strings.TrimSpace(string(stdout))
	}
	programs := harness.Venv(t, filepath.Join(dir, "venv"))
	python, iskra := filepath.Join(programs, "python"), filepath.Join(programs, "iskra")
	run(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", harness.Root())

	t.Setenv("PATH", "/nowhere") // no Java, Go or other Python
	for _, name := range []string{"JAVA_HOME", "ISKRA_BINARY", "PYTHONPATH", "PYSPARK_PYTHON", "PYSPARK_DRIVER_PYTHON", "SPARK_REMOTE"} {
		t.Setenv(name, "") // to restore it afterwards
		os.Unsetenv(name)
	}
	t.Setenv("SPARK_CONF_DIR", dir)
	const program = `import iskra
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
print(spark.conf.get("spark.sql.ansi.enabled"), spark.sparkContext.range(5).map(lambda x: x * x).sum())`
	if got := run(python, "-c", program); got != "true 30" {
		t.Errorf("the program printed %q", got)
	}
	if got := run(iskra, "submit", harness.Root("examples/src/main/python/pi.py")); !strings.HasPrefix(got, "Pi is roughly 3.1") {
		t.Errorf("pi.py printed %q", got)
	}
}
