package translate

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"time"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/sql/streaming"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

func jsonOf[T any](value T) string {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // ours have no value that JSON lacks
	return string(text)
}

func eventOf(q *streaming.Query, at time.Time) map[string]any {
	return map[string]any{"id": q.ID, "runId": q.RunID, "timestamp": streaming.Timestamp(at)}
}

func startedJSON(q *streaming.Query) *string {
	event := eventOf(q, time.Now())
	event["name"], event["jobTags"] = instanceOf(q).Name, []string{} // the JVM client needs those
	return new(jsonOf(event))
}

// EventMessage returns an event for a client's listeners. Those hear of a start from its command instead.
func EventMessage(e streaming.Event) *pb.StreamingQueryListenerEvent {
	event, kind := eventOf(e.Query, e.Time), pb.StreamingQueryEventType_QUERY_IDLE_EVENT
	switch e.Kind {
	case streaming.Progressed:
		event, kind = map[string]any{"progress": e.Progress}, pb.StreamingQueryEventType_QUERY_PROGRESS_EVENT
	case streaming.Terminated:
		event["exception"], event["errorClassOnException"], kind = nil, nil, pb.StreamingQueryEventType_QUERY_TERMINATED_EVENT
		if failure, ok := errors.AsType[*streaming.Failure](e.Query.Err()); ok {
			event["exception"] = failure.Cause.Error()
			if condition, ok := errors.AsType[*types.Error](failure); ok {
				event["errorClassOnException"] = condition.Condition
			}
		}
	}
	return &pb.StreamingQueryListenerEvent{EventJson: jsonOf(event), EventType: kind}
}
