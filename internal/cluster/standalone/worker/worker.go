// Package worker is the daemon that starts a standalone cluster's executors, and
// its drivers in cluster mode, on one machine. It listens on no port: it dials
// the master, and each driver.
//
// An executor lives no longer than its lease from the driver. Neither it nor a
// driver outlives the worker, and nor does any process in their groups. Losing
// the master ends nothing. Several workers may share one work folder:
//
//	cache/SHA256            binaries and files, linked into scratch folders
//	APP/EXECUTOR/, DRIVER/  each with:
//	    .iskra              marks it as ours, and is locked while it is in use
//	    stdout, stderr      logs, kept until they expire
//	    scratch/            the binary and shipped files; always removed
//	    files/              a driver's working folder; what it writes there stays
//
// Start with Run, then executor.go and driver.go.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// A Config says what a worker offers, and to whom.
type Config struct {
	MasterURL string // [spark://]HOST:PORT[,HOST:PORT...]
	Secret    rpc.Secret
	Cores     int
	Memory    int64
	Dir       string   // the work folder
	LocalDirs []string // for spills; if empty, each application chooses

	// Host is what executors and drivers bind and advertise. If empty, it is the address
	// by which the worker reaches the master: loopback, unless that is elsewhere.
	Host string
	// OpenPage, unless nil, is called once the host is known. Its error ends Run.
	OpenPage func(host string) (url string, err error)

	Properties *conf.Conf    // none if nil
	Timeout    time.Duration // for a silent peer; rpc.DefaultTimeout if zero
	Log        *slog.Logger  // slog.Default if nil
}

// A Worker's methods may be called concurrently.
type Worker struct {
	config      Config
	settings    settings
	log         *slog.Logger
	masterAddrs []string
	cache       *cache
	running     sync.WaitGroup

	retiring context.Context // ends at Decommission
	retire   context.CancelFunc
	changes  chan struct{} // wakes await

	// mu makes each change and its report to the master one step, so that a
	// registration and the reports that follow it never disagree.
	mu             sync.Mutex
	id, host, page string         // fixed before anything starts, and then read freely
	master         *protocol.Conn // nil while it is lost
	masterPage     string
	stopping       bool

	executors map[string]*executor // by grant
	drivers   []*driver            // oldest first

	driversEnded []protocol.DriverEnded // recent ones
	unreported   bool                   // one of them ended while there was no master

	finishedExecutors, finishedDrivers []ProcessSummary
}

// New checks config and makes its folders.
func New(config Config) (_ *Worker, err error) {
	config.Timeout = cmp.Or(config.Timeout, rpc.DefaultTimeout)
	if !strings.Contains(config.MasterURL, "://") {
		config.MasterURL = "spark://" + config.MasterURL
	}
	w := &Worker{log: cmp.Or(config.Log, slog.Default()), changes: make(chan struct{}, 1), executors: map[string]*executor{}}
	if w.masterAddrs, err = protocol.MasterAddrs(config.MasterURL); err != nil {
		return nil, err
	}
	if w.settings, err = readSettings(cmp.Or(config.Properties, conf.New())); err != nil {
		return nil, err
	}
	// Executors start in folders of their own, so they need absolute paths.
	var dirs []string
	for _, dir := range append([]string{config.Dir}, config.LocalDirs...) {
		if dir, err = filepath.Abs(dir); err == nil {
			err = os.MkdirAll(dir, 0o700)
		}
		if err != nil {
			return nil, fmt.Errorf("making the worker's folders: %w", err)
		}
		dirs = append(dirs, dir)
	}
	config.Dir, config.LocalDirs = dirs[0], dirs[1:]
	w.config, w.cache = config, &cache{dir: filepath.Join(config.Dir, "cache"), limit: cacheLimit}
	w.retiring, w.retire = context.WithCancel(context.Background())
	return w, nil
}

// Run serves the master until ctx ends or the worker has been decommissioned,
// and then ends every driver and executor. It waits for a master that is absent,
// and fails only if the first one that it reaches could never accept it.
func (w *Worker) Run(ctx context.Context) (err error) {
	ctx, fail := context.WithCancel(ctx)
	defer fail()
	serving, hangUp := context.WithCancel(context.Background())
	w.running.Go(func() { w.sweepRegularly(serving) })
	w.running.Go(func() {
		err = w.serve(serving)
		fail()
	})
	why := errors.New("killed because its worker was stopped")
	select {
	case <-ctx.Done():
	case <-w.retiring.Done():
		why = cmp.Or(w.drain(ctx), why)
	}
	w.stopDrivers(why)
	hangUp() // first, or the master would replace each executor with one here
	w.locked(func() {
		for _, e := range w.executors {
			e.stop(why)
		}
	})
	w.running.Wait()
	return err
}

// stopDrivers keeps the master until they have ended, so that it does not start
// a supervised one elsewhere while the first is still tidying up.
func (w *Worker) stopDrivers(why error) {
	w.locked(func() {
		if w.stopping = true; len(w.drivers) > 0 && w.retiring.Err() == nil {
			w.tell(protocol.Decommission{})
		}
		for _, d := range w.drivers {
			d.stop(why)
		}
	})
	w.await(context.Background(), func() bool { return len(w.drivers) == 0 })
}

func (w *Worker) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// await returns true once done does, which it calls with the lock held. Only
// Run's goroutine may use it.
func (w *Worker) await(ctx context.Context, done func() bool) (ok bool) {
	for {
		if w.locked(func() { ok = done() }); ok {
			return true
		}
		select {
		case <-w.changes:
		case <-ctx.Done():
			return false
		}
	}
}

func (w *Worker) changed() {
	select {
	case w.changes <- struct{}{}:
	default:
	}
}

func (w *Worker) release(g *guard, f folder) {
	if err := g.release(); err != nil {
		w.log.Warn("could not tidy a folder", "path", f.path(), "err", err)
	}
}
