package protocol

import "encoding/json/jsontext"

// SubmitDriver queues a driver. The master sends a Fetch for each chunk that it
// lacks, and then a DriverStatus once the submission would survive its restart.
type SubmitDriver struct{ Spec DriverSpec }

// KillDriver ends a driver for good. A tool is answered with a DriverStatus; the
// master passes it to the worker, which answers with DriverEnded.
type KillDriver struct{ ID string }

// AskDriver is answered with a DriverStatus, or Refused if the ID is unknown.
type AskDriver struct{ ID string }

// DriverStatus says how a submitted driver is doing.
type DriverStatus struct {
	ID, State    string
	Attempt      int
	Worker, Host string // of its latest attempt
	Reason       string // why it waits, or how it ended
	ExitStatus   int    // with DriverFailed
	Page         string // the URL of its web UI, if the manager knows it
}

// AskSummary is answered with a Summary, even by a standby.
type AskSummary struct{}

// A Summary holds the master's /json/ document.
type Summary struct{ JSON jsontext.Value }

// DecommissionHosts decommissions the workers with any of these hosts or IDs.
type DecommissionHosts struct{ Names []string }

// Decommissioned answers DecommissionHosts.
type Decommissioned struct{ Workers []string }

// KeepFiles tells a standby which files the leader's drivers need. The standby
// fetches what it must of Have, and answers with a KeepFiles whose Have is what
// it has of Lack. The leader then fetches those.
type KeepFiles struct{ Have, Lack []File }
