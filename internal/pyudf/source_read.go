package pyudf

import (
	"context"
	"encoding/json/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/source/external"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

const pushdownKey = "spark.sql.python.filterPushdown.enabled"

// A sourceTable is an instance of a DataSource.
type sourceTable struct {
	source   *dataSource
	instance []byte // a pickle
	schema   []types.Field

	whole    atomic.Pointer[plannedRead] // as in Spark, one reader serves every read that offers no filter
	ofStream bool                        // so whole is set, and is offered none
}

// A plannedRead is the pickles of a reader and of its partitions.
type plannedRead struct {
	reader     []byte
	partitions [][]byte
}

func (t *sourceTable) Name() string { return t.source.name }

func (t *sourceTable) Schema() []types.Field { return t.schema }

// Plan implements [external.Table].
func (t *sourceTable) Plan(ctx context.Context, asked external.Request) ([]external.Partition, error) {
	r, err := t.source.newRequest(ctx, time.UTC, t.schema)
	if err != nil {
		return nil, err
	}
	var offered offer
	if enabled, _ := HostOf(ctx).Property(pushdownKey); !t.ofStream && strings.EqualFold(strings.TrimSpace(enabled), "true") {
		r.Pushdown, offered = true, offerOf(asked.Filters, t.schema)
	}
	planned := t.whole.Load()
	if planned == nil || len(offered.filters) > 0 {
		if planned, err = t.planRead(ctx, *r, offered, asked); err != nil {
			return nil, err
		}
	}
	if len(offered.filters) == 0 {
		t.whole.Store(planned)
	}
	read := &sourceRead{Output: []types.Field{}} // to which nil would mean any
	for _, field := range asked.Fields {
		r.Columns, read.Output = append(r.Columns, field), append(read.Output, t.schema[field])
	}
	if read.Call, err = r.call(ctx, "_read:read", planned.reader); err != nil {
		return nil, err
	}
	partitions := make([]external.Partition, len(planned.partitions))
	for i, pickle := range planned.partitions {
		partitions[i] = sourcePartition{read, pickle}
	}
	return partitions, nil
}

// planRead makes a reader, offers it some filters, and asks for its partitions.
func (t *sourceTable) planRead(ctx context.Context, r sourceRequest, offered offer, asked external.Request) (*plannedRead, error) {
	values, err := offered.values()
	if err != nil {
		return nil, err
	}
	r.Filters = offered.filters
	answers, err := r.ask(ctx, "plan a read", ":plan_read", t.instance, values)
	if err != nil {
		return nil, err
	}
	var returned []int
	if err := json.Unmarshal(answers[0], &returned); err != nil {
		return nil, err
	}
	offered.settle(returned, asked.Trust)
	return &plannedRead{answers[1], answers[2:]}, nil
}

// A sourceRead is what the partitions of one read share.
type sourceRead struct {
	Call   *pyworker.Call
	Output []types.Field
}

type sourcePartition struct {
	*sourceRead
	Pickle []byte
}

func (sourcePartition) Hosts() []string { return nil }

func (p sourcePartition) Read(t source.Task, emit func(*vec.Batch) error) error {
	return pyworker.Run(t.(job.Task), p.Call, 0, sending(p.Pickle), decoding(p.Output, emit))
}
