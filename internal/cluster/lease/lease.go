// Package lease is the driver's end of the connections by which executors get
// their program. Whatever supervises an executor, a worker or a runner, opens one.
// If either side loses it, the executor has ended.
package lease

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// killTime bounds the wait for a supervisor to confirm a Kill.
const killTime = time.Second

// A Holder decides on leases and hears of them, from any goroutine.
type Holder interface {
	// Admit names the executor of an offer, or refuses it.
	Admit(protocol.Grant) (executor string, err error)
	Ready(executor string)
	Retiring(executor, reason string)
	// Ended is called once for each lease. If the connection was lost, end is only a guess.
	Ended(executor string, end protocol.Ended, lost bool)
}

// A Port accepts the leases of one application.
type Port struct {
	Addr string // at which supervisors reach it

	program  *program
	listener net.Listener
	patience time.Duration
	ctx      context.Context // ends at Close
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu   sync.Mutex
	held map[string]*lease // by executor
}

type lease struct {
	conn             *protocol.Conn
	grant            protocol.Grant
	killed, retiring atomic.Bool
}

// Open opens the port and the application's files. A supervisor that is silent for patience is lost.
func Open(app cluster.Application, s rpc.Secret, patience time.Duration) (_ *Port, err error) {
	host, _, err := net.SplitHostPort(app.Driver)
	if err != nil {
		return nil, fmt.Errorf("the driver's address: %w", err)
	}
	host = cmp.Or(host, "127.0.0.1")
	p := &Port{patience: patience, held: map[string]*lease{}}
	if p.program, err = openProgram(app); err != nil {
		return nil, err
	}
	if p.listener, err = rpc.Listen(net.JoinHostPort(cmp.Or(app.BindHost, host), fmt.Sprint(app.LeasePort)), s); err != nil {
		p.program.files.Close()
		return nil, fmt.Errorf("opening the port from which executors get the program (see %s): %w", cluster.LeasePortKey, err)
	}
	_, port, _ := net.SplitHostPort(p.listener.Addr().String())
	p.Addr = net.JoinHostPort(host, port)
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p, nil
}

// Serve starts to accept leases, and returns at once.
func (p *Port) Serve(h Holder) {
	p.running.Go(func() {
		for {
			stream, err := p.listener.Accept()
			if err != nil {
				return
			}
			p.running.Go(func() {
				if err := p.hold(stream, h); err != nil {
					slog.Debug("refused the offer of an executor", "from", stream.RemoteAddr(), "err", err)
				}
			})
		}
	})
}

func (p *Port) hold(stream net.Conn, h Holder) error {
	conn, err := protocol.Open(p.ctx, stream, p.patience)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(p.ctx, conn.Close)()
	offer, err := protocol.Expect[protocol.Offer](p.ctx, conn)
	if err != nil {
		return err
	}
	held := &lease{conn: conn, grant: offer.Grant}
	p.mu.Lock() // so that an executor can be killed as soon as it is admitted
	executor, err := h.Admit(offer.Grant)
	if err == nil {
		p.held[executor] = held
	}
	p.mu.Unlock()
	if err != nil {
		conn.Send(protocol.Refused{Reason: err.Error()})
		return err
	}

	conn.Send(p.program.assign(executor))
	end, lost := held.serve(p.program, h, executor)
	p.mu.Lock()
	delete(p.held, executor)
	p.mu.Unlock()
	h.Ended(executor, end, lost)
	return nil
}

// serve sends the supervisor the files that it lacks, and returns how the executor ended.
func (l *lease) serve(p *program, h Holder, executor string) (end protocol.Ended, lost bool) {
	for {
		m, err := l.conn.Receive()
		if err != nil && l.killed.Load() {
			return protocol.Ended{Reason: protocol.Kill{}.Error()}, true
		}
		if err != nil {
			return protocol.Ended{Reason: fmt.Sprintf("lost %s: %v", l.grant.Worker, err)}, true
		}
		switch m := m.(type) {
		case protocol.Fetch:
			l.conn.Send(p.files.Answer(m))
		case protocol.GrantReady:
			h.Ready(executor)
		case protocol.Decommission:
			if !l.retiring.Swap(true) {
				h.Retiring(executor, l.grant.Worker+" is being decommissioned")
			}
		case protocol.Ended:
			return m, false
		}
	}
}

// Kill asks before it hangs up, because an executor that the driver has given
// up on may have crashed, and only its supervisor knows how.
func (p *Port) Kill(executor string) {
	p.mu.Lock()
	held := p.held[executor]
	p.mu.Unlock()
	if held != nil && !held.killed.Swap(true) {
		held.conn.Send(protocol.Kill{})
		time.AfterFunc(killTime, held.conn.Close)
	}
}

// Grants returns those of the executors that are not retiring, and the number of all.
func (p *Port) Grants() (lasting []protocol.Grant, all int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, held := range p.held {
		if !held.retiring.Load() {
			lasting = append(lasting, held.grant)
		}
	}
	return lasting, len(p.held)
}

// Close ends every lease, and with it every executor.
func (p *Port) Close() {
	p.cancel()
	p.listener.Close()
	p.running.Wait()
	p.program.files.Close()
}
