// Package cluster is the one interface between a driver and whatever grants it
// executors. A manager starts and stops processes; it knows nothing of stages.
// Each implementation is a package beneath this one.
package cluster

// LeasePortKey is the property that gives [Application.LeasePort].
const LeasePortKey = "spark.iskra.driver.leasePort"

// PlacedFilesVariable lists, with commas, what a manager has itself put in an executor's folder for the tasks.
const PlacedFilesVariable = "ISKRA_PLACED_FILES"

// Application is what a driver asks a manager to run.
type Application struct {
	Name   string
	Driver string // host:port at which executors reach the driver
	// BindHost is where a manager opens any port of its own in the driver's
	// process, if that differs from the host in Driver.
	BindHost string
	// LeasePort is the port from which executors get their program. Zero takes a free one.
	LeasePort int

	// Executors run Binary with Args, in a folder that holds Files.
	Binary string
	Args   []string
	Env    map[string]string
	Files  []string

	// Zero leaves each of these to the manager.
	CoresMax       int
	ExecutorCores  int
	ExecutorMemory int64 // bytes

	TaskCores int // an executor with fewer cores than this is of no use

	// Executors is the first [Manager.Request], or nil to take all that there are.
	Executors *int

	Page string // the URL of the driver's web UI, if it has one
}

// A Manager keeps an application supplied with executors, replacing those that
// end, until it is closed. Its methods do not block on the network, except Close.
type Manager interface {
	// AppID is the manager's name for the application.
	AppID() string
	// Request says how many executors to keep, besides those that are retiring.
	// It ends none.
	Request(executors int)
	// Kill ends an executor, even a frozen one. Another follows unless there are enough.
	Kill(executor string)
	// Close ends the application and its executors, recording how it ended.
	Close(succeeded bool) error
}

// A Placer is a Manager that can choose where executors run.
type Placer interface {
	// Prefer comes before a Request. It says how many waiting tasks have their input on each host.
	Prefer(tasks map[string]int)
}

// A Listener hears from a manager, on one goroutine. It must not block.
type Listener interface {
	// ExecutorEnded reports that a process is gone. The application is to
	// blame if it crashed by itself, not if its node went or it was killed.
	ExecutorEnded(executor, reason string, blameApp bool)
	// ExecutorRetiring reports that an executor's node is about to go. The driver
	// should move what it holds, and then kill it. It may not have joined yet.
	ExecutorRetiring(executor, reason string)
	// Waiting explains why the application has no executors yet.
	Waiting(reason string)
	// Failed says that no more executors will ever come.
	Failed(err error)
}
