package cli

import (
	"bytes"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

func packFor(t *testing.T, nodes []cluster.Node, args ...string) (*deployment, error) {
	s, err := parseSubmission(args)
	if err != nil {
		t.Fatal(err)
	}
	s.mayDeploy, s.fromFlags[deployModeKey] = true, "cluster"
	properties, err := s.properties(t.Output())
	if err != nil {
		t.Fatal(err)
	}
	d := &deployment{nodes: nodes}
	d.Properties, d.Memory, d.Program.Platform = properties.All(), defaultDriverMemory, d.choosePlatform()
	return d, d.pack(s, t.Output())
}

var foreignWorkers = []cluster.Node{
	{Platform: "linux/s390x", Cores: 3, Memory: 9000 << 20}, {Platform: "linux/riscv64", Cores: 2, Memory: 512 << 20}, {Platform: "linux/riscv64", Cores: 2, Memory: 256 << 20},
}

func TestDeploymentNamesNothingOfThisMachine(t *testing.T) {
	dir := isolate(t)
	t.Chdir(dir)
	write(t, dir, "spark-defaults.conf", "spark.driver.host laptop\nspark.driver.bindAddress 0.0.0.0\nspark.pyspark.driver.python /home/me/ipython\n")
	for _, name := range []string{"etl.py", "a.txt", "lib.zip", "env.tgz", "fairscheduler.xml"} {
		write(t, dir, name, name)
	}
	d, err := packFor(t, foreignWorkers, "--files=*.txt", "--py-files=lib.zip,local:///opt/more.zip", "--archives=env.tgz#env", dir+"/etl.py", "-x")
	want := map[string]string{
		"spark.files": "./a.txt", pyFilesKey: "./lib.zip,/opt/more.zip", archivesKey: "./env.tgz#env", poolsKey: "./fairscheduler.xml", driverMemoryKey: "256m",
		deployModeKey: "cluster",
	}
	if err != nil || !maps.Equal(d.Properties, want) || len(d.Files) != 5 || d.Program != (cluster.Program{Iskra: true, Platform: "linux/riscv64"}) {
		t.Fatalf("got %+v, %v", d.Driver, err)
	}
	if got := strings.Join(d.Args, " "); got != "deployed "+release()+" submit ./etl.py -x" {
		t.Errorf("the worker's iskra is given %q", got)
	}
}

func TestExecutableForAnotherPlatformIsRefused(t *testing.T) {
	isolate(t)
	if _, err := packFor(t, foreignWorkers, os.Args[0]); err == nil || !strings.Contains(err.Error(), "iskra build --os linux --arch riscv64") {
		t.Errorf("got %v", err)
	}
}

func TestMistakesOfClusterMode(t *testing.T) {
	isolate(t)
	refused := func(line, want string) {
		var stdout, stderr bytes.Buffer
		if status := Main(strings.Fields(line), &stdout, &stderr); status != 1 || stdout.Len() > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("iskra %s: status %d, stdout %q, stderr %q; want %q", line, status, &stdout, &stderr, want)
		}
	}
	refused("submit --deploy-mode cluster app", "needs a cluster")
	refused("submit --deploy-mode cluster --driver-cores 0 app", "at least 1")
	refused("submit --deploy-mode cluster --driver-memory 1m app", "at least 32m")
	refused("submit --deploy-mode cluster --remote sc://x app.py", "not both")
	refused("submit --status d", "give --master")
	refused("submit --kill d app", "only one of")
	refused("pyspark --deploy-mode cluster", "use client")
	refused("pyspark --kill d", "for iskra submit")
	refused("sql --deploy-mode cluster", "use client")
	refused("decommission", "at least one worker")
	refused("decommission host", "give --master")
	refused("deployed v1 submit app.py", "for workers")
	t.Setenv(protocol.DriverIDVariable, "driver-1")
	refused("deployed v0.0.0-other submit app.py", "needs that release")
}
