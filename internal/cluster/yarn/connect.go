package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/fleet"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// masterPortKey is the port at which a driver in client mode awaits its application master.
const masterPortKey = "spark.iskra.yarn.driverPort"

// In these variables an application master tells the driver that is its child where it listens, and what it has staged.
const masterVariable, stagingVariable = "ISKRA_YARN_MASTER", "ISKRA_YARN_STAGING"

// connect returns once there is an application master, as Spark does.
func connect(ctx context.Context, c *conf.Conf, secret rpc.Secret, app cluster.Application, l cluster.Listener) (cluster.Manager, error) {
	s, err := readSettings(c)
	if err != nil {
		return nil, err
	}
	env, err := runtimeVariables(app.Env)
	if err != nil {
		return nil, err
	}
	f, err := fleet.New(s.properties, secret, app, l, overheadFactor)
	if err != nil {
		return nil, err
	}
	p := &provider{
		settings: s, fleet: f, executors: map[string]string{}, containers: map[string]string{}, done: make(chan struct{}),
		enrolment: enrolment{Executor: executorDemand(f.Size), Label: s.executorLabel, Excluded: s.excluded, Env: env, Secret: secret, Page: app.Page},
	}
	var first *masterLink
	if address := os.Getenv(masterVariable); address != "" {
		first, err = p.joinParent(ctx, address)
	} else {
		first, err = p.submit(ctx, app)
	}
	if err != nil {
		f.Abandon()
		return nil, err
	}
	if app.Page == "" && s.trackByHistory {
		p.enrolment.Page = s.historyOf(p.id)
	}
	ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	manager := f.Start(p)
	p.enrol(first)
	go p.follow(ctx, first)
	if s.site.kerberized() && s.site[keytabKey] != "" {
		go p.refreshTokens(ctx)
	}
	return manager, nil
}

func (p *provider) joinParent(ctx context.Context, address string) (_ *masterLink, err error) {
	if p.id, err = parseApplicationID(os.Getenv(protocol.DriverIDVariable)); err != nil {
		return nil, err
	}
	p.staging = os.Getenv(stagingVariable)
	secret, err := rpc.LoadSecret()
	if err != nil {
		return nil, err
	}
	conn, err := rpc.Dial(ctx, address, secret)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the application master: %w", err)
	}
	return newLink[order, news](conn), nil
}

// submit starts an application in client mode.
func (p *provider) submit(ctx context.Context, app cluster.Application) (*masterLink, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("in client mode YARN's containers run the driver's own binary, which is not for Linux; use --deploy-mode cluster")
	}
	master, err := p.demandFor("the application master", "yarn.am", 512*mebibyte)
	if err != nil {
		return nil, err
	}
	rm, err := dialResourceManager(p.site)
	if err != nil {
		return nil, err
	}
	defer rm.Close()
	sub, err := newSubmission(ctx, p.settings, rm, master, p.enrolment.Executor)
	if err != nil {
		return nil, err
	}
	sub.name, sub.binary, sub.secret = app.Name, app.Binary, p.enrolment.Secret
	p.id, p.client = sub.id, &reception{submission: sub, masters: make(chan net.Conn)}
	if sub.brief.Driver, err = p.client.listen(app); err != nil {
		return nil, err
	}
	r, err := sub.send(ctx)
	if err != nil {
		p.client.close()
		return nil, err
	}
	p.staging = sub.brief.Staging
	slog.Info("submitted to YARN", "application", r.id.String(), "queue", r.queue, "tracking", r.trackingURL)
	first, err := p.client.awaitMaster(ctx, func(reason string) { slog.Warn("waiting for YARN to start the application master: " + reason) })
	if err != nil {
		p.client.close()
		sub.abort("its driver has given up")
	}
	return first, err
}

// A reception is what a driver has only in client mode: a port at which each attempt's application master calls.
// So one that starts after the driver has died finds that out at once.
type reception struct {
	*submission
	masters chan net.Conn
	close   func()
}

// listen returns the port's address.
func (c *reception) listen(app cluster.Application) (string, error) {
	r := c.properties.Reader()
	host, _, _ := net.SplitHostPort(app.Driver)
	listener, err := rpc.Listen(net.JoinHostPort(cmp.Or(app.BindHost, host), strconv.Itoa(r.Int(masterPortKey, 0))), c.secret)
	if err != nil {
		return "", fmt.Errorf("the driver cannot listen (see %s): %w", masterPortKey, err)
	}
	open, stop := context.WithCancel(context.Background())
	c.close = func() {
		stop()
		listener.Close()
	}
	if r.Err() != nil {
		c.close()
		return "", r.Err()
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			select {
			case c.masters <- conn:
			case <-open.Done():
				conn.Close()
			}
		}
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return net.JoinHostPort(host, port), nil
}

// awaitMaster returns the link of the next attempt, or why there will be none.
func (c *reception) awaitMaster(ctx context.Context, waiting func(reason string)) (*masterLink, error) {
	defer c.rm.Close()
	for pause, told := pollPause, ""; ; pause = min(pause*3/2, time.Second) {
		select {
		case conn := <-c.masters:
			return newLink[order, news](conn), nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
		}
		r, err := c.rm.report(ctx, c.id)
		if err != nil {
			return nil, err
		} else if r.ended() {
			return nil, r.failure()
		} else if reason := r.holdUp(); reason != told && reason != "" {
			told = reason
			waiting(reason)
		}
	}
}
