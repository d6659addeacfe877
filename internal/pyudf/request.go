package pyudf

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/arrowipc"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

const module = "iskra.udf"

// A request is the first argument of a worker's call, for python/iskra/udf_request.py. The
// second is an Arrow stream whose fields are the calls' types, and then come the pickles.
type request struct {
	Shape    Shape    `json:"shape"`
	Calls    []call   `json:"calls"`
	Input    []string `json:"input"` // types
	Grouped  bool     `json:"grouped"`
	Numbered bool     `json:"numbered"`
	Settings settings `json:"settings"`

	Names []string `json:"names"`
	Left  int      `json:"left"`

	Result   string `json:"result"` // of a table function
	Table    int    `json:"table"`
	Constant []bool `json:"constant"`

	Clock   *plan.Clock  `json:"clock"` // of a function with a state
	Timeout plan.Timeout `json:"timeout"`

	results []types.Field
	pickles [][]byte
}

type call struct {
	Name     string   `json:"name"`
	Form     string   `json:"form"`
	Iterates bool     `json:"iterates"`
	Chain    int      `json:"chain"` // how many pickles it has
	Args     []int    `json:"args"`
	Keywords []string `json:"keywords"`
	Frame    []int    `json:"frame"`
}

type settings struct {
	Zone          string `json:"zone"`
	BatchRows     int    `json:"batch_rows"`
	SafeCasts     bool   `json:"safe_casts"`
	ByName        bool   `json:"by_name"`
	BinaryAsBytes bool   `json:"binary_as_bytes"`
	IntToDecimal  bool   `json:"int_to_decimal"`
	NullableInts  bool   `json:"nullable_ints"`
	AnyIterable   bool   `json:"any_iterable"`
	Threads       int    `json:"threads"`

	batchBytes int64
	largeTypes bool
}

func (h *Host) settings(zone *time.Location) (settings, error) {
	c := conf.New()
	r := c.Reader()
	key := func(name string) string {
		if value, ok := h.Property("spark.sql." + name); ok {
			c.Set("spark.sql."+name, value)
		}
		return "spark.sql." + name
	}
	s := settings{
		Zone:          zone.String(),
		BatchRows:     r.Int(key("execution.arrow.maxRecordsPerBatch"), 0),
		SafeCasts:     r.Bool(key("execution.pandas.convertToArrowArraySafely"), true),
		ByName:        r.Bool(key("legacy.execution.pandas.groupedMap.assignColumnsByName"), true),
		BinaryAsBytes: r.Bool(key("execution.pyspark.binaryAsBytes"), true),
		IntToDecimal:  r.Bool(key("execution.pythonUDF.pandas.intToDecimalCoercionEnabled"), false),
		NullableInts:  r.Bool(key("execution.pythonUDF.pandas.preferIntExtensionDtype"), false),
		AnyIterable:   r.Bool(key("execution.pythonUDF.mapInBatch.legacy.acceptAnyIterable.enabled"), true),
		Threads:       r.Int(key("execution.pythonUDF.arrow.concurrency.level"), 0),
		batchBytes:    r.Bytes(key("execution.arrow.maxBytesPerBatch"), 64<<20, 1),
		largeTypes:    r.Bool(key("execution.arrow.useLargeVarTypes"), false),
	}
	if zone == time.Local { // which has no name in Go
		s.Zone, _ = h.Property("spark.sql.session.timeZone")
	}
	if s.BatchRows <= 0 {
		s.BatchRows = math.MaxInt32
	}
	return s, r.Err()
}

// newRequest starts one whose first call is of f.
func (f *function) newRequest(ctx context.Context, zone *time.Location, input []types.Field) (_ *request, err error) {
	r := &request{Shape: f.shape, Names: f.Columns, Left: f.Left, Table: f.table}
	for _, field := range input {
		r.Input = append(r.Input, field.Type.JSON())
	}
	r.Settings, err = HostOf(ctx).settings(zone)
	return r, err
}

// add adds a call of some functions, each of which takes the result of the one before.
func (r *request) add(c call, chain ...*function) {
	last := chain[len(chain)-1]
	c.Name, c.Form, c.Iterates, c.Chain = last.Name, last.form, last.iterates, len(chain)
	result := cmp.Or(last.Result, types.Struct())
	r.Calls, r.Result, r.results = append(r.Calls, c), result.JSON(), append(r.results, types.Field{Type: result, Nullable: true})
	for _, f := range chain {
		r.pickles = append(r.pickles, f.Command)
	}
	if last.analysis != nil {
		r.pickles = append(r.pickles, last.analysis)
	}
}

// workerCall returns a request as the call of an entry in the environment of the query's host.
func (f *function) workerCall(ctx context.Context, entry string, r *request) (*pyworker.Call, error) {
	arguments, err := encodeRequest(r, r.results, arrowipc.Options{LargeTypes: r.Settings.largeTypes})
	if err != nil {
		return nil, err
	}
	return newCall(ctx, f.Version, entry, append(arguments, r.pickles...)...)
}

func (s settings) arrowOptions() arrowipc.Options {
	return arrowipc.Options{Zone: s.Zone, LargeTypes: s.largeTypes}
}
