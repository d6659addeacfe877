package pyudf

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/arrowipc"
	"github.com/iskra-engine/iskra/internal/sql/catalog"
	"github.com/iskra-engine/iskra/internal/sql/parse"
	"github.com/iskra-engine/iskra/internal/sql/source/external"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

const sourceModule = "iskra.datasource"

// A dataSource is a subclass of PySpark's DataSource.
type dataSource struct {
	name    string
	class   []byte // a pickle
	version string // of the Python that made it; empty for any
}

// sparkFormats are Spark's own formats, other than those of files.
var sparkFormats = []string{"console", "hive", "jdbc", "kafka", "memory", "noop", "rate", "rate-micro-batch", "socket"}

func isBuiltIn(name string) bool {
	return catalog.IsFormat(name) || slices.Contains(sparkFormats, strings.ToLower(name))
}

// Source returns the connector for the pickle of a DataSource's class.
func Source(name string, class []byte, version string) (external.Connector, error) {
	if isBuiltIn(name) {
		return nil, types.Errorf("DATA_SOURCE_ALREADY_EXISTS", "%s is a built-in format. Give the data source another name.", name)
	}
	return &dataSource{name, class, version}, nil
}

// KeepsState implements [external.Stateful].
func (*dataSource) KeepsState() {}

// A sourceRequest is the first argument of a call, for python/iskra/datasource.py. The second
// is an Arrow stream whose fields are the schema's, and the third a pickle.
type sourceRequest struct {
	Name     string            `json:"name"`
	Settings settings          `json:"settings"`
	Schema   string            `json:"schema"`
	Options  map[string]string `json:"options"`

	Infer     bool     `json:"infer"` // the schema
	Pushdown  bool     `json:"pushdown"`
	Filters   []filter `json:"filters"`
	Columns   []int    `json:"columns"`
	Overwrite bool     `json:"overwrite"`
	Batch     *int64   `json:"batch"` // that is written, of a stream

	fields  []types.Field
	version string
}

func (d *dataSource) newRequest(ctx context.Context, zone *time.Location, fields []types.Field) (*sourceRequest, error) {
	if ctx.Value(hostKey{}) == nil { // a global view has been read through another protocol
		return nil, types.Unsupported("the Python data source %s outside a PySpark session", d.name)
	}
	s, err := HostOf(ctx).settings(zone)
	return &sourceRequest{Name: d.name, Settings: s, Schema: types.Struct(fields...).JSON(), fields: fields, version: d.version}, err
}

// call returns that of an entry such as ":create", which works on a pickle.
func (r *sourceRequest) call(ctx context.Context, entry string, subject []byte) (*pyworker.Call, error) {
	arguments, err := encodeRequest(r, r.fields, inUTC)
	if err != nil {
		return nil, err
	}
	c, err := newCall(ctx, r.version, sourceModule+entry, append(arguments, subject)...)
	c.Preload = append(c.Preload, sourceModule+"_read", sourceModule+"_write")
	return c, err
}

// inUTC is how Arrow data is for a reader, whatever the session's settings.
var inUTC = arrowipc.Options{Zone: "UTC"}

// ask makes a call on the driver. The purpose is for an error, and follows "failed to".
func (r *sourceRequest) ask(ctx context.Context, purpose, entry string, subject []byte, frames ...[]byte) ([][]byte, error) {
	c, err := r.call(ctx, entry, subject)
	if err != nil {
		return nil, err
	}
	answers, err := askOnDriver(ctx, c, frames...)
	return answers, r.explain(err, purpose)
}

func (r *sourceRequest) explain(err error, purpose string) error {
	if raised, ok := errors.AsType[*pyworker.Exception](err); ok {
		return types.Errorf("PYTHON_DATA_SOURCE_ERROR", "The Python data source %s failed to %s.\n%s\n", r.Name, purpose, raised.Traceback)
	}
	return err
}

// Open implements [external.Connector]. It makes an instance of the class.
func (d *dataSource) Open(ctx context.Context, s external.Spec) (external.Table, error) {
	r, err := d.newRequest(ctx, s.Env.Zone, nil)
	if err != nil {
		return nil, err
	}
	r.Options, r.Infer = s.Options, s.Schema == nil
	answers, err := r.ask(ctx, "start", ":create", d.class)
	if err != nil {
		return nil, err
	}
	t := &sourceTable{source: d, instance: answers[0], schema: s.Schema}
	if r.Infer {
		t.schema, err = HostOf(ctx).schemaIn(answers[1])
	}
	return t, err
}

// schemaIn reads what the method schema returned.
func (h *Host) schemaIn(answer []byte) ([]types.Field, error) {
	var schema struct{ DDL, JSON string }
	if err := json.Unmarshal(answer, &schema); err != nil {
		return nil, fmt.Errorf("reading a data source's schema: %w", err)
	}
	of, err := types.ParseJSON(schema.JSON)
	if schema.JSON == "" {
		grammar := parse.Properties(func(key string) string { value, _ := h.Property(key); return value })
		if of, err = parse.Type(schema.DDL, grammar); err != nil {
			return parse.Schema(schema.DDL, grammar)
		}
	}
	if err != nil {
		return nil, err
	} else if of.Kind != types.KindStruct {
		return nil, types.Errorf("INVALID_SCHEMA.NON_STRUCT_TYPE", "A data source's schema must be a struct, but this one is %s.", of.SQL())
	}
	return of.Fields, nil
}
