package pyworker

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/scratch"
)

// workers is the process's pool.
var workers = &pool{workerIdle: time.Minute, daemonIdle: 10 * time.Minute, mostIdle: 32 + 2*runtime.NumCPU()}

type pool struct {
	workerIdle, daemonIdle time.Duration // after which they are ended
	mostIdle               int

	mu      sync.Mutex
	scratch *scratch.Folder // for all that workers keep on disk; they and the daemons hold its lifeline
	daemons []*daemon
	all     map[*worker]bool
	idle    []*worker // the longest idle first
}

// Warm starts an environment's daemon in this process, and has it import modules,
// so that the first task need not wait. It returns at once, and leaves any error
// for that task to meet. Files and Session make no difference to it.
func Warm(e Environment, preload ...string) {
	s, err := workers.folder(&e)
	if err != nil {
		return
	}
	workers.mu.Lock()
	defer workers.mu.Unlock()
	if d, err := workers.useDaemon(s, &e, nil); err == nil {
		go func() {
			d.ask(request{Preload: preload})
			workers.mu.Lock()
			defer workers.mu.Unlock()
			workers.leaveDaemon(d)
		}()
	}
}

// EndSession ends a session's idle workers, without waiting for their time to run out.
func EndSession(session string) {
	workers.mu.Lock()
	defer workers.mu.Unlock()
	workers.retire(func(w *worker) bool { return w.session == session })
}

// Close ends every Python process and removes their files. That also happens just
// after this process ends, so it is for those who want it done before.
func Close() {
	p := workers
	p.mu.Lock()
	defer p.mu.Unlock()
	for w := range p.all {
		w.kill()
	}
	p.retire(func(*worker) bool { return true })
	for _, d := range p.daemons {
		d.stop()
	}
	if p.scratch != nil {
		p.scratch.Remove()
	}
	p.scratch, p.daemons = nil, nil
}

func (p *pool) folder(e *Environment) (_ *scratch.Folder, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.scratch != nil && p.scratch.IsGone() {
		p.scratch.Remove()
		p.scratch = nil
	}
	if p.scratch == nil {
		if p.scratch, err = scratch.New(e.LocalDir, "iskra-python-"); err != nil {
			return nil, fmt.Errorf("cannot make a folder for Python workers and commands: %w", err)
		}
	}
	return p.scratch, nil
}

// take returns an idle worker of the call's environment, or else a new one.
func (p *pool) take(t job.Errand, c *Call) (*worker, error) {
	s, err := p.folder(&c.Environment)
	if err != nil {
		return nil, err
	}
	links, err := fetchFiles(t, s.Path, c.files())
	if err != nil {
		return nil, err
	}
	w, started, err := p.choose(s, &c.Environment, links)
	if started || err != nil {
		return w, err
	}
	result := make(chan error, 1)
	go func() { result <- w.start(c) }()
	select {
	case err := <-result:
		if err != nil {
			w.end()
			return nil, err
		}
		return w, nil
	case <-t.Context().Done(): // the daemon may take seconds over its imports
		go func() {
			<-result
			w.end()
		}()
		return nil, context.Cause(t.Context())
	}
}

func (p *pool) choose(s *scratch.Folder, e *Environment, links []link) (_ *worker, started bool, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	d, err := p.useDaemon(s, e, links)
	if err != nil {
		return nil, false, err
	}
	for i, w := range slices.Backward(p.idle) {
		if w.daemon == d && w.session == e.Session && w.version == e.Version && slices.Equal(w.links, links) && w.quiet() {
			p.idle = slices.Delete(p.idle, i, i+1)
			w.idle.Stop()
			p.leaveDaemon(d) // the worker is a user already
			return w, true, nil
		}
	}
	w := &worker{daemon: d, session: e.Session, version: e.Version, links: links, scratch: s.Path}
	w.end = sync.OnceValue(func() string {
		how, stuck := w.reap()
		p.mu.Lock()
		defer p.mu.Unlock()
		if stuck {
			d.spoilt = true
			p.retire(func(w *worker) bool { return w.daemon == d })
		}
		delete(p.all, w)
		p.leaveDaemon(d)
		return how
	})
	if p.all == nil {
		p.all = map[*worker]bool{}
	}
	p.all[w] = true
	return w, false, nil
}

// put takes back a worker whose call ended cleanly.
func (p *pool) put(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.daemon.spoilt {
		go w.end()
		return
	}
	p.idle = append(p.idle, w)
	w.idle = time.AfterFunc(p.workerIdle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.retire(func(other *worker) bool { return other == w })
	})
	if oldest := p.idle[0]; len(p.idle) > p.mostIdle {
		p.retire(func(w *worker) bool { return w == oldest })
	}
}

// The methods below are called under the lock.

// retire ends the idle workers that are chosen.
func (p *pool) retire(chosen func(*worker) bool) {
	p.idle = slices.DeleteFunc(p.idle, func(w *worker) bool {
		if !chosen(w) {
			return false
		}
		w.idle.Stop()
		go w.end()
		return true
	})
}

// useDaemon returns the environment's daemon, which may still be starting.
func (p *pool) useDaemon(s *scratch.Folder, e *Environment, links []link) (*daemon, error) {
	python, archive := locate(e.Python, links)
	variables := e.variables()
	for _, d := range p.daemons {
		if d.python == python && maps.Equal(d.variables, variables) && reflect.DeepEqual(d.jvm, e.JVM) && d.alive() && !d.spoilt {
			d.users++
			return d, nil
		}
	}
	d := &daemon{python: python, jvm: e.JVM, variables: variables, archive: archive, users: 1}
	if err := d.start(s); err != nil {
		return nil, err
	}
	p.daemons = append(p.daemons, d)
	go p.outlive(d)
	return d, nil
}

func (p *pool) leaveDaemon(d *daemon) {
	if d.users--; d.users > 0 {
		return
	}
	if d.unused != nil {
		d.unused.Stop()
	}
	idle := p.daemonIdle
	if d.spoilt {
		idle = 0
	}
	d.unused = time.AfterFunc(idle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if d.users == 0 {
			d.stop()
		}
	})
}

// outlive waits for a daemon to end, without the lock. It then kills its workers,
// which nothing would kill if this process died.
func (p *pool) outlive(d *daemon) {
	<-d.exited
	d.greet() // its last words may be why it could not start
	d.control.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.daemons = slices.DeleteFunc(p.daemons, func(other *daemon) bool { return other == d })
	for w := range p.all {
		if w.daemon == d {
			w.kill()
		}
	}
	p.retire(func(w *worker) bool { return w.daemon == d })
}
