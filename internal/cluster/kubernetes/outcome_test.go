package kubernetes

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
)

func TestEndingsAreToldApart(t *testing.T) {
	const killed = "containerStatuses: [{name: main, state: {terminated: {exitCode: 137, reason: Error}}}]"
	for _, c := range []struct {
		status, want string
		imposed      bool
	}{
		{"phase: Running, containerStatuses: [{name: main, state: {running: {}}}]", "", false},
		{"phase: Pending, initContainerStatuses: [{name: proxy, state: {terminated: {exitCode: 1}}}]", "", false},
		{"phase: Failed, " + killed, "exited with status 137", false},
		{"phase: Running, containerStatuses: [{name: a, state: {running: {}}}, {name: main, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]", "raise spark.executor.memory", false},
		{"phase: Running, containerStatuses: [{name: a, state: {terminated: {exitCode: 2, message: oops}}}]", "container a of the pod p exited with status 2: oops", false},
		{"phase: Failed, initContainerStatuses: [{name: fetch, state: {terminated: {exitCode: 1}}}]", "container fetch of", false},
		{"phase: Failed, reason: Evicted, message: low on memory, " + killed, "Evicted: low on memory", true},
		{"phase: Failed, reason: OutOfcpu", "OutOfcpu", true},
		{`phase: Failed, conditions: [{type: DisruptionTarget, status: "True", reason: PreemptionByScheduler}], ` + killed, "PreemptionByScheduler", true},
		{"phase: Failed, containerStatuses: [{name: main, state: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}}]", "lost by its node", true},
	} {
		text, err := yaml.YAMLToJSON([]byte("{metadata: {name: p, annotations: {" + containerAnnotation + ": main}}, status: {" + c.status + "}}"))
		pod := new(api.Pod)
		if err != nil || json.Unmarshal(text, pod) != nil {
			t.Fatal(c.status, err)
		}
		if end := endingOf(pod, executorRole, true); (end == nil) != (c.want == "") || end != nil && (!strings.Contains(end.reason, c.want) || end.imposed != c.imposed) {
			t.Errorf("%s: got %+v, want %q and imposed %v", c.status, end, c.want, c.imposed)
		}
	}
}
