package master

import "time"

// A Summary is the document at /json/. Tools read it, so its field names and
// units are Spark's: megabytes and milliseconds.
type Summary struct {
	URL              string          `json:"url"`
	Workers          []WorkerSummary `json:"workers"`
	AliveWorkers     int             `json:"aliveworkers"`
	Cores            int             `json:"cores"`
	CoresUsed        int             `json:"coresused"`
	Memory           int64           `json:"memory"`
	MemoryUsed       int64           `json:"memoryused"`
	ActiveApps       []AppSummary    `json:"activeapps"`
	CompletedApps    []AppSummary    `json:"completedapps"`
	ActiveDrivers    []struct{}      `json:"activedrivers"`    // only cluster mode has any
	CompletedDrivers []struct{}      `json:"completeddrivers"` // likewise
	Status           string          `json:"status"`
}

// A WorkerSummary describes a worker that is ALIVE, or recently DEAD.
type WorkerSummary struct {
	ID         string `json:"id"`
	Host       string `json:"host"`
	Cores      int    `json:"cores"`
	CoresUsed  int    `json:"coresused"`
	CoresFree  int    `json:"coresfree"`
	Memory     int64  `json:"memory"`
	MemoryUsed int64  `json:"memoryused"`
	MemoryFree int64  `json:"memoryfree"`
	State      string `json:"state"`
}

// An AppSummary describes an application.
type AppSummary struct {
	ID                string `json:"id"`
	StartTime         int64  `json:"starttime"`
	Name              string `json:"name"`
	Cores             int    `json:"cores"`
	User              string `json:"user"`
	MemoryPerExecutor int64  `json:"memoryperexecutor"` // 0 if it is left to the master
	SubmitDate        string `json:"submitdate"`
	State             string `json:"state"`
	Duration          int64  `json:"duration"`
}

func (s *state) summary(now time.Time, url string) Summary {
	summary := Summary{URL: url, Status: "ALIVE"}
	for _, w := range s.workers {
		entry := WorkerSummary{
			ID: w.ID, Host: w.Host, State: "DEAD",
			Cores: w.Cores, CoresUsed: w.coresUsed, CoresFree: w.freeCores(),
			Memory: w.Memory >> 20, MemoryUsed: w.memoryUsed >> 20, MemoryFree: w.freeMemory() >> 20,
		}
		if w.alive() {
			entry.State = "ALIVE"
			summary.AliveWorkers++
			summary.Cores += entry.Cores
			summary.CoresUsed += entry.CoresUsed
			summary.Memory += entry.Memory
			summary.MemoryUsed += entry.MemoryUsed
		}
		summary.Workers = append(summary.Workers, entry)
	}
	for _, a := range s.apps {
		summary.ActiveApps = append(summary.ActiveApps, a.summary(s.coresHeld(a), now))
	}
	for _, a := range s.completed {
		summary.CompletedApps = append(summary.CompletedApps, a.summary(a.coresAtEnd, a.ended))
	}
	return summary
}

func (a *app) summary(cores int, until time.Time) AppSummary {
	return AppSummary{
		ID: a.ID, Name: a.Name, User: a.User, State: a.state, Cores: cores, MemoryPerExecutor: a.ExecutorMemory >> 20,
		StartTime: a.Submitted.UnixMilli(), SubmitDate: a.Submitted.Format(time.UnixDate),
		Duration: until.Sub(a.Submitted).Milliseconds(),
	}
}
