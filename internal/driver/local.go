package driver

import (
	"fmt"
	"time"

	"github.com/iskra-engine/iskra/internal/executor"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/sched"
)

// local is the backend with one executor, in the driver's process.
type local struct {
	id       string
	cores    int
	executor *executor.Executor
}

func startLocal(d *Driver) {
	const id job.ExecutorID = 1
	cores := d.settings.localCores
	e := executor.New(executor.Config{
		ID:        id,
		Slots:     cores / d.settings.scheduling.TaskCores,
		Memory:    d.memory,
		LocalDirs: d.settings.localDirs,
		Notify:    func(n executor.Notice) { d.hear(id, n) },
	})
	e.ReadFrom(d.store)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.backend = &local{id: fmt.Sprintf("local-%d", time.Now().UnixMilli()), cores: cores, executor: e}
	d.executors[id], d.errands = &member{id: id, local: e}, e
	d.announce(d.backend.appID())
	d.step(sched.ExecutorAdded{ID: id, Host: "localhost", Cores: cores, Memory: d.settings.memory, Reservable: d.memory.Limit()})
}

func (l *local) appID() string    { return l.id }
func (l *local) parallelism() int { return l.cores }

// These are never called: the scheduler kills and requests only remote executors.
func (l *local) kill(*member, string)           {}
func (l *local) request(sched.RequestExecutors) {}

func (l *local) close(bool) error {
	l.executor.Close()
	return nil
}
