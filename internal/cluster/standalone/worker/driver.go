package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/supervise"
)

const (
	// fetchPatience is how long a driver that lacks files waits for a lost master.
	fetchPatience = 2 * time.Minute
	// rememberedEnds is how many ends of drivers each registration repeats.
	rememberedEnds = 1000
)

// A driver is one attempt at an application in cluster mode.
type driver struct {
	worker *Worker
	order  protocol.LaunchDriver
	stop   context.CancelCauseFunc // ends the process; the cause becomes the reason
	shown  ProcessSummary          // guarded by the worker's lock
}

// launchDriver obeys even if the worker has just been decommissioned. The order
// crossed that news, and a refusal would fail the application.
func (w *Worker) launchDriver(order protocol.LaunchDriver) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A master that has restarted may repeat an order.
	if slices.ContainsFunc(w.drivers, func(d *driver) bool { return d.order.ID == order.ID && d.order.Attempt == order.Attempt }) {
		return
	}
	if i := slices.IndexFunc(w.driversEnded, func(e protocol.DriverEnded) bool { return e.ID == order.ID && e.Attempt == order.Attempt }); i >= 0 {
		w.tell(w.driversEnded[i])
		return
	}
	if w.stopping {
		w.tell(protocol.DriverEnded{ID: order.ID, Attempt: order.Attempt, State: protocol.DriverError, Reason: "its worker was stopping"})
		return
	}
	w.stopAttempts(order.ID, errors.New("killed because a later attempt has replaced it"))

	ctx, stop := context.WithCancelCause(context.Background())
	d := &driver{worker: w, order: order, stop: stop, shown: launching(order.Spec.Cores, order.Spec.Memory)}
	d.shown.ID, d.shown.Name, d.shown.Logs = order.ID, order.Spec.Name, order.ID
	w.drivers = append(w.drivers, d)
	w.running.Go(func() {
		defer stop(nil)
		end := d.run(ctx)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.drivers = slices.DeleteFunc(w.drivers, func(other *driver) bool { return other == d })
		d.shown.State, d.shown.Reason = end.State, end.Reason
		w.finishedDrivers = appendRecent(w.finishedDrivers, d.shown, w.settings.retainedDrivers)
		w.driversEnded = appendRecent(w.driversEnded, end, rememberedEnds)
		w.unreported = w.unreported || w.master == nil
		w.tell(end)
		w.changed()
	})
}

func (w *Worker) killDriver(id string) {
	w.locked(func() { w.stopAttempts(id, supervise.ErrKilledOnRequest) })
}

func (w *Worker) stopAttempts(id string, why error) {
	for _, d := range w.drivers {
		if d.order.ID == id {
			d.stop(why)
		}
	}
}

// run returns once nothing of the driver is left but what it wrote.
func (d *driver) run(ctx context.Context) protocol.DriverEnded {
	end, err := d.live(ctx)
	if err != nil && ctx.Err() != nil {
		end = supervise.StoppedFor(context.Cause(ctx))
	} else if err != nil {
		end = protocol.DriverEnded{State: protocol.DriverError, Reason: fmt.Sprintf("could not start on %s: %v", d.worker.id, err)}
	}
	end.ID, end.Attempt = d.order.ID, d.order.Attempt
	d.worker.log.Info("driver ended", "driver", end.ID, "attempt", end.Attempt, "state", end.State, "reason", end.Reason)
	return end
}

// live returns an error if the process never ran.
func (d *driver) live(ctx context.Context) (none protocol.DriverEnded, _ error) {
	w := d.worker
	folder, err := newFolder(w.config.Dir, d.order.ID)
	if err != nil {
		return none, err
	}
	guard, err := folder.claim(ctx, w.settings.driverGrace+w.config.Timeout)
	if err != nil {
		return none, err
	}
	defer w.release(guard, folder)
	binary, err := d.fetch(ctx, folder)
	if err != nil {
		return none, err
	}
	if err := d.linkFiles(folder); err != nil {
		return none, err
	}
	properties := maps.Collect(maps.All(d.order.Spec.Properties))
	properties["spark.master"] = w.config.MasterURL
	return supervise.Driver{
		ID: d.order.ID, Attempt: d.order.Attempt, User: d.order.Spec.User,
		Binary: binary, Dir: folder.kept(), Args: protocol.Strings(d.order.Spec.Args), Properties: properties,
		Host: w.host, LocalDirs: w.config.LocalDirs, Scratch: folder.scratch(), SecretFile: w.config.Secret.File(),
		Grace: w.settings.driverGrace, Keeper: w.keeper(folder, guard),
		Started: func(pid int) {
			w.log.Info("driver started", "driver", d.order.ID, "attempt", d.order.Attempt, "pid", pid, "dir", folder.path())
			w.locked(func() { d.shown.State = stateRunning })
		},
	}.Run(ctx)
}

// fetch gets the files that the cache lacks from the master, waiting for one that is lost.
func (d *driver) fetch(ctx context.Context, folder folder) (binary string, err error) {
	w := d.worker
	var master *protocol.Conn
	connect := func(file protocol.File) (_ *protocol.Conn, err error) {
		if master == nil {
			master, err = protocol.Leader(ctx, w.masterAddrs, w.config.Secret, w.config.Timeout, func(c *protocol.Conn) error {
				_, err := protocol.Call[protocol.Chunk](ctx, c, protocol.Fetch{SHA256: file.SHA256}) // which a standby will not answer
				return err
			})
		}
		return master, err
	}
	var lostAt time.Time
	for {
		binary, err = w.placeProgram(ctx, connect, folder, d.order.Spec.Binary, d.order.Spec.Files)
		if master != nil {
			w.running.Go(master.Close)
		}
		master, lostAt = nil, cmp.Or(lostAt, time.Now())
		if _, lost := errors.AsType[interruption](err); !lost || time.Since(lostAt) > fetchPatience || !pause(ctx, reconnectPause) {
			return binary, err
		}
	}
}

// linkFiles shows the shipped files in the working folder.
func (d *driver) linkFiles(folder folder) error {
	if err := os.MkdirAll(folder.kept(), 0o700); err != nil {
		return err
	}
	for _, file := range d.order.Spec.Files {
		link := filepath.Join(folder.kept(), file.Name)
		os.Remove(link) // an earlier attempt's
		if err := os.Symlink(filepath.Join(folder.shipped(), file.Name), link); err != nil {
			return err
		}
	}
	return nil
}
