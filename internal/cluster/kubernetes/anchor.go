package kubernetes

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const (
	// secretFile is the entry of the executors' Secret.
	secretFile = "secret"

	defaultLease = 5 * time.Minute
	leastLease   = 10 * time.Second
	// renewals is how many times a lease is renewed in its span, so that nearly all of it is left to ride out an outage.
	renewals = 10
)

// An anchor is what executors hang from: their owner, and the Secret that it owns too.
//
// A driver outside the cluster has no pod to be the owner. It makes a Job that runs no pods, and keeps putting off
// that Job's deadline. Once it stops, even by a power cut, Kubernetes fails the Job, deletes it, and collects the rest.
type anchor struct {
	client   *api.Client
	plan     podPlan
	secret   rpc.Secret
	lease    time.Duration
	podSpec  api.Object // for the Job, which is then as acceptable to the cluster's policies as an executor
	stop     func()
	renewing sync.WaitGroup

	jobs    int // made so far
	jobMade time.Time

	mu   sync.Mutex
	held holdings
}

type holdings struct {
	owner  *api.Owner // nil if the driver may not make a Job
	secret string
}

func (a *anchor) holdings() holdings {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.held
}

func executorSecret(appID string) string { return appID + "-executors" }

func dropAnchor(ctx context.Context, client *api.Client, c *conf.Conf, plan podPlan, secret rpc.Secret, podSpec api.Object) (*anchor, error) {
	r := c.Reader()
	a := &anchor{client: client, plan: plan, secret: secret, lease: r.Duration(leaseKey, defaultLease, time.Second), podSpec: podSpec, stop: func() {}}
	if r.Err() != nil {
		return nil, r.Err()
	} else if a.lease < leastLease {
		return nil, fmt.Errorf("%s must be at least %v", leaseKey, leastLease)
	}
	pod, err := ownPod(ctx, client, r.String(driverPodKey, ""))
	if err != nil {
		return nil, err
	}
	if pod != nil {
		if restart := lastRestart(pod); !restart.IsZero() {
			p, _ := readPolicy(c)
			if err := clearAfter(ctx, client, pod, restart, p); err != nil {
				slog.Warn("could not delete what an earlier driver in this pod left", "reason", err)
			}
		}
		return a, a.hold(ctx, ownerOf("v1", "Pod", pod.Metadata), executorSecret(plan.appID))
	}

	job, refusal := a.makeJob(ctx)
	if refusal != nil && api.Passing(refusal) {
		return nil, refusal
	}
	if err := a.hold(ctx, job, executorSecret(plan.appID)); err != nil {
		return nil, err
	}
	if job == nil {
		slog.Warn("if this driver is killed, its executors will end but their pods and Secret will not be deleted", "reason", refusal)
		return a, nil
	}
	ctx, a.stop = context.WithCancel(context.Background())
	a.renewing.Go(func() { a.renew(ctx) })
	return a, nil
}

// ownPod returns the pod of a name, or else the one that this process is in, if that is among the client's. It may be nil.
func ownPod(ctx context.Context, client *api.Client, name string) (*api.Pod, error) {
	if name != "" {
		pod, err := client.Pod(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", driverPodKey, err)
		}
		return pod, nil
	}
	host, _ := os.Hostname()
	if host == "" || ownNamespace() != client.Namespace {
		return nil, nil
	}
	pod, err := client.Pod(ctx, host)
	if api.Is(err, api.NotFound) || err == nil && pod.Status.IP != "" && !isOwnAddress(pod.Status.IP) {
		return nil, nil
	}
	return pod, err
}

func isOwnAddress(ip string) bool {
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(addr net.Addr) bool {
		network, ok := addr.(*net.IPNet)
		return ok && network.IP.Equal(net.ParseIP(ip))
	})
}

func ownerOf(version, kind string, m api.Metadata) *api.Owner {
	// A Job would count a pod that it controlled as one too many.
	return &api.Owner{APIVersion: version, Kind: kind, Name: m.Name, UID: m.UID, Controller: kind == "Pod"}
}

func (a *anchor) makeJob(ctx context.Context) (*api.Owner, error) {
	a.jobs++
	a.jobMade = time.Now()
	made, err := a.client.Create(ctx, api.Jobs, api.Object{
		"metadata": api.Object{
			"name":   a.plan.appID + "-lease-" + strconv.Itoa(a.jobs),
			"labels": api.Object{appLabel: a.plan.appID, nameLabel: slug(a.plan.appName, longestLabel)},
		},
		"spec": api.Object{
			"parallelism": 0, "completions": 1, "activeDeadlineSeconds": a.deadline(), "ttlSecondsAfterFinished": 0,
			"template": api.Object{"spec": a.podSpec},
		},
	})
	if err != nil {
		return nil, err
	}
	return ownerOf("batch/v1", "Job", made), nil
}

// deadline is a lease from now, in seconds since the Job began. The monotonic clock stands still while a laptop sleeps.
func (a *anchor) deadline() int64 {
	age := max(time.Since(a.jobMade), time.Since(a.jobMade.Round(0)))
	return int64((age + a.lease) / time.Second)
}

// hold makes the Secret. If it cannot, the owner goes too, unless that is a pod.
func (a *anchor) hold(ctx context.Context, owner *api.Owner, name string) error {
	encoded, err := json.Marshal(a.secret)
	if err != nil {
		return err
	}
	h := holdings{owner, name}
	if err := makeSecret(ctx, a.client, name, a.plan.appID, owner, map[string][]byte{secretFile: encoded}); err != nil {
		a.delete(ctx, h)
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held = h
	return nil
}

func makeSecret(ctx context.Context, client *api.Client, name, appID string, owner *api.Owner, files map[string][]byte) error {
	metadata := api.Object{"name": name, "labels": api.Object{appLabel: appID}}
	if owner != nil {
		add(metadata, "ownerReferences", owner)
	}
	if _, err := client.Create(ctx, api.Secrets, api.Object{"metadata": metadata, "immutable": true, "data": files}); err != nil {
		return fmt.Errorf("making the application's Secret: %w", err)
	}
	return nil
}

// renew starts afresh if the Job has gone, as it has when the driver was frozen or cut off for too long.
func (a *anchor) renew(ctx context.Context) {
	for pause, warned := a.lease/renewals, false; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		err := a.client.Patch(ctx, api.Jobs, a.holdings().owner.Name, api.Object{"spec": api.Object{"activeDeadlineSeconds": a.deadline()}})
		if api.Is(err, api.NotFound) {
			var job *api.Owner
			if job, err = a.makeJob(ctx); err == nil {
				slog.Warn("the driver's lease has run out or been deleted, and its executors with it; taking another", "job", job.Name)
				err = a.hold(ctx, job, executorSecret(job.Name))
			}
		}
		if err != nil && !warned && ctx.Err() == nil {
			slog.Warn("cannot renew the driver's lease; trying again", "reason", err)
		}
		if pause, warned = a.lease/renewals, err != nil; err != nil {
			pause = min(pause, retryPause)
		}
	}
}

func (a *anchor) release(ctx context.Context) error {
	a.stop()
	a.renewing.Wait()
	return a.delete(ctx, a.holdings())
}

func (a *anchor) delete(ctx context.Context, h holdings) error {
	err := a.client.Delete(ctx, api.Secrets, h.secret, api.OwnGrace)
	if h.owner != nil && h.owner.Kind == "Job" {
		err = errors.Join(err, a.client.Delete(ctx, api.Jobs, h.owner.Name, api.OwnGrace))
	}
	return err
}
