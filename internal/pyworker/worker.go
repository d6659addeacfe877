package pyworker

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/iskra-engine/iskra/internal/executor"
	"github.com/iskra-engine/iskra/internal/job"
)

// A worker is a running python/iskra/worker.py. One goroutine uses it at a time,
// but any may kill it.
type worker struct {
	daemon  *daemon
	session string
	version string
	links   []link

	scratch, dir      string
	stream, questions *wire
	setup             *setupHeader // until it has been sent
	broadcasts        []*replica   // that it has loaded
	idle              *time.Timer  // guarded by the pool

	// end kills the worker, frees all that it held, and says how it died.
	end func() string

	mu  sync.Mutex
	pid int // zero once it may name another process; in a JVM, the number of a thread
}

type setupHeader struct {
	Files    string   `json:"files"`
	Includes []string `json:"includes"`
	Spill    string   `json:"spill"`

	Jars    []string          `json:"jars,omitempty"`
	Classes map[string]string `json:"classes,omitempty"` // their files, by path within the class path

	Enter bool `json:"enter"` // make Files the working folder, as it is on Spark's clusters
}

// start forks the worker. Even if it fails, end must be called.
func (w *worker) start(c *Call) error {
	version, err := w.daemon.greet()
	if err != nil {
		return err
	}
	if c.Version != "" && c.Version != version {
		return job.Permanent(fmt.Errorf("[PYTHON_VERSION_MISMATCH] the program runs Python %s, and its workers would run Python %s (%s), which cannot load its functions; %s",
			c.Version, version, w.daemon.python, choosePython))
	}
	if w.dir, err = os.MkdirTemp(w.scratch, "worker-"); err != nil {
		return err
	}
	w.setup = &setupHeader{Files: filepath.Join(w.dir, "files"), Spill: w.dir, Enter: executor.Serving() && len(w.links) > 0}
	if w.daemon.jvm != nil {
		return w.startThread()
	}
	if w.setup.Includes, err = placeLinks(w.setup.Files, w.links); err != nil {
		return err
	}
	var stream, questions *os.File
	if w.stream, stream, err = newWire(readBuffer); err != nil {
		return err
	}
	defer stream.Close()
	if w.questions, questions, err = newWire(4 << 10); err != nil {
		return err
	}
	defer questions.Close()
	forked, err := w.daemon.ask(request{Preload: c.Preload}, stream, questions)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pid = forked.PID
	return err
}

// kill also kills the processes that the worker has started. A JVM's is only cut off, until it is reaped.
func (w *worker) kill() {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.pid == 0:
	case w.daemon.jvm != nil:
		unix.Shutdown(w.stream.fd, unix.SHUT_RDWR)
		unix.Shutdown(w.questions.fd, unix.SHUT_RDWR)
	default:
		unix.Kill(-w.pid, unix.SIGKILL)
	}
}

func (w *worker) reap() (how string, stuck bool) {
	w.kill()
	w.mu.Lock()
	pid := w.pid
	w.pid = 0
	w.mu.Unlock()
	how = "was lost with the process that started it"
	if pid != 0 && w.daemon.jvm != nil {
		how, stuck = w.daemon.endThread(pid)
	} else if pid != 0 {
		if ended, err := w.daemon.ask(request{End: pid}); err == nil {
			how = fate(ended.Status)
		}
	}
	for _, wire := range []*wire{w.stream, w.questions} {
		if wire != nil {
			unix.Close(wire.fd)
		}
	}
	os.RemoveAll(w.dir)
	return how, stuck
}

// quiet reports whether an idle worker is as it was left: alive, and silent.
func (w *worker) quiet() bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(w.stream.fd), Events: unix.POLLIN}}, 0)
	return n == 0
}

// broadcast returns the path of a broadcast's pickle.
func (w *worker) broadcast(t job.Errand, number string) ([]byte, error) {
	id, _ := strconv.ParseInt(number, 10, 64) // zero names nothing
	r, err := replicaOf(t, job.SharedID(id))
	if err != nil {
		return nil, fmt.Errorf("cannot read broadcast %s, which may have been destroyed: %w", number, err)
	}
	w.broadcasts = append(w.broadcasts, r)
	path, err := r.fetch(t, w.scratch, form{name: "broadcast"})
	return []byte(path), err
}

// dropUnshared returns the broadcasts that the worker should now free.
func (w *worker) dropUnshared(t job.Errand) (unshared []job.SharedID) {
	w.broadcasts = slices.DeleteFunc(w.broadcasts, func(r *replica) bool {
		if r.current(t) {
			return false
		}
		unshared = append(unshared, r.id)
		return true
	})
	return unshared
}
