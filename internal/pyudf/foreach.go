package pyudf

import (
	"context"

	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/source/feed"
)

// EachRow returns the sink of foreach, for the pickle that PySpark makes of a function or an object.
func EachRow(command []byte, version string) func(context.Context, feed.Output) (feed.Sink, error) {
	d := &dataSource{name: "foreach", version: version}
	return func(_ context.Context, out feed.Output) (feed.Sink, error) {
		return &streamSink{"ForeachWriterTable", out.Query, func(ctx context.Context, b feed.Batch) error {
			r, err := d.newRequest(ctx, out.Env.Zone, out.Schema)
			if err == nil {
				_, err = r.distribute(ctx, "_write:foreach", command, b.Rows)
			}
			return err
		}}, nil
	}
}

// EachRowBy is [EachRow] for any language: each task makes a call that is sent its rows.
func EachRowBy(newCall func(context.Context, feed.Output) (*pyworker.Call, error)) func(context.Context, feed.Output) (feed.Sink, error) {
	return func(_ context.Context, out feed.Output) (feed.Sink, error) {
		return &streamSink{"ForeachWriterTable", out.Query, func(ctx context.Context, b feed.Batch) error {
			c, err := newCall(ctx, out)
			if err == nil {
				_, err = b.Rows.Distribute(&sourceWriter{c, rowFraming(out.Schema)})
			}
			return err
		}}, nil
	}
}

// A Client says how a worker reaches a session of Spark Connect.
type Client struct {
	Socket, Token, User, Session string
}

// A BatchFunction is that of foreachBatch, in a worker of its own: python/iskra/foreach_batch.py.
type BatchFunction struct{ worker *dialogue }

// StartBatchFunction returns once the function has been unpickled.
func StartBatchFunction(ctx context.Context, command []byte, version string, client Client) (*BatchFunction, error) {
	c, err := newCall(ctx, version, "iskra.foreach_batch:serve", command)
	if err != nil {
		return nil, err
	}
	f := &BatchFunction{startDialogue(ctx, c)}
	if _, err := f.worker.ask(ctx, client.Socket, client.Token, client.User, client.Session); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Call gives the function the session's cached remote relation of an id.
func (f *BatchFunction) Call(ctx context.Context, id string, batch int64) error {
	_, err := f.worker.ask(ctx, id, batch)
	return err
}

// Close does not wait for the function, which may itself be waiting for its query to stop.
func (f *BatchFunction) Close() { f.worker.close(0) }
