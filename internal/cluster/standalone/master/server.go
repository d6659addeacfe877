package master

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/standalone/protocol"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const tickInterval = 250 * time.Millisecond

// A Config says where a master listens. A port of 0 is any free one.
type Config struct {
	Host    string // loopback if empty
	Port    int
	WebPort int
	Secret  rpc.Secret

	Timeout time.Duration // for a silent peer; rpc.DefaultTimeout if zero
	Log     *slog.Logger  // slog.Default if nil
}

// A Server is a master.
type Server struct {
	URL    string // spark://HOST:PORT
	WebURL string

	config   Config
	rpc, web net.Listener
	running  sync.WaitGroup

	mu       sync.Mutex
	state    *state
	conns    map[peer]*protocol.Conn
	nextPeer peer
}

// Listen opens a master's ports. Call Run next.
func Listen(config Config) (s *Server, err error) {
	config.Host = cmp.Or(config.Host, "127.0.0.1")
	config.Timeout = cmp.Or(config.Timeout, rpc.DefaultTimeout)
	config.Log = cmp.Or(config.Log, slog.Default())
	s = &Server{config: config, state: newState(strings.ToLower(rand.Text()[:6])), conns: map[peer]*protocol.Conn{}}
	if s.rpc, err = rpc.Listen(net.JoinHostPort(config.Host, strconv.Itoa(config.Port)), config.Secret); err != nil {
		return nil, fmt.Errorf("opening the master's port: %w", err)
	}
	if s.web, err = listenWeb(config.WebPort); err != nil {
		s.rpc.Close()
		return nil, fmt.Errorf("opening the master's web port: %w", err)
	}
	s.URL = "spark://" + net.JoinHostPort(config.Host, strconv.Itoa(s.rpc.Addr().(*net.TCPAddr).Port))
	s.WebURL = "http://" + s.web.Addr().String()
	return s, nil
}

// Run serves until ctx ends. Applications and their executors go on without it.
func (s *Server) Run(ctx context.Context) {
	defer s.running.Wait()
	web := &http.Server{Handler: webHandler(s.Summary), ReadHeaderTimeout: rpc.DefaultTimeout, IdleTimeout: time.Minute}
	defer web.Close()
	defer s.rpc.Close()
	s.running.Go(func() { web.Serve(s.web) })
	s.running.Go(func() { s.acceptAll(ctx) })
	s.config.Log.Info("master ready", "url", s.URL, "web", s.WebURL)

	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.mu.Lock()
			s.apply(tick{})
			s.mu.Unlock()
		}
	}
}

// Summary describes the cluster as it is now.
func (s *Server) Summary() Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.summary(time.Now(), s.URL)
}

func (s *Server) acceptAll(ctx context.Context) {
	for {
		stream, err := s.rpc.Accept()
		if err != nil {
			return
		}
		s.running.Go(func() { s.serve(ctx, stream) })
	}
}

func (s *Server) serve(ctx context.Context, stream net.Conn) {
	conn, err := protocol.Open(ctx, stream, s.config.Timeout)
	if err != nil {
		s.config.Log.Warn("refused a connection", "err", err)
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	s.mu.Lock()
	p := s.nextPeer
	s.nextPeer++
	s.conns[p] = conn
	s.mu.Unlock()

	for connected := true; connected; {
		m, err := conn.Receive()
		s.mu.Lock()
		switch {
		case s.conns[p] == nil || ctx.Err() != nil:
			connected = false
		case err != nil:
			connected = false
			delete(s.conns, p)
			s.apply(disconnected{p, err.Error()})
		default:
			s.apply(received{p, m})
		}
		s.mu.Unlock()
	}
}

// apply needs s.mu, which keeps each peer's messages in the order of the decisions.
func (s *Server) apply(e event) {
	for _, a := range s.state.step(time.Now(), e) {
		switch a := a.(type) {
		case send:
			s.conns[a.to].Send(a.message)
		case hangUp:
			s.running.Go(s.conns[a.peer].Close)
			delete(s.conns, a.peer)
		case note:
			s.config.Log.Log(context.Background(), a.level, a.text, a.attrs...)
		}
	}
}
