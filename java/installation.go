package java

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// JarsKey is the property that names the folder of Spark's jars.
const JarsKey = "spark.iskra.java.sparkJars"

const wantedSpark = "Spark 4.3"

// An Installation is a JVM, and Spark's jars.
type Installation struct {
	Java string // the command's path
	Jars string // a folder
}

// Find looks for the jars in a folder, then in SPARK_HOME, and then in the package pyspark of
// a Python. The folder may be empty, or another machine's. Variables stand before this process's own.
func Find(jars, python string, variables map[string]string) (in Installation, err error) {
	variable := func(name string) string { return cmp.Or(variables[name], os.Getenv(name)) }
	command := "java"
	if home := variable("JAVA_HOME"); home != "" {
		command = filepath.Join(home, "bin", "java")
	}
	if in.Java, err = exec.LookPath(command); err != nil {
		return in, fmt.Errorf("cannot find Java: %w; install a JDK of 17 or later, and put it on PATH or in JAVA_HOME", err)
	}
	var tried []string
	fits := func(dir string) bool {
		tried = append(tried, dir)
		in.Jars, _ = filepath.Abs(dir)
		return clientIn(dir) != ""
	}
	if home := variable("SPARK_HOME"); jars != "" && fits(jars) || home != "" && fits(filepath.Join(home, "jars")) {
		return in, nil
	}
	python = cmp.Or(python, variable("PYSPARK_PYTHON"), "python3")
	const script = "import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0])"
	if found, err := exec.Command(python, "-c", script).Output(); err != nil {
		tried = append(tried, "the packages of "+python)
	} else if fits(filepath.Join(strings.TrimSpace(string(found)), "jars")) {
		return in, nil
	}
	return in, fmt.Errorf("the jars of %s, with connect-repl/spark-connect-client-jvm, are needed for Java and Scala, but are not in %s. "+
		"Run `pip install 'pyspark==4.3.*'`, with PYSPARK_PYTHON set if that is not for python3; or set SPARK_HOME to a release of Spark, or %s to its folder of jars",
		wantedSpark, strings.Join(tried, " or "), JarsKey)
}

// clientIn returns the jar of the Connect client among Spark's, or "".
func clientIn(jars string) string {
	dir := filepath.Join(jars, "connect-repl")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "spark-connect-client-jvm_") {
			return filepath.Join(dir, entry.Name())
		}
	}
	return ""
}

// SplitOptions reads a JVM's options as Spark does: at white space, but for what quotes or a backslash protect.
func SplitOptions(text string) (options []string, _ error) {
	var option strings.Builder
	var quote rune
	started, escaped := false, false
	for _, c := range text + " " {
		switch {
		case escaped:
			option.WriteRune(c)
			escaped = false
		case c == '\\' && quote != '\'':
			escaped = true
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.ContainsRune(" \t\r\n", c):
			if started {
				options = append(options, option.String())
			}
			option.Reset()
			started = false
			continue
		default:
			option.WriteRune(c)
		}
		started = true
	}
	if started {
		return nil, errors.New("the options for Java end within quotes, or with a backslash")
	}
	return options, nil
}
