//go:build managers

package managers

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
	"github.com/iskra-engine/iskra/tests/harness/stores"
)

func TestYARN(t *testing.T) {
	t.Cleanup(stores.Stop)
	t.Run("Conformance", func(t *testing.T) { conform(t, yarnCluster{Yarn: stores.YARN(t)}) })
	for _, c := range []struct {
		name string
		try  func(yarnTrial)
	}{
		{"Submission", yarnTrial.submission}, {"Refusals", yarnTrial.refusals}, {"FullQueue", yarnTrial.fullQueue},
		{"Labels", yarnTrial.labels}, {"Locality", yarnTrial.locality}, {"Pages", yarnTrial.pages},
		{"Outcomes", yarnTrial.outcomes}, {"Attempts", yarnTrial.attempts}, {"Staging", yarnTrial.staging},
		{"DistributedFiles", yarnTrial.distributedFiles}, {"TooMuchMemory", yarnTrial.tooMuchMemory},
		{"Preemption", yarnTrial.preemption}, {"LostMaster", yarnTrial.lostMaster},
		{"Failover", yarnTrial.failover}, {"LostNode", yarnTrial.lostNode},
	} {
		t.Run(c.name, func(t *testing.T) { tryOnYarn(t, yarnCluster{Yarn: stores.YARN(t)}, c.try) })
	}
	t.Run("Kerberos", func(t *testing.T) {
		k := stores.PrivateYARN(t)
		y := yarnCluster{k.Yarn, []string{"HADOOP_USER_NAME=", "KRB5_CONFIG=" + k.Realm.Krb5Conf, "KRB5CCNAME=" + k.Realm.Tickets}}
		tryOnYarn(t, y, func(r yarnTrial) { r.kerberos(k.Realm) })
	})
}

type yarnTrial struct {
	trial
	y yarnCluster
}

func tryOnYarn(t *testing.T, y yarnCluster, try func(yarnTrial)) {
	r := yarnTrial{trial{T: t, m: y, site: y.Site(t), scenarios: harness.Build(t, "./testdata/scenarios")}, y}
	try(r)
	r.awaitNoLeftovers()
}

func confs(properties ...string) (flags []string) {
	for _, property := range properties {
		flags = append(flags, "--conf", property)
	}
	return flags
}

func (r yarnTrial) submit(properties []string, args ...string) *harness.Process {
	r.Helper()
	return r.site.Submit(append(confs(properties...), args...)...)
}

// wantEnd checks what YARN records of the newest application.
func (r yarnTrial) wantEnd(state, status, diagnostics string) (report yarnReport) {
	r.Helper()
	r.eventually("the application to end", func() bool { report = r.y.report(r.T, r.y.latest(r.T)); return report.ended() })
	if report.state != state || report.status != status || !strings.Contains(report.diagnostics, diagnostics) {
		r.Errorf("YARN has %+v, want %s, %s and %q", report, state, status, diagnostics)
	}
	return report
}

func (r yarnTrial) hostsOfExecutors() (hosts []string) {
	for _, c := range r.y.containers(r.T)[1:] {
		hosts = append(hosts, c.host)
	}
	return hosts
}

func (r yarnTrial) submission() {
	app := r.steady(append(confs(
		"spark.yarn.tags=nightly, sales", "spark.yarn.priority=7", "spark.yarn.applicationType=ETL", "spark.yarn.am.memory=256m", "spark.yarn.am.cores=2",
		"spark.yarn.executor.memoryOverhead=128", "spark.yarn.exclude.nodes="+stores.YarnHosts[0],
	), "--name", "Q3 $report", "--queue", "reports", "--executor-memory", "512m", "--executor-cores", "2")...)
	var sizes []string
	for _, c := range r.y.containers(r.T) {
		sizes = append(sizes, c.size)
	}
	if got := fmt.Sprint(sizes, r.hostsOfExecutors()); got != "[640 2 640 2 640 2] [127.0.0.3 127.0.0.3]" {
		r.Errorf("the containers are %s", got)
	}
	folder := yarnStaging + "/" + r.y.staged(r.T)[0]
	if mode := r.y.Files.Ask(r, "mode", folder); mode != "rwx------" {
		r.Errorf("the staging folder is %s", mode)
	}
	r.stop(app)
	got := r.wantEnd("FINISHED", "SUCCEEDED", "")
	if want := (yarnReport{"Q3 $report", "ada", "root.reports", "FINISHED", "SUCCEEDED", "", got.tracking, "ETL", "[nightly, sales]", "7", "1"}); got != want {
		r.Errorf("YARN has %+v, want %+v", got, want)
	}
}

// refused waits for a command to fail with some words.
func (r yarnTrial) refused(p *harness.Process, phrases ...string) {
	r.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(p.EndsWithStatus(1), phrase) {
			r.Errorf("the error does not say %q", phrase)
		}
	}
}

func (r yarnTrial) refusals() {
	for _, c := range []struct{ mode, property, words string }{
		{"client", "spark.yarn.queue=nowhere", "unknown queue: nowhere"},
		{"cluster", "spark.yarn.queue=closed", "User ada does not have permission to submit"},
		{"client", "spark.executor.memory=4g", "each executor needs a container of <memory:4505, vCores:1>, but YARN's largest is <memory:4096, vCores:4>"},
		{"cluster", "spark.driver.cores=5", "lower spark.driver.cores"},
		{"client", "spark.yarn.am.memory=8g", "lower spark.yarn.am.memory"},
		{"client", "spark.yarn.am.nodeLabelExpression=slow", "cluster do not contain , label= slow"},
		{"client", "spark.yarn.executor.nodeLabelExpression=slow", "cluster do not contain , label= slow"},
		{"cluster", "spark.yarn.executor.resource.yarn.io/gpu.amount=1", "spark.yarn.executor.resource.yarn.io/gpu.amount is not supported"},
		{"client", "spark.yarn.dist.files=/no/such/file", "spark.yarn.dist.files"},
	} {
		r.refused(r.submit([]string{c.property}, "--deploy-mode", c.mode, r.scenarios, "steady"), c.words)
		r.awaitNoLeftovers()
	}
	r.refused(r.site.Submit("--status", "application_1_0001"), "doesn't exist in RM")
	r.site.With("HADOOP_CONF_DIR=", "YARN_CONF_DIR=").Submit(r.scenarios, "steady").Fails("HADOOP_CONF_DIR or YARN_CONF_DIR")

	id := r.deploySteady()
	r.refused(r.site.With("HADOOP_USER_NAME=eve").Submit("--kill", id), "User eve cannot perform operation MODIFY_APP")
	r.kill(id)
}

func (r yarnTrial) fullQueue() {
	submitter := r.site.Submit("--deploy-mode", "cluster", "--queue", "tiny", r.scenarios, "steady")
	submitter.AwaitLog("Queue's Absolute max capacity = 1.0 %")
	r.kill(submitter.AwaitOutput("").Text)
	r.refused(submitter, "KILLED")
}

func (r yarnTrial) labels() {
	app := r.submit([]string{"spark.yarn.executor.nodeLabelExpression=fast", "spark.yarn.exclude.nodes=127.0.0.9"}, "--queue", "reports", r.scenarios, "steady")
	app.AwaitLog("YARN has granted no container of <memory:1408, vCores:1> on a node labelled fast")
	host := otherYarnHost(r.y.containers(r.T)[0].host)
	r.y.Ask(r, "label", host, "fast")
	defer r.y.Ask(r, "label", host)
	app.AwaitOutput("2 executors")
	if hosts := r.hostsOfExecutors(); !slices.Equal(hosts, []string{host, host}) {
		r.Errorf("the executors are on %v, but only %s has the label", hosts, host)
	}
	r.stop(app)
}

func otherYarnHost(host string) string {
	return stores.YarnHosts[1-slices.Index(stores.YarnHosts, host)]
}

func (r yarnTrial) locality() {
	for _, host := range slices.Repeat(stores.YarnHosts, 2) {
		file := ""
		for file == "" || r.y.Files.Ask(r, "hosts", file) != host {
			file = r.y.Files.Folder() + "/line"
			r.y.write(r.T, file, "near\n")
		}
		flags := confs("spark.dynamicAllocation.enabled=true", "spark.dynamicAllocation.maxExecutors=1")
		if got := r.site.SQL(r.T, append(flags, "-e", "SELECT max(value) FROM text.`"+file+"`")...); got != "near\n" {
			r.Fatalf("it printed %q", got)
		}
		if logs := r.y.logs(r.y.latest(r.T), "*_000002", "stderr"); len(logs) != 1 || !strings.Contains(logs[0], "/"+host+"/") {
			r.Errorf("the file is on %s, but the executor's log is %v", host, logs)
		}
	}
}

func (r yarnTrial) get(url string) string {
	r.Helper()
	response, err := http.Get(url)
	if err != nil {
		r.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		r.Fatalf("%s: %s\n%.2000s", url, response.Status, body)
	}
	return string(body)
}

// followTracking goes through the resource manager's proxy as a browser would, and returns where that ends.
func (r yarnTrial) followTracking(id string) string {
	r.Helper()
	page := r.get(r.y.report(r.T, id).tracking)
	onward := regexp.MustCompile(`http-equiv="refresh" content="0; url=([^"]+)"`).FindStringSubmatch(page)
	if onward == nil {
		r.Fatalf("the tracking URL has %q", page)
	}
	return onward[1]
}

func (r yarnTrial) pages() {
	// Of the node managers in one JVM, only the last has pages that work.
	app := r.steady(confs("spark.yarn.historyServer.address=localhost:18080", "spark.yarn.exclude.nodes="+stores.YarnHosts[0])...)
	id := r.y.latest(r.T)
	ui, path := r.site.Page(r.followTracking(id)), "/api/v1/applications/"+id+"/executors"
	if status, _ := ui.With("").Call(http.MethodGet, path); status != http.StatusUnauthorized {
		r.Errorf("without the token the UI answers %d", status)
	}
	logs := regexp.MustCompile(`http://[\d.:]+/node/containerlogs/container_\w+/ada`).FindString(ui.Get(path))
	if page := r.get(logs); !strings.Contains(page, "stderr") {
		r.Errorf("%s has %s", logs, page)
	}
	r.stop(app)
	once := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := once.Get(r.wantEnd("FINISHED", "SUCCEEDED", "").tracking)
	if err != nil || response.Header.Get("Location") != "http://localhost:18080/#/apps/"+id {
		r.Fatalf("afterwards the tracking URL gives %v, %v", response, err)
	}
	response.Body.Close()

	id = r.deploySteady()
	status := r.site.Submit("--status", id)
	if status.Succeeds(); !strings.Contains(status.Stderr.String(), "Web UI: "+r.followTracking(id)+"\n") {
		r.Errorf("--status says %q, but the tracking URL leads to %s", status.Stderr.String(), r.followTracking(id))
	}
	r.kill(id)
}

func (r yarnTrial) outcomes() {
	r.submit([]string{"spark.task.maxFailures=1"}, r.scenarios, "crash").Fails("the floor gave way")
	r.wantEnd("FINISHED", "FAILED", "the driver has failed")

	// A program that cannot be an application master runs under iskra's.
	id := r.site.Submit("--deploy-mode", "cluster", "/bin/echo", "plain").Succeeds()
	if r.wantEnd("FINISHED", "SUCCEEDED", ""); r.y.Output(r.T, strings.TrimSpace(id)) != "plain\n" {
		r.Errorf("it printed %q", r.y.Output(r.T, strings.TrimSpace(id)))
	}

	r.steady().Kill()
	if report := r.wantEnd("FINISHED", "FAILED", "the driver has gone"); report.attempts != "1" {
		r.Errorf("there were %s attempts", report.attempts)
	}

	app := r.site.Submit(r.scenarios, "steady")
	app.AwaitLog("submitted to YARN")
	app.Kill()
	r.wantEnd("FINISHED", "FAILED", "the driver")

	app = r.steady()
	r.y.Ask(r, "kill", r.y.latest(r.T))
	app.Fails("has ended as KILLED", "was killed by user")
}

func (r yarnTrial) attempts() {
	for _, c := range []struct{ property, attempts, state string }{
		{"spark.yarn.queue=default", "2", "FINISHED"},
		{"spark.yarn.maxAppAttempts=1", "1", "FINISHED"},
		{"spark.yarn.am.attemptFailuresValidityInterval=1h", "2", "FAILED"},
	} {
		r.submit([]string{c.property}, "--deploy-mode", "cluster", r.scenarios, "exit", "no input").EndsWithStatus(3)
		if report := r.wantEnd(c.state, "FAILED", "no input"); report.attempts != c.attempts {
			r.Errorf("with %s there were %s attempts", c.property, report.attempts)
		}
	}
}

func (r yarnTrial) staging() {
	id := r.deploySteady()
	r.y.Ask(r, "kill", id) // which leaves nobody to clean up
	r.wantEnd("KILLED", "KILLED", "")
	if staged := r.y.staged(r.T); len(staged) != 1 {
		r.Errorf("%v are staged", staged)
	}
	r.stop(r.steady())
	r.awaitNoLeftovers()

	const password = "correct-horse-battery"
	shared := r.T.TempDir()
	r.submit([]string{"spark.yarn.stagingDir=file://" + shared, "spark.yarn.preserve.staging.files=true", "spark.hadoop.store.password=" + password}, r.scenarios, "steady").Succeeds()
	kept, _ := filepath.Glob(filepath.Join(shared, "ada", ".sparkStaging", r.y.latest(r.T), "*"))
	for _, path := range kept {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(password)) {
			r.Errorf("%s has a password", path)
		}
	}
	if len(kept) != 2 {
		r.Errorf("%v were preserved", kept)
	}
}

func (r yarnTrial) distributedFiles() {
	var archive bytes.Buffer
	packer := zip.NewWriter(&archive)
	inner, _ := packer.Create("inner")
	io.WriteString(inner, "packed ")
	packer.Close()
	remote := r.y.Files.Folder() + "/remote"
	r.y.write(r.T, remote, "remote ")
	script := r.site.WriteFile("in/read.py", `import os
from pyspark import SparkContext
read = lambda _: "".join(open(name).read() for name in ["tools/inner", "remote", "renamed"])
print(read(0), os.environ["MOTTO"], open("a $b.txt").read(), SparkContext().parallelize([0]).map(read).first())`)
	id := r.submit([]string{
		"spark.yarn.dist.archives=" + r.site.WriteFile("in/tools.zip", archive.String()) + "#tools",
		"spark.yarn.dist.files=" + remote + "," + r.site.WriteFile("in/local", "local") + "#renamed",
		`spark.yarn.appMasterEnv.MOTTO="$(id)"`,
	}, "--deploy-mode", "cluster", "--files", r.site.WriteFile("in/a $b.txt", "shipped"), script).Succeeds()
	if got := r.y.Output(r.T, strings.TrimSpace(id)); got != `packed remote local "$(id)" shipped packed remote local`+"\n" {
		r.Errorf("it printed %q", got)
	}
}

func (r yarnTrial) tooMuchMemory() {
	app := r.submit([]string{"spark.executor.memoryOverhead=384", "spark.executor.maxNumFailures=1"}, "--executor-memory", "128m", "--num-executors", "1", testdata("glutton.py"))
	r.refused(app, "beyond the 'PHYSICAL' memory limit", "Raise spark.executor.memoryOverhead")
}

// unforgiving fails an application for the first loss that is blamed on it.
var unforgiving = confs("spark.task.maxFailures=1", "spark.executor.maxNumFailures=1")

func (r yarnTrial) preemption() {
	app := r.steady(unforgiving...)
	for newest := 3; newest <= 4; newest++ {
		r.y.TakeAway(r.T, r.y.Executors(r.T)[0])
		app.AwaitOutput(fmt.Sprint("2 executors, the newest ", newest))
	}
	r.stop(app)
}

func (r yarnTrial) lostMaster() {
	app := r.steady(unforgiving...)
	r.y.TakeAway(r.T, r.y.containers(r.T)[0].name)
	app.AwaitOutput("2 executors, the newest 4")
	r.stop(app)
	if report := r.wantEnd("FINISHED", "SUCCEEDED", ""); report.attempts != "2" {
		r.Errorf("there were %s attempts", report.attempts)
	}
}

// replaceOne takes an executor away, and waits for the one that follows it.
func (r yarnTrial) replaceOne(app *harness.Process, newest int) {
	r.Helper()
	r.eventually("two executors", func() bool { return len(r.y.Executors(r.T)) == 2 })
	r.y.TakeAway(r.T, r.y.Executors(r.T)[0])
	app.AwaitOutput(fmt.Sprint("2 executors, the newest ", newest))
}

// failover makes each token's key obsolete first, since only a new connection shows whether the new token was kept.
func (r yarnTrial) failover() {
	app := r.steady(unforgiving...)
	r.y.Ask(r, "roll")
	r.replaceOne(app, 3)
	r.y.Ask(r, "activate")
	for newest := 4; newest <= 5; newest++ {
		r.y.Ask(r, "failover")
		r.replaceOne(app, newest)
	}
	if lost := app.Stderr.Lines("lost an executor"); len(lost) != 3 {
		r.Errorf("three executors were taken away, but: %v", lost)
	}
	r.y.Ask(r, "failover") // so that the outcome is the first thing that the next one hears
	r.stop(app)
	if report := r.wantEnd("FINISHED", "SUCCEEDED", ""); report.attempts != "1" {
		r.Errorf("there were %s attempts", report.attempts)
	}
}

func (r yarnTrial) lostNode() {
	for _, c := range []struct{ command, log string }{{"stop", "lost an executor"}, {"drain", "YARN is decommissioning its node"}} {
		os.Remove(r.site.Path("stop"))
		// Only one of these fits beside the application master.
		app := r.steady(append(confs("spark.executor.memoryOverhead=3072"), unforgiving...)...)
		host := otherYarnHost(r.y.containers(r.T)[0].host)
		r.y.Ask(r, c.command, host)
		app.AwaitLog(c.log)
		r.eventually("one executor", func() bool { return len(r.y.Executors(r.T)) == 1 })
		r.stop(app)
		if r.awaitNoLeftovers(); c.command == "drain" {
			r.y.Ask(r, "stop", host)
		}
		r.y.Ask(r, "start", host)
	}
}

func (r yarnTrial) kerberos(k stores.Kerberized) {
	folder := k.Folder()
	script := r.site.WriteFile("in/script.sql", fmt.Sprintf("INSERT OVERWRITE DIRECTORY '%s' USING parquet SELECT id FROM range(1000); SELECT sum(id) FROM parquet.`%[1]s`;", folder))
	r.inBothModes("499500\n", "sql", "--conf", "spark.sql.catalogImplementation=in-memory", "-f", script)
	if report := r.wantEnd("FINISHED", "SUCCEEDED", ""); report.user != "ada" {
		r.Errorf("it ran as %s", report.user)
	}

	r.site = r.site.With("KRB5CCNAME=" + k.Tickets + "-absent")
	r.site.Submit(r.scenarios, "steady").Fails("kinit")
	keytab := []string{"--principal", stores.Principal, "--keytab", k.Keytab}

	// With a keytab the driver gets new tokens for later containers, here every second.
	const protection = "spark.hadoop.hadoop.rpc.protection="
	id := r.deploySteady(append(keytab, confs(
		protection+"integrity,privacy", "spark.yarn.appMasterEnv.KRB5_CONFIG="+k.Krb5Conf, "spark.hadoop.dfs.namenode.delegation.token.renew-interval=4000",
	)...)...)
	r.y.Ask(r, "failover")
	credentials := map[string]bool{}
	r.eventually("containers with different tokens", func() bool {
		executors := r.y.Executors(r.T)
		var files []string
		for _, name := range executors {
			found, _ := filepath.Glob(filepath.Join(r.y.Dir, "*/local/usercache/ada/appcache", id, name, "container_tokens"))
			files = append(files, found...)
		}
		for _, file := range files {
			if text, err := os.ReadFile(file); err == nil && bytes.Contains(text, []byte("HDFS_DELEGATION_TOKEN")) {
				credentials[string(text)] = true
			}
		}
		if len(files) == 2 && len(credentials) < 3 {
			r.y.TakeAway(r.T, executors[0])
		}
		return len(credentials) >= 3
	})
	r.submit([]string{protection + "authentication,privacy"}, append(keytab, "--kill", id)...).Succeeds()
}
