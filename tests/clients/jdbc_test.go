//go:build clients

package clients

import (
	"crypto/tls"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/certificate"
	"github.com/iskra-engine/iskra/tests/harness"
)

// sparkJars have beeline, and the hive-jdbc that Spark ships.
func sparkJars(t *testing.T) string { return filepath.Join(sparkJarsFolder(t), "*") }

// connectJars have Spark's Connect client and its JDBC driver, which must come before the others.
func connectJars(t *testing.T) string {
	found, _ := filepath.Glob(filepath.Join(sparkJarsFolder(t), "connect-repl", "spark-connect-client-*"))
	return strings.Join(append(found, sparkJars(t)), ":")
}

func sparkJarsFolder(t *testing.T) string {
	found, _ := filepath.Glob(filepath.Join(harness.Python(t), "../../lib/python3*/site-packages/pyspark/jars"))
	if len(found) != 1 {
		t.Fatalf("PySpark's jars are in %q", found)
	}
	return found[0]
}

func jar(t *testing.T, name string) string {
	return filepath.Join(provided(t, "JDBC_JARS"), name+".jar")
}

var javaOptions = []string{"-XX:TieredStopAtLevel=1", "--add-opens=java.base/java.nio=ALL-UNNAMED", "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED"}

func (s server) java(t *testing.T, classPath string, args ...string) string {
	t.Helper()
	return output(t, s.command(t, "java", slices.Concat(javaOptions, []string{"-Duser.home=" + t.TempDir(), "-cp", classPath}, args)...))
}

func (s server) transcript(t *testing.T, classPath, url, script string) string {
	t.Helper()
	return s.java(t, classPath, "testdata/Transcript.java", url, script)
}

func (s server) hiveURL(options string) string {
	return "jdbc:hive2://localhost:" + s.hivePort + "/default" + options + "?given=1#wanted=2"
}

func (s server) postgresURL(options string) string {
	return "jdbc:postgresql://localhost:" + s.postgresPort + "/spark_catalog" + options
}

func (s server) beeline(t *testing.T) string {
	password := writeFile(t, filepath.Join(t.TempDir(), "password"), s.password)
	return s.java(t, sparkJars(t), "org.apache.hive.beeline.BeeLine", "-u", s.hiveURL(""), "-n", "ada", "-w", password,
		"--silent=true", "--force=true", "--maxWidth=200", "--hivevar", "day=2020-02-29", "-f", "testdata/beeline.sql")
}

func TestBeeline(t *testing.T) { wantFile(t, "testdata/beeline.out", startIskra(t).beeline(t)) }

func TestHiveJDBC(t *testing.T) {
	const script = "testdata/hive-jdbc.txt"
	for name, options := range map[string]string{"SASL": "", "HTTP": ";transportMode=http;httpPath=cliservice"} {
		t.Run(name, func(t *testing.T) {
			s := startIskra(t)
			wantFile(t, script, s.transcript(t, sparkJars(t), s.hiveURL(options), script))
		})
	}
}

func TestHive4JDBC(t *testing.T) {
	const script = "testdata/hive4-jdbc.txt"
	s := startIskra(t)
	wantFile(t, script, s.transcript(t, jar(t, "hive-jdbc-standalone"), s.hiveURL(""), script))
}

func TestConnectJDBC(t *testing.T) {
	const script = "testdata/connect-jdbc.txt"
	_, url := harness.Local(t).StartServer("--conf", "spark.sql.session.timeZone=UTC")
	wantFile(t, script, server{}.transcript(t, connectJars(t), "jdbc:"+url, script))
}

func TestPostgresJDBC(t *testing.T) {
	const script = "testdata/postgres-jdbc.txt"
	s := startIskra(t)
	wantFile(t, script, s.transcript(t, jar(t, "postgresql"), s.postgresURL(""), script))
}

// The clients trust the certificate as docs/jdbc-odbc.md says.
func TestTLS(t *testing.T) {
	both, err := certificate.SelfSigned("localhost")
	if err != nil {
		t.Fatal(err)
	}
	pair, err := tls.X509KeyPair(both, both)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	pem, store := writeFile(t, filepath.Join(dir, "server.crt"), string(certificate.PEM(pair.Leaf.Raw))), filepath.Join(dir, "iskra.jks")
	s := startIskra(t, "--tls-cert", pem, "--tls-key", writeFile(t, filepath.Join(dir, "server.key"), string(both)))
	output(t, s.command(t, "keytool", "-importcert", "-noprompt", "-file", pem, "-keystore", store, "-storetype", "jks", "-storepass", "changeit"))

	script := writeFile(t, filepath.Join(dir, "script"), "SELECT 6 * 7")
	wantPhrases(t, s.transcript(t, sparkJars(t), s.hiveURL(";ssl=true;sslTrustStore="+store+";trustStorePassword=changeit"), script), "  42")
	wantPhrases(t, s.transcript(t, jar(t, "postgresql"), s.postgresURL("?sslmode=verify-full&sslrootcert="+pem), script), "  42")
	wantPhrases(t, output(t, s.psql(t, "-d", "sslmode=verify-full sslrootcert="+pem, "-f", script)), "42")

	refusal, _ := s.psql(t, "-d", "sslmode=disable", "-f", script).CombinedOutput()
	wantPhrases(t, string(refusal), "requires TLS")
}

// Spark has no such functions, so their answers are not recorded.
func TestGraphFunctions(t *testing.T) {
	s := startIskra(t)
	script := writeFile(t, filepath.Join(t.TempDir(), "script"), `CREATE TEMPORARY VIEW links AS FROM VALUES (1, 2), (2, 3), (3, 1), (3, 4), (6, -5) AS t(src, dst)
SELECT * FROM connected_components(TABLE(links)) WHERE id > 3 ORDER BY id
SELECT * FROM strongly_connected_components(TABLE(links)) WHERE id IN (3, 4) ORDER BY id
SELECT 'triangles', sum(triangles) FROM triangle_count(TABLE(links))
SELECT 'label', label FROM label_propagation(TABLE(links), iterations => 1) WHERE id = 4
SELECT * FROM shortest_paths(TABLE(links), array(4)) WHERE id = 1
SELECT * FROM pagerank(TABLE(SELECT * FROM links WHERE src = 6), 1, reset_probability => 0.5, source => 6) ORDER BY id
SELECT * FROM pagerank(TABLE(VALUES (1, NULL)))`)
	for _, got := range []string{s.transcript(t, sparkJars(t), s.hiveURL(""), script), s.transcript(t, jar(t, "postgresql"), s.postgresURL(""), script)} {
		wantPhrases(t, got, "  4 | 1\n  6 | -5\n", "  3 | 1\n  4 | 4\n", "  triangles | 3\n", "  label | 3\n", "  1 | 4 | 3\n", "  -5 | 0.5\n  6 | 0.5\n", "NULL)))\n  error ")
	}
}
