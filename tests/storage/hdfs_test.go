//go:build storage

package storage

import (
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/vos"
	"github.com/iskra-engine/iskra/tests/harness"
	"github.com/iskra-engine/iskra/tests/harness/stores"
)

func TestHDFSAsTheDefault(t *testing.T) {
	h := stores.HDFS(t)
	t.Setenv("HADOOP_CONF_DIR", h.ConfDir)
	t.Setenv("HADOOP_USER_NAME", "ada")
	site := harness.Local(t)
	site.SetDefaults("spark.hadoop.fs.defaultFS="+h.Root, "spark.iskra.sql.catalog.dir="+site.Path("catalog"))
	here := "file://" + site.Path("here")
	want(t, sql(t, site, here, "INSERT OVERWRITE DIRECTORY 'rows' USING csv SELECT 7;"+
		"CREATE TABLE t USING parquet LOCATION '@' AS SELECT * FROM csv.`/user/ada/rows`; INSERT INTO t SELECT * FROM csv.`hdfs:///user/ada/rows`;"+
		"SELECT * FROM t; SELECT count(*) FROM parquet.`@/*.parquet`"), "7 7 2")
	names := strings.Fields(h.Ask(t, "list", "/user/ada/rows"))
	if len(names) != 3 || names[0] != vfs.RecordName || names[1] != "_SUCCESS" {
		t.Fatalf("Hadoop lists %q", names)
	}
	want(t, h.Ask(t, "read", "/user/ada/rows/"+names[2]), "7")

	h.Ask(t, "chmod", "700", "/user/ada/rows")
	sql(t, site, "", "INSERT OVERWRITE DIRECTORY 'rows' USING csv SELECT 8")
	want(t, h.Ask(t, "mode", "/user/ada/rows"), "rwx------")
	startSQL(site, "", "SELECT * FROM csv.`/user/ada/rows`", "--conf", "spark.hadoop.hadoop.user.name=bob").Fails("/user/ada/rows", "ermission denied")
}

func TestHDFSFailover(t *testing.T) {
	h := stores.HDFS(t)
	folder := h.Folder()
	job := startSQL(local(t, h.Store, "fs.iskra.lease.timeout=60s"), folder,
		"CREATE TABLE t (n INT) LOCATION '@';"+strings.Repeat("INSERT INTO t SELECT 1 FROM range(0, 2, 1, 2);", 30)+"SELECT count(*) FROM t")
	for _, files := range []int{6, 20} {
		harness.Eventually(t, "some inserts", func() bool {
			entries, _ := vos.ReadDir(reach(t, h.Store), folder)
			return len(entries) >= files || !harness.Alive(job.PID())
		})
		if h.Ask(t, "failover"); job.Stdout.String() != "" {
			t.Fatal("the job ended before the failover")
		}
	}
	want(t, job.Succeeds(), "60")
}

func TestHDFSLocality(t *testing.T) {
	h, cluster := stores.HDFS(t), harness.StartCluster(t)
	file := h.Folder() + "/file"
	check(t, vos.MkdirAll(reach(t, h.Store), vfs.Dir(file)))
	check(t, vos.WriteFile(vfs.WithSettings(reach(t, h.Store), map[string]string{"dfs.blocksize": "64k"}), file, []byte(strings.Repeat("1234567\n", 12<<13)), 0))
	for _, host := range []string{"127.0.0.2", "127.0.0.3", "127.0.0.4"} {
		cluster.Site = cluster.With("SPARK_LOCAL_IP=" + host)
		cluster.AddWorker(1)
	}
	cluster.SetDefaults(append(h.Conf(), "spark.locality.wait=60s")...)
	want(t, cluster.Submit(harness.Build(t, "./testdata/lines"), "hosts", file).Succeeds(), "["+h.Ask(t, "hosts", file)+"]")
}

func TestHDFSRefusals(t *testing.T) {
	h := stores.HDFS(t)
	folder, site := h.Folder(), local(t, h.Store)
	h.Ask(t, "stripe", folder)
	startSQL(site, folder, "SELECT * FROM text.`@`").Fails(folder+"/file", "erasure-coded")
	startSQL(site, folder, "INSERT OVERWRITE DIRECTORY '@/out' USING csv SELECT 1").Fails(folder, "erasure-coded")
	startSQL(site, "hdfs://127.0.0.1:1/file", "SELECT * FROM text.`@`").Fails("hdfs://127.0.0.1:1/file", "connection refused")
}

func TestKerberos(t *testing.T) {
	k := stores.SecureHDFS(t)
	folder := k.Folder()
	// The worker has neither a ticket nor a realm.
	driver := harness.StartCluster(t, 1).With("HADOOP_CONF_DIR="+k.ConfDir, "KRB5_CONFIG="+k.Krb5Conf, "KRB5CCNAME="+k.Tickets+"-absent")
	const read = "SELECT sum(id) FROM parquet.`@`"
	startSQL(driver, folder, read).Fails("kinit")
	startSQL(driver, folder, read, "--principal", "bob@"+stores.Realm, "--keytab", k.Keytab).Fails("cannot log in to Kerberos")
	want(t, startSQL(driver, folder, "INSERT OVERWRITE DIRECTORY '@' USING parquet SELECT id FROM range(100000);"+read,
		"--principal", stores.Principal, "--keytab", k.Keytab).Succeeds(), "4999950000")
	driver = driver.With("KRB5CCNAME=FILE:" + k.Tickets)
	want(t, sql(t, driver, folder, read), "4999950000")
}

func TestKerberosWithEncryptedCalls(t *testing.T) {
	k := stores.PrivateHDFS(t)
	site := harness.StartCluster(t, 1).With("HADOOP_CONF_DIR="+k.ConfDir, "KRB5_CONFIG="+k.Krb5Conf, "KRB5CCNAME="+k.Tickets)
	want(t, sql(t, site, k.Folder(), "INSERT OVERWRITE DIRECTORY '@' USING parquet SELECT 7 AS n; SELECT * FROM parquet.`@`"), "7")
}
