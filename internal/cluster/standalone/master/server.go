package master

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/master/store"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/master/zookeeper"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const tickInterval = 250 * time.Millisecond

// A Config says where a master listens. A port of 0 is any free one.
type Config struct {
	Host   string // loopback if empty
	Port   int
	Secret rpc.Secret

	Properties *conf.Conf // spark.deploy.*; may be nil
	Page       string     // the URL of its web UI

	Timeout time.Duration // for a silent peer; rpc.DefaultTimeout if zero
	Log     *slog.Logger  // slog.Default if nil
}

// A Server is a master.
type Server struct {
	URL string // spark://HOST:PORT

	config  Config
	rpc     net.Listener
	running sync.WaitGroup

	settings settings
	folder   *store.Folder // nil if recovery is off
	files    *store.Files
	election *zookeeper.Election // nil unless there may be standbys
	mirror   mirror

	mu       sync.Mutex
	state    *state          // nil while it stands by
	term     *zookeeper.Term // nil unless it was elected
	conns    map[peer]*protocol.Conn
	nextPeer peer
}

// Listen opens a master's port, and recovers its state from disk. Call Run next.
func Listen(config Config) (_ *Server, err error) {
	config.Host = cmp.Or(config.Host, "127.0.0.1")
	config.Timeout = cmp.Or(config.Timeout, rpc.DefaultTimeout)
	config.Log = cmp.Or(config.Log, slog.Default())
	config.Properties = cmp.Or(config.Properties, conf.New())
	s := &Server{config: config, conns: map[peer]*protocol.Conn{}}
	if s.settings, err = readSettings(config.Properties); err != nil {
		return nil, err
	}
	for _, key := range unheeded {
		if _, set := config.Properties.Get(key); set {
			config.Log.Warn("this property has no effect", "property", key)
		}
	}
	s.settings.page = config.Page
	if err := s.open(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// Run serves until ctx ends. Applications and their executors go on without it.
// It fails only if it cannot use what is in ZooKeeper.
func (s *Server) Run(ctx context.Context) error {
	defer s.close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.running.Go(func() { s.acceptAll(ctx) })
	s.config.Log.Info("master ready", "url", s.URL, "web", s.config.Page, "recovery", s.recoveryPlace())

	if s.election != nil {
		return s.campaign(ctx)
	}
	s.tickUntil(ctx)
	return nil
}

// Summary describes the cluster as it is now.
func (s *Server) Summary() Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	summary := Summary{Status: StatusStandby}
	if s.state != nil {
		summary = s.state.summary(time.Now())
	}
	summary.URL, summary.Page = s.URL, s.config.Page
	return summary
}

// KillApp ends an application and its executors, and reports whether it was active.
func (s *Server) KillApp(id string) (found bool) {
	return s.obey(func(state *state) { found = state.killApp(id) }) && found
}

// KillDriver ends a submitted driver for good, and reports whether it was active.
func (s *Server) KillDriver(id string) (found bool) {
	return s.obey(func(state *state) { found = state.killDriver(id) }) && found
}

// Decommission retires the workers that have any of these IDs or hosts, and returns their IDs.
func (s *Server) Decommission(names ...string) (ids []string) {
	if !s.obey(func(state *state) { ids = state.decommission(names) }) {
		return nil
	}
	return ids
}

func (s *Server) obey(o order) (leads bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.apply(o)
}

// recoverFrom makes this master the leader. Each time has its own incarnation.
func (s *Server) recoverFrom(j journal, term *zookeeper.Term) error {
	recovered := newState(strings.ToLower(rand.Text()[:6]), s.settings.policy, j)
	if err := recovered.restore(time.Now()); err != nil {
		return err
	}
	if len(recovered.apps)+len(recovered.drivers) > 0 {
		s.config.Log.Info("recovering", "applications", len(recovered.apps), "drivers", len(recovered.drivers))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state, s.term = recovered, term
	s.files.Keep(recovered.neededFiles())
	return nil
}

func (s *Server) tickUntil(ctx context.Context) {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for ctx.Err() == nil { // so the last tick saves what is unsaved
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
		s.mu.Lock()
		s.apply(tick{})
		s.mu.Unlock()
	}
}

// leads needs s.mu.
func (s *Server) leads() bool { return s.state != nil && (s.term == nil || s.term.Err() == nil) }

// apply needs s.mu, which keeps each peer's messages in the order of the decisions.
// It reports whether this master still leads; if not, it has done nothing.
func (s *Server) apply(e event) bool {
	if !s.leads() {
		return false
	}
	actions := s.state.step(time.Now(), e)
	if !s.leads() { // perhaps the step found that out, by failing to write
		return false
	}
	for _, a := range actions {
		switch a := a.(type) {
		case send:
			s.conns[a.to].Send(a.message)
		case hangUp:
			s.hangUp(a.peer)
		case keep:
			s.files.Keep(a.files)
		case note:
			s.config.Log.Log(context.Background(), a.level, a.text, a.attrs...)
		}
	}
	return true
}

// hangUp needs s.mu.
func (s *Server) hangUp(p peer) {
	s.running.Go(s.conns[p].Close)
	delete(s.conns, p)
}
