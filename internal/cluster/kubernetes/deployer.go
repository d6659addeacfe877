package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/fleet"
	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// interpretedOverhead is Spark's share for programs in Python and R, whose processes are beside the heap.
const interpretedOverhead = 0.4

// A deployer runs drivers as pods. An ID is NAMESPACE:POD, as in Spark.
type deployer struct {
	conf   *conf.Conf
	client *api.Client
	user   rpc.Secret

	// A deleted pod leaves no record, so the last that was seen of it is remembered here.
	last protocol.DriverStatus

	submitted  *bundle
	patience   patience
	eventsRead time.Time
}

func newDeployer(c *conf.Conf, user rpc.Secret) (cluster.Deployer, error) {
	client, err := dial(c, cluster.MasterURL(c), submitter)
	return &deployer{conf: c, client: client, user: user}, err
}

func (d *deployer) Submit(ctx context.Context, driver cluster.Driver) (none protocol.DriverStatus, err error) {
	plan, b, err := d.prepare(ctx, driver)
	if err != nil {
		return none, err
	}
	object, err := plan.build(d.conf)
	if err != nil {
		return none, err
	}
	if err := d.client.TryCreate(ctx, api.Pods, object); err != nil { // before a long upload
		return none, refusedPod(driverRole, err)
	}
	var pod api.Metadata
	defer func() {
		if err != nil {
			ctx := context.WithoutCancel(ctx)
			err = errors.Join(err, d.client.Delete(ctx, api.Pods, pod.Name, 0))
			removeUploads(ctx, b.Uploads)
		}
	}()
	if err := b.upload(ctx, d.conf); err != nil {
		return none, err
	}
	// The pod comes first, and waits for its Secret, so that the Secret is never without an owner.
	if pod, err = d.client.Create(context.WithoutCancel(ctx), api.Pods, object); err != nil {
		return none, refusedPod(driverRole, err)
	}
	if err := makeSecret(ctx, d.client, plan.secret, plan.appID, ownerOf("v1", "Pod", pod), b.entries); err != nil {
		return none, err
	}
	d.submitted, d.eventsRead = b, time.Now()
	d.last = protocol.DriverStatus{ID: b.Spec.ID, State: protocol.DriverSubmitted}
	return d.last, nil
}

// prepare makes no request to Kubernetes.
func (d *deployer) prepare(ctx context.Context, driver cluster.Driver) (plan podPlan, b *bundle, err error) {
	if driver.Supervise {
		return plan, nil, errors.New("--supervise is not supported on Kubernetes: run the driver in client mode, in the pod of a Job or a Deployment")
	}
	if _, err := readPolicy(d.conf); err != nil {
		return plan, nil, err
	}
	if err := refuseUnsupported(driver.Properties); err != nil {
		return plan, nil, err
	}
	r, factor := d.conf.Reader(), defaultOverhead
	if driver.Program.Iskra && slices.ContainsFunc(driver.Args, isInterpreted) {
		factor = interpretedOverhead
	}
	factor = r.Float(overheadKey, factor)
	plan = podPlan{
		role: driverRole, appID: newAppID(), appName: driver.Name, orders: driverRunner.Value(struct{}{}),
		cores: driver.Cores, memory: driver.Memory + fleet.Overhead(r, driverRole, driver.Memory, factor),
	}
	plan.secret = driverSecret(plan.appID)
	plan.name = r.String(driverPodKey, r.String(prefix+"driver.resourceNamePrefix", namePrefix(driver.Name, plan.appID))+"-driver")
	if plan.template, err = readTemplate(ctx, d.conf, driverRole); err != nil {
		return plan, nil, err
	}

	driver.Properties = maps.Clone(driver.Properties)
	maps.Copy(driver.Properties, map[string]string{
		appIDKey: plan.appID, inDriverKey: "true", driverPodKey: plan.name, namespaceKey: d.client.Namespace,
		overheadKey: strconv.FormatFloat(factor, 'g', -1, 64),
	})
	if master := r.String(driverMasterKey, ""); strings.HasPrefix(master, "local") {
		driver.Properties["spark.master"] = master
		delete(driver.Properties, driverMasterKey)
	} else if err := d.checkExecutors(ctx, plan); err != nil {
		return plan, nil, err
	}
	b = &bundle{Spec: runner.NewSpec(d.client.Namespace+":"+plan.name, driver, d.user), entries: map[string][]byte{}}
	maps.Copy(b.Spec.Env, withPrefix(driver.Properties, prefix+"driverEnv."))
	delete(b.Spec.Env, localDirsVariable) // the pod's spec has it
	files := driver.Files
	if program := driver.Program; !program.Iskra && program.Installed == "" {
		files, b.Spec.Binary = append(slices.Clip(files), program.Here), filepath.Base(program.Here)
	}
	uploads, err := uploadFolder(d.conf, plan.appID)
	if err = cmp.Or(err, r.Err(), d.attachFiles(ctx, b)); err != nil {
		return plan, nil, err
	}
	return plan, b, b.pack(files, uploads)
}

func isInterpreted(program string) bool {
	return slices.Contains([]string{".py", ".r"}, strings.ToLower(filepath.Ext(program)))
}

// checkExecutors finds mistakes in their properties while the user is still there to be told.
func (d *deployer) checkExecutors(ctx context.Context, plan podPlan) (err error) {
	plan.role = executorRole
	if plan.template, err = readTemplate(ctx, d.conf, executorRole); err == nil {
		_, err = plan.build(d.conf)
	}
	return err
}

// attachFiles sends along what the driver's properties name on this machine, and keeps back the submitter's own credentials.
func (d *deployer) attachFiles(ctx context.Context, b *bundle) error {
	properties := b.Spec.Properties
	if key := prefix + "executor.podTemplateFile"; properties[key] != "" {
		template, err := readTemplate(ctx, d.conf, executorRole)
		if err != nil {
			return err
		}
		properties[key] = b.attach("executor-template.json", template)
	}
	for _, name := range []string{"caCertFile", "clientCertFile", "clientKeyFile", "oauthTokenFile", "oauthToken"} {
		key := prefix + "authenticate.driver." + name
		if value := properties[key]; value != "" && name == "oauthToken" {
			properties[clusterDriver.credentials+name] = value
		} else if value != "" {
			data, err := os.ReadFile(value)
			if err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			properties[clusterDriver.credentials+name] = b.attach(name, data)
		}
		delete(properties, submitter.credentials+name)
		delete(properties, clientDriver.credentials+name)
	}
	if properties[driverMasterKey] == "" { // the pod is given its own cluster's authority
		delete(properties, prefix+"trust.certificates")
	}
	return nil
}

// find returns the pod of an ID, and a client for its namespace.
func (d *deployer) find(ctx context.Context, id string) (*api.Client, *api.Pod, error) {
	client, name := *d.client, id
	if namespace, rest, ok := strings.Cut(id, ":"); ok {
		client.Namespace, name = namespace, rest
	}
	if name == "" || strings.HasSuffix(name, "*") {
		return nil, nil, protocol.Refused{Reason: fmt.Sprintf("%q does not name one driver, as NAMESPACE:POD", id)}
	}
	pod, err := client.Pod(ctx, name)
	if err == nil && pod.Metadata.Labels[roleLabel] != driverRole {
		return nil, nil, protocol.Refused{Reason: "the pod " + name + " is not a driver's"}
	}
	return &client, pod, err
}

// final marks an error that asking again would not mend.
func final(err error) error {
	if err != nil && !api.Passing(err) {
		return protocol.Refused{Reason: err.Error()}
	}
	return err
}

func (d *deployer) Status(ctx context.Context, id string) (protocol.DriverStatus, error) {
	client, pod, err := d.find(ctx, id)
	status := d.last
	switch known := d.last.ID == id; {
	case known && api.Is(err, api.NotFound):
		if err = nil; !protocol.DriverHasEnded(status.State) {
			status.State, status.Reason = protocol.DriverKilled, "its pod was deleted"
		}
	case known && api.Is(err, api.Forbidden):
		return status, err // as an API server says for a moment when it starts
	case err != nil:
		return status, final(err)
	default:
		if status = statusOf(id, pod); status.State == protocol.DriverSubmitted {
			err = d.reviewPending(ctx, client, pod, &status)
		}
	}
	if d.last = status; d.submitted != nil && protocol.DriverHasEnded(status.State) {
		removeUploads(ctx, d.submitted.Uploads)
	}
	return status, final(err)
}

// reviewPending says why a driver waits. Its submitter withdraws one that cannot start.
func (d *deployer) reviewPending(ctx context.Context, client *api.Client, pod *api.Pod, status *protocol.DriverStatus) error {
	o := obstacleTo(pod)
	hopeless := d.patience.runsOut(o, startTimeout(d.conf.Reader()))
	if o == nil {
		if pod.Spec.Node != "" && time.Since(d.eventsRead) > slowStart {
			d.eventsRead = time.Now()
			status.Reason, _ = client.Warning(ctx, pod)
		} else if d.last.Worker != "" {
			status.Reason = d.last.Reason
		}
		return nil
	}
	status.Reason = o.reason
	if d.submitted == nil || !hopeless {
		return nil
	}
	status.State, status.Reason = protocol.DriverError, "its pod cannot start, and has been deleted: "+o.reason
	return client.Delete(ctx, api.Pods, pod.Metadata.Name, api.OwnGrace)
}

func statusOf(id string, pod *api.Pod) protocol.DriverStatus {
	s := protocol.DriverStatus{ID: id, State: protocol.DriverSubmitted, Worker: pod.Spec.Node, Host: cmp.Or(pod.Status.IP, pod.Status.NodeIP, pod.Spec.Node)}
	switch end := endingOf(pod, driverRole, false); {
	case end == nil && pod.Status.Phase == "Unknown":
		s.State = protocol.DriverUnknown
	case end == nil && hasStarted(pod):
		s.State = protocol.DriverRunning
		if port := pod.Port(pagePort); port != 0 {
			s.Page = "https://" + net.JoinHostPort(pod.Status.IP, strconv.Itoa(port))
		}
	case end == nil:
	case end.exitCode == 0: // the runner exits so only if the driver has finished
		s.State = protocol.DriverFinished
	case end.imposed && disruption(pod) == wasDeleted:
		s.State, s.Reason = protocol.DriverKilled, "its pod was deleted"
	case end.imposed || end.exitCode < 0:
		s.State, s.Reason = protocol.DriverError, end.reason
	default:
		s.State, s.Reason, s.ExitStatus = protocol.DriverFailed, end.reason, end.exitCode
	}
	return s
}

// Kill deletes the pod, and with it all that it owns, even if it has ended.
func (d *deployer) Kill(ctx context.Context, id string) (protocol.DriverStatus, error) {
	r := d.conf.Reader()
	grace := r.Duration(prefix+"appKillPodDeletionGracePeriod", api.OwnGrace, time.Second)
	client, pod, err := d.find(ctx, id)
	if err = cmp.Or(r.Err(), err); err == nil {
		d.last = statusOf(id, pod)
		err = client.Delete(ctx, api.Pods, pod.Metadata.Name, grace)
	}
	if err != nil {
		return d.last, final(err)
	}
	if folder, _ := uploadFolder(d.conf, pod.Metadata.Labels[appLabel]); folder != "" && vfs.Configure(d.conf) == nil {
		removeUploads(ctx, folder)
	}
	return d.last, nil
}
