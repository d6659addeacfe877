package rpc

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"sync"
	"time"
)

// acceptRetry is the pause after a failed accept, typically for want of descriptors.
const acceptRetry = 50 * time.Millisecond

// Listen listens on a TCP address. Accept yields only connections that have
// proved that they hold s, and fails only once the listener is closed.
// Handshakes run side by side, so a slow stranger delays nobody.
func Listen(addr string, s Secret) (net.Listener, error) {
	config, err := s.tlsConfig()
	if err != nil {
		return nil, err
	}
	tcp, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	l := &listener{Listener: tcp, config: config, authenticated: make(chan net.Conn)}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	l.running.Go(l.acceptAll)
	return l, nil
}

type listener struct {
	net.Listener
	config        *tls.Config
	authenticated chan net.Conn
	ctx           context.Context // ends at Close
	cancel        context.CancelFunc
	running       sync.WaitGroup
}

func (l *listener) acceptAll() {
	for {
		if conn, err := l.Listener.Accept(); err == nil {
			l.running.Go(func() { l.authenticate(conn) })
			continue
		}
		select {
		case <-l.ctx.Done():
			return
		case <-time.After(acceptRetry):
		}
	}
}

func (l *listener) authenticate(tcp net.Conn) {
	ctx, cancel := context.WithTimeout(l.ctx, DefaultTimeout)
	defer cancel()
	conn := tls.Server(tcp, l.config)
	if err := conn.HandshakeContext(ctx); err != nil {
		slog.Debug("refused a connection", "from", tcp.RemoteAddr(), "err", err)
		tcp.Close()
		return
	}
	select {
	case l.authenticated <- conn:
	case <-l.ctx.Done():
		tcp.Close()
	}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.authenticated:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.cancel()
	err := l.Listener.Close()
	l.running.Wait()
	return err
}
