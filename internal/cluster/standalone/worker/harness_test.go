package worker

import (
	"context"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// patience only turns a hang into a failure.
const patience = time.Minute

// A rig is a real worker, with the test as its master and as the applications.
// Programs are shell scripts.
type rig struct {
	*testing.T
	ctx    context.Context
	secret rpc.Secret
	dir    string
	port   net.Listener // the master's
	files  protocol.FileSet

	worker *Worker
	master *protocol.Conn
	stop   context.CancelFunc
	ended  chan error
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	r := &rig{T: t, ctx: ctx, secret: rpc.NewSecret(), dir: t.TempDir(), files: protocol.FileSet{}, ended: make(chan error, 1)}
	t.Cleanup(cancel)
	t.Cleanup(r.files.Close)
	r.port = r.listen()
	return r
}

// startRig returns once the worker has joined. Properties are KEY=VALUE.
func startRig(t *testing.T, properties ...string) *rig {
	r := newRig(t)
	r.start(Config{MasterURL: r.port.Addr().String(), Properties: confOf(properties...)})
	r.admit()
	return r
}

func confOf(properties ...string) *conf.Conf {
	c := conf.New()
	for _, property := range properties {
		key, value, _ := strings.Cut(property, "=")
		c.Set(key, value)
	}
	return c
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) listen() net.Listener {
	port, err := rpc.Listen("127.0.0.1:0", r.secret)
	r.must(err)
	context.AfterFunc(r.ctx, func() { port.Close() })
	return port
}

func (r *rig) start(config Config) {
	config.Secret, config.Dir, config.Cores, config.Memory = r.secret, r.dir, 4, 1<<30
	config.Log = slog.New(slog.NewTextHandler(r.Output(), nil))
	var err error
	r.worker, err = New(config)
	r.must(err)
	ctx, stop := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	running.Go(func() { r.ended <- r.worker.Run(ctx) })
	r.stop = stop
	r.Cleanup(running.Wait)
}

func (r *rig) accept(port net.Listener) *protocol.Conn {
	r.Helper()
	stream, err := port.Accept()
	r.must(err)
	conn, err := protocol.Open(r.ctx, stream, patience)
	r.must(err)
	context.AfterFunc(r.ctx, conn.Close)
	return conn
}

func (r *rig) expect[T protocol.Message](conn *protocol.Conn) T {
	r.Helper()
	m, err := protocol.Expect[T](r.ctx, conn)
	r.must(err)
	return m
}

func (r *rig) admit() protocol.RegisterWorker {
	r.Helper()
	r.master = r.accept(r.port)
	request := r.expect[protocol.RegisterWorker](r.master)
	r.master.Send(protocol.Registered{ID: request.ID, Page: "http://master"})
	return request
}

func (r *rig) file(name, text string) protocol.File {
	path := filepath.Join(r.TempDir(), name)
	r.must(os.WriteFile(path, []byte(text), 0o600))
	file, err := r.files.Add(path)
	r.must(err)
	return file
}

func (r *rig) script(text string) protocol.File { return r.file("program", "#!/bin/sh\n"+text) }

// serveFiles answers the next connection to the master until the worker closes it.
func (r *rig) serveFiles() {
	conn := r.accept(r.port)
	defer conn.Close()
	for m, err := conn.Receive(); err == nil; m, err = conn.Receive() {
		conn.Send(r.files.Answer(m.(protocol.Fetch)))
	}
}

func launchOf(binary protocol.File, files ...protocol.File) protocol.LaunchDriver {
	return protocol.LaunchDriver{ID: "driver-1", Spec: protocol.DriverSpec{Name: "demo", Cores: 1, Memory: 64 << 20, Binary: binary, Files: files}}
}

func (r *rig) launch(order protocol.LaunchDriver) {
	r.master.Send(order)
	r.serveFiles()
}

// grant returns the lease that the worker opens.
func (r *rig) grant(id string) *protocol.Conn {
	port := r.listen()
	r.master.Send(protocol.Grant{ID: id, App: "app-1", LeaseAddr: port.Addr().String(), Cores: 2, Memory: 128 << 20})
	lease := r.accept(port)
	r.expect[protocol.Offer](lease)
	return lease
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for !done() {
		if !pause(r.ctx, 2*time.Millisecond) {
			r.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) output(logs, stream string) string {
	log, _ := r.worker.ReadLog(logs, stream, 0, 0)
	return log.Text
}

func (r *rig) awaitOutput(logs, text string) {
	r.Helper()
	r.await(text, func() bool { return strings.Contains(r.output(logs, "stdout"), text) })
}

func (r *rig) write(name, text string) {
	path := filepath.Join(r.dir, name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o700))
	r.must(os.WriteFile(path, []byte(text), 0o600))
}

// wantLeft checks the files and empty folders in the work folder, but for the cache.
func (r *rig) wantLeft(want ...string) {
	r.Helper()
	var got []string
	fs.WalkDir(os.DirFS(r.dir), ".", func(path string, entry fs.DirEntry, _ error) error {
		inside, _ := os.ReadDir(filepath.Join(r.dir, path))
		if path != "." && !strings.HasPrefix(path, "cache") && (!entry.IsDir() || len(inside) == 0) {
			got = append(got, path)
		}
		return nil
	})
	if !slices.Equal(got, want) {
		r.Errorf("the work folder holds %q, want %q", got, want)
	}
}

func (r *rig) wantEnd(state, reason string) protocol.DriverEnded {
	r.Helper()
	end := r.expect[protocol.DriverEnded](r.master)
	if end.State != state || !strings.Contains(end.Reason, reason) {
		r.Errorf("got %+v, want %s and %q", end, state, reason)
	}
	return end
}
