package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/fleet"
	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
)

const (
	// reviewInterval is how often the allocator looks at the clock.
	reviewInterval = 250 * time.Millisecond
	// retryPause follows a request that has failed.
	retryPause = 2 * time.Second
	// slowStart is how long a pod may be on a node, and not running, before its events are read.
	slowStart = 10 * time.Second
	// reportTime is how long a node has to say that a pod which is to be kept has ended.
	reportTime = 10 * time.Second
	// closeTime bounds the clearing up. What is left then is for its owner to take along.
	closeTime = 30 * time.Second
)

// A policy is the properties that the allocator acts on.
type policy struct {
	overhead                float64
	batchSize, mostPending  int
	batchDelay              time.Duration
	startTimeout, killGrace time.Duration
	keepPods, watchSidecars bool
}

func readPolicy(c *conf.Conf) (policy, error) {
	r := c.Reader()
	p := policy{
		overhead:      r.Float(overheadKey, defaultOverhead),
		batchSize:     r.Int(prefix+"allocation.batch.size", 20),
		batchDelay:    r.Duration(prefix+"allocation.batch.delay", time.Second, time.Millisecond),
		mostPending:   min(r.Int(prefix+"allocation.maxPendingPods", math.MaxInt), r.Int(prefix+"allocation.maxPendingPodsPerRp", math.MaxInt)),
		startTimeout:  startTimeout(r),
		killGrace:     r.Duration(prefix+"dynamicAllocation.deleteGracePeriod", 5*time.Second, time.Millisecond),
		keepPods:      !r.Bool(deletePodsKey, true),
		watchSidecars: r.Bool(prefix+"executor.checkAllContainers", true),
	}
	if p.batchSize < 1 || p.mostPending < 1 {
		return p, fmt.Errorf("%sallocation.batch.size and .maxPendingPods must be at least 1", prefix)
	}
	return p, r.Err()
}

// An executorPod is the pod of one ticket, until it has been deleted or left for the user.
type executorPod struct {
	ticket   runner.Ticket
	name     string
	latest   *api.Pod  // nil until it is known to exist
	made     time.Time // by this process's clock
	patience patience
	stopped  time.Time // when the fleet was done with it
}

// An allocator is a [fleet.Provider]. One goroutine makes all its requests and owns its pods.
type allocator struct {
	policy
	conf       *conf.Conf
	client     *api.Client
	fleet      *fleet.Fleet
	anchor     *anchor
	plan       podPlan
	namePrefix string

	ctx           context.Context
	cancel        func()
	wake          chan struct{}
	closing, done chan struct{}

	mu      sync.Mutex
	lacking int
	stops   []string

	pods         map[string]*executorPod // by executor
	evicted      map[string]bool         // executors whose eviction has been told
	anyStarted   bool
	said         map[string]bool // reasons to wait, since a pod last started
	batchBegan   time.Time
	inBatch      int
	resumeMaking time.Time
	resumeEnding time.Time
	eventsRead   time.Time
}

func (a *allocator) AppID() string { return a.plan.appID }

func (a *allocator) Seek(lacking int) { a.order(func() { a.lacking = lacking }) }

func (a *allocator) Stop(executor string) { a.order(func() { a.stops = append(a.stops, executor) }) }

func (a *allocator) order(note func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	note()
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

func (a *allocator) start(pods api.PodList) {
	a.ctx, a.cancel = context.WithCancel(context.Background())
	a.closing, a.done = make(chan struct{}), make(chan struct{})
	changes := make(chan api.Change, 1024)
	go a.client.Watch(a.ctx, executorsOf(a.AppID()), pods, changes)
	go a.run(changes)
}

func (a *allocator) run(changes <-chan api.Change) {
	defer close(a.done)
	ticker := time.NewTicker(reviewInterval)
	defer ticker.Stop()
	for {
		select {
		case <-a.closing:
			return
		case change := <-changes:
			if a.hear(change); len(changes) > 0 {
				continue
			}
		case <-a.wake:
		case <-ticker.C:
		}
		a.mu.Lock()
		lacking, stops := a.lacking, a.stops
		a.stops = nil
		a.mu.Unlock()
		for _, executor := range stops {
			if p := a.pods[executor]; p != nil {
				p.stopped = time.Now()
			}
		}
		a.endPods()
		a.makePods(lacking)
		a.reviewPending()
	}
}

func (a *allocator) hear(change api.Change) {
	listed := map[string]bool{}
	for _, pod := range change.Pods {
		executor := pod.Metadata.Labels[executorLabel]
		a.noteEviction(executor, pod, change.Deleted)
		p := a.pods[executor]
		if p == nil && !change.Deleted && pod.Metadata.Deadline.IsZero() && !hasEnded(pod) {
			// A request whose answer was lost has made it after all.
			p = &executorPod{name: pod.Metadata.Name, stopped: time.Now()}
			p.ticket.Executor, a.pods[executor] = executor, p
		}
		if p != nil && p.name == pod.Metadata.Name {
			listed[executor] = true
			a.see(p, pod, change.Deleted)
		}
	}
	if !change.Listed {
		return
	}
	for executor, p := range a.pods {
		if p.latest == nil || listed[executor] {
			continue
		}
		// It may be newer than the list, and then the watch will bring it.
		if _, err := a.client.Pod(a.ctx, p.name); api.Is(err, api.NotFound) || err != nil && time.Since(p.made) > a.client.Timeout {
			a.see(p, p.latest, true)
		}
	}
}

// noteEviction passes on a node's reason, which it gives only when the executor has long retired.
func (a *allocator) noteEviction(executor string, pod *api.Pod, deleted bool) {
	if pod.Status.Reason == evicted && !a.evicted[executor] {
		a.evicted[executor] = true
		if reason := "the pod " + pod.Metadata.Name + " " + disruption(pod); exceededOwnLimit(pod) {
			a.fleet.Overran(executor, reason)
		} else {
			slog.Warn(reason)
		}
	}
	if deleted {
		delete(a.evicted, executor)
	}
}

// see tells the fleet what a pod's state means.
func (a *allocator) see(p *executorPod, pod *api.Pod, deleted bool) {
	if p.latest == nil {
		p.made, p.patience = time.Now(), patience{}
	}
	if hasStarted(pod) && (p.latest == nil || !hasStarted(p.latest)) {
		a.anyStarted = true
		clear(a.said)
	}
	p.latest = pod
	executor := p.ticket.Executor
	if end := endingOf(pod, executorRole, a.watchSidecars); end != nil {
		a.fleet.Ended(executor, end.reason, !end.imposed && end.exitCode != 0)
	} else if deleted {
		a.fleet.Ended(executor, "the pod "+p.name+" was deleted", false)
	} else if why := disruption(pod); why != "" && !pod.Metadata.Deadline.IsZero() {
		a.fleet.Retiring(executor, "the pod "+p.name+" "+why)
	}
	if deleted {
		delete(a.pods, executor)
	}
}

// endPods deletes those that the fleet is done with, unless they have ended and are to be kept.
func (a *allocator) endPods() {
	for executor, p := range a.pods {
		switch {
		case p.stopped.IsZero():
			continue
		case p.latest == nil || a.keepPods && hasEnded(p.latest):
		case a.keepPods && p.latest.Spec.Node != "" && time.Since(p.stopped) < reportTime, time.Now().Before(a.resumeEnding):
			continue
		default:
			if err := a.client.Delete(a.ctx, api.Pods, p.name, a.killGrace); err != nil {
				a.resumeEnding = time.Now().Add(retryPause)
				if a.isNews(err.Error()) {
					slog.Warn("cannot delete an executor's pod yet", "pod", p.name, "reason", err)
				}
				continue
			}
		}
		delete(a.pods, executor)
	}
}

// makePods makes as many as are wanted and the policy allows. One that is refused holds back the rest.
func (a *allocator) makePods(lacking int) {
	var next *executorPod
	pending := 0
	for _, p := range a.pods {
		if p.latest == nil {
			next = p
		} else if p.isPending() {
			pending++
		}
	}
	if time.Since(a.batchBegan) >= a.batchDelay {
		a.inBatch = 0
	}
	for ; a.inBatch < a.batchSize && pending < a.mostPending && time.Now().After(a.resumeMaking); next, pending = nil, pending+1 {
		if next == nil {
			if lacking == 0 {
				return
			}
			ticket, ok := a.fleet.Take()
			if !ok {
				return
			}
			next = &executorPod{ticket: ticket, name: a.podName(ticket.Executor)}
			a.pods[ticket.Executor] = next
		}
		if a.inBatch++; a.inBatch == 1 {
			a.batchBegan = time.Now()
		}
		if err := a.makePod(next); err != nil {
			a.resumeMaking = time.Now().Add(retryPause)
			a.meet(next, obstacleIn(err))
		}
	}
}

func (p *executorPod) isPending() bool {
	return p.latest != nil && p.stopped.IsZero() && !hasStarted(p.latest)
}

func (a *allocator) podName(executor string) string { return a.namePrefix + "-exec-" + executor }

func (a *allocator) podFor(t runner.Ticket, h holdings) (api.Object, error) {
	plan := a.plan
	plan.name, plan.executor, plan.secret, plan.orders = a.podName(t.Executor), t.Executor, h.secret, executorRunner.Value(t)
	if h.owner != nil && (h.owner.Kind == "Pod" || !a.keepPods) {
		plan.owner = h.owner
	}
	return plan.build(a.conf)
}

func (a *allocator) makePod(p *executorPod) error {
	object, err := a.podFor(p.ticket, a.anchor.holdings())
	if err != nil {
		return err
	}
	metadata, err := a.client.Create(a.ctx, api.Pods, object)
	if api.Is(err, api.AlreadyExists) { // by an earlier try, perhaps
		if pod, _ := a.client.Pod(a.ctx, p.name); pod != nil && pod.Metadata.Labels[appLabel] == a.AppID() {
			metadata, err = pod.Metadata, nil
		}
	}
	if err == nil {
		a.see(p, &api.Pod{Metadata: metadata}, false)
	}
	return err
}

// obstacleIn judges why a pod could not be made.
func obstacleIn(err error) *obstacle {
	o := &obstacle{refusedPod(executorRole, err).Error(), failing}
	if api.Passing(err) || quotaMayFree(err) {
		o.kind = noRoom
	}
	return o
}

// reviewPending looks for what keeps pods from starting.
func (a *allocator) reviewPending() {
	for _, p := range a.pods {
		if !p.isPending() {
			continue
		}
		o := obstacleTo(p.latest)
		if o == nil && p.latest.Spec.Node != "" && time.Since(p.made) > slowStart && time.Since(a.eventsRead) > slowStart {
			a.eventsRead = time.Now()
			if warning, _ := a.client.Warning(a.ctx, p.latest); warning != "" { // the right to read them is optional
				a.wait(warning)
			}
		}
		a.meet(p, o)
	}
}

// meet waits out an obstacle, or gives up the pod. If no pod has ever started, another would do no better.
func (a *allocator) meet(p *executorPod, o *obstacle) {
	if !p.patience.runsOut(o, a.startTimeout) {
		if o != nil {
			a.wait(o.reason)
		}
		return
	}
	reason := "the pod " + p.name + " cannot start: " + o.reason
	if !a.anyStarted {
		a.fleet.Failed(errors.New(reason))
	}
	a.fleet.Ended(p.ticket.Executor, reason, true)
}

func (a *allocator) wait(reason string) {
	if a.isNews(reason) {
		a.fleet.Waiting(reason)
	}
}

func (a *allocator) isNews(reason string) bool {
	defer func() { a.said[reason] = true }()
	return !a.said[reason]
}

// Close only warns of what it cannot delete, since the application's work is done.
func (a *allocator) Close(bool) error {
	defer a.cancel()
	defer time.AfterFunc(closeTime, a.cancel).Stop()
	close(a.closing)
	<-a.done // a pod that is being made must not be missed
	err := clearPods(a.ctx, a.client, executorsOf(a.AppID()), a.policy, func(*api.Pod) bool { return true })
	if err := errors.Join(err, a.anchor.release(a.ctx)); err != nil {
		slog.Warn("could not delete all that the application made in Kubernetes", "reason", err)
	}
	return nil
}
