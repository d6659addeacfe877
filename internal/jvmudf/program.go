package jvmudf

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/iskra-engine/iskra/internal/pyudf"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/arrowipc"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/source/feed"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A request is the first argument of a worker's call, for java/iskra/worker/Request.java. Then come two
// Arrow streams that have only the fields of the input and of the output, and the payload of each step.
type request struct {
	Shape    Shape             `json:"shape"`
	Calls    []call            `json:"calls"`
	Input    string            `json:"input"` // a struct, as JSON
	Grouped  bool              `json:"grouped"`
	Numbered bool              `json:"numbered"`
	Settings map[string]string `json:"settings"`

	payloads [][]byte
}

type call struct {
	Steps []step `json:"steps"` // each takes the result of the one before
	Args  []int  `json:"args"`
	Frame []int  `json:"frame"`
	Guard *int   `json:"guard,omitzero"`
}

type step struct {
	Name          string `json:"name"`
	Class         string `json:"class"`
	Typed         bool   `json:"typed"`
	Result        string `json:"result"`
	Deterministic bool   `json:"deterministic"`
}

// settings are the properties that bear on how values become objects.
var settings = []string{
	"spark.sql.ansi.enabled", "spark.sql.caseSensitive", "spark.sql.datetime.java8API.enabled", "spark.sql.mapKeyDedupPolicy",
	"spark.sql.session.timeZone", "spark.sql.timeType.enabled",
}

// Program implements [plan.Outside].
func (f *function) Program(ctx context.Context, n *plan.Pipe) (plan.Program, error) {
	r := &request{Shape: f.Shape, Grouped: n.Grouped, Numbered: n.Pairing == plan.Numbered}
	if f.Shape == Aggregate && !n.Grouped { // see plan.Guarded
		r.Shape = "empty"
	}
	for _, c := range n.Calls {
		added := call{Args: c.Args, Frame: c.Frame, Guard: c.Guard}
		for _, bound := range c.Fns {
			f := bound.Call.User.Binder.(*function)
			added.Steps, r.payloads = append(added.Steps, step{f.Name, f.Class, f.Typed, f.Result.JSON(), f.Deterministic}), append(r.payloads, f.Payload)
		}
		r.Calls = append(r.Calls, added)
	}
	input, output := pyudf.PipeFields(n)
	c, err := r.call(ctx, input, output)
	if err != nil {
		return nil, err
	}
	c.OnlyWithInput = f.Shape != Map
	return pyudf.NewProgram(c, input, output), nil
}

// EachRow returns the sink of foreach, for a serialised ForeachWriterPacket.
func EachRow(payload []byte) func(context.Context, feed.Output) (feed.Sink, error) {
	return pyudf.EachRowBy(func(ctx context.Context, out feed.Output) (*pyworker.Call, error) {
		r := &request{Shape: "foreach", payloads: [][]byte{payload}}
		return r.call(ctx, out.Schema, nil)
	})
}

func (r *request) call(ctx context.Context, input, output []types.Field) (*pyworker.Call, error) {
	host := pyudf.HostOf(ctx)
	r.Input, r.Settings = types.Struct(input...).JSON(), map[string]string{}
	for _, key := range settings {
		if value, ok := host.Property(key); ok {
			r.Settings[key] = value
		}
	}
	text, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	arguments := [][]byte{text}
	for _, fields := range [][]types.Field{input, output} {
		schema, err := arrowipc.Encode(fields, nil, arrowipc.Options{})
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, schema)
	}
	e, err := host.JVM()
	return &pyworker.Call{Environment: e, Arguments: append(arguments, r.payloads...), Properties: pyworker.PropertiesOf(ctx)}, err
}
