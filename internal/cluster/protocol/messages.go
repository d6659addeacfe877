// Package protocol is what drivers, a standalone cluster's daemons and the runners
// in other managers' containers say to each other: JSON over an rpc.Link. They are
// different binaries, so every connection opens with a check of Version.
//
//	driver -> master   RegisterApp, Request, FinishApp
//	master -> driver   Registered, Waiting, Refused
//	worker -> master   RegisterWorker, GrantReady, GrantEnded, Decommission, DriverEnded
//	master -> worker   Registered, Grant, Revoke, Decommission, LaunchDriver, KillDriver, Refused
//
// For each Grant, the worker opens a connection to the driver, called a lease.
// The executor lives no longer than its lease, and needs no master meanwhile.
// A runner does the same for its container.
//
//	worker -> driver   Offer, Fetch, GrantReady, Decommission, Ended
//	driver -> worker   Assign, Chunk, Kill
//
// A tool asks the master one thing on each connection: see tools.go.
package protocol

import (
	"reflect"
	"runtime"
	"time"
)

// Version changes whenever an older peer would misunderstand a message.
const Version = 1

// Platform is this binary's operating system and architecture.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// A Message is a value of one of the types in messageTypes.
type Message any

// messageTypes is indexed by the kind on the wire: add to it only at the end.
var messageTypes = []reflect.Type{
	reflect.TypeFor[hello](),
	reflect.TypeFor[RegisterApp](),
	reflect.TypeFor[RegisterWorker](),
	reflect.TypeFor[Registered](),
	reflect.TypeFor[Refused](),
	reflect.TypeFor[Waiting](),
	reflect.TypeFor[FinishApp](),
	reflect.TypeFor[Grant](),
	reflect.TypeFor[Revoke](),
	reflect.TypeFor[GrantReady](),
	reflect.TypeFor[GrantEnded](),
	reflect.TypeFor[Offer](),
	reflect.TypeFor[Assign](),
	reflect.TypeFor[Fetch](),
	reflect.TypeFor[Chunk](),
	reflect.TypeFor[Kill](),
	reflect.TypeFor[Ended](),
	reflect.TypeFor[Request](),
	reflect.TypeFor[Decommission](),
	reflect.TypeFor[Standby](),
	reflect.TypeFor[SubmitDriver](),
	reflect.TypeFor[LaunchDriver](),
	reflect.TypeFor[DriverEnded](),
	reflect.TypeFor[KillDriver](),
	reflect.TypeFor[AskDriver](),
	reflect.TypeFor[DriverStatus](),
	reflect.TypeFor[AskSummary](),
	reflect.TypeFor[Summary](),
	reflect.TypeFor[DecommissionHosts](),
	reflect.TypeFor[Decommissioned](),
	reflect.TypeFor[KeepFiles](),
}

// hello is the first message each way. Its kind and shape never change.
type hello struct{ Standalone int }

// RegisterApp asks for executors. A driver that reconnects repeats it with the
// ID and time that it was given, and the grants that it still holds.
type RegisterApp struct {
	ID        string
	Submitted time.Time
	Holds     []Grant

	Name, User string
	Platform   string
	LeaseAddr  string // where workers reach the driver

	// Zero means no limit, all of a worker's cores, and memory in proportion.
	CoresMax       int
	ExecutorCores  int
	ExecutorMemory int64

	TaskCores int // at least 1

	Executors *int   // the latest Request, or nil for no limit
	Page      string // the URL of its web UI
	Driver    string // the ID of the submitted driver that it runs in, if any
	Attempt   int    // of that driver
}

// Request sets how many executors an application is to have, besides those on
// decommissioned workers. It revokes none.
type Request struct{ Executors int }

// RegisterWorker offers a machine. Holds replaces whatever the master believed
// to be running there.
type RegisterWorker struct {
	ID       string
	Host     string
	Platform string
	Cores    int
	Memory   int64
	Holds    []Grant

	Page           string         // the URL of its web UI
	Drivers        []LaunchDriver // that it runs
	DriversEnded   []DriverEnded  // recent ones, which a master may have missed
	Decommissioned bool
}

// Decommission says that a worker takes nothing new, and will stop once its
// executors have handed over their blocks. A master sends it as an order, and the
// worker as news, to the master and on each lease.
type Decommission struct{}

// Standby answers anything said to a master that does not lead. Try the others.
type Standby struct{}

// Registered accepts an application or a worker.
type Registered struct {
	ID        string
	Submitted time.Time
	Page      string // the URL of the master's web UI
}

// Refused rejects a registration, or fails an application. It is final.
type Refused struct{ Reason string }

// Waiting explains why an application has no executors.
type Waiting struct{ Reason string }

// FinishApp ends an application. The master acknowledges it by hanging up.
type FinishApp struct{ Succeeded bool }

// A Grant sets part of a worker aside for one executor, until GrantEnded.
type Grant struct {
	ID        string // unique across restarts of the master
	App       string
	Worker    string
	LeaseAddr string
	Cores     int
	Memory    int64
}

// Revoke tells a worker to end a grant's executor.
type Revoke struct{ Grant, Reason string }

// GrantReady says that a grant's executor has started successfully.
type GrantReady struct{ Grant string }

// GrantEnded frees a grant.
type GrantEnded struct {
	Grant         string
	Reason        string
	FailedToStart bool
}

// Offer opens a lease.
type Offer struct{ Grant Grant }

// Assign names the executor of a lease, and says what it runs.
type Assign struct {
	Executor string
	Name     string // the application's
	Driver   string // where the executor reaches the driver
	Binary   File
	Files    []File
	Args     [][]byte // bytes, since they need not be UTF-8
	Env      [][]byte // KEY=VALUE
}

// A File is one that a peer can send.
type File struct {
	Name   string // with no folder
	Size   int64
	SHA256 string // in hexadecimal
}

// ChunkSize is the length of every Chunk of a file but the last.
const ChunkSize = 256 << 10

// Fetch asks for the Chunk at Offset. Chunks arrive in the order asked for.
type Fetch struct {
	SHA256 string
	Offset int64
}

// A Chunk is part of a file. It alone travels as it is, not as JSON.
type Chunk []byte

// Kill tells a worker to end a lease's executor.
type Kill struct{}

// Ended closes a lease: its executor is gone, or never started.
type Ended struct {
	Reason        string
	BlameApp      bool
	FailedToStart bool
	Status        int `json:"-"` // as a shell would report it, for the supervisor itself
}
