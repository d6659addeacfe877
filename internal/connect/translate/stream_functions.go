package translate

import (
	"context"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/jvmudf"
	"github.com/iskra-engine/iskra/internal/pyudf"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/source/feed"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A BatchFunction is what a client has given to foreachBatch, for one run of a query.
type BatchFunction interface {
	// Call returns when ctx ends, even if the function has not: that may be what is stopping the query.
	Call(ctx context.Context, rows ast.Relation, batch int64) error
	Close()
}

// functionSink is for foreach and foreachBatch.
func (t *translator) functionSink(w *pb.WriteStreamOperationStart) (func(context.Context, feed.Output) (feed.Sink, error), error) {
	rows, batches := w.GetForeachWriter().GetPythonFunction(), w.GetForeachBatch().GetPythonFunction()
	switch {
	case w.ForeachWriter != nil && w.ForeachBatch != nil || w.GetTableName() != "":
		return nil, types.Errorf("CONNECT_INVALID_PLAN", "A stream is written by only one of foreach, foreachBatch and toTable.")
	case rows != nil:
		return pyudf.EachRow(rows.Command, rows.PythonVer), nil
	case w.GetForeachWriter().GetScalaFunction() != nil:
		return jvmudf.EachRow(w.ForeachWriter.GetScalaFunction().Payload), nil
	case w.GetForeachBatch().GetScalaFunction() != nil:
		return nil, types.Errorf("UNSUPPORTED_FEATURE", "Iskra runs a Java or Scala function of foreachBatch in the application itself, "+
			"so that must be started by iskra submit with a master, and not be the client of a server. Use foreach, or a sink.")
	case batches == nil:
		return nil, types.Errorf("CONNECT_INVALID_PLAN", "The function of foreach or foreachBatch has no code.")
	}
	open := t.OpenBatchFunction
	return func(ctx context.Context, out feed.Output) (feed.Sink, error) {
		function, err := open(ctx, batches.Command, batches.PythonVer)
		if err != nil {
			return nil, err
		}
		sink, err := query.EachBatch(function.Call)(ctx, out)
		if err != nil {
			function.Close()
			return nil, err
		}
		return batchSink{sink, function}, nil
	}, nil
}

type batchSink struct {
	feed.Sink
	function BatchFunction
}

func (s batchSink) Close() {
	s.function.Close()
	s.Sink.Close()
}
