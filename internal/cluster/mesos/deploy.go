package mesos

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/fleet"
	"github.com/iskra-engine/iskra/internal/cluster/lease"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// Cluster mode needs no dispatcher. A driver is the one task of a framework of its own, whose ID
// is the driver's. The submitter starts it and gives its runner the program, by a lease. The
// runner then takes the framework over, and at the end leaves the outcome in its labels.
const driverTask = "driver"

type deployer struct {
	*settings
	properties *conf.Conf
	user       rpc.Secret
}

func newDeployer(c *conf.Conf, user rpc.Secret) (cluster.Deployer, error) {
	s, err := readSettings(c)
	return &deployer{s, c, user}, err
}

// A handover is what the runner of a driver is told, as the one argument of its assignment.
type handover struct {
	Spec      runner.Spec
	Framework frameworkInfo
}

// Submit returns once the driver has started.
func (d *deployer) Submit(ctx context.Context, driver cluster.Driver) (none protocol.DriverStatus, err error) {
	if driver.Supervise {
		return none, errors.New("--supervise is not supported on Mesos, where nothing outlives a driver's agent to start it again")
	}
	r := d.properties.Reader()
	overhead := r.Bytes(prefix+"driver.memoryOverhead", fleet.Overhead(r, "driver", driver.Memory, overheadFactor), mebibyte)
	host := r.String("spark.driver.host", os.Getenv("SPARK_LOCAL_IP"))
	app := cluster.Application{Binary: driver.Program.Here, Files: driver.Files, BindHost: r.String("spark.driver.bindAddress", ""), LeasePort: r.Int(cluster.LeasePortKey, 0)}
	if host == "" {
		host, err = hostTowards(d.properties)
	}
	if err := cmp.Or(r.Err(), err); err != nil {
		return none, err
	}
	info := d.info
	info.Name = driver.Name + " (driver)"
	f, err := d.masters.register(ctx, info)
	if err != nil {
		return none, err
	}
	p := &placement{
		deployer: d, framework: f, name: info.Name, secret: rpc.NewSecret(), outcome: make(chan error, 1),
		need:     need{int64(driver.Cores), (driver.Memory + overhead + mebibyte - 1) / mebibyte, d.driverConstraints},
		shortage: shortage{role: info.Roles[0], explain: func(reason string) { slog.Warn("waiting for a place for the driver: " + reason) }},
	}
	app.Driver, app.Args = net.JoinHostPort(host, "0"), []string{d.handover(f.info, driver)}
	p.port, err = lease.Open(app, p.secret, rpc.DefaultTimeout)
	if err == nil {
		defer p.port.Close()
		p.port.Serve(p)
	}
	if f.start(p); err == nil {
		err = p.await(ctx)
	}
	if err != nil {
		return none, errors.Join(err, f.tearDown())
	}
	return d.Status(ctx, f.info.ID.Value)
}

func (d *deployer) handover(info frameworkInfo, driver cluster.Driver) string {
	h := handover{runner.NewSpec(info.ID.Value, driver, d.user), info}
	h.Spec.Env, h.Spec.Properties = d.driverEnv, maps.Clone(driver.Properties)
	for key, value := range map[string]string{"principal": d.masters.principal, "secret": d.masters.password} {
		if value != "" { // it may have come from a file or a variable of this machine's
			h.Spec.Properties[prefix+key] = value
		}
	}
	encoded, _ := json.Marshal(h)
	return string(encoded)
}

// A placement is the scheduler and the [lease.Holder] that get one driver started.
type placement struct {
	*deployer
	framework *framework
	port      *lease.Port
	name      string
	secret    rpc.Secret
	need      need
	shortage  shortage
	launched  bool // belongs to the framework's goroutine
	admit     sync.Once
	outcome   chan error
}

func (p *placement) await(ctx context.Context) error {
	select {
	case err := <-p.outcome:
		return err
	case <-ctx.Done():
		return errors.New("interrupted before the driver had started")
	}
}

func (p *placement) settle(err error) {
	select {
	case p.outcome <- err:
	default:
	}
}

func (p *placement) wantsOffers() bool {
	if p.launched || p.port == nil {
		p.shortage.end()
		return false
	}
	p.shortage.begin()
	return true
}

func (p *placement) use(o *offer) ([]task, time.Duration) {
	if unmet := p.need.unmet(o); unmet != "" || !p.wantsOffers() {
		p.shortage.note(unmet)
		return nil, p.refuse
	}
	ticket := runner.Ticket{App: p.framework.info.ID.Value, Executor: driverTask, Lease: p.port.Addr}
	t := p.newTask(o, driverRole, ticket, p.secret, p.need.cores, p.need.megabytes)
	t.Name, t.Labels, p.launched = p.name, p.driverLabels, true
	return []task{t}, p.refuse
}

func (p *placement) ended(s status) {
	if s.Reason == "REASON_INVALID_OFFERS" { // it was rescinded meanwhile
		p.launched = false
		return
	}
	p.settle(fmt.Errorf("the driver did not start (its agent must be able to reach this machine at %s): %s", p.port.Addr, s))
}

func (p *placement) refused(err error) { p.settle(err) }

// Admit leaves the framework first, so that this process cannot take it back from the runner.
func (p *placement) Admit(protocol.Grant) (_ string, err error) {
	err = errors.New("the driver has been started already")
	p.admit.Do(func() {
		p.framework.leave()
		err = nil
	})
	return driverTask, err
}

func (p *placement) Ready(string)            { p.settle(nil) }
func (p *placement) Retiring(string, string) {}

func (p *placement) Ended(_ string, end protocol.Ended, _ bool) {
	p.settle(errors.New("the driver did not start: " + end.Reason))
}
