// Package kubernetes runs executors, and drivers in cluster mode, as pods.
//
// A pod runs the image's iskra as a runner, which has the application's secret from a mounted Secret and all else
// from the driver. Whatever a driver makes has an owner, so that Kubernetes collects it if the driver cannot: the
// driver's own pod, or else a Job that expires. Start with connect, then allocator.go; cluster mode is in deployer.go.
package kubernetes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/fleet"
	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const (
	prefix = "spark.kubernetes."

	appIDKey        = "spark.app.id"
	namespaceKey    = prefix + "namespace"
	driverPodKey    = prefix + "driver.pod.name"
	driverMasterKey = prefix + "driver.master"
	inDriverKey     = prefix + "submitInDriver"
	overheadKey     = prefix + "memoryOverheadFactor"
	deletePodsKey   = prefix + "executor.deleteOnTermination"
	startTimeoutKey = "spark.iskra.kubernetes.startTimeout"
	leaseKey        = "spark.iskra.kubernetes.lease"

	defaultOverhead = 0.1
)

func init() {
	cluster.Register(cluster.Kind{
		Prefix: scheme, Addrs: addrs, Connect: connect, Deployer: newDeployer,
		WaitKey: prefix + "submission.waitAppCompletion", Waits: true,
	})
}

func addrs(c *conf.Conf) ([]string, error) {
	config, _, err := locate(c.Reader(), cluster.MasterURL(c), clientDriver)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	return []string{net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443"))}, nil
}

// dialAsDriver differs by mode: the submitter's way to the API server need not be a pod's.
func dialAsDriver(c *conf.Conf) (*api.Client, error) {
	if r := c.Reader(); r.Bool(inDriverKey, false) {
		return dial(c, r.String(driverMasterKey, ""), clusterDriver)
	}
	return dial(c, cluster.MasterURL(c), clientDriver)
}

func connect(ctx context.Context, c *conf.Conf, secret rpc.Secret, app cluster.Application, l cluster.Listener) (_ cluster.Manager, err error) {
	if err := refuseUnsupported(c.All()); err != nil {
		return nil, err
	}
	a := &allocator{conf: c, pods: map[string]*executorPod{}, evicted: map[string]bool{}, said: map[string]bool{}, wake: make(chan struct{}, 1)}
	if a.policy, err = readPolicy(c); err != nil {
		return nil, err
	}
	if a.client, err = dialAsDriver(c); err != nil {
		return nil, err
	}
	if a.fleet, err = fleet.New(c, secret, app, l, a.overhead); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			a.fleet.Abandon()
		}
	}()
	size := a.fleet.Size
	a.plan = podPlan{role: executorRole, appID: claimAppID(c), appName: app.Name, cores: size.Cores, memory: size.Memory + size.Overhead}
	if a.plan.template, err = readTemplate(ctx, c, executorRole); err != nil {
		return nil, err
	}
	a.namePrefix = c.Reader().String(prefix+"executor.podNamePrefix", namePrefix(app.Name, a.plan.appID))

	sample, err := a.podFor(runner.Ticket{Executor: "1"}, holdings{secret: executorSecret(a.plan.appID)})
	if err != nil {
		return nil, err
	}
	if host, _, _ := net.SplitHostPort(app.Driver); isLoopback(host) && field(sample, "spec")["hostNetwork"] != true {
		return nil, fmt.Errorf("pods cannot reach the driver at %s: set spark.driver.host to an address that they can, or use --deploy-mode cluster", host)
	}
	// A trial puts most refusals before the application starts, and before anything is made.
	if err := a.client.TryCreate(ctx, api.Pods, sample); err != nil && !api.Is(err, api.AlreadyExists) && !quotaMayFree(err) {
		return nil, refusedPod(executorRole, err)
	}
	pods, err := a.client.Pods(ctx, executorsOf(a.plan.appID))
	if err != nil {
		return nil, fmt.Errorf("cannot watch the executors: %w", err)
	}
	if a.anchor, err = dropAnchor(ctx, a.client, c, a.plan, secret, field(sample, "spec")); err != nil {
		return nil, err
	}
	a.start(pods)
	return a.fleet.Start(a), nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func refusedPod(role string, err error) error {
	if _, refused := errors.AsType[*api.Refusal](err); refused {
		return fmt.Errorf("the %s's pod was refused: %w", role, err)
	}
	return err
}

func newAppID() string {
	var random [16]byte
	rand.Read(random[:])
	return fmt.Sprintf("spark-%x", random)
}

// claimAppID gives the ID in the driver pod's label to the first application that runs there. Any other needs its own.
func claimAppID(c *conf.Conf) string {
	r, scratch := c.Reader(), os.Getenv(protocol.DriverScratchVariable)
	if id := r.String(appIDKey, ""); id != "" && r.Bool(inDriverKey, false) && scratch != "" && os.Mkdir(filepath.Join(scratch, id), 0o700) == nil {
		return id
	}
	return newAppID()
}

// namePrefix starts the names of an application's pods. It leaves them short enough to be host names.
func namePrefix(appName, appID string) string {
	return slug(appName, 32) + "-" + appID[max(0, len(appID)-16):]
}

func executorsOf(appID string) string {
	return roleLabel + "=" + executorRole + "," + appLabel + "=" + appID
}

// startTimeout is how long Kubernetes may go on failing to start a pod.
func startTimeout(r *conf.Reader) time.Duration {
	return r.Duration(startTimeoutKey, 2*time.Minute, time.Second)
}
