package master

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// A record describes one application or driver, under its ID. It is two lines:
//
//	iskra master record VERSION CHECKSUM
//	{"App":{...}} or {"Driver":{...}}
//
// The checksum is the CRC-32 (IEEE) of all that follows the first line, in hexadecimal.
// The files in testdata/records pin the format.
type record struct {
	App    *appRecord
	Driver *driverRecord
}

const (
	recordVersion = 1
	recordHeader  = "iskra master record %d %08x"

	// These keep a record within the megabyte that ZooKeeper allows.
	maxSpecSize = 512 << 10
	maxTextSize = 16 << 10
)

type appRecord struct {
	ID, Name, User, Page, Driver string
	Submitted, Ended             time.Time
	Cores                        int
	ExecutorMemory               int64
	State, Reason                string
	Dismissed                    bool
}

type driverRecord struct {
	ID                        string
	Submitted, Started, Ended time.Time
	Spec                      protocol.DriverSpec
	State, Reason             string
	Attempt, ExitStatus       int
	Worker, Host              string
	Failures, Errors          int
	Killed, Lost              bool
}

// A recorded is an application or a driver.
type recorded interface {
	key() string
	record() record
}

func (a *app) key() string    { return a.ID }
func (d *driver) key() string { return d.id }

func (a *app) record() record {
	return record{App: &appRecord{
		ID: a.ID, Name: clip(a.Name), User: clip(a.User), Page: clip(a.Page), Driver: clip(a.Driver),
		Submitted: a.Submitted, Ended: a.ended, Cores: a.coresAtEnd, ExecutorMemory: a.ExecutorMemory,
		State: a.state, Reason: clip(a.reason), Dismissed: a.dismissed,
	}}
}

func (r *appRecord) restore() *app {
	return &app{
		RegisterApp: protocol.RegisterApp{
			ID: r.ID, Name: r.Name, User: r.User, Page: r.Page, Driver: r.Driver, Submitted: r.Submitted, ExecutorMemory: r.ExecutorMemory,
		},
		ended: r.Ended, coresAtEnd: r.Cores, state: r.State, reason: r.Reason, dismissed: r.Dismissed,
	}
}

func (d *driver) record() record {
	return record{Driver: &driverRecord{
		ID: d.id, Submitted: d.submitted, Started: d.started, Ended: d.ended, Spec: d.spec, State: d.state, Reason: clip(d.reason),
		Attempt: d.attempt, ExitStatus: d.exitStatus, Worker: d.worker, Host: d.host,
		Failures: d.failures, Errors: d.errors, Killed: d.killed, Lost: d.lost,
	}}
}

func (r *driverRecord) restore() *driver {
	return &driver{
		id: r.ID, submitted: r.Submitted, started: r.Started, ended: r.Ended, spec: r.Spec, state: r.State, reason: r.Reason,
		attempt: r.Attempt, exitStatus: r.ExitStatus, worker: r.Worker, host: r.Host,
		failures: r.Failures, errors: r.Errors, killed: r.Killed, lost: r.Lost,
	}
}

func clip(text string) string { return text[:min(len(text), maxTextSize)] }

// isID reports whether a peer's word for an ID is safe to name a record by.
func isID(kind, id string) bool {
	rest, ok := strings.CutPrefix(id, kind+"-")
	return ok && len(id) <= 128 && strings.Trim(rest, "-0123456789abcdefghijklmnopqrstuvwxyz") == ""
}

func encode(r record) []byte {
	body, err := json.Marshal(r, json.Deterministic(true), json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err) // all of it has come through JSON
	}
	body = append(body, '\n')
	return fmt.Appendf(nil, recordHeader+"\n%s", recordVersion, crc32.ChecksumIEEE(body), body)
}

// decode never quotes the record, which may hold credentials.
func decode(key string, data []byte) (r record, err error) {
	header, body, _ := bytes.Cut(data, []byte("\n"))
	var version int
	var checksum uint32
	fields, _ := fmt.Sscanf(string(header), recordHeader, &version, &checksum)
	switch {
	case fields > 0 && version > recordVersion:
		return r, fmt.Errorf("it has format %d, from a later release of Iskra, and this one reads %d: run that release", version, recordVersion)
	case fields < 2 || version != recordVersion:
		return r, errors.New("it is damaged, or is no master's record: restore it")
	case checksum != crc32.ChecksumIEEE(body) || json.Unmarshal(body, &r) != nil:
		return r, errors.New("it is damaged: restore it")
	case r.App != nil && r.App.ID == key || r.App == nil && r.Driver != nil && r.Driver.ID == key:
		return r, nil
	}
	return r, errors.New("it does not describe " + key + ": restore it")
}
