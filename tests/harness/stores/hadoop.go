package stores

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
)

// A console is a Java program of this folder, which runs Hadoop's servers and answers each line of its input with one.
type console struct {
	mu      sync.Mutex
	input   io.Writer
	answers *bufio.Scanner
	log     *harness.Output
}

const logToFile = `log4j.rootLogger=INFO, file
log4j.appender.file=org.apache.log4j.FileAppender
log4j.appender.file.File=hadoop.log
log4j.appender.file.layout=org.apache.log4j.TTCCLayout
`

// startConsole returns the line that the program prints when it is ready.
func startConsole(dir string, flags []string, confDir, source string, arguments []string) (*console, string) {
	check(os.WriteFile(filepath.Join(confDir, "log4j.properties"), []byte(logToFile), 0o600))
	java := exec.Command("java", slices.Concat(flags, []string{
		"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-cp", confDir + ":" + harness.Root(".cache/maven/hadoop/*"), harness.Root("tests/harness/stores/" + source),
	}, arguments)...)
	java.Dir = dir
	c := &console{input: must(java.StdinPipe()), answers: bufio.NewScanner(must(java.StdoutPipe()))}
	if c.log = start(java); !c.answers.Scan() {
		panic(c.log.String())
	}
	return c, c.answers.Text()
}

// Ask has the program carry out one of its commands.
func (c *console) Ask(t testing.TB, words ...string) string {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if fmt.Fprintln(c.input, strings.Join(words, " ")); !c.answers.Scan() {
		t.Fatalf("Hadoop ended on %q:\n%s", words, c.log)
	}
	return c.answers.Text()
}

func writeSite(dir, name string, properties map[string]string) {
	site := "<configuration>"
	for key, value := range properties {
		site += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", key, value)
	}
	check(os.WriteFile(filepath.Join(dir, name), []byte(site+"</configuration>"), 0o600))
}
