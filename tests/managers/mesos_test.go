//go:build managers

package managers

import (
	"encoding/pem"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
	"github.com/iskra-engine/iskra/tests/managers/mesostest"
)

type mesos struct{ *mesostest.Cluster }

func agent(name string, cpus, mem float64, attributes ...mesostest.Object) mesostest.Agent {
	return mesostest.Agent{Name: name, CPUs: map[string]float64{"*": cpus}, Mem: map[string]float64{"*": mem}, Attributes: attributes}
}

func startMesos(t *testing.T, config mesostest.Config) mesos {
	if config.Path = filepath.Dir(harness.Iskra(t)) + ":/usr/bin:/bin"; config.Agents == nil {
		config.Agents = []mesostest.Agent{agent("a", 2, 4096), agent("b", 2, 4096)}
	}
	return mesos{mesostest.Start(t, config)}
}

// bare is a site with none of the defaults that conform needs. Its master does not lead at first.
func (m mesos) bare(t *testing.T) *harness.Site {
	site := harness.Local(t)
	site.Master = "mesos://" + m.Addr(0)
	return site
}

func (m mesos) Site(t *testing.T) *harness.Site {
	site := m.bare(t)
	site.SetDefaults("spark.executor.cores=1", "spark.cores.max=2", "spark.iskra.mesos.waitAppCompletion=true", "spark.pyspark.python="+harness.Python(t))
	return site
}

func (mesos) NoWait() string             { return "spark.iskra.mesos.waitAppCompletion=false" }
func (m mesos) Listed(*testing.T) string { return m.Cluster.Listed() }
func (m mesos) Output(_ *testing.T, id string) string {
	return m.Cluster.Output(id, "driver", "stdout")
}

func (m mesos) Executors(*testing.T) (names []string) {
	for _, task := range m.Tasks() {
		if task.Name != "driver" {
			names = append(names, task.Framework+"/"+task.Name)
		}
	}
	return names
}

func (m mesos) TakeAway(_ *testing.T, container string) {
	framework, name, _ := strings.Cut(container, "/")
	m.Destroy(mesostest.Task{Framework: framework, Name: name}, "TASK_LOST", "REASON_AGENT_REMOVED", "Agent removed")
}

func (m mesos) Leftovers(*testing.T) []string {
	_, left := m.Frameworks()
	for _, task := range m.Tasks() {
		left = append(left, task.Framework+"/"+task.Name)
	}
	return left
}

func TestMesos(t *testing.T) { conform(t, startMesos(t, mesostest.Config{})) }

func tryMesos(t *testing.T, config mesostest.Config) (mesos, trial) {
	m := startMesos(t, config)
	return m, trial{T: t, m: m, site: m.Site(t), scenarios: harness.Build(t, "./testdata/scenarios")}
}

func (r trial) awaitNewest(app *harness.Process, executor int) {
	r.Helper()
	app.AwaitOutput(fmt.Sprint("2 executors, the newest ", executor))
}

func TestMesosOutlastsItsMasters(t *testing.T) {
	m, r := tryMesos(t, mesostest.Config{})
	app := r.steady()

	m.Depose()
	app.AwaitLog("lost the Mesos master")
	m.TakeAway(t, m.Executors(t)[0])
	m.Elect(0)
	r.awaitNewest(app, 3)

	m.Silence()
	app.AwaitLog("fallen silent")
	m.Drop("ACCEPT") // only reconciliation can find that out
	m.TakeAway(t, m.Executors(t)[0])
	r.awaitNewest(app, 4)
	if launches := len(m.Calls("ACCEPT")); launches != 4 {
		t.Errorf("%d offers were accepted, want the first, two replacements and the lost one", launches)
	}
	r.eventually("every update to be acknowledged", func() bool { return m.Unacknowledged() == 0 })
	r.stop(app)
	if present, _ := m.Frameworks(); present != nil {
		t.Errorf("%v was not torn down", present)
	}
}

func TestMesosDriverOutlastsAMasterButNotItsAgent(t *testing.T) {
	m, r := tryMesos(t, mesostest.Config{})
	id := r.deploySteady()
	m.Depose()
	m.Elect(0)
	r.eventually("both frameworks to subscribe again", func() bool { _, connected := m.Frameworks(); return len(connected) == 2 })
	status := r.site.Submit("--status", id)
	if got := status.Succeeds(); got != id+" RUNNING on 127.0.0.1\n" || !strings.Contains(status.Stderr.String(), "Web UI: http://127.0.0.1:") {
		t.Errorf("--status printed %q and %q", got, &status.Stderr)
	}
	m.TakeAway(t, id+"/driver")
	if got := r.site.Submit("--status", id).Succeeds(); !strings.Contains(got, "ERROR") || !strings.Contains(got, "TASK_LOST") {
		t.Errorf("--status printed %q", got)
	}
	r.awaitNoLeftovers()
}

func TestMesosOffers(t *testing.T) {
	rack := func(name string) mesostest.Object {
		return mesostest.Object{"name": "rack", "type": "TEXT", "text": mesostest.Object{"value": name}}
	}
	reserved := agent("reserved", 1.5, 1000, rack("r1"))
	reserved.CPUs["etl"], reserved.CPUs["others"], reserved.Mem["etl"] = 1.5, 8, 5000
	m, r := tryMesos(t, mesostest.Config{
		Roles:  []string{"etl"},
		Agents: []mesostest.Agent{agent("elsewhere", 8, 9000, rack("r9")), agent("small", 4, 500, rack("r1")), reserved, agent("large", 8, 16000, rack("r2"))},
	})
	r.site = m.bare(t)
	app := r.steady("--total-executor-cores", "5", "--conf", "spark.mesos.role=etl", "--conf", "spark.mesos.constraints=rack:r1,r2", "--conf", `spark.mesos.task.labels=team:a\,b`)
	var got []string
	for _, task := range m.Tasks() {
		got = append(got, task.Agent+fmt.Sprint(mesostest.Get[any](task.Info, "labels.labels")))
		for _, resource := range mesostest.Get[[]any](task.Info, "resources") {
			got = append(got, fmt.Sprint(mesostest.Get[string](resource, "name"), "(", mesostest.Get[string](resource, "role"), ")", mesostest.Get[float64](resource, "scalar.value")))
		}
	}
	want := []string{
		"reserved[map[key:team value:a,b]]", "cpus(etl)1.5", "cpus(*)1.5", "mem(etl)5000", "mem(*)1000",
		"large[map[key:team value:a,b]]", "cpus(*)2", "mem(*)4000",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the tasks have %v, want %v", got, want)
	}
	r.eventually("offers to be suppressed", func() bool { return len(m.Calls("SUPPRESS")) > 0 })
	r.stop(app)
}

func TestMesosRefusals(t *testing.T) {
	m, r := tryMesos(t, mesostest.Config{Passwords: map[string]string{"etl": "open sesame"}, Users: []string{"worker"}, TLS: true})
	trusted := r.site.WriteFile("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.Masters[0].Certificate().Raw})))
	r.site.Master = "mesos://https://" + m.Addr(0)
	r.site.Submit(r.scenarios, "steady").Fails("cannot reach the Mesos master", "unknown authority")
	r.site = r.site.With("SSL_CERT_FILE=" + trusted)
	r.site.Submit(r.scenarios, "steady").Fails("401 Unauthorized", "spark.mesos.principal")

	r.site = r.site.With("SPARK_MESOS_PRINCIPAL=etl", "SPARK_MESOS_SECRET_FILE="+r.site.WriteFile("password", "open sesame\n"), "SPARK_USER=root")
	with := func(property string, flags ...string) *harness.Process {
		return r.site.Submit(append(flags, "--conf", property, r.scenarios, "steady")...)
	}
	with("spark.mesos.role=finance").Fails("Not authorized to use roles '{ finance }'")
	with("spark.app.name=x").Fails("TASK_ERROR", "Not authorized to launch as user 'root'")
	with("spark.mesos.gpus.max=1").Fails("spark.mesos.gpus.max: this is not supported")

	r.site = r.site.With("SPARK_USER=worker")
	const image = "spark.mesos.executor.docker.image=nobody/nothing"
	with(image).Fails("failed to start", "no image nobody/nothing is known")
	if said := with(image, "--deploy-mode", "cluster").EndsWithStatus(1); !strings.Contains(said, "no image nobody/nothing is known") {
		t.Errorf("cluster mode said %q", said)
	}
	waiting := with("spark.executor.memory=100g")
	waiting.AwaitLog("1 cores and 112640m are needed, but Mesos offers 2 and 4096m on")
	waiting.Kill()
	r.awaitNoLeftovers()
}

func TestMesosGivesUpOnExecutorsThatOutgrowTheirMemory(t *testing.T) {
	m, r := tryMesos(t, mesostest.Config{})
	app := r.steady("--conf", "spark.executor.maxNumFailures=2")
	outgrow := func() {
		m.Destroy(m.Tasks()[0], "TASK_FAILED", "REASON_CONTAINER_LIMITATION_MEMORY", "Memory limit exceeded")
	}
	outgrow()
	r.awaitNewest(app, 3)
	outgrow()
	app.Fails("has ended 2 executors", "Memory limit exceeded")
}

func TestMesosFetchesAnArchiveAndPassesCredentialsOn(t *testing.T) {
	m, r := tryMesos(t, mesostest.Config{Passwords: map[string]string{"etl": "open sesame, please"}})
	archive := r.site.Path("iskra.tar")
	if out, err := exec.Command("tar", "-cf", archive, "-C", filepath.Dir(harness.Iskra(t)), "--transform=s,^,iskra-1/bin/,", "iskra").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	m.Path = "/usr/bin:/bin"
	r.site = r.site.With("SPARK_MESOS_PRINCIPAL=etl", "SPARK_MESOS_SECRET_FILE="+r.site.WriteFile("password", "open sesame, please\n"))
	r.site.Submit(r.scenarios, "steady").Fails("failed to start", "exited with status 127")
	r.inBothModes("500500 units\n", "submit", "--conf", "spark.executor.uri="+archive, "--files", r.site.WriteFile("in/factor.txt", "1"), r.scenarios, "sum", "units")
	r.mustHide("open sesame, please")
}
