package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/fleet"
	"github.com/iskra-engine/iskra/internal/hadooprpc"
)

// A provider is the driver's end of the link.
type provider struct {
	settings
	fleet     *fleet.Fleet
	enrolment enrolment
	id        applicationID
	staging   string
	client    *reception // nil in cluster mode

	stop     context.CancelFunc // the waits for an application master and for new tokens
	done     chan struct{}      // closed when there is no link and will be none
	finished bool               // YARN has the outcome; to be read once done

	mu                    sync.Mutex
	link                  *masterLink // nil between attempts
	want                  want
	executors, containers map[string]string // each by the other
	tokens                []hadooprpc.Token
	failure               string
}

func (p *provider) AppID() string { return p.id.String() }

func (p *provider) Seek(lacking int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.want.Lacking, p.want.Tasks = lacking, p.fleet.PreferredHosts()
	p.link.send(order{Want: &p.want})
}

func (p *provider) Stop(executor string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if container, held := p.containers[executor]; held {
		delete(p.containers, executor)
		delete(p.executors, container)
		p.link.send(order{Release: container})
	}
}

func (p *provider) Close(succeeded bool) error {
	p.stop()
	p.mu.Lock()
	link, end := p.link, outcome{statusSucceeded, ""}
	if !succeeded {
		end = outcome{statusFailed, cmp.Or(p.failure, "the driver has failed; its own output says why")}
	}
	p.mu.Unlock()
	link.send(order{Finish: &end})
	if link != nil {
		defer time.AfterFunc(lastWait, func() { link.Close() }).Stop()
	}
	if <-p.done; p.client == nil {
		return nil
	}
	defer p.client.rm.Close()
	if p.client.close(); p.finished {
		return nil
	}
	return p.client.abort("its driver has ended")
}

func (p *provider) enrol(l *masterLink) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.link, p.want.Heard = l, 0
	l.send(order{Enrol: &p.enrolment})
	l.send(order{Tokens: p.tokens})
	l.send(order{Want: &p.want})
}

// follow listens to each application master in turn.
func (p *provider) follow(ctx context.Context, l *masterLink) {
	defer close(p.done)
	for {
		n, err := l.receive()
		for ; err == nil && !n.Finished; n, err = l.receive() {
			p.hear(n)
		}
		l.Close()
		if p.finished = n.Finished; ctx.Err() != nil {
			return
		}
		p.loseMaster()
		if p.client == nil {
			p.fleet.Failed(fmt.Errorf("lost the application master: %w", cmp.Or(err, io.EOF)))
			return
		}
		if l, err = p.client.awaitMaster(ctx, p.fleet.Waiting); err != nil {
			p.fleet.Failed(err)
			return
		}
		slog.Warn("YARN has started another application master")
		if p.enrol(l); ctx.Err() != nil { // too late for Close to have seen it
			l.Close()
		}
	}
}

func (p *provider) loseMaster() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for executor := range p.containers {
		p.fleet.Ended(executor, "YARN's application master has ended, and its containers with it", false)
	}
	clear(p.containers)
	clear(p.executors)
	p.link = nil
}

func (p *provider) hear(n news) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case n.Granted != "":
		p.want.Heard++
		if ticket, ok := p.fleet.Take(); ok {
			p.want.Lacking = max(p.want.Lacking-1, 0)
			p.executors[n.Granted], p.containers[ticket.Executor] = ticket.Executor, n.Granted
			p.link.send(order{Start: &start{n.Granted, ticket}})
		} else {
			p.link.send(order{Release: n.Granted})
			p.link.send(order{Want: &p.want})
		}
	case n.Ended != nil:
		p.fleet.Ended(p.executors[n.Ended.Container], n.Ended.Reason, n.Ended.BlameApp)
	case n.Retiring != nil:
		p.fleet.Retiring(p.executors[n.Retiring.Container], n.Retiring.Reason)
	case n.Waiting != "":
		p.fleet.Waiting(n.Waiting)
	case n.Failed != "":
		p.failure = n.Failed
		p.fleet.Failed(errors.New(n.Failed))
	}
}

// refreshTokens lets containers start after the first tokens have reached their greatest age, which is a week by default.
// Nobody renews the later ones, so each is replaced long before it would need that.
func (p *provider) refreshTokens(ctx context.Context) {
	life := p.site.reader().Duration("dfs.namenode.delegation.token.renew-interval", 24*time.Hour, time.Millisecond)
	for pause := life / 4; sleep(ctx, pause) == nil; {
		tokens, err := p.site.delegate(ctx, p.reached(p.staging), p.unrenewed)
		if pause = life / 4; err != nil {
			pause = life / 100
			if ctx.Err() == nil {
				slog.Warn("cannot get new tokens for YARN's containers", "reason", err)
			}
			continue
		}
		p.mu.Lock()
		p.tokens = tokens
		p.link.send(order{Tokens: tokens})
		p.mu.Unlock()
	}
}
