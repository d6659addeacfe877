//go:build spark

package spark

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestRecordingIsCurrent(t *testing.T) {
	python := os.Getenv("SPARK_PYTHON")
	if python == "" {
		t.Fatal("SPARK_PYTHON must name a Python that has pyspark; make test-spark sets it")
	}
	fresh := filepath.Join(t.TempDir(), "recording.json")
	if os.Getenv("RECORD") != "" {
		fresh = recordingFile
	}
	record := exec.CommandContext(t.Context(), python, "record.py", fresh)
	record.Env = append(os.Environ(), "PYSPARK_PYTHON="+python, "SPARK_LOCAL_IP=127.0.0.1")
	if output, err := record.CombinedOutput(); err != nil {
		t.Fatalf("record.py: %v\n%s", err, output)
	}
	now, before := string(must(os.ReadFile(fresh))), string(must(os.ReadFile(recordingFile)))
	if now == before {
		return
	}
	t.Error("the recording is out of date; run RECORD=1 make test-spark")
	for line := range strings.Lines(now) {
		if !slices.Contains(slices.Collect(strings.Lines(before)), line) {
			t.Logf("Spark now gives %s", line)
		}
	}
}
