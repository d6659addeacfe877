package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/connect/translate"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/streaming"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A failure is an error as Spark's clients know one.
type failure struct {
	classes             []string // the most specific first
	message             string
	condition, sqlState string
	parameters          map[string]string
	context             *pb.FetchErrorDetailsResponse_QueryContext
	cause               *pyworker.Thrown
}

// parameterised adds Spark's message parameters to a condition.
type parameterised struct {
	error
	parameters map[string]string
}

func (p parameterised) Unwrap() error { return p.error }

func withParameters(err error, name, value string) error {
	return parameterised{err, map[string]string{name: value}}
}

func invalidHandle(problem, handle, why string) error {
	handle = strings.ToValidUTF8(fmt.Sprintf("%.64s", handle), "?")
	return withParameters(types.Errorf("INVALID_HANDLE."+problem, "The handle %s is invalid. %s", handle, why), "handle", handle)
}

func invalidRequest(format string, args ...any) error {
	return types.Errorf("CONNECT_INVALID_PLAN", format, args...)
}

func describe(err error) *failure {
	const maxMessageBytes = 1 << 20
	f := &failure{classes: sparkException, message: err.Error()}
	if p, ok := errors.AsType[parameterised](err); ok {
		f.parameters = p.parameters
	}
	if c, ok := errors.AsType[*types.Error](err); ok {
		f.classes, f.message, f.condition, f.sqlState = classesOf(c), c.Error(), c.Condition, c.SQLState()
	}
	if q, ok := errors.AsType[*query.Error](err); ok {
		f.message, f.context = q.Error(), contextOf(q)
	}
	if e, ok := errors.AsType[*pyworker.Exception](err); ok {
		f = &failure{classes: pythonException, message: e.Traceback}
	}
	if e, ok := errors.AsType[*pyworker.Thrown](err); ok {
		f = &failure{classes: sparkException, message: e.Summary(), condition: e.Condition, cause: e}
		if e.Condition != "" {
			f.sqlState = (&types.Error{Condition: e.Condition}).SQLState()
		}
		if e.Condition != "" || e.Classes[0] == sparkException[0] { // Spark's own needs no wrapping
			f.classes, f.message, f.cause = e.Classes, strings.TrimPrefix(f.message, e.Classes[0]+": "), e.Cause
		}
	}
	if e, ok := errors.AsType[*streaming.Failure](err); ok {
		f = &failure{classes: []string{translate.StreamException}, message: e.Error(), condition: "STREAM_FAILED", sqlState: "XXKST", cause: f.cause}
	}
	f.message = shorten(f.message, maxMessageBytes)
	return f
}

// contextOf returns the text that is at fault, if that is known.
func contextOf(e *query.Error) *pb.FetchErrorDetailsResponse_QueryContext {
	at := e.Condition.Origin
	if at.Start >= at.End || at.End > len(e.Text) {
		return nil
	}
	fragment := strings.ToValidUTF8(e.Text[at.Start:at.End], "?")
	start := utf8.RuneCountInString(e.Text[:at.Start])
	return &pb.FetchErrorDetailsResponse_QueryContext{
		StartIndex: int32(start), StopIndex: int32(start + utf8.RuneCountInString(fragment) - 1), Fragment: fragment,
		Summary: strings.ToValidUTF8(strings.TrimPrefix(e.Error(), e.Condition.Error()+"\n"), "?"),
	}
}

// shorten keeps both ends of a text, since a traceback's cause comes last.
func shorten(text string, limit int) string {
	if text = strings.ToValidUTF8(text, "?"); len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2], "") + "\n[...]\n" + strings.ToValidUTF8(text[len(text)-limit/2:], "")
}

// status returns the error of an RPC. With an id, the client can fetch the whole of it.
func (f *failure) status(id string) error {
	// Clients begin to drop trailers at 8 KiB. These hold the message twice: once
	// percent-encoded, which may triple it, and once in base 64.
	const messageBytes, parameterBytes = 1200, 600
	classes, _ := json.Marshal(f.classes)
	info := &errdetails.ErrorInfo{Domain: "org.apache.spark", Reason: f.classes[0], Metadata: map[string]string{"classes": string(classes)}}
	for key, value := range map[string]string{"errorClass": f.condition, "sqlState": f.sqlState, "errorId": id} {
		if value != "" {
			info.Metadata[key] = value
		}
	}
	if parameters, _ := json.Marshal(f.parameters); f.parameters != nil && len(parameters) <= parameterBytes {
		info.Metadata["messageParameters"] = string(parameters)
	}
	s, err := status.New(codes.Internal, shorten(f.message, messageBytes)).WithDetails(info)
	if err != nil {
		return err
	}
	return s.Err()
}

// report keeps the details of an error, which may be nil, and returns its status.
func (s *Session) report(err error) error {
	if err == nil {
		return nil
	}
	f, id := describe(err), uuid.NewString()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures.put(id, f, rememberedErrors)
	return f.status(id)
}

func (s service) FetchErrorDetails(_ context.Context, r *pb.FetchErrorDetailsRequest) (*pb.FetchErrorDetailsResponse, error) {
	reply := &pb.FetchErrorDetailsResponse{SessionId: r.SessionId}
	return reply, s.call(r, failIfMissing, func(session *Session) error {
		session.mu.Lock()
		defer session.mu.Unlock()
		reply.ServerSideSessionId = session.serverID
		if f := session.failures.values[r.ErrorId]; f != nil {
			reply.RootErrorIdx, reply.Errors = new(int32(0)), withCauses(f.details(), f.cause)
			if client := r.GetClientType(); strings.Contains(client, jvmClient) {
				wordForJVM(reply.Errors, strings.Contains(client, LauncherClient))
			}
		}
		return nil
	})
}

func (f *failure) details() *pb.FetchErrorDetailsResponse_Error {
	e := &pb.FetchErrorDetailsResponse_Error{ErrorTypeHierarchy: f.classes, Message: f.message}
	if f.condition != "" {
		e.SparkThrowable = &pb.FetchErrorDetailsResponse_SparkThrowable{ErrorClass: &f.condition, SqlState: &f.sqlState, MessageParameters: f.parameters}
		if f.context != nil {
			e.SparkThrowable.QueryContexts = append(e.SparkThrowable.QueryContexts, f.context)
		}
	}
	return e
}
