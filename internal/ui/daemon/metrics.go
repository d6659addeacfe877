package daemon

import (
	"fmt"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/master"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/worker"
	"github.com/iskra-engine/iskra/internal/ui/web"
)

const megabyte = 1 << 20 // the summaries' unit

// byState counts things by their state.
type byState map[string]int

func countStates[T any](all []T, stateOf func(T) string) byState {
	counts := byState{}
	for _, one := range all {
		counts[stateOf(one)]++
	}
	return counts
}

// addTo gives every state a sample: an alert cannot compare one that is absent.
func (counts byState) addTo(m *web.Metrics, name, help string, states ...string) {
	for _, state := range states {
		m.Gauge(name, help, counts[state], "state", state)
	}
}

func workerStates(s master.Summary) byState {
	return countStates(s.Workers, func(w master.WorkerSummary) string { return w.State })
}

func appStates(s master.Summary) byState {
	return countStates(s.ActiveApps, func(a master.AppSummary) string { return a.State })
}

func driverStates(s master.Summary) byState {
	return countStates(s.ActiveDrivers, func(d master.DriverSummary) string { return d.State })
}

func measureMaster(m *web.Metrics, s master.Summary) {
	byState{s.Status: 1}.addTo(m, "iskra_master_state", "1 for the state that this master is in.",
		master.StatusAlive, master.StatusRecovering, master.StatusStandby)
	workerStates(s).addTo(m, "iskra_master_workers", "Workers, with those that have recently died.", "ALIVE", "DECOMMISSIONED", "DEAD")
	appStates(s).addTo(m, "iskra_master_applications", "Applications that have not ended.", "WAITING", "RUNNING")
	driverStates(s).addTo(m, "iskra_master_drivers", "Drivers of cluster mode that have not ended.",
		protocol.DriverSubmitted, protocol.DriverRunning, protocol.DriverRelaunching)
	addResources(m, "iskra_master", s.Cores, s.CoresUsed, s.Memory, s.MemoryUsed)
	for _, a := range s.ActiveApps {
		labels := []string{"application", a.ID, "name", a.Name, "user", a.User}
		m.Gauge("iskra_master_application_cores", "Cores that an application holds.", a.Cores, labels...)
		m.Gauge("iskra_master_application_age_seconds", "Time since an application was submitted.", float64(a.Duration)/1000, labels...)
	}
	m.Process()
}

func measureWorker(m *web.Metrics, s worker.Summary) {
	byState{s.State: 1}.addTo(m, "iskra_worker_state", "1 for the state that this worker is in. WAITING is for a master.",
		"ALIVE", "WAITING", "DECOMMISSIONED")
	m.Gauge("iskra_worker_executors", "Executors that are starting or running.", len(s.Executors))
	m.Gauge("iskra_worker_drivers", "Drivers that are starting or running.", len(s.Drivers))
	addResources(m, "iskra_worker", s.Cores, s.CoresUsed, s.Memory, s.MemoryUsed)
	m.Process()
}

func addResources(m *web.Metrics, prefix string, cores, coresUsed int, memory, memoryUsed int64) {
	m.Gauge(prefix+"_cores", "Cores on offer.", cores)
	m.Gauge(prefix+"_cores_used", "Cores granted to executors and drivers.", coresUsed)
	m.Gauge(prefix+"_memory_bytes", "Memory on offer.", memory*megabyte)
	m.Gauge(prefix+"_memory_used_bytes", "Memory granted to executors and drivers.", memoryUsed*megabyte)
}

func measureMasterAsSpark(m *web.Metrics, s master.Summary) {
	m.SparkGauge("master.aliveWorkers", s.AliveWorkers)
	m.SparkGauge("master.apps", len(s.ActiveApps))
	m.SparkGauge("master.waitingApps", appStates(s)["WAITING"])
	m.SparkGauge("master.workers", len(s.Workers))
}

func measureAppsAsSpark(m *web.Metrics, s master.Summary) {
	taken := map[int64]bool{}
	for _, a := range s.ActiveApps {
		// Only the millisecond tells namesakes apart.
		for taken[a.StartTime] {
			a.StartTime++
		}
		taken[a.StartTime] = true
		source := fmt.Sprintf("application.%s.%d.", a.Name, a.StartTime)
		m.SparkGauge(source+"cores", a.Cores)
		m.SparkGauge(source+"runtime_ms", a.Duration)
	}
}

func measureWorkerAsSpark(m *web.Metrics, s worker.Summary) {
	m.SparkGauge("worker.coresFree", s.Cores-s.CoresUsed)
	m.SparkGauge("worker.coresUsed", s.CoresUsed)
	m.SparkGauge("worker.executors", len(s.Executors))
	m.SparkGauge("worker.memFree_MB", s.Memory-s.MemoryUsed)
	m.SparkGauge("worker.memUsed_MB", s.MemoryUsed)
}
