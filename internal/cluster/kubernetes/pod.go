package kubernetes

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
)

const (
	driverRole   = "driver"
	executorRole = "executor"

	// Spark's labels.
	appLabel      = "spark-app-selector"
	nameLabel     = "spark-app-name"
	roleLabel     = "spark-role"
	executorLabel = "spark-exec-id"
	profileLabel  = "spark-exec-resourceprofile-id"

	// ownerLabel has the UID of the driver's pod, since pods cannot be listed by their owner.
	ownerLabel = "iskra-driver-pod"

	// containerAnnotation names the container in which Iskra runs, for kubectl and for [mainContainer].
	containerAnnotation = "kubectl.kubernetes.io/default-container"

	// secretDir is where a pod finds the application's own Secret.
	secretDir      = "/var/run/secrets/iskra"
	workDir        = "/var/lib/iskra"
	terminationLog = "/dev/termination-log"

	pagePort = "spark-ui"

	localDirsVariable = "SPARK_LOCAL_DIRS"
	podNameVariable   = "ISKRA_POD_NAME"
	podIPVariable     = "SPARK_LOCAL_IP"

	longestLabel = 63
)

// A podPlan is what a pod's properties do not say.
type podPlan struct {
	role, name     string
	appID, appName string
	executor       string // empty for a driver
	template       []byte
	secret         string // the name of the application's
	owner          *api.Owner
	cores          int
	memory         int64  // bytes, with the overhead
	orders         string // for its runner
}

// A builder applies a plan and properties to a template.
type builder struct {
	podPlan
	*draft
	*conf.Reader
	properties map[string]string
}

// build returns a pod to create.
func (plan podPlan) build(c *conf.Conf) (api.Object, error) {
	b := &builder{podPlan: plan, Reader: c.Reader(), properties: c.All()}
	var err error
	if b.draft, err = newDraft(plan.template, b.own("podTemplateContainerName")); err != nil {
		return nil, fmt.Errorf("%s%s.podTemplateContainerName: %w", prefix, b.role, err)
	}
	for _, step := range []func() error{b.setContainer, b.setMetadata, b.setResources, b.addSecrets, b.addVolumes} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	b.setPlacement()
	b.addLocalDirs()
	return b.pod, b.Err()
}

// own returns a property of the pod's role.
func (b *builder) own(name string) string { return b.String(prefix+b.role+"."+name, "") }

// ownOrShared falls back on the property for both roles.
func (b *builder) ownOrShared(name string) string {
	return cmp.Or(b.own(name), b.String(prefix+name, ""))
}

// family returns the properties whose keys start alike, by the rest of their keys.
func (b *builder) family(start string) iter.Seq2[string, string] {
	return inOrder(withPrefix(b.properties, prefix+start))
}

func withPrefix(properties map[string]string, start string) map[string]string {
	found := map[string]string{}
	for key, value := range properties {
		if rest, ok := strings.CutPrefix(key, start); ok {
			found[rest] = value
		}
	}
	return found
}

func inOrder[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

func (b *builder) setContainer() error {
	c := b.container
	c["name"] = cmp.Or(text(c, "name"), "spark-kubernetes-"+b.role)
	if setIfGiven(c, "image", b.ownOrShared("container.image")); text(c, "image") == "" {
		return fmt.Errorf("set %scontainer.image to an image whose entry point is iskra", prefix)
	}
	c["imagePullPolicy"] = cmp.Or(b.String(prefix+"container.image.pullPolicy", ""), text(c, "imagePullPolicy"), "IfNotPresent")
	for _, name := range conf.SplitList(b.String(prefix+"container.image.pullSecrets", "")) {
		put(b.spec, "imagePullSecrets", api.Object{"name": name})
	}
	c["args"] = []string{b.role}
	// If the image cannot even run the runner, the pod's status quotes its log.
	c["terminationMessagePath"], c["terminationMessagePolicy"] = terminationLog, "FallbackToLogsOnError"
	const escalation = "allowPrivilegeEscalation"
	security := field(c, "securityContext")
	allowed := security[escalation] == true || security["privileged"] == true
	security[escalation] = b.Bool(prefix+b.role+".securityContext."+escalation, b.Bool(prefix+"securityContext."+escalation, allowed))

	b.mount("iskra-secret", secretDir, "secret", api.Object{"secretName": b.secret})["readOnly"] = true
	b.setVariable(runner.Variable, b.orders)
	b.setVariable("SPARK_APPLICATION_ID", b.appID)
	b.setVariableFrom(podNameVariable, "metadata.name")
	b.setVariableFrom(podIPVariable, "status.podIP")
	if b.role == executorRole {
		b.setVariable("SPARK_EXECUTOR_ID", b.executor)
		b.setVariableFrom("SPARK_EXECUTOR_POD_IP", "status.podIP")
		b.setVariableFrom("SPARK_EXECUTOR_POD_NAME", "metadata.name")
	}
	if port := b.Int("spark.ui.port", 4040); b.role == driverRole && port != 0 && b.Bool("spark.ui.enabled", true) {
		put(c, "ports", api.Object{"name": pagePort, "containerPort": port})
	}
	return nil
}

func (b *builder) setMetadata() error {
	labels, annotations := field(b.metadata, "labels"), field(b.metadata, "annotations")
	b.pod["metadata"] = api.Object{"name": b.name, "labels": labels, "annotations": annotations, "finalizers": b.metadata["finalizers"]}
	for _, owner := range entries(b.metadata, "ownerReferences") {
		add(field(b.pod, "metadata"), "ownerReferences", owner)
	}
	if b.owner != nil {
		add(field(b.pod, "metadata"), "ownerReferences", b.owner)
	}

	ours := map[string]string{appLabel: b.appID, roleLabel: b.role}
	if b.role == executorRole {
		ours[executorLabel], ours[profileLabel] = b.executor, "0"
	}
	if b.owner != nil && b.owner.Kind == "Pod" {
		ours[ownerLabel] = b.owner.UID
	}
	labels[nameLabel] = slug(b.appName, longestLabel)
	ids := strings.NewReplacer("{{APP_ID}}", b.appID, "{{EXECUTOR_ID}}", b.executor)
	for name, value := range b.family(b.role + ".label.") {
		if _, reserved := ours[name]; reserved {
			return fmt.Errorf("%s%s.label.%s cannot be set: pods are found by that label", prefix, b.role, name)
		}
		labels[name] = ids.Replace(value)
	}
	for name, value := range ours {
		labels[name] = value
	}
	for name, value := range b.family(b.role + ".annotation.") {
		annotations[name] = ids.Replace(value)
	}
	annotations[containerAnnotation] = b.container["name"]
	return nil
}

func (b *builder) setResources() error {
	requests, limits := field(b.container, "resources", "requests"), field(b.container, "resources", "limits")
	memory := strconv.FormatInt((b.memory+1<<20-1)>>20, 10) + "Mi"
	requests["memory"], limits["memory"] = memory, memory
	requests["cpu"] = cmp.Or(b.own("request.cores"), strconv.Itoa(b.cores))
	setIfGiven(limits, "cpu", b.own("limit.cores"))

	start := "spark." + b.role + ".resource."
	devices := withPrefix(b.properties, start)
	for key, amount := range inOrder(devices) {
		if name, ok := strings.CutSuffix(key, ".amount"); ok {
			vendor := devices[name+".vendor"]
			if vendor == "" {
				return fmt.Errorf("%s%s.vendor is not set", start, name)
			}
			limits[vendor+"/"+name] = amount
		}
	}
	return nil
}

func (b *builder) setPlacement() {
	b.spec["restartPolicy"] = "Never"
	for _, start := range []string{"node.selector.", b.role + ".node.selector."} {
		for name, value := range b.family(start) {
			field(b.spec, "nodeSelector")[name] = value
		}
	}
	setIfGiven(b.spec, "schedulerName", b.ownOrShared("scheduler.name"))

	account := func(role string) string { return b.String(prefix+"authenticate."+role+".serviceAccountName", "") }
	inTemplate := cmp.Or(text(b.spec, "serviceAccountName"), text(b.spec, "serviceAccount"))
	delete(b.spec, "serviceAccount")
	setIfGiven(b.spec, "serviceAccountName", cmp.Or(account(b.role), inTemplate, account(driverRole)))

	if b.role == executorRole {
		b.spec["hostname"] = lastPart(b.name)
		if grace := b.Duration(prefix+"executor.terminationGracePeriodSeconds", -1, time.Second); grace >= 0 {
			b.spec["terminationGracePeriodSeconds"] = int64(grace / time.Second)
		}
	}
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// slug turns any text into a name of at most so many characters.
func slug(name string, longest int) string {
	name = strings.Trim(notInNames.ReplaceAllString(strings.ToLower(name), "-"), "-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), longest)], "-"), "iskra")
}

// lastPart shortens an object's name to that of a host or a volume. It keeps the end, which tells it from others.
func lastPart(name string) string {
	return strings.TrimLeft(strings.ReplaceAll(name[max(0, len(name)-longestLabel):], ".", "-"), "-")
}
