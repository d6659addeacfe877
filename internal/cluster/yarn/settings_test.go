package yarn

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/conf"
)

func settingsOf(t *testing.T, properties ...string) (settings, error) {
	dir := t.TempDir()
	t.Setenv("YARN_CONF_DIR", "")
	t.Setenv("HADOOP_CONF_DIR", dir)
	text := "<configuration><property><name>yarn.resourcemanager.hostname</name><value>rm.test</value></property></configuration>"
	if err := os.WriteFile(filepath.Join(dir, "yarn-site.xml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c := conf.New()
	for _, property := range properties {
		key, value, _ := strings.Cut(property, "=")
		c.Set(key, value)
	}
	return readSettings(c)
}

func TestAddresses(t *testing.T) {
	const rm = "spark.hadoop.yarn.resourcemanager."
	standby := []string{rm + "ha.enabled=true", rm + "ha.rm-ids=a, b", rm + "hostname.a=one"}
	for want, properties := range map[string][]string{
		"[rm.test:8030] <nil>":   nil,
		"[rm.test:1] <nil>":      {rm + "scheduler.address=${yarn.resourcemanager.hostname}:1"},
		"[one:8030 two:2] <nil>": append(standby, rm+"scheduler.address.b=two:2"),
		"[] neither yarn.resourcemanager.hostname.b nor yarn.resourcemanager.scheduler.address.b is set": standby,
	} {
		s, _ := settingsOf(t, properties...)
		if got := fmt.Sprint(s.site.addresses(schedulerService)); got != want {
			t.Errorf("with %v: %s", properties, got)
		}
	}
}

func TestProperties(t *testing.T) {
	s, err := settingsOf(t, "spark.yarn.maxAppAttempts=5", "spark.yarn.unmanagedAM.enabled=false", "spark.yarn.driver.memoryOverhead=1g",
		"spark.ui.view.acls=ann", "spark.admin.acls=bob", "spark.admin.acls.groups=ops", "spark.modify.acls.groups=*",
		"spark.yarn.historyServer.address=${hadoopconf-yarn.resourcemanager.hostname}:18080")
	driver, _ := s.demandFor("the driver", "driver", 1<<30)
	if got := fmt.Sprint(err, s.attempts.Most, s.access, driver.size, " ", s.history); got != "<nil> 2 {ann,bob ops *} <memory:2048, vCores:1> http://rm.test:18080" {
		t.Error(got)
	}
	for _, property := range []string{"spark.yarn.unmanagedAM.enabled=true", "spark.executor.resource.gpu.amount=1", "spark.yarn.priority=high", "spark.yarn.maxAppAttempts=0"} {
		key, _, _ := strings.Cut(property, "=")
		if _, err := settingsOf(t, property); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s gives %v", property, err)
		}
	}
}

func TestOnlyTheRuntimesVariablesReachAShell(t *testing.T) {
	env := map[string]string{"YARN_CONTAINER_RUNTIME_TYPE": "docker", "PASSWORD": "$ecret"}
	if got := fmt.Sprint(runtimeVariables(env)); got != "map[YARN_CONTAINER_RUNTIME_TYPE:docker] <nil>" {
		t.Error(got)
	}
	env["YARN_CONTAINER_RUNTIME_DOCKER_IMAGE"] = "$(id)"
	if _, err := runtimeVariables(env); err == nil {
		t.Error("a command was let through")
	}
}
