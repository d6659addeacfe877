//go:build clients

package clients

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/tests/harness"
)

// The tests here write the expected answers again. The Makefile runs them only with RECORD=1.

// startSpark runs one of Spark's servers until the test ends, and returns its port.
func startSpark(t *testing.T, command func(port string) []string) (port string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	_, port, _ = net.SplitHostPort(free.Addr().String())
	spark := sparkCommand(t, command(port)...)
	var log harness.Output
	spark.Stdout, spark.Stderr = &log, &log
	if err := spark.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		spark.Process.Kill()
		if spark.Wait(); t.Failed() {
			t.Log(&log)
		}
	})
	harness.Patience = 5 * time.Minute
	harness.Eventually(t, "Spark to listen", func() bool {
		conn, err := net.Dial("tcp", free.Addr().String())
		return err == nil && conn.Close() == nil
	})
	return port
}

func sparkCommand(t *testing.T, args ...string) *exec.Cmd {
	cmd := server{}.command(t, args[0], args[1:]...)
	cmd.Dir, cmd.Env = t.TempDir(), append(cmd.Env, "PATH="+filepath.Dir(harness.Python(t))+":"+os.Getenv("PATH"))
	return cmd
}

func sparkSubmit(t *testing.T) string {
	return filepath.Join(filepath.Dir(harness.Python(t)), "spark-submit")
}

func TestRecordApplications(t *testing.T) {
	for _, class := range applications {
		cmd := sparkCommand(t, append([]string{sparkSubmit(t), "--master", "local[2]"}, applicationArgs(t, class)...)...)
		cmd.Env = append(cmd.Env, applicationVariables...)
		writeFile(t, "testdata/jvm/"+class+".out", output(t, cmd))
	}
}

func TestRecordConnectJDBC(t *testing.T) {
	port := startSpark(t, func(port string) []string {
		return []string{
			sparkSubmit(t), "--master", "local[4]", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "--conf", "spark.ui.enabled=false",
			"--conf", "spark.connect.grpc.binding.address=127.0.0.1", "--conf", "spark.connect.grpc.binding.port=" + port, "spark-internal",
		}
	})
	const script = "testdata/connect-jdbc.txt"
	writeFile(t, script, server{}.transcript(t, connectJars(t), "jdbc:sc://localhost:"+port, script))
}

func TestRecordSpark(t *testing.T) {
	s := server{password: "unchecked", hivePort: startSpark(t, func(port string) []string {
		return []string{harness.Root("tests", "clients", "spark-thrift-server.sh"), port, "--master", "local[4]"}
	})}
	writeFile(t, "testdata/beeline.out", s.beeline(t))
	for _, c := range []struct{ script, classPath string }{{"testdata/hive4-jdbc.txt", jar(t, "hive-jdbc-standalone")}, {"testdata/hive-jdbc.txt", sparkJars(t)}} {
		writeFile(t, c.script, s.transcript(t, c.classPath, s.hiveURL(""), c.script))
	}
}

func TestRecordPostgreSQL(t *testing.T) {
	// This makes a cluster in a temporary folder, and drops it when its command ends.
	postgres := exec.Command("pg_virtualenv", "-t", "-c", "--locale=C.UTF-8", "-o", "timezone=UTC", "sh", "-c", `
		psql -q -c "CREATE ROLE ada LOGIN PASSWORD 'lovelace'" -c "CREATE DATABASE spark_catalog OWNER ada" && echo "port $PGPORT" && cat`)
	postgres.Stderr = os.Stderr
	keepAlive, _ := postgres.StdinPipe()
	printed, _ := postgres.StdoutPipe()
	if err := postgres.Start(); err != nil {
		t.Fatal(err)
	}
	defer postgres.Wait()
	defer keepAlive.Close()
	s := server{password: "lovelace"}
	for lines, found := bufio.NewScanner(printed), false; !found; s.postgresPort, found = strings.CutPrefix(lines.Text(), "port ") {
		if !lines.Scan() {
			t.Fatal("PostgreSQL did not start")
		}
	}
	const script = "testdata/postgres-jdbc.txt"
	writeFile(t, script, s.transcript(t, jar(t, "postgresql"), s.postgresURL(""), script))
	writeFile(t, "testdata/psql.out", s.psqlScript(t))
}
