//go:build managers

package managers

import (
	"context"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/tests/harness"
	"github.com/iskra-engine/iskra/tests/managers/kubernetes"
)

func TestKubernetes(t *testing.T) {
	scenarios := harness.Build(t, "./testdata/scenarios")
	k := startKube(t, scenarios)
	conform(t, k)
	for _, c := range []struct {
		name string
		try  func(kubeTrial)
	}{
		{"Pods", kubeTrial.shapesPods}, {"Programs", kubeTrial.programs}, {"UploadsToS3", kubeTrial.uploadsToS3}, {"Credentials", kubeTrial.credentials},
		{"Refusals", kubeTrial.refusals}, {"RefusedDriver", kubeTrial.refusedDriver}, {"Quota", kubeTrial.quota},
		{"NoRoom", kubeTrial.noRoom}, {"Eviction", kubeTrial.eviction}, {"FullVolume", kubeTrial.fullVolume}, {"OutOfMemory", kubeTrial.outOfMemory},
		{"KeptPods", kubeTrial.keptPods}, {"FrozenDriver", kubeTrial.frozenDriver}, {"KilledDriverInPod", kubeTrial.killedDriverInPod},
		{"Manifests", kubeTrial.manifests}, {"Outage", kubeTrial.outage},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := kubeTrial{trial{T: t, m: k, site: k.Site(t), scenarios: scenarios}, k}
			c.try(r)
			r.awaitNoLeftovers()
		})
	}
}

type kubeTrial struct {
	trial
	k *kube
}

// kubeFlags makes flags of properties. Those that do not start with "spark." are beneath spark.kubernetes.
func kubeFlags(properties ...string) (flags []string) {
	for _, property := range properties {
		if !strings.HasPrefix(property, "spark.") {
			property = "spark.kubernetes." + property
		}
		flags = append(flags, "--conf", property)
	}
	return flags
}

func (r kubeTrial) submit(scenario string, properties ...string) *harness.Process {
	r.Helper()
	return r.site.Submit(append(kubeFlags(properties...), r.scenarios, scenario)...)
}

// deploy runs a program that is in the image.
func (r kubeTrial) deploy(scenario string, properties ...string) *harness.Process {
	r.Helper()
	return r.site.Submit(append(kubeFlags(properties...), "--deploy-mode", "cluster", "local:///opt/app/scenarios", scenario)...)
}

func (r kubeTrial) kubectl(args ...string) string {
	r.Helper()
	return r.k.Kubectl(r.site, append([]string{"--namespace", r.k.namespace}, args...)...)
}

func (r kubeTrial) awaitInLog(id, text string) {
	r.Helper()
	r.eventually(text, func() bool { return strings.Contains(r.k.Output(r.T, id), text) })
}

func (r kubeTrial) mustSay(said string, phrases ...string) {
	r.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			r.Errorf("%s is not in %s", phrase, said)
		}
	}
}

// mustEnd waits for a submitter or an application to fail.
func (r kubeTrial) mustEnd(p *harness.Process, phrases ...string) {
	r.Helper()
	p.EndsWithStatus(1)
	r.mustSay(p.Stderr.String(), phrases...)
}

func (r kubeTrial) shapesPods() {
	r.k.Call(r.T, "POST", r.k.path("secrets"), `{"metadata": {"name": "db"}, "stringData": {"password": "sesame"}}`)
	template := r.site.WriteFile("executor.yaml", `
metadata: {name: ignored, labels: {team: data}}
spec:
  tolerations: [{key: spot, operator: Exists}]
  containers:
    - {name: sidecar, image: `+kubernetes.Image+`, command: [sh, -c, "trap exit TERM; sleep inf & wait"]}
    - {name: main, env: [{name: FROM_TEMPLATE, value: "yes"}]}`)
	id := r.deploy("steady", r.k.NoWait(), "spark.app.name=Nightly ETL!", "spark.ui.port=4040", "spark.executor.memory=512m", "spark.driver.memory=256m",
		"executor.podTemplateFile="+template, "executor.podTemplateContainerName=main", "executor.limit.cores=1500m",
		"executor.label.stage=exec-{{EXECUTOR_ID}}", "driver.annotation.note=a b", "node.selector.kubernetes.io/os=linux",
		"executor.secrets.db=/etc/db", "executor.secretKeyRef.PASSWORD=db:password", "driverEnv.TO_DRIVER=$(HOME)",
		"executor.volumes.emptyDir.spark-local-dir-a.mount.path=/spill", "executor.volumes.emptyDir.spark-local-dir-a.options.sizeLimit=1Gi",
		"container.image.pullPolicy=Never", "container.image.pullSecrets=a,b").Succeeds()
	id = strings.TrimSpace(id)
	r.awaitInLog(id, "2 executors")

	driver, executor := r.k.pods(r.T, "driver")[0], r.k.pods(r.T, "executor")[0]
	app := driver.Text("metadata", "labels", "spark-app-selector")
	if name := strings.TrimSuffix(driver.Name(), "driver") + "exec-1"; executor.Name() != name || !strings.HasPrefix(name, "nightly-etl-") || id != r.k.namespace+":"+driver.Name() {
		r.Errorf("the driver %s has the pods %s and %s", id, driver.Name(), executor.Name())
	}
	owned := slices.Concat(r.k.pods(r.T, "executor"), r.k.List(r.T, r.k.path("secrets?labelSelector=spark-app-selector%3D"+app)))
	for _, object := range owned {
		if object.Text("metadata", "ownerReferences", 0, "uid") != driver.Text("metadata", "uid") {
			r.Errorf("%s is not owned by the driver", object.Name())
		}
	}
	if len(owned) != 4 || len(r.k.jobs(r.T)) != 0 {
		r.Errorf("the driver has %d objects, and the jobs %v", len(owned), r.k.jobs(r.T))
	}
	r.mustSay(driver.String(), `"note":"a b"`, `"serviceAccountName":"iskra"`, `"requests":{"cpu":"100m","memory":"640Mi"}`)
	r.mustSay(executor.Text("metadata", "labels"), `"spark-app-name":"nightly-etl"`, `"spark-app-selector":"`+app, `"spark-exec-id":"1"`, `"stage":"exec-1"`, `"team":"data"`)
	r.mustSay(executor.Text("spec"), `"serviceAccountName":"iskra-executor"`, `"key":"spot"`, `"nodeSelector":{"kubernetes.io/os":"linux"}`,
		`"imagePullSecrets":[{"name":"a"},{"name":"b"}]`, `"sizeLimit":"1Gi"`)
	r.mustSay(executor.Text("spec", "containers", 1), `"imagePullPolicy":"Never"`, `"allowPrivilegeEscalation":false`,
		`{"limits":{"cpu":"1500m","memory":"896Mi"},"requests":{"cpu":"100m","memory":"896Mi"}}`)
	r.mustSay(r.kubectl("exec", executor.Name(), "--", "sh", "-c", "echo $FROM_TEMPLATE $PASSWORD $SPARK_LOCAL_DIRS $(cat /etc/db/password)"),
		"yes sesame /spill sesame")
	r.mustSay(r.kubectl("exec", driver.Name(), "--", "sh", "-c", "cat /proc/[0-9]*/environ; true"), "TO_DRIVER=$(HOME)")
	if bundle := r.kubectl("exec", driver.Name(), "--", "cat", "/var/run/secrets/iskra/driver.json"); strings.Contains(bundle, r.k.token) {
		r.Error("the submitter's token has gone along")
	}
	status := r.site.Submit("--status", id)
	r.mustSay(status.Succeeds(), " RUNNING on "+driver.Text("status", "podIP")+" (worker)")
	r.mustSay(status.Stderr.String(), "Web UI: https://"+driver.Text("status", "podIP")+":4040")
	r.kill(id)
	r.eventually("the driver's pod to go", func() bool { return len(r.k.pods(r.T, "driver")) == 0 })
	r.mustEnd(r.site.Submit("--status", id), `pods "`+driver.Name()+`" not found`)
}

func (r kubeTrial) programs() {
	noUploads := append(kubeFlags("file.upload.path=", "spark.executor.instances=1"), "--deploy-mode", "cluster")
	id := strings.TrimSpace(r.site.Submit(append(noUploads, harness.Root("examples/src/main/python/pi.py"))...).Succeeds())
	r.mustSay(r.k.Output(r.T, id), "Pi is roughly 3.1")
	r.mustSay(r.k.pods(r.T, "driver")[0].String(), `"memory":"1433Mi"`) // as Spark gives a Python driver of 1g
	r.mustSay(r.site.Submit("--status", id).Succeeds(), id+" FINISHED")

	alone := kubeFlags("driver.master=local[2]", "authenticate.driver.serviceAccountName=iskra-executor", "driver.pod.name=alone")
	id = strings.TrimSpace(r.site.Submit(slices.Concat(noUploads, alone, []string{"local:///opt/app/pi.py"})...).Succeeds())
	r.mustSay(id+r.k.Output(r.T, id), ":alone", "Pi is roughly 3.1")
	r.mustEnd(r.site.Submit(slices.Concat(noUploads, alone, []string{"local:///opt/app/pi.py"})...), `pods "alone" already exists`)
	r.mustSay(r.site.Submit("--kill", id).Succeeds(), id+" FINISHED") // and its Secret, which it had no right to delete, goes too

	r.mustEnd(r.site.Submit(append(noUploads, r.scenarios, "steady")...), "scenarios does not fit", "spark.kubernetes.file.upload.path")
	r.mustEnd(r.site.Submit(append(noUploads, "local:///opt/app/missing")...), "/opt/app/missing: no such file")
}

func (r kubeTrial) uploadsToS3() {
	const key, secret = "tester", "sesame-0123456789"
	host := r.k.Client.Addr
	r.site.WriteFile("identities.json", `{"identities": [{"name": "tester", "credentials": [{"accessKey": "`+key+`", "secretKey": "`+secret+`"}], "actions": ["Admin"]}]}`)
	r.site.Command(harness.Root(".cache/seaweedfs/bin/weed"), "server", "-ip="+host, "-dir=.", "-s3", "-s3.config=identities.json", "-s3.port.iceberg=0", "-master.electionTimeout=500ms",
		"-master.volumeSizeLimitMB=1024", "-volume.max=100", "-filer.localSocket=filer", "-s3.localSocket=s3")
	curl := func(path string, flags ...string) string {
		flags = append(flags, "--aws-sigv4", "aws:amz:us-east-1:s3", "--user", key+":"+secret, "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD")
		return r.site.Command("curl", append(flags, "-fsS", "--retry", "60", "--retry-delay", "1", "--retry-all-errors", "http://"+host+":8333/"+path)...).Succeeds()
	}
	curl("jobs", "-X", "PUT")
	curl("jobs/ready", "-X", "PUT", "--data", strings.Repeat("x", 1<<16))
	// The pod learns of the store from a file that goes along in its Secret.
	r.site.WriteFile("conf/core-site.xml", "<configuration><property><name>fs.s3a.endpoint</name><value>http://"+host+":8333</value></property></configuration>")
	id := r.deploySteady(kubeFlags("file.upload.path=s3a://jobs/staging", "spark.hadoop.fs.s3a.path.style.access=true",
		"spark.hadoop.fs.s3a.access.key="+key, "spark.hadoop.fs.s3a.secret.key="+secret)...)
	if listing := curl("jobs?list-type=2"); !strings.Contains(listing, "<Key>ready</Key>") || strings.Contains(listing, "scenarios") {
		r.Errorf("the bucket has %s", listing)
	}
	r.kill(id)
}

func (r kubeTrial) credentials() {
	run := func(site *harness.Site, properties ...string) *harness.Process {
		return site.Run("sql", append(kubeFlags(properties...), "--num-executors", "1", "-e", "SELECT count(*) FROM range(0, 5, 1, 2)")...)
	}
	bare := r.site.With("KUBECONFIG=" + r.site.Path("none"))
	authority, token := "authenticate.caCertFile="+r.k.Authority(), "authenticate.oauthTokenFile="+r.site.WriteFile("token", r.k.token+"\n")
	bare.Master = "k8s://" + strings.TrimPrefix(kubernetes.URL, "https://")
	r.mustSay(run(bare, authority, token).Succeeds(), "5")
	r.mustEnd(run(bare, token), "certificate signed by unknown authority")
	r.mustEnd(run(r.site, "authenticate.oauthToken=wrong"), "Unauthorized")
	r.mustEnd(run(r.site, "context=other"), "kubeconfig", `"other" does not exist`)
	r.mustEnd(run(r.site, "authenticate.oauthToken="+r.k.addUser(r.T, "nobody")), `:nobody" cannot create resource "pods"`)

	unnamed := r.site.With()
	unnamed.Master = "k8s://"
	app := run(unnamed, "context=test", "authenticate.oauthToken="+r.k.addUser(r.T, "no-jobs", "iskra-driver"))
	r.mustSay(app.Succeeds(), "5")
	r.mustSay(app.Stderr.String(), "if this driver is killed", `cannot create resource \"jobs\"`)

	// The driver's own credentials stand in for its pod's account.
	script := r.site.WriteFile("one.sql", "SELECT count(*) FROM range(0, 5, 1, 2)")
	bare.Run("sql", append(kubeFlags("authenticate.submission.caCertFile="+r.k.Authority(), "authenticate.submission.oauthToken="+r.k.token,
		"authenticate.driver.serviceAccountName=nobody", "authenticate.driver.oauthTokenFile="+r.site.Path("token"), "spark.executor.instances=1"),
		"--deploy-mode", "cluster", "-f", script)...).Succeeds()
}

func (r kubeTrial) refusals() {
	r.k.Call(r.T, "POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
		`{"metadata": {"name": "refusals"}, "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
		"subjects": [{"kind": "ServiceAccount", "name": "user", "namespace": "`+r.k.namespace+`"}]}`)
	misspelt := r.site.WriteFile("misspelt.yaml", "spec: {toleration: []}")
	for _, c := range [][2]string{
		{"namespace=nowhere", `namespaces "nowhere" not found`},
		{"authenticate.executor.serviceAccountName=ghost", `serviceaccount "ghost" not found`},
		{"executor.limit.cores=50m", "must be less than or equal to cpu limit"},
		{"executor.podTemplateFile=" + misspelt, `unknown field "spec.toleration"`},
		{"driver.pod.name=ghost", `spark.kubernetes.driver.pod.name: pods "ghost" not found`},
		{"executor.pod.featureSteps=com.example.Step", "spark.kubernetes.executor.pod.featureSteps is not supported"},
		{"spark.driver.host=127.0.0.1", "pods cannot reach the driver at 127.0.0.1"},
		{"container.image=Not/An:Image:", "InvalidImageName"},
		{"container.image=localhost/missing:1", `failed to pull and unpack image "localhost/missing:1"`},
		{"executor.secretKeyRef.X=absent:key", `secret "absent" not found`},
	} {
		r.mustEnd(r.submit("steady", c[0], "spark.executor.instances=1", "spark.iskra.kubernetes.startTimeout=1s"), c[1])
	}
	app := r.submit("steady", "executor.secrets.absent=/etc/absent")
	r.mustSay(app.AwaitLog("FailedMount").Text, `secret "absent" not found`)
	app.Signal(syscall.SIGTERM)
}

func (r kubeTrial) refusedDriver() {
	r.mustEnd(r.deploy("steady", "driver.container.image=localhost/missing:1", "spark.iskra.kubernetes.startTimeout=1s"), " ERROR", "localhost/missing:1")
	r.mustEnd(r.deploy("steady", "authenticate.driver.serviceAccountName=default"), " FAILED", `:default" cannot create resource "pods"`)
	r.k.TakeAway(r.T, r.k.pods(r.T, "driver")[0].Name())
	r.mustEnd(r.deploy("steady", "spark.driver.supervise=true"), "--supervise is not supported")

	submitter := r.deploy("steady", "driver.node.selector.disk=tape")
	submitter.AwaitLog("didn't match Pod's node affinity/selector")
	r.kill(submitter.AwaitOutput("").Text)
	r.mustEnd(submitter, " KILLED")
}

func (r kubeTrial) quota() {
	r.k.Call(r.T, "POST", r.k.path("resourcequotas"), `{"metadata": {"name": "small"}, "spec": {"hard": {"requests.memory": "2Gi"}}}`)
	r.eventually("the quota to be counted", func() bool { return r.k.Get(r.T, r.k.path("resourcequotas/small")).At("status", "used") != nil })
	r.mustEnd(r.submit("steady", "spark.executor.memory=4g"), "exceeded quota: small", "limited: requests.memory=2Gi")

	app := r.submit("steady")
	app.AwaitLog("exceeded quota: small")
	app.AwaitOutput("1 executors")
	r.k.Call(r.T, "DELETE", r.k.path("resourcequotas/small"), "")
	app.AwaitOutput("2 executors, the newest 2")
	r.stop(app)
}

// noRoom kills a driver whose pods never ran, so that only its lease can end them.
func (r kubeTrial) noRoom() {
	app := r.submit("steady", "spark.executor.instances=9", "executor.request.cores=1000", "allocation.maxPendingPods=3",
		"allocation.batch.size=2", "allocation.batch.delay=3s")
	app.AwaitLog("Insufficient cpu")
	r.eventually("three pods", func() bool { return len(r.k.Executors(r.T)) >= 3 })
	renewed := r.k.jobs(r.T)[0].At("spec", "activeDeadlineSeconds").(float64) + 4
	r.eventually("the lease to be renewed", func() bool { return r.k.jobs(r.T)[0].At("spec", "activeDeadlineSeconds").(float64) >= renewed })
	pods := r.k.pods(r.T, "executor")
	made := func(i int) time.Time {
		at, _ := time.Parse(time.RFC3339, pods[i].Text("metadata", "creationTimestamp"))
		return at
	}
	if len(pods) != 3 || made(2).Sub(made(0)) < 2*time.Second {
		r.Errorf("there are %d pods, and the third came %v after the first", len(pods), made(2).Sub(made(0)))
	}
	app.Kill()
}

// eviction allows no failure of a task or an executor.
func (r kubeTrial) eviction() {
	app := r.steady(kubeFlags("spark.task.maxFailures=1", "spark.executor.maxNumFailures=1")...)
	pod := r.k.Executors(r.T)[0]
	r.k.Call(r.T, "POST", r.k.path("pods/"+pod+"/eviction"), `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+pod+`"}}`)
	r.mustSay(app.AwaitLog("an executor is retiring").Text, pod)
	app.AwaitOutput("2 executors, the newest 3")
	r.stop(app)
}

// fullVolume would go on for ever if such evictions were free too.
func (r kubeTrial) fullVolume() {
	app := r.steady(kubeFlags("spark.executor.maxNumFailures=1",
		"executor.volumes.emptyDir.small.mount.path=/small", "executor.volumes.emptyDir.small.options.sizeLimit=1Mi")...)
	r.kubectl("exec", r.k.Executors(r.T)[0], "--", "sh", "-c", "head -c 2000000 /dev/zero >/small/full")
	r.mustEnd(app, `Evicted: Usage of EmptyDir volume "small" exceeds the limit`)
}

func (r kubeTrial) outOfMemory() {
	small := []string{"spark.executor.instances=1", "spark.executor.memory=64m", "spark.executor.memoryOverhead=64m", "spark.task.maxFailures=1"}
	r.mustEnd(r.submit("hog", small...), "lack of memory")

	// A file in memory that is larger than the pod has the runner itself killed, so only Kubernetes can say why.
	large := r.site.WriteFile("in/large", strings.Repeat("x", 160<<20))
	r.mustEnd(r.submit("steady", append(small, "local.dirs.tmpfs=true", "spark.files="+large, "spark.executor.maxNumFailures=1")...),
		"(OOMKilled); raise spark.executor.memory")

	submitter := r.deploy("hog", "driver.master=local[1]", "spark.driver.memory=64m")
	submitter.EndsWithStatus(137)
	r.mustSay(submitter.Stderr.String(), " FAILED", "(OOMKilled); raise spark.driver.memory")
}

func (r kubeTrial) keptPods() {
	r.mustEnd(r.submit("crash", "executor.deleteOnTermination=false", "spark.task.maxFailures=1"), "the floor gave way")
	r.eventually("only ended pods to be left", func() bool {
		pods := r.k.pods(r.T, "executor")
		return len(r.k.Leftovers(r.T)) == len(pods) && !slices.ContainsFunc(pods, func(pod kubernetes.Object) bool { return !podHasEnded(pod) })
	})
	var logs string
	for _, pod := range r.k.Executors(r.T) {
		logs += r.k.Log(r.k.namespace, pod)
		r.k.TakeAway(r.T, pod)
	}
	r.mustSay(logs, "panic: the floor gave way")
}

// frozenDriver is what Kubernetes sees of a laptop that is shut, and opened again.
func (r kubeTrial) frozenDriver() {
	app := r.steady()
	app.Signal(syscall.SIGSTOP)
	r.awaitNoLeftovers()
	app.Signal(syscall.SIGCONT)
	app.AwaitLog("taking another")
	app.AwaitOutput("2 executors, the newest 4")
	r.stop(app)
}

func (r kubeTrial) killedDriverInPod() {
	submitter := r.deploy("steady")
	id := submitter.AwaitOutput("").Text
	r.awaitInLog(id, "2 executors")
	_, pod, _ := strings.Cut(id, ":")
	syscall.Kill(r.k.Processes(pod)[1], syscall.SIGKILL)
	submitter.EndsWithStatus(137)
}

// manifests follows docs/kubernetes.md, in a namespace that admits only restricted pods.
func (r kubeTrial) manifests() {
	const token = "a-token-that-the-operator-chose"
	r.site.Command("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "tls.key", "-out", "tls.crt",
		"-subj", "/CN=iskra-server", "-addext", "subjectAltName=DNS:iskra-server").Succeeds()
	r.kubectl("label", "namespace", r.k.namespace, "pod-security.kubernetes.io/enforce=restricted")
	r.kubectl("create", "secret", "tls", "iskra-server-tls", "--cert", r.site.Path("tls.crt"), "--key", r.site.Path("tls.key"))
	r.kubectl("create", "secret", "generic", "iskra-server-token", "--from-file=token="+r.site.WriteFile("token", token))
	manifest := r.site.Command("cat", harness.Root("examples/kubernetes/server.yaml")).Succeeds()
	manifest = r.site.WriteFile("server.yaml", strings.ReplaceAll(manifest, "example.com/iskra:latest", kubernetes.Image))
	r.kubectl("apply", "-f", manifest)

	var server kubernetes.Object
	query := func(restarts string) {
		r.eventually("the server", func() bool {
			pods := r.k.List(r.T, r.k.path("pods?labelSelector=app%3Diskra-server"))
			if len(pods) == 1 {
				server = pods[0]
			}
			return server.Text("status", "containerStatuses", 0, "ready") == "true" && server.Text("status", "containerStatuses", 0, "restartCount") == restarts
		})
		// Nothing here forwards to services, so the client is given the service's name for the pod.
		r.k.Client.Must(`mount --bind "$1" /etc/hosts`, r.site.WriteFile("hosts"+restarts, server.Text("status", "podIP")+" iskra-server\n"))
		defer r.k.Client.Must("umount /etc/hosts")
		url := r.site.WriteFile("connect.url", "sc://iskra-server:15002/;use_ssl=true;token="+token)
		r.mustSay(r.site.With("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH="+r.site.Path("tls.crt")).Command(harness.Python(r), testdata("client.py"), url).Succeeds(), "10")
	}
	query("0")
	first := r.k.pods(r.T, "executor")[0]
	r.mustSay(first.Text("metadata", "ownerReferences"), server.Text("metadata", "uid"))

	// The pod outlives a crash of the server, so the next one clears up.
	syscall.Kill(r.k.Processes(server.Name())[0], syscall.SIGKILL)
	query("1")
	r.eventually("the first server's executors to go", func() bool {
		app := first.Text("metadata", "labels", "spark-app-selector")
		return !slices.ContainsFunc(r.k.Leftovers(r.T), func(name string) bool { return strings.Contains(name, app[len(app)-16:]) })
	})
	r.kubectl("delete", "-f", manifest)
}

func (r kubeTrial) outage() {
	client, err := api.New(&rest.Config{Host: "http://localhost", Dial: r.k.Dial}, r.k.namespace, harness.Patience)
	if err != nil {
		r.Fatal(err)
	}
	before, err := client.Pods(r.Context(), "")
	if err != nil {
		r.Fatal(err)
	}
	app := r.steady(kubeFlags("spark.iskra.kubernetes.lease=2m")...)
	lost := r.k.Executors(r.T)[0]
	r.k.WithoutAPIServer(func() {
		syscall.Kill(r.k.Processes(lost)[0], syscall.SIGKILL)
		app.AwaitOutput("1 executors, the newest")
		app.AwaitLog("waiting for executors: reaching Kubernetes")
	})
	app.AwaitOutput("2 executors, the newest 3")
	r.eventually("the lost pod to be deleted", func() bool { return !slices.Contains(r.k.Executors(r.T), lost) })

	// The new server has no history, so it answers a watch from before with 410.
	ctx, stop := context.WithTimeout(r.Context(), harness.Patience)
	defer stop()
	changes := make(chan api.Change)
	go client.Watch(ctx, "", before, changes)
	select {
	case change := <-changes:
		if !change.Listed || len(change.Pods) != 2 {
			r.Errorf("an expired watch gave %+v, not a list of two pods", change)
		}
	case <-ctx.Done():
		r.Error("an expired watch gave nothing")
	}

	// Only the driver's watch can tell it of a pod that has no runner yet.
	r.k.Call(r.T, "POST", r.k.path("limitranges"), `{"metadata": {"name": "huge"}, "spec": {"limits": [{"type": "Container", "default": {"ephemeral-storage": "1Pi"}}]}}`)
	r.k.TakeAway(r.T, r.k.Executors(r.T)[0])
	app.AwaitLog("Insufficient ephemeral-storage")
	r.stop(app)
}
