//go:build managers

package managers

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
	"github.com/iskra-engine/iskra/tests/managers/kubernetes"
)

// kube is a [manager]. Each site has a new namespace, and a user with only the rights of examples/kubernetes/accounts.yaml.
type kube struct {
	*kubernetes.Cluster
	uploads string // a folder that every pod has too

	sites            int
	namespace, token string // of the latest site
}

func startKube(t *testing.T, scenarios string) *kube {
	uploads, err := os.MkdirTemp("", "iskra-uploads-")
	if err == nil {
		err = os.Chmod(uploads, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(uploads) })
	return &kube{uploads: uploads, Cluster: kubernetes.Start(t, map[string]string{
		"/opt/app/scenarios": scenarios, "/opt/app/pi.py": harness.Root("examples/src/main/python/pi.py"),
	}, uploads)}
}

func (k *kube) Site(t *testing.T) *harness.Site {
	k.sites++
	k.namespace = fmt.Sprint("test-", k.sites)
	k.Call(t, "POST", "/api/v1/namespaces", `{"metadata": {"name": "`+k.namespace+`"}}`)
	namespace := k.namespace
	t.Cleanup(func() {
		for _, pod := range k.List(t, "/api/v1/namespaces/"+namespace+"/pods") {
			if t.Failed() {
				t.Logf("pod %s: %s\n%.3000s", pod.Name(), pod.Text("status"), k.Log(namespace, pod.Name()))
			}
		}
		k.Call(t, "DELETE", "/api/v1/namespaces/"+namespace, "")
	})
	site := harness.Local(t).On(k.Client)
	k.Kubectl(site, "create", "--validate=false", "-n", k.namespace, "-f", harness.Root("examples/kubernetes/accounts.yaml"))
	k.token = k.addUser(t, "user", "iskra-driver", "iskra-lease")

	site.Master = "k8s://" + kubernetes.URL
	site.SetDefaults(
		"spark.kubernetes.namespace="+k.namespace, "spark.kubernetes.container.image="+kubernetes.Image,
		"spark.kubernetes.authenticate.driver.serviceAccountName=iskra", "spark.kubernetes.authenticate.executor.serviceAccountName=iskra-executor",
		"spark.kubernetes.driver.request.cores=100m", "spark.kubernetes.executor.request.cores=100m",
		"spark.kubernetes.file.upload.path="+k.uploads, "spark.iskra.kubernetes.lease=20s", "spark.sql.warehouse.dir=warehouse",
		"spark.pyspark.python="+harness.Python(t))
	return site.With("KUBERNETES_SERVICE_HOST=", "KUBECONFIG="+site.WriteFile("kubeconfig", k.Kubeconfig(k.token, "default")))
}

// addUser returns the token of a new account that has some roles.
func (k *kube) addUser(t *testing.T, name string, roles ...string) string {
	k.Call(t, "POST", k.path("serviceaccounts"), `{"metadata": {"name": "`+name+`"}}`)
	for _, role := range roles {
		k.Call(t, "POST", "/apis/rbac.authorization.k8s.io/v1/namespaces/"+k.namespace+"/rolebindings", fmt.Sprintf(
			`{"metadata": {"name": "%[1]s-%[2]s"}, "roleRef": {"kind": "Role", "name": %[2]q}, "subjects": [{"kind": "ServiceAccount", "name": %[1]q}]}`, name, role))
	}
	return k.Call(t, "POST", k.path("serviceaccounts/"+name+"/token"), `{}`).Text("status", "token")
}

func (k *kube) path(rest string) string { return "/api/v1/namespaces/" + k.namespace + "/" + rest }

func (k *kube) jobs(t *testing.T) []kubernetes.Object {
	return k.List(t, "/apis/batch/v1/namespaces/"+k.namespace+"/jobs")
}

func (k *kube) pods(t *testing.T, role string) []kubernetes.Object {
	return k.List(t, k.path("pods?labelSelector=spark-role%3D"+role))
}

func podHasEnded(pod kubernetes.Object) bool {
	return slices.Contains([]string{"Succeeded", "Failed"}, pod.Text("status", "phase"))
}

func (k *kube) NoWait() string { return "spark.kubernetes.submission.waitAppCompletion=false" }

func (k *kube) Executors(t *testing.T) (names []string) {
	for _, pod := range k.pods(t, "executor") {
		names = append(names, pod.Name())
	}
	return names
}

func (k *kube) TakeAway(t *testing.T, pod string) { k.Call(t, "DELETE", k.path("pods/"+pod), "") }

func (k *kube) Leftovers(t *testing.T) []string {
	left, _ := filepath.Glob(filepath.Join(k.uploads, "*"))
	running := slices.DeleteFunc(k.pods(t, "driver"), podHasEnded)
	for _, object := range slices.Concat(running, k.pods(t, "executor"), k.jobs(t), k.List(t, k.path("secrets?labelSelector=spark-app-selector"))) {
		left = append(left, object.Name())
	}
	return left
}

func (k *kube) Listed(t *testing.T) string {
	return fmt.Sprint(k.jobs(t), k.Get(t, k.path("pods")), k.Get(t, k.path("configmaps")), k.Get(t, k.path("events")))
}

func (k *kube) Output(_ *testing.T, id string) string {
	namespace, pod, _ := strings.Cut(id, ":")
	return k.Log(namespace, pod)
}
