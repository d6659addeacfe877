package java

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOptionsAreSplitAsAShellWould(t *testing.T) {
	for text, want := range map[string][]string{
		"":                           nil,
		"  -Xss4m\t-Da=b ":           {"-Xss4m", "-Da=b"},
		`-Da="b c" '-Dd=e "f" \' ""`: {"-Da=b c", `-Dd=e "f" \`, ""},
		`-Da=b\ c "-Dd=\"e\" $HOME"`: {"-Da=b c", `-Dd="e" $HOME`},
	} {
		if got, err := SplitOptions(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
	for _, text := range []string{`-Da="b`, `'`, `a\`} {
		if got, err := SplitOptions(text); err == nil {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestJarsAreFoundInOrder(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"bin/java", "given/connect-repl/spark-connect-client-jvm_2.13-4.3.0.jar", "jars/connect-repl/spark-connect-client-jvm_2.13-4.3.0.jar"} {
		path := filepath.Join(root, name)
		os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	variables := map[string]string{"JAVA_HOME": root, "SPARK_HOME": root}
	for given, want := range map[string]string{"given": "given", "on-another-machine": "jars"} {
		if in, err := Find(filepath.Join(root, given), "false", variables); err != nil || in.Jars != filepath.Join(root, want) {
			t.Errorf("%s: got %v, %v", given, in, err)
		}
	}
	variables["SPARK_HOME"] = filepath.Join(root, "bin")
	if _, err := Find("", "false", variables); err == nil || !strings.Contains(err.Error(), "pip install") {
		t.Errorf("with no jars: %v", err)
	}
}
