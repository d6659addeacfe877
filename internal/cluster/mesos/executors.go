package mesos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"sync/atomic"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/fleet"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const (
	overheadFactor = 0.1
	// offerTime is how long Mesos has to offer something that fits, before the user hears why not.
	offerTime = 3 * time.Second
)

// executors is the [fleet.Provider], and the scheduler of an application's framework.
type executors struct {
	*settings
	app       cluster.Application
	secret    rpc.Secret
	fleet     *fleet.Fleet
	framework *framework
	lacking   atomic.Int64
	shortage  shortage

	cores map[string]int // of each task; it belongs to the framework's goroutine
}

func connect(ctx context.Context, c *conf.Conf, key rpc.Secret, app cluster.Application, l cluster.Listener) (cluster.Manager, error) {
	s, err := readSettings(c)
	if err != nil {
		return nil, err
	}
	if _, chosen := c.Get("spark.executor.instances"); !chosen && app.Executors == nil {
		app.Executors = new(math.MaxInt32) // as in Spark, it takes all up to spark.cores.max
	}
	e := &executors{settings: s, app: app, secret: key, cores: map[string]int{}}
	if e.fleet, err = fleet.New(c, key, app, l, overheadFactor); err != nil {
		return nil, err
	}
	if err := e.register(ctx, c); err != nil {
		e.fleet.Abandon()
		return nil, err
	}
	e.shortage = shortage{role: s.info.Roles[0], explain: e.fleet.Waiting}
	manager := e.fleet.Start(e)
	e.framework.start(e)
	return manager, nil
}

func (e *executors) register(ctx context.Context, c *conf.Conf) (err error) {
	r, size := c.Reader(), &e.fleet.Size
	if size.Overhead = r.Bytes(prefix+"executor.memoryOverhead", size.Overhead, mebibyte); r.Err() != nil {
		return r.Err()
	}
	if e.app.CoresMax > 0 && e.app.CoresMax < size.Cores {
		return fmt.Errorf("spark.cores.max is %d, but one executor needs %d cores", e.app.CoresMax, size.Cores)
	}
	info := e.info
	info.Name, info.Page = e.app.Name, cmp.Or(e.page, e.app.Page)
	if driver := os.Getenv(protocol.DriverIDVariable); driver != "" {
		info.Labels.Labels = []label{{driverLabel, driver}}
	}
	e.framework, err = e.masters.register(ctx, info)
	return err
}

func (e *executors) AppID() string        { return e.framework.info.ID.Value }
func (e *executors) Stop(executor string) { e.framework.kill(executor) }

func (e *executors) Seek(lacking int) {
	if before := e.lacking.Swap(int64(lacking)); int64(lacking) > before || lacking == 0 {
		e.framework.wake()
	}
}

func (e *executors) Close(bool) error {
	err := e.framework.tearDown()
	if e.shortage.end(); err != nil { // its executors have left anyway
		slog.Warn("Mesos will list the application until its failover timeout", "err", err)
	}
	return nil
}

// coresLeft is what spark.cores.max allows.
func (e *executors) coresLeft() int {
	left := cmp.Or(e.app.CoresMax, math.MaxInt32)
	for _, cores := range e.cores {
		left -= cores
	}
	return left
}

func (e *executors) wantsOffers() bool {
	wanted := e.lacking.Load() > 0 && e.coresLeft() >= e.fleet.Size.Cores
	if wanted && len(e.cores) == 0 {
		e.shortage.begin()
	} else {
		e.shortage.end()
	}
	return wanted
}

func (e *executors) use(o *offer) (tasks []task, refuse time.Duration) {
	size := e.fleet.Size
	least := need{int64(size.Cores) + e.extraCores, (size.Memory + size.Overhead + mebibyte - 1) / mebibyte, e.constraints}
	if unmet := (need{constraints: e.constraints}).unmet(o); unmet != "" {
		e.shortage.note(unmet)
		return nil, e.refuseUnmet
	}
	e.shortage.note(least.unmet(o))
	for least.unmet(o) == "" && e.coresLeft() >= size.Cores {
		ticket, wanted := e.fleet.Take()
		if !wanted {
			break
		}
		megabytes := least.megabytes
		if e.app.ExecutorCores == 0 { // it takes the agent's cores, and unless told otherwise their share of its memory
			ticket.Cores = min(int(o.has("cpus")-e.extraCores), e.coresLeft()) / size.Cores * size.Cores
			if share := o.has("mem") * int64(ticket.Cores) / o.has("cpus"); e.app.ExecutorMemory == 0 && share > megabytes {
				megabytes = share
				ticket.Memory = share*mebibyte - max(size.Overhead, int64(overheadFactor*float64(share))*mebibyte)
			}
		}
		t := e.newTask(o, executorRole, ticket, e.secret, int64(ticket.Cores)+e.extraCores, megabytes)
		t.Name, t.Labels = e.app.Name+" "+ticket.Executor, e.taskLabels
		tasks, e.cores[ticket.Executor] = append(tasks, t), ticket.Cores
	}
	return tasks, e.refuse
}

func (e *executors) ended(s status) {
	delete(e.cores, s.Task.Value)
	if s.State == "TASK_ERROR" { // the next would be no more valid, or allowed
		e.fleet.Failed(errors.New(s.String()))
	}
	e.fleet.Ended(s.Task.Value, s.String(), s.State == "TASK_FAILED" && s.Reason != "REASON_CONTAINER_PREEMPTED")
	e.framework.wake()
}

func (e *executors) refused(err error) { e.fleet.Failed(err) }

// A shortage explains why a framework has no task, if that lasts. Its methods belong to one goroutine.
type shortage struct {
	role    string
	explain func(reason string)
	reason  atomic.Pointer[string]
	timer   *time.Timer
}

func (s *shortage) begin() {
	if s.timer == nil {
		s.timer = time.AfterFunc(offerTime, func() {
			s.explain(*cmp.Or(s.reason.Load(), new("Mesos has offered nothing to the role "+s.role)))
		})
	}
}

func (s *shortage) note(reason string) {
	if reason != "" {
		s.reason.Store(&reason)
	}
}

func (s *shortage) end() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
		s.reason.Store(nil)
	}
}
