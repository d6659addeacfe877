// Package java holds Iskra's own Java code as source, and compiles it on first use against the
// jars of Spark that the user has. So the binary holds no classes, and they always fit those jars.
//
// [Launcher] runs an application on Spark's Connect client. [Worker] computes its functions.
package java

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/embedded"
)

//go:embed iskra
var source embed.FS

// A Part is a program, and its folder under iskra.
type Part string

const (
	Launcher Part = "launcher"
	Worker   Part = "worker"
)

// options open to Spark's classes what they reach into.
var options = strings.Fields(`-XX:+IgnoreUnrecognizedVMOptions --enable-native-access=ALL-UNNAMED
	--add-opens=java.base/java.io=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED
	--add-opens=java.base/java.lang.invoke=ALL-UNNAMED --add-opens=java.base/java.lang.reflect=ALL-UNNAMED
	--add-opens=java.base/java.net=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED
	--add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.util.concurrent=ALL-UNNAMED
	--add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED --add-opens=java.base/jdk.internal.ref=ALL-UNNAMED
	--add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/sun.nio.cs=ALL-UNNAMED
	--add-opens=java.base/sun.util.calendar=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow
	-Dio.netty.tryReflectionSetAccessible=true -Dorg.sparkproject.io.netty.tryReflectionSetAccessible=true`)

// lateOptimising keeps the optimising compiler for code that is hot for longer than the start, when
// it would take as much time as all else.
var lateOptimising = strings.Fields(`-XX:Tier4InvocationThreshold=250000 -XX:Tier4MinInvocationThreshold=30000
	-XX:Tier4CompileThreshold=750000 -XX:Tier4BackEdgeThreshold=2000000`)

// Args returns the arguments with which the JVM runs a part, given a user's own options and class path.
func (in Installation) Args(part Part, userOptions []string, userClassPath string) ([]string, error) {
	jars, err := in.classPath(part)
	if err != nil {
		return nil, err
	}
	dir, err := in.compile(part, jars)
	if err != nil {
		return nil, err
	}
	args := slices.Concat(options, lateOptimising)
	if part == Worker { // which is killed, so it must leave no file; and whose Arrow comes only from its executor
		args = append(args, "-XX:-UsePerfData", "-Darrow.enable_unsafe_memory_access=true", "-Darrow.enable_null_check_for_get=false",
			"-Dlog4j2.configurationFile="+filepath.Join(dir, "iskra", "worker", "log4j2.properties"))
	}
	path := strings.Replace(filepath.Join(dir, "classes")+":"+userClassPath+":"+jars, "::", ":", 1)
	return append(append(args, userOptions...), "-cp", path, "iskra."+string(part)+".Main"), nil
}

// engineJars are those of Spark's own engine, and of the libraries that run only on it.
var engineJars = regexp.MustCompile(`^spark-(catalyst|connect|graphx|hive|hive-thriftserver|kubernetes|mllib|pipelines|repl|sql|sql-api|streaming|yarn)_`)

func (in Installation) classPath(part Part) (string, error) {
	entries, err := os.ReadDir(in.Jars)
	if err != nil {
		return "", err
	}
	if part == Worker {
		return filepath.Join(in.Jars, "*"), nil
	}
	jars := []string{clientIn(in.Jars)}
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".jar" && !engineJars.MatchString(name) {
			jars = append(jars, filepath.Join(in.Jars, name))
		}
	}
	return strings.Join(jars, ":"), nil
}

// compile returns a folder that has the source, and a part's classes.
func (in Installation) compile(part Part, jars string) (string, error) {
	java, _ := filepath.EvalSymlinks(in.Java)
	tools := sha256.Sum256([]byte(java + ":" + filepath.Base(clientIn(in.Jars))))
	return embedded.Build(fmt.Sprintf("java/%s-%x", part, tools[:8]), source, func(dir string) error {
		build := exec.Command(in.Java, "-XX:TieredStopAtLevel=1", "-cp", jars, filepath.Join(dir, "iskra", "Build.java"), dir, string(part))
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("cannot compile Iskra's Java classes (%w). That needs a JDK of 17 or later, not only a JRE, and the jars of %s. It used %s and %s:\n%s",
				err, wantedSpark, in.Java, in.Jars, bytes.TrimSpace(output))
		}
		return nil
	})
}
