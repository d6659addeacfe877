// Package worker is the daemon that starts a standalone cluster's executors on
// one machine. It listens on no port: it dials the master, and each driver.
//
// An executor lives no longer than its lease from the driver, nor than the
// worker, and neither does any process in its group. Losing the master ends
// nothing. Several workers may share one work folder:
//
//	cache/SHA256                  binaries and files, linked into scratch folders
//	APP/EXECUTOR/stdout, stderr   kept afterwards unless empty
//	APP/EXECUTOR/scratch/         the binary and the working folder; always removed
//
// Start with Run, then executor.go.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/standalone/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const reconnectPause = 250 * time.Millisecond

// A Config says what a worker offers, and to whom.
type Config struct {
	MasterURL string
	Secret    rpc.Secret
	Cores     int
	Memory    int64
	Dir       string   // the work folder
	LocalDirs []string // for spills; if empty, each application chooses
	// Host is what executors bind and advertise. If empty, it is the address by
	// which the worker reaches the master: loopback, unless that is elsewhere.
	Host string

	Timeout time.Duration // for a silent peer; rpc.DefaultTimeout if zero
	Log     *slog.Logger  // slog.Default if nil
}

type worker struct {
	Config
	id         string // set with Host at the first connection, before any executor starts
	masterAddr string
	cache      *cache
	running    sync.WaitGroup

	// mu makes each change to held and its report to the master one step, so that
	// a registration and the reports that follow it never disagree.
	mu     sync.Mutex
	master *protocol.Conn // drops what it is sent while the master is lost
	held   map[string]heldGrant
}

type heldGrant struct {
	protocol.Grant
	stop context.CancelCauseFunc
}

// Run serves the master until ctx ends, and then ends every executor. It waits
// for a master that is absent, and fails only if the first one that it reaches
// could never accept it.
func Run(ctx context.Context, config Config) error {
	w, err := newWorker(config)
	if err != nil {
		return err
	}
	defer w.running.Wait()
	for joined, told := false, false; ctx.Err() == nil; {
		master, err := w.register(ctx)
		switch {
		case err == nil:
			w.logJoined(joined)
			joined, told = true, true
			if err := w.obey(ctx, master); ctx.Err() == nil {
				w.Log.Warn("lost the master; running executors go on", "master", w.MasterURL, "err", err)
			}
		case !joined && isPermanent(err):
			return fmt.Errorf("joining the master at %s: %w", w.MasterURL, err)
		case !told:
			told = true
			w.Log.Warn("waiting for the master", "master", w.MasterURL, "err", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(reconnectPause):
		}
	}
	return nil
}

func isPermanent(err error) bool {
	_, refused := errors.AsType[protocol.Refused](err)
	return refused || errors.Is(err, rpc.ErrWrongSecret) || errors.Is(err, protocol.ErrVersion)
}

func newWorker(config Config) (w *worker, err error) {
	w = &worker{Config: config, held: map[string]heldGrant{}}
	w.Timeout = cmp.Or(w.Timeout, rpc.DefaultTimeout)
	w.Log = cmp.Or(w.Log, slog.Default())
	if w.masterAddr, err = protocol.MasterAddr(w.MasterURL); err != nil {
		return nil, err
	}
	// Executors start in folders of their own, so they need absolute paths.
	var dirs []string
	for _, dir := range append([]string{w.Dir}, w.LocalDirs...) {
		if dir, err = filepath.Abs(dir); err == nil {
			err = os.MkdirAll(dir, 0o700)
		}
		if err != nil {
			return nil, fmt.Errorf("making the worker's folders: %w", err)
		}
		dirs = append(dirs, dir)
	}
	w.Dir, w.LocalDirs = dirs[0], dirs[1:]
	w.cache = &cache{dir: filepath.Join(w.Dir, "cache"), limit: cacheLimit}
	return w, nil
}

func (w *worker) register(ctx context.Context) (*protocol.Conn, error) {
	master, err := protocol.Dial(ctx, w.masterAddr, w.Secret, w.Timeout)
	if err != nil {
		return nil, err
	}
	if w.id == "" {
		w.Host = cmp.Or(w.Host, master.LocalHost)
		w.id = fmt.Sprintf("worker-%s-%s-%s", time.Now().Format("20060102150405"), w.Host, strings.ToLower(rand.Text()[:6]))
	}
	request := protocol.RegisterWorker{ID: w.id, Host: w.Host, Platform: protocol.Platform, Cores: w.Cores, Memory: w.Memory}
	w.mu.Lock()
	for _, held := range w.held {
		request.Holds = append(request.Holds, held.Grant)
	}
	w.master = master
	master.Send(request)
	w.mu.Unlock()
	if _, err := protocol.Expect[protocol.Registered](ctx, master); err != nil {
		master.Close()
		return nil, err
	}
	return master, nil
}

func (w *worker) logJoined(again bool) {
	if again {
		w.Log.Info("rejoined the master", "master", w.MasterURL)
		return
	}
	w.Log.Info("worker ready", "id", w.id, "host", w.Host, "master", w.MasterURL,
		"cores", w.Cores, "memory", conf.FormatBytes(w.Memory), "dir", w.Dir)
}

func (w *worker) obey(ctx context.Context, master *protocol.Conn) error {
	defer master.Close()
	defer context.AfterFunc(ctx, master.Close)()
	for {
		m, err := master.Receive()
		if err != nil {
			return err
		}
		switch m := m.(type) {
		case protocol.Grant:
			w.accept(ctx, m)
		case protocol.Revoke:
			w.revoke(m.Grant)
		case protocol.Refused:
			return m
		}
	}
}

func (w *worker) accept(ctx context.Context, grant protocol.Grant) {
	executorCtx, stop := context.WithCancelCause(context.Background())
	w.mu.Lock()
	w.held[grant.ID] = heldGrant{grant, stop}
	w.mu.Unlock()
	w.running.Go(func() {
		defer stop(nil)
		defer context.AfterFunc(ctx, func() { stop(errors.New("killed because its worker was stopped")) })()
		end := (&executor{worker: w, grant: grant, stop: stop}).run(executorCtx)
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.held, grant.ID)
		w.master.Send(protocol.GrantEnded{Grant: grant.ID, Reason: end.reason, FailedToStart: end.failedToStart})
	})
}

func (w *worker) revoke(grant string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if held, ok := w.held[grant]; ok {
		held.stop(errors.New("killed by the master, which had already replaced it"))
	}
}

func (w *worker) reportReady(grant string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.master.Send(protocol.GrantReady{Grant: grant})
}
