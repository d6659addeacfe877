package protocol

import "time"

// In these variables a driver is told its ID, which attempt it is, and a folder that goes when it ends.
const (
	DriverIDVariable      = "ISKRA_DRIVER_ID"
	DriverAttemptVariable = "ISKRA_DRIVER_ATTEMPT"
	DriverScratchVariable = "ISKRA_DRIVER_SCRATCH"
)

// A DriverSpec is an application to run in cluster mode: a worker runs Binary with
// Args in a folder that holds Files.
type DriverSpec struct {
	Name, User string
	Platform   string // of Binary
	Cores      int
	Memory     int64
	Supervise  bool // start it again if it fails

	Binary     File
	Files      []File
	Args       [][]byte
	Properties map[string]string // may hold credentials
}

// LaunchDriver starts one attempt at a driver. The worker gets the files that it
// lacks by sending Fetch on another connection to the master.
type LaunchDriver struct {
	ID        string
	Attempt   int // from 0
	Submitted time.Time
	Spec      DriverSpec
}

// DriverEnded frees what a LaunchDriver took.
type DriverEnded struct {
	ID      string
	Attempt int
	State   string // DriverFinished, DriverFailed, DriverKilled or DriverError
	Reason  string

	ExitStatus int // with DriverFailed
}

// The states of a driver, under Spark's names.
const (
	DriverSubmitted   = "SUBMITTED"
	DriverRunning     = "RUNNING"
	DriverRelaunching = "RELAUNCHING"
	DriverUnknown     = "UNKNOWN" // its worker is away, and may yet return
	DriverFinished    = "FINISHED"
	DriverFailed      = "FAILED" // it exited with a failure
	DriverKilled      = "KILLED"
	DriverError       = "ERROR" // it could not start, or its worker went
)

// DriverHasEnded reports whether a state is one of those of DriverEnded.
func DriverHasEnded(state string) bool {
	return state == DriverFinished || state == DriverFailed || state == DriverKilled || state == DriverError
}
