// Package standalone is the driver's side of a standalone cluster. The daemons
// are in the master and worker packages, which applications do not link.
//
// The master only decides which worker gives how much to which application.
// The worker then opens a lease to the driver, which names the executor, sends
// its files and hears how it ended. So executors outlive the master but never
// their driver, and no executor's name is used twice.
//
// Start with Connect, then package lease. Package protocol lists the messages.
package standalone

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/lease"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const (
	registerTimeout = 5 * time.Second
	reconnectPause  = 250 * time.Millisecond
	// replyTime bounds the wait for the master to confirm a Close.
	replyTime = time.Second
)

func init() {
	cluster.Register(cluster.Kind{
		Prefix: "spark://", SharesSecret: true, WaitKey: "spark.standalone.submit.waitAppCompletion",
		Addrs: func(c *conf.Conf) ([]string, error) { return protocol.MasterAddrs(cluster.MasterURL(c)) },
		Connect: func(ctx context.Context, c *conf.Conf, s rpc.Secret, app cluster.Application, l cluster.Listener) (cluster.Manager, error) {
			return Connect(ctx, cluster.MasterURL(c), s, app, l)
		},
	})
}

// patience holds the waits that tests shorten.
type patience struct {
	link     time.Duration // for a silent daemon
	stranded time.Duration // with neither a master nor an executor
}

// Connect registers app with the leader of the masters at masterURL,
// spark://HOST:PORT[,HOST:PORT...]. It fails if none can be reached now; a leader
// that is lost later is sought again. The context bounds only the registration.
func Connect(ctx context.Context, masterURL string, s rpc.Secret, app cluster.Application, l cluster.Listener) (cluster.Manager, error) {
	return connect(ctx, masterURL, s, app, l, patience{link: rpc.DefaultTimeout, stranded: 30 * time.Second})
}

type manager struct {
	masterURL   string
	masterAddrs []string
	secret      rpc.Secret
	patience    patience
	request     protocol.RegisterApp // fixed once registered, but for Executors, which needs mu
	leases      *lease.Port
	named       atomic.Int64 // how many executors have been

	reports chan func(cluster.Listener)
	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	running sync.WaitGroup

	closeOnce  sync.Once
	masterDone chan struct{} // closed when followMaster returns

	mu      sync.Mutex
	master  *protocol.Conn // nil while it is lost
	closing bool
}

func connect(ctx context.Context, masterURL string, s rpc.Secret, app cluster.Application, l cluster.Listener, p patience) (_ cluster.Manager, err error) {
	m := &manager{
		masterURL: masterURL, secret: s, patience: p,
		reports: make(chan func(cluster.Listener)), masterDone: make(chan struct{}),
	}
	if m.masterAddrs, err = protocol.MasterAddrs(masterURL); err != nil {
		return nil, err
	}
	if m.leases, err = lease.Open(app, s, p.link); err != nil {
		return nil, err
	}
	m.request = protocol.RegisterApp{
		Name: app.Name, User: conf.User(), Platform: protocol.Platform,
		LeaseAddr: m.leases.Addr,
		CoresMax:  app.CoresMax, ExecutorCores: app.ExecutorCores, ExecutorMemory: app.ExecutorMemory,
		TaskCores: max(app.TaskCores, 1), Executors: app.Executors, Page: app.Page, Driver: os.Getenv(protocol.DriverIDVariable),
	}
	m.request.Attempt, _ = strconv.Atoi(os.Getenv(protocol.DriverAttemptVariable)) // unset in client mode
	master, registered, err := m.register(ctx)
	if err != nil {
		m.leases.Close()
		return nil, err
	}
	m.request.ID, m.request.Submitted = registered.ID, registered.Submitted
	m.ctx, m.cancel = context.WithCancel(context.Background())
	m.leases.Serve(m)
	m.running.Go(func() { m.followMaster(master) })
	go m.deliverReports(l) // not awaited, so that l may call Close
	return m, nil
}

func (m *manager) register(ctx context.Context) (master *protocol.Conn, registered protocol.Registered, err error) {
	timeout := registerTimeout
	if len(m.masterAddrs) > 1 {
		timeout = protocol.ElectionTime
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	failure := "cannot reach"
	master, err = protocol.Leader(ctx, m.masterAddrs, m.secret, m.patience.link, func(master *protocol.Conn) (err error) {
		failure = "registering with"
		m.introduce(master)
		if registered, err = protocol.Expect[protocol.Registered](ctx, master); err != nil {
			m.dropMaster()
		}
		return err
	})
	if err != nil {
		err = fmt.Errorf("%s the master at %s: %w", failure, m.masterURL, err)
	}
	return master, registered, err
}

// introduce makes one step of registering and of sending later messages to
// master, so that each Request is either in the registration or follows it.
func (m *manager) introduce(master *protocol.Conn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	request := m.request
	request.Holds, _ = m.leases.Grants()
	m.master = master
	master.Send(request)
}

func (m *manager) followMaster(master *protocol.Conn) {
	defer close(m.masterDone)
	for {
		err := m.hearMaster(master)
		if closing := m.dropMaster(); closing {
			return
		}
		if _, refused := errors.AsType[protocol.Refused](err); !refused {
			slog.Warn("lost the master; running executors go on", "url", m.masterURL, "err", err)
			master, err = m.rejoinMaster()
		}
		if err != nil {
			m.report(func(l cluster.Listener) { l.Failed(err) })
			return
		}
		slog.Info("rejoined the master", "url", m.masterURL)
	}
}

func (m *manager) dropMaster() (closing bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.master = nil
	return m.closing
}

func (m *manager) hearMaster(master *protocol.Conn) error {
	defer master.Close()
	for {
		waiting, err := protocol.Expect[protocol.Waiting](m.ctx, master)
		if err != nil {
			return err
		}
		m.report(func(l cluster.Listener) { l.Waiting(waiting.Reason) })
	}
}

// rejoinMaster keeps trying for as long as the application has executors.
func (m *manager) rejoinMaster() (*protocol.Conn, error) {
	lastUseful := time.Now()
	for {
		master, _, err := m.register(m.ctx)
		if _, refused := errors.AsType[protocol.Refused](err); err == nil || refused {
			return master, err
		}
		if _, executors := m.leases.Grants(); executors > 0 {
			lastUseful = time.Now()
		} else if time.Since(lastUseful) > m.patience.stranded {
			return nil, fmt.Errorf("the application has had no master and no executors for %v: %w", m.patience.stranded, err)
		}
		select {
		case <-m.ctx.Done():
			return nil, m.ctx.Err()
		case <-time.After(reconnectPause):
		}
	}
}

func (m *manager) report(tell func(cluster.Listener)) {
	select {
	case m.reports <- tell:
	case <-m.ctx.Done():
	}
}

func (m *manager) deliverReports(l cluster.Listener) {
	for {
		select {
		case tell := <-m.reports:
			if m.ctx.Err() == nil {
				tell(l)
			}
		case <-m.ctx.Done():
			return
		}
	}
}

func (m *manager) AppID() string { return m.request.ID }

func (m *manager) Request(executors int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.request.Executors = &executors
	if m.master != nil {
		m.master.Send(protocol.Request{Executors: executors})
	}
}

func (m *manager) Kill(executor string) { m.leases.Kill(executor) }

func (m *manager) Close(succeeded bool) error {
	m.closeOnce.Do(func() {
		m.mu.Lock()
		m.closing = true
		master := m.master
		m.mu.Unlock()
		// The master hears first, or it would replace the executors as they end.
		if master != nil {
			master.Send(protocol.FinishApp{Succeeded: succeeded})
			select {
			case <-m.masterDone:
			case <-time.After(replyTime):
			}
		}
		m.cancel()
		m.leases.Close()
		m.running.Wait()
	})
	return nil
}
