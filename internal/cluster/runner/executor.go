package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/supervise"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// ownFolder is where a runner keeps what is not the application's, within the working folder.
const ownFolder = ".iskra"

// A Ticket names one executor and its driver. It holds no secret.
type Ticket struct {
	App, Executor string
	Lease         string // the driver's port for leases
	Cores         int
	Memory        int64 // bytes, with no overhead
}

// A Container is what only the manager knows of where a runner is.
type Container struct {
	Name      string   // such as "pod x-exec-1", for messages
	Dir       string   // the working folder, which is private and goes with the container; empty for the current one
	Host      string   // at which others reach it; empty for its address on the route to the driver
	LocalDirs []string // to spill to; empty for the working folder
	Page      string   // where its logs can be read, if anywhere
}

func (c *Container) prepare() (err error) {
	if c.Dir, err = filepath.Abs(c.Dir); err != nil {
		return err
	}
	if len(c.LocalDirs) == 0 {
		c.LocalDirs = []string{filepath.Join(c.Dir, ownFolder)}
	}
	if err := os.MkdirAll(filepath.Join(c.Dir, ownFolder), 0o700); err != nil {
		return err
	}
	return findCache(c.Dir)
}

// findCache gives one to a container's user who has no home to write in.
func findCache(dir string) error {
	if cache, err := os.UserCacheDir(); err == nil && os.MkdirAll(cache, 0o700) == nil && syscall.Access(cache, writable) == nil {
		return nil
	}
	return os.Setenv("XDG_CACHE_HOME", filepath.Join(dir, ownFolder, "cache"))
}

const writable = 2 // W_OK

// RunExecutor fetches from the driver whatever the working folder lacks, and returns once
// the executor has ended: with nil if the driver wished that, or is gone. On SIGTERM it
// has the driver retire the executor, for as long as the manager allows.
func RunExecutor(t Ticket, s rpc.Secret, c Container) error {
	ctx := context.Background()
	lease, err := protocol.Dial(ctx, t.Lease, s, rpc.DefaultTimeout)
	if err != nil {
		return fmt.Errorf("cannot reach the driver (spark.driver.host must be an address that the nodes can reach): %w", err)
	}
	defer lease.Close()
	grant := protocol.Grant{ID: t.Executor, App: t.App, Worker: c.Name, Cores: t.Cores, Memory: t.Memory}
	assignment, err := protocol.Call[protocol.Assign](ctx, lease, protocol.Offer{Grant: grant})
	if _, unwanted := errors.AsType[protocol.Refused](err); unwanted {
		return nil
	} else if err != nil {
		return fmt.Errorf("offering an executor to the driver: %w", err)
	}
	going, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	defer context.AfterFunc(going, func() { lease.Send(protocol.Decommission{}) })()

	end, err := runAssigned(ctx, lease, assignment, t, s, c)
	if errors.Is(err, protocol.Kill{}) { // while its files were coming
		end = protocol.Ended{Reason: protocol.Kill{}.Error()}
	} else if err != nil {
		end = protocol.Ended{Reason: fmt.Sprintf("could not start in %s: %v", c.Name, err), FailedToStart: true}
	}
	if end.Status == 128+int(syscall.SIGTERM) && !end.BlameApp {
		// The manager has signalled the whole container. Without the runner's word, the driver asks it why.
		return Exit{Reason: "the executor was terminated", Status: end.Status}
	}
	if lease.Send(end); end.BlameApp && end.Status != 0 || end.FailedToStart { // it exits with 0 when its driver lets it go
		return errors.New(end.Reason)
	}
	return nil
}

func runAssigned(ctx context.Context, lease *protocol.Conn, a protocol.Assign, t Ticket, s rpc.Secret, c Container) (none protocol.Ended, _ error) {
	binary, err := c.Place(ctx, lease, a)
	if err != nil {
		return none, err
	}
	end, err := supervise.Executor{
		Binary: binary, Dir: c.Dir, Assign: a, Lease: lease, Keeper: passOn(),
		Launch: cluster.Launch{
			AppID: t.App, Executor: t.Executor, Driver: a.Driver, Host: cmp.Or(c.Host, lease.LocalHost),
			Cores: t.Cores, Memory: t.Memory, LocalDirs: c.LocalDirs, Page: c.Page, Secret: s,
		},
		Started: func(int) {},
		Ready:   func() { lease.Send(protocol.GrantReady{Grant: t.Executor}) },
	}.Run(ctx)
	if errors.Is(err, syscall.ENOEXEC) {
		err = fmt.Errorf("the driver's binary is not for %s; use --deploy-mode cluster, or a driver on that platform", protocol.Platform)
	}
	return end, err
}

// Place fetches what the working folder lacks of an assignment, and returns the path of its binary.
func (c *Container) Place(ctx context.Context, lease *protocol.Conn, a protocol.Assign) (string, error) {
	if err := c.prepare(); err != nil {
		return "", err
	}
	for _, file := range a.Files {
		if err := fetch(ctx, lease, file, filepath.Join(c.Dir, file.Name)); err != nil {
			return "", err
		}
	}
	if self, err := os.Executable(); a.Binary == (protocol.File{}) || holds(self, a.Binary) {
		return self, err
	}
	binary := filepath.Join(c.Dir, ownFolder, "bin", a.Binary.Name)
	if err := os.MkdirAll(filepath.Dir(binary), 0o700); err != nil {
		return "", err
	}
	return binary, fetch(ctx, lease, a.Binary, binary)
}

func holds(path string, file protocol.File) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == file.Size && protocol.HasHash(path, file.SHA256)
}

// fetch leaves a file that the manager has put in place already.
func fetch(ctx context.Context, from *protocol.Conn, file protocol.File, path string) error {
	if err := protocol.CheckName(file.Name); err != nil || holds(path, file) {
		return err
	}
	os.Remove(path) // which may be a link to what others share
	// Any file may be a script for pipe, so all are executable.
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o500)
	if err != nil {
		return err
	}
	if err := errors.Join(protocol.Download(ctx, from, file, out), out.Close()); err != nil {
		return fmt.Errorf("fetching %s: %w", file.Name, err)
	}
	if !holds(path, file) {
		return fmt.Errorf("%s does not match its SHA-256: it has changed since the application started", file.Name)
	}
	return nil
}
