package pyudf

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/iskra-engine/iskra/internal/driver"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/arrowipc"
	"github.com/iskra-engine/iskra/internal/sql/source/external"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A Host is what Python code needs of the query that calls it, and of its session.
type Host struct {
	Driver      *driver.Driver
	Environment func() (pyworker.Environment, error)
	JVM         func() (pyworker.Environment, error) // for package jvmudf
	Property    func(key string) (string, bool)
	Accumulate  func([]job.Update) error // for what is run on the driver; may be nil

	installed installed
}

type hostKey struct{}

// WithHost returns the context for a query. One that calls Python must have a host.
func WithHost(ctx context.Context, h *Host) context.Context {
	return external.WithFinder(context.WithValue(ctx, hostKey{}, h), h.installedSource)
}

// HostOf returns the host of a query.
func HostOf(ctx context.Context) *Host { return ctx.Value(hostKey{}).(*Host) }

// newCall returns the call of an entry in the environment of the query's host. A version is Python's.
func newCall(ctx context.Context, version, entry string, arguments ...[]byte) (*pyworker.Call, error) {
	host := HostOf(ctx)
	e, err := host.Environment()
	if python, _ := host.Property("spark.sql.execution.pyspark.python"); python != "" {
		e.Python, e.OnDriver = python, ""
	}
	e.Version = version
	return &pyworker.Call{
		Environment: e, Entry: entry, Arguments: arguments, Preload: []string{module}, Properties: pyworker.PropertiesOf(ctx),
	}, err
}

// encodeRequest returns the first two arguments of a call: its request, and an Arrow stream that has only fields.
func encodeRequest(request any, fields []types.Field, o arrowipc.Options) ([][]byte, error) {
	schema, err := arrowipc.Encode(fields, nil, o)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(request, jsontext.AllowInvalidUTF8(true))
	return [][]byte{text, schema}, err
}

// askOnDriver makes a call once, in a worker beside the driver, and returns the frames that it yields.
func askOnDriver(ctx context.Context, c *pyworker.Call, frames ...[]byte) (answers [][]byte, _ error) {
	err := onDriver(ctx, c, func(e job.Errand) error {
		return pyworker.Run(e, c, 0, sending(frames...), func(frame []byte) error {
			answers = append(answers, bytes.Clone(frame))
			return nil
		})
	})
	return answers, err
}

// onDriver runs an errand that makes a call.
func onDriver(ctx context.Context, c *pyworker.Call, errand func(job.Errand) error) error {
	host := HostOf(ctx)
	c.Python = cmp.Or(c.OnDriver, c.Python)
	updates, err := host.Driver.RunErrand(ctx, errand)
	if len(updates) > 0 && host.Accumulate != nil {
		err = host.Accumulate(updates)
	}
	return err
}

// sending returns a feed for [pyworker.Run].
func sending(frames ...[]byte) func(func([]byte) error) error {
	return func(send func([]byte) error) error {
		for _, frame := range frames {
			if err := send(frame); err != nil {
				return err
			}
		}
		return nil
	}
}
