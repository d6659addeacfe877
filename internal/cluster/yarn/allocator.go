package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/hadooprpc"
)

const (
	managerTokenKind = "YARN_AM_RM_TOKEN"
	nodeProtocol     = "org.apache.hadoop.yarn.api.ContainerManagementProtocolPB"
)

// An allocator is the shell around a ledger: it has an application master's connections to YARN and to its driver.
type allocator struct {
	brief
	host     string
	signpost *signpost
	rm       *hadooprpc.Client // for one goroutine at a time
	wake     chan struct{}
	launches chan struct{} // has an element for each that is under way

	mu      sync.Mutex
	ledger  *ledger
	largest size
	driver  *driverLink
	tokens  []hadooprpc.Token // for executors
}

func newAllocator(b brief, host string, tokens []hadooprpc.Token) (_ *allocator, err error) {
	a := &allocator{brief: b, host: host, wake: make(chan struct{}, 1), launches: make(chan struct{}, b.Pace.Launches), ledger: newLedger(b.Racks)}
	if a.rm, err = b.Site.resourceManagerClient(schedulerService); err != nil {
		return nil, err
	}
	for _, t := range tokens {
		if t.Kind == managerTokenKind {
			a.rm.Login.Token = &t
		} else {
			a.tokens = append(a.tokens, t)
		}
	}
	a.signpost, err = openSignpost(host)
	return a, err
}

func (a *allocator) register(ctx context.Context) error {
	answer, err := a.rm.Call(ctx, "registerApplicationMaster", message{}.Text(1, a.host).Number(2, 0).Text(3, a.signpost.url))
	if hadooprpc.IsException(err, "InvalidApplicationMasterRequestException") && strings.Contains(err.Error(), "already registered") {
		err = nil // the answer to the first try was lost
	}
	if err != nil {
		return fmt.Errorf("registering with YARN's resource manager: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ledger.restart(); answer != nil {
		a.largest = sizeIn(answer.Get(1))
	}
	return nil
}

// call registers again with a resource manager that has taken over, and then makes the request anew.
func (a *allocator) call(ctx context.Context, method string, request func() message) (message, error) {
	for {
		answer, err := a.rm.Call(ctx, method, request())
		if !hadooprpc.IsException(err, "ApplicationMasterNotRegisteredException") {
			return answer, err
		}
		slog.Info("registering with the resource manager that has taken over")
		if err := a.register(ctx); err != nil {
			return nil, err
		}
	}
}

// beat keeps the ledger in step with YARN, until it is told to rest or YARN has no more use for this attempt.
// Resting lets a call finish, so that none is still on its way when the application is unregistered.
func (a *allocator) beat(ctx context.Context, rest <-chan struct{}) error {
	eager, steady := time.Duration(a.Pace.EagerMillis)*time.Millisecond, time.Duration(a.Pace.SteadyMillis)*time.Millisecond
	for pause := eager; ; {
		answer, err := a.call(ctx, "allocate", func() message {
			a.mu.Lock()
			defer a.mu.Unlock()
			return a.ledger.request()
		})
		if err != nil && !isBadRequest(err) {
			return fmt.Errorf("YARN's resource manager: %w", err)
		}
		if rolled := answer.Get(12); rolled != nil {
			a.rm.Login.Token = new(hadooprpc.TokenIn(rolled))
		}
		if awaited := a.absorb(answer, err); !awaited {
			pause = steady
		}
		select {
		case <-rest:
			return nil
		case <-a.wake:
			pause = eager
		case <-time.After(min(pause, steady)):
			pause = min(pause+pause/2, steady)
		}
	}
}

func isBadRequest(err error) bool {
	return slices.ContainsFunc([]string{"InvalidResourceRequestException", "InvalidLabelResourceRequestException", "InvalidResourceBlacklistRequestException"},
		func(class string) bool { return hadooprpc.IsException(err, class) })
}

// absorb reports whether more is expected soon.
func (a *allocator) absorb(answer message, refusal error) (awaited bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if refusal != nil {
		a.ledger.refused()
		a.driver.send(news{Failed: "YARN refuses the executors' containers: " + refusal.Error()})
		return false
	}
	for _, n := range a.ledger.absorb(answer, time.Now()) {
		if n.Ended != nil {
			slog.Info(n.Ended.Reason)
		}
		a.driver.send(n)
	}
	if a.ledger.stale {
		a.rouse()
	}
	return a.ledger.lacking() > 0
}

func (a *allocator) rouse() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

// serve carries out a driver's orders, and returns its outcome or why it has none. Its containers are then released.
func (a *allocator) serve(ctx context.Context, l *driverLink) (outcome, error) {
	a.mu.Lock()
	busy := a.driver != nil
	if !busy {
		a.driver = l
	}
	a.mu.Unlock()
	if busy {
		const reason = "an application in YARN's cluster mode can have only one context at a time"
		l.send(news{Failed: reason})
		return outcome{}, errors.New(reason)
	}
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.driver = nil
		a.ledger.enrol(nil)
		a.rouse()
	}()
	defer context.AfterFunc(ctx, func() { l.Close() })()
	for {
		o, err := l.receive()
		if err != nil {
			return outcome{}, err
		} else if o.Finish != nil {
			return *o.Finish, nil
		}
		a.carryOut(ctx, o)
	}
}

func (a *allocator) carryOut(ctx context.Context, o order) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case o.Enrol != nil:
		if err := o.Enrol.Executor.fit(cmp.Or(a.largest, o.Enrol.Executor.size)); err != nil {
			a.driver.send(news{Failed: err.Error()})
			return
		}
		a.ledger.enrol(o.Enrol)
		a.signpost.pointTo(o.Enrol.Page)
	case a.ledger.driver == nil:
		return
	case o.Want != nil:
		a.ledger.setWant(*o.Want, time.Now())
	case o.Release != "":
		a.ledger.release(o.Release)
	case o.Start != nil:
		if c := a.ledger.held[o.Start.Container]; c != nil {
			go a.launch(ctx, *c, a.ledger.nodeKeys[c.node], a.executorLaunch(*c, o.Start.Ticket))
		}
		return
	case o.Tokens != nil:
		a.tokens = o.Tokens
		return
	}
	a.rouse()
}

// executorLaunch needs the lock.
func (a *allocator) executorLaunch(c container, t runner.Ticket) launchContext {
	scheme, driver := "http", a.ledger.driver
	if a.Site["yarn.http.policy"] == "HTTPS_ONLY" {
		scheme = "https"
	}
	logs := fmt.Sprintf("%s://%s/node/containerlogs/%s/%s", scheme, c.web, c.name, url.PathEscape(a.User))
	env := map[string]string{runner.Variable: executorRole.Value(assignment{t, logs}), cluster.PlacedFilesVariable: a.placed()}
	maps.Copy(env, driver.Env)
	return launchContext{resources: a.Resources, credentials: credentials(a.tokens, driver.Secret), env: env, access: a.Access}
}

// launch has a node manager start a container, or else gives that back.
func (a *allocator) launch(ctx context.Context, c container, nodeKey message, l launchContext) {
	a.launches <- struct{}{}
	err := a.startContainer(ctx, c, nodeKey, l)
	if <-a.launches; err == nil {
		slog.Info("started an executor", "container", c.name, "host", c.host)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ledger.held[c.name] != nil {
		// That exception is for a container which the former resource manager granted.
		blame := !hadooprpc.IsException(err, "InvalidContainerException")
		a.driver.send(news{Ended: &fate{c.name, fmt.Sprintf("the node manager %s did not start %s: %v", c.node, c.name, err), blame}})
		a.ledger.release(c.name)
		a.rouse()
	}
}

func (a *allocator) startContainer(ctx context.Context, c container, nodeKey message, l launchContext) error {
	node, err := a.Site.rpcClient(nodeProtocol, []string{c.node}, "yarn.client.nodemanager-connect.max-wait-ms", 30*time.Second)
	if err != nil {
		return err
	}
	defer node.Close()
	node.Login.Token = new(hadooprpc.TokenIn(nodeKey))
	answer, err := node.Call(ctx, "startContainers", message{}.Bytes(1, message{}.Bytes(1, l.encode()).Bytes(2, c.token)))
	if failure := answer.Get(3).Get(2); failure != nil {
		return hadooprpc.NewException(string(failure.Get(3)), string(failure.Get(1)))
	}
	return err
}

// unregister returns once the resource manager has saved the outcome, so that it starts no other attempt.
func (a *allocator) unregister(ctx context.Context, o outcome) error {
	diagnostics := strings.ToValidUTF8(o.Diagnostics[:min(len(o.Diagnostics), a.DiagnosticsBytes)], "")
	request := message{}.Text(1, diagnostics).Bytes(2, []byte(a.History)).Number(3, uint64(o.Status))
	for {
		answer, err := a.call(ctx, "finishApplicationMaster", func() message { return request })
		if err != nil {
			return fmt.Errorf("telling YARN how the application ended: %w", err)
		} else if answer.Uint(1) != 0 {
			return nil
		} else if err := sleep(ctx, pollPause/10); err != nil {
			return err
		}
	}
}
