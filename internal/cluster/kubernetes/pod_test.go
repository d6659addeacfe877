package kubernetes

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/conf"
)

// confOf takes KEY=VALUE. A key that does not start with "spark." is beneath the prefix.
func confOf(properties ...string) *conf.Conf {
	c := conf.New()
	for _, property := range properties {
		key, value, _ := strings.Cut(property, "=")
		if !strings.HasPrefix(key, "spark.") {
			key = prefix + key
		}
		c.Set(key, value)
	}
	return c
}

// describePod returns an executor's pod as JSON, or else the error.
func describePod(t *testing.T, template string, properties ...string) string {
	path := filepath.Join(t.TempDir(), "pod.yaml")
	if err := os.WriteFile(path, []byte(template), 0o600); err != nil {
		t.Fatal(err)
	}
	c := confOf(append([]string{"container.image=iskra", "executor.podTemplateFile=" + path}, properties...)...)
	plan := podPlan{role: executorRole, name: strings.Repeat("n", 70) + ".x-exec-7", appID: "spark-1", executor: "7", cores: 2, memory: 1 << 30}
	err := refuseUnsupported(c.All())
	if err == nil {
		plan.template, err = readTemplate(t.Context(), c, executorRole)
	}
	var pod any
	if err == nil {
		pod, err = plan.build(c)
	}
	if err != nil {
		return err.Error()
	}
	text, _ := json.Marshal(pod, json.Deterministic(true))
	return string(text)
}

func TestPropertiesShapeThePod(t *testing.T) {
	const claim = "executor.volumes.persistentVolumeClaim.data."
	for _, c := range []struct{ template, properties, want string }{
		{"", "", `"hostname":"` + strings.Repeat("n", 54) + `-x-exec-7"`},
		{"", "", `"resources":{"limits":{"memory":"1024Mi"},"requests":{"cpu":"2","memory":"1024Mi"}}`},
		{"", "executor.container.image=other", `"image":"other"`},
		{"", "container.image=", "set spark.kubernetes.container.image"},
		{"spec: {containers: [{image: theirs}]}", "container.image=", `"image":"theirs"`},
		{"spec: {restartPolicy: Always}", "", `"restartPolicy":"Never"`},
		{"spec: {containers: [{name: a}]}", "executor.podTemplateContainerName=b", `has no container "b"`},
		{"kind: Deployment", "", "it is a Deployment, not a Pod"},
		{"spec: {volumes: none}", "", "it is not a pod"},
		{"spec: {containers: [null]}", "", `"image":"iskra"`},
		{"spec: {containers: [{securityContext: {privileged: true}}]}", "", `"allowPrivilegeEscalation":true`},
		{"", "authenticate.driver.serviceAccountName=d", `"serviceAccountName":"d"`},
		{"spec: {serviceAccount: t}", "authenticate.driver.serviceAccountName=d", `"serviceAccountName":"t"`},
		{"", "scheduler.name=a executor.scheduler.name=b", `"schedulerName":"b"`},
		{"", "node.selector.a=1 node.selector.b=1 executor.node.selector.b=2 driver.node.selector.c=3", `"nodeSelector":{"a":"1","b":"2"}`},
		{"", "executor.label.spark-role=x", "executor.label.spark-role cannot be set"},
		{"", "executor.terminationGracePeriodSeconds=2m", `"terminationGracePeriodSeconds":120`},
		{"", "spark.executor.resource.gpu.amount=2 spark.executor.resource.gpu.vendor=nvidia.com", `"nvidia.com/gpu":"2"`},
		{"", "spark.executor.resource.gpu.amount=2", "gpu.vendor is not set"},
		{"", "spark.local.dir=/a,/b local.dirs.tmpfs=true", `{"emptyDir":{"medium":"Memory"},"name":"spark-local-dir-2"}`},
		{"", "executor.secretKeyRef.X=name", "SECRET:KEY"},
		{"", "kerberos.tokenSecret.name=t kerberos.tokenSecret.itemKey=k", `"value":"/mnt/secrets/hadoop-credentials/k"`},
		{"", claim + "mount.path=/d " + claim + "options.claimName=d-SPARK_EXECUTOR_ID", `"persistentVolumeClaim":{"claimName":"d-7"}`},
		{"", claim + "mount.path=/d " + claim + "options.claimName=OnDemand " + claim + "options.sizeLimit=1Gi " + claim + "label.a=b",
			`"volumeClaimTemplate":{"metadata":{"labels":{"a":"b","spark-app-selector":"spark-1"}},"spec":{"accessModes":["ReadWriteOncePod"],"resources":{"requests":{"storage":"1Gi"}}}}`},
		{"", claim + "mount.path=/d " + claim + "options.claimName=d " + claim + "options.storageClass=s", "data.options.storageClass is not supported"},
		{"", claim + "options.claimName=d", "data.mount.path is not set"},
		{"", "executor.volumes.csi.x.mount.path=/x", "the kinds of volume are"},
		{"", "allocation.pods.allocator=direct executor.rollInterval=0s", `"kind":"Pod"`},
		{"", "allocation.pods.allocator=statefulset", "allocation.pods.allocator is not supported"},
		{"", "driver.service.label.a=b", "driver.service.label.a is not supported"},
	} {
		if got := describePod(t, c.template, strings.Fields(c.properties)...); !strings.Contains(got, c.want) {
			t.Errorf("%s with %s: want %s in %s", c.template, c.properties, c.want, got)
		}
	}
}

func TestMasterURLs(t *testing.T) {
	for master, want := range map[string]string{
		"k8s://host:6443":             "https://host:6443",
		"k8s://https://host/k8s/c-1":  "https://host/k8s/c-1",
		"k8s://http://127.0.0.1:8001": "http://127.0.0.1:8001",
		"k8s://http://host:8001":      "in the clear",
		"k8s://ftp://host":            "is not of the form",
		"k8s://https://me:pw@host":    `"(redacted)" is not of the form`,
	} {
		server, err := serverOf(master)
		if err == nil && server.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, %v; want %s", master, server, err, want)
		}
	}
}
