package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/supervise"
)

// An executor is the life of one grant: lease, files, process, clean-up.
type executor struct {
	worker *Worker
	grant  protocol.Grant
	stop   context.CancelCauseFunc // kills the process; the cause becomes the reason
	shown  ProcessSummary          // guarded by the worker's lock

	lease      *protocol.Conn
	assignment protocol.Assign
}

// accept takes a grant, unless the master has yet to hear that the worker is going.
func (w *Worker) accept(grant protocol.Grant) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.going() {
		w.tell(protocol.GrantEnded{Grant: grant.ID, Reason: "its worker takes nothing new"})
		return
	}
	ctx, stop := context.WithCancelCause(context.Background())
	e := &executor{worker: w, grant: grant, stop: stop, shown: launching(grant.Cores, grant.Memory)}
	e.shown.AppID = grant.App
	w.executors[grant.ID] = e
	w.running.Go(func() {
		defer stop(nil)
		end := e.run(ctx)
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.executors, grant.ID)
		e.shown.State, e.shown.Reason = executorState(end), end.Reason
		w.finishedExecutors = appendRecent(w.finishedExecutors, e.shown, w.settings.retainedExecutors)
		w.tell(protocol.GrantEnded{Grant: grant.ID, Reason: end.Reason, FailedToStart: end.FailedToStart})
		w.changed()
	})
}

func (w *Worker) revoke(order protocol.Revoke) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if e := w.executors[order.Grant]; e != nil {
		e.stop(errors.New("killed by the master: " + cmp.Or(order.Reason, "it had already been replaced")))
	}
}

// run returns once nothing of the executor is left but its logs.
func (e *executor) run(ctx context.Context) protocol.Ended {
	end, err := e.live(ctx)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		end = protocol.Ended{Reason: context.Cause(ctx).Error()}
	case errors.Is(err, protocol.Kill{}): // while its files were coming
		end = protocol.Ended{Reason: protocol.Kill{}.Error()}
	default:
		end = protocol.Ended{Reason: fmt.Sprintf("could not start on %s: %v", e.worker.id, err), FailedToStart: true}
	}
	e.worker.log.Info("executor ended", "app", e.grant.App, "executor", e.assignment.Executor, "reason", end.Reason)
	if e.lease != nil {
		e.lease.Send(end)
		e.worker.running.Go(e.lease.Close)
	}
	return end
}

// live returns an error if the process never ran.
func (e *executor) live(ctx context.Context) (none protocol.Ended, err error) {
	w := e.worker
	if e.lease, err = protocol.Dial(ctx, e.grant.LeaseAddr, w.config.Secret, w.config.Timeout); err != nil {
		return none, fmt.Errorf("cannot reach the driver (spark.driver.host must be an address that workers can reach): %w", err)
	}
	if e.assignment, err = protocol.Call[protocol.Assign](ctx, e.lease, protocol.Offer{Grant: e.grant}); err != nil {
		return none, fmt.Errorf("offering an executor to the driver: %w", err)
	}
	defer context.AfterFunc(w.retiring, func() { e.lease.Send(protocol.Decommission{}) })()

	folder, err := newFolder(w.config.Dir, e.grant.App, e.assignment.Executor)
	if err != nil {
		return none, err
	}
	w.locked(func() { e.shown.ID, e.shown.Name, e.shown.Logs = e.assignment.Executor, e.assignment.Name, folder.name })
	guard, err := folder.claim(ctx, w.config.Timeout)
	if err != nil {
		return none, err
	}
	defer w.release(guard, folder)
	lease := func(protocol.File) (*protocol.Conn, error) { return e.lease, nil }
	binary, err := w.placeProgram(ctx, lease, folder, e.assignment.Binary, e.assignment.Files)
	if err != nil {
		return none, err
	}
	return supervise.Executor{
		Binary: binary, Dir: folder.shipped(), Assign: e.assignment, Launch: e.launch(folder), Lease: e.lease, Keeper: w.keeper(folder, guard),
		Started: func(pid int) {
			w.log.Info("executor started", "app", e.grant.App, "executor", e.assignment.Executor, "pid", pid, "cores", e.grant.Cores)
			w.locked(func() { e.shown.State = stateRunning })
		},
		Ready: func() { w.locked(func() { w.tell(protocol.GrantReady{Grant: e.grant.ID}) }) },
	}.Run(ctx)
}

func (e *executor) launch(folder folder) cluster.Launch {
	w := e.worker
	l := cluster.Launch{
		AppID: e.grant.App, Executor: e.assignment.Executor, Driver: e.assignment.Driver, Host: w.host,
		Cores: e.grant.Cores, Memory: e.grant.Memory, LocalDirs: w.config.LocalDirs, Secret: w.config.Secret,
	}
	if w.page != "" {
		l.Page = w.page + "/#/logs/" + folder.name
	}
	return l
}

func executorState(end protocol.Ended) string {
	if end.BlameApp || end.FailedToStart {
		return "FAILED"
	}
	return "KILLED"
}
