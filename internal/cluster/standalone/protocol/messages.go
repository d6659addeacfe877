// Package protocol is what a standalone cluster's master, workers and drivers
// say to each other: JSON over an rpc.Link. They are different binaries, so
// every connection opens with a check of Version.
//
//	driver -> master   RegisterApp, FinishApp
//	master -> driver   Registered, Waiting, Refused
//	worker -> master   RegisterWorker, GrantReady, GrantEnded
//	master -> worker   Registered, Grant, Revoke, Refused
//
// For each Grant, the worker opens a connection to the driver, called a lease.
// The executor lives no longer than its lease, and needs no master meanwhile.
//
//	worker -> driver   Offer, Fetch, Ended
//	driver -> worker   Assign, Chunk, Kill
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
}

// RegisterWorker offers a machine. Holds replaces whatever the master believed
// to be running there.
type RegisterWorker struct {
	ID       string
	Host     string
	Platform string
	Cores    int
	Memory   int64
	Holds    []Grant
}

// Registered accepts an application or a worker.
type Registered struct {
	ID        string
	Submitted time.Time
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
type Revoke struct{ Grant string }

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
	Driver   string // where the executor reaches the driver
	Binary   File
	Files    []File
	Args     [][]byte // bytes, since they need not be UTF-8
	Env      [][]byte // KEY=VALUE
}

// A File is one that the driver can send.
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
	Reason   string
	BlameApp bool
}
