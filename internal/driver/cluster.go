package driver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	_ "github.com/iskra-engine/iskra/internal/cluster/standalone" // the one manager that every application has
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/rpc"
	"github.com/iskra-engine/iskra/internal/sched"
	"github.com/iskra-engine/iskra/internal/shuffle"
)

// clustered is the backend whose executors come from a cluster manager.
type clustered struct {
	driver   *Driver
	manager  cluster.Manager
	listener net.Listener
	blocks   *shuffle.Server
	peerAddr string        // of blocks, as executors reach it
	joined   chan struct{} // signalled when an executor joins
	settle   sync.Once
	absence  *time.Timer // runs while there is no executor and the user has not heard why

	// Guarded by the driver's lock.
	lastID job.ExecutorID
	byName map[string]*member
	doomed map[string]bool // told to retire before they had joined
	wanted bool            // false while dynamic allocation asks for no executor
}

func startCluster(d *Driver, properties *conf.Conf) (err error) {
	s := d.settings
	secret := rpc.NewSecret()
	if s.manager.SharesSecret {
		if secret, err = rpc.LoadSecret(); err != nil {
			return err
		}
	}
	app := s.app
	if app.Binary, err = os.Executable(); err != nil {
		return err
	}
	app.Args = os.Args[1:]
	bind, host := d.Hosts()
	app.BindHost, app.Page = bind, d.WebURL()

	c := &clustered{driver: d, joined: make(chan struct{}, 1), byName: map[string]*member{}, doomed: map[string]bool{}}
	c.wanted = app.Executors == nil || *app.Executors > 0
	if c.listener, err = rpc.Listen(net.JoinHostPort(bind, strconv.Itoa(s.driverPort)), secret); err != nil {
		return fmt.Errorf("the driver cannot listen (see spark.driver.host and spark.driver.port): %w", err)
	}
	blocks, err := rpc.Listen(net.JoinHostPort(bind, strconv.Itoa(s.blockPort)), secret)
	if err != nil {
		c.listener.Close()
		return fmt.Errorf("the driver cannot listen (see spark.driver.blockManager.port): %w", err)
	}
	c.blocks = shuffle.Serve(blocks, d.store)
	c.peerAddr, app.Driver = advertised(host, blocks), advertised(host, c.listener)

	d.backend = c
	c.absence = time.AfterFunc(absenceWait, c.explainAbsence)
	c.absence.Stop() // until the manager has taken the application, which may wait in a queue
	d.mu.Lock()      // keeps the manager's first news behind the application's start
	defer d.mu.Unlock()
	if c.manager, err = s.manager.Connect(context.Background(), properties, secret, app, c); err != nil {
		c.listener.Close()
		c.blocks.Close()
		return err
	}
	d.announce(c.appID())
	c.watchAbsence()
	go c.accept()
	return nil
}

func advertised(host string, l net.Listener) string {
	_, port, _ := net.SplitHostPort(l.Addr().String())
	return net.JoinHostPort(host, port)
}

func (c *clustered) appID() string { return c.manager.AppID() }

// parallelism is the number of cores. The executors of a new application
// arrive close together, so the first call waits for a lull.
func (c *clustered) parallelism() int {
	c.settle.Do(func() {
		if initial := c.driver.settings.app.Executors; initial != nil && *initial == 0 {
			return
		}
		for wait := 3 * time.Second; ; wait = 100 * time.Millisecond {
			select {
			case <-c.joined:
			case <-time.After(wait):
				return
			}
		}
	})
	c.driver.mu.Lock()
	defer c.driver.mu.Unlock()
	cores := 0
	for _, m := range c.byName {
		cores += m.remote.Cores
	}
	return max(cores, 2)
}

func (c *clustered) close(succeeded bool) error {
	err := c.manager.Close(succeeded)
	c.listener.Close()
	c.blocks.Close()
	c.driver.mu.Lock()
	defer c.driver.mu.Unlock()
	for _, m := range c.byName {
		c.remove(m, "the application has stopped", false)
	}
	c.absence.Stop()
	return err
}

// ExecutorEnded implements [cluster.Listener].
func (c *clustered) ExecutorEnded(name, reason string, blameApp bool) {
	c.driver.mu.Lock()
	defer c.driver.mu.Unlock()
	delete(c.doomed, name)
	if m := c.byName[name]; m != nil {
		c.remove(m, reason, blameApp)
	}
}

// ExecutorRetiring implements [cluster.Listener].
func (c *clustered) ExecutorRetiring(name, reason string) {
	c.driver.mu.Lock()
	defer c.driver.mu.Unlock()
	if m := c.byName[name]; m != nil {
		slog.Warn("an executor is retiring; others take over its data", "executor", m.id, "host", m.remote.Host, "reason", reason)
		c.driver.step(sched.ExecutorRetiring{ID: m.id, Reason: reason})
		return
	}
	c.doomed[name] = true
	c.manager.Kill(name)
}

func (c *clustered) request(r sched.RequestExecutors) {
	if placer, ok := c.manager.(cluster.Placer); ok {
		placer.Prefer(r.Hosts)
	}
	c.manager.Request(r.Total)
	if c.wanted != (r.Total > 0) {
		c.wanted = r.Total > 0
		c.watchAbsence()
	}
}

// watchAbsence starts or stops the wait for a first executor. It needs the driver's lock.
func (c *clustered) watchAbsence() {
	if c.wanted && len(c.byName) == 0 && c.driver.failure == nil {
		c.absence.Reset(absenceWait)
	} else {
		c.absence.Stop()
	}
}

// Waiting implements [cluster.Listener].
func (c *clustered) Waiting(reason string) {
	c.absence.Stop()
	slog.Warn("waiting for executors: " + reason)
	c.driver.Publish(event.ExecutorsAwaited{Time: time.Now(), Reason: reason})
}

// absenceWait is longer than a cluster manager takes to say why it grants nothing.
const absenceWait = 10 * time.Second

// explainAbsence covers what a manager cannot see: it has started executors, but
// they are stuck on their way to the driver.
func (c *clustered) explainAbsence() {
	c.Waiting(fmt.Sprintf("none has joined in %v; each fetches this program and runs it up to rdd.Main, "+
		"so see the executors' logs and what the program does before that call", absenceWait))
}

// Failed implements [cluster.Listener].
func (c *clustered) Failed(err error) {
	d := c.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	if !errors.Is(d.failure, ErrStopped) {
		d.failure = err
		d.cancelAll(err)
	}
}
