package connect

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/connect/translate"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/serve"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A call may say how its jobs run, in gRPC metadata whose values are percent-encoded.
const (
	GroupHeader       = "iskra-job-group"
	DescriptionHeader = "iskra-job-description"
	PoolHeader        = "iskra-pool"
	PropertiesHeader  = "iskra-local-properties" // for Python's TaskContext, as the query of a URL
)

// pythonClient starts the client type of PySpark, unless the user has set another.
const pythonClient = "_SPARK_CONNECT_PYTHON"

// jobs is what a call's headers say.
type jobs struct {
	query.Jobs
	properties map[string]string
}

func (j jobs) act(ctx context.Context, session *Session, do func(*query.Action) error) error {
	return session.Act(pyworker.WithProperties(ctx, j.properties), j.Jobs, do)
}

func (s *Server) jobsOf(ctx context.Context) (j jobs, err error) {
	j.Jobs = query.Jobs{Accumulate: s.config.Accumulate}
	for header, field := range map[string]*string{GroupHeader: &j.Group, DescriptionHeader: &j.Name, PoolHeader: &j.Pool} {
		for _, value := range metadata.ValueFromIncomingContext(ctx, header) {
			if *field, err = url.PathUnescape(value); err != nil {
				return j, invalidRequest("The header %s is not percent-encoded: %v.", header, err)
			}
		}
	}
	for _, value := range metadata.ValueFromIncomingContext(ctx, PropertiesHeader) {
		properties, err := url.ParseQuery(value)
		if err != nil {
			return j, invalidRequest("The header %s is not the query of a URL: %v.", PropertiesHeader, err)
		}
		j.properties = map[string]string{}
		for key := range properties {
			j.properties[key] = properties.Get(key)
		}
	}
	return j, nil
}

type responseStream = grpc.ServerStreamingServer[pb.ExecutePlanResponse]

func (s service) ExecutePlan(r *pb.ExecutePlanRequest, stream responseStream) error {
	return s.call(r, startIfMissing, func(session *Session) error {
		op, err := s.start(stream.Context(), session, r)
		if err != nil {
			return err
		}
		if !op.reattachable {
			defer session.removeOperation(op, false)
		}
		return op.stream("", stream)
	})
}

func (s service) ReattachExecute(r *pb.ReattachExecuteRequest, stream responseStream) error {
	return s.call(r, failIfMissing, func(session *Session) error {
		op, err := session.findOperation(r.OperationId)
		if err != nil {
			return err
		}
		if !op.reattachable {
			return errNotReattachable
		}
		return op.stream(r.GetLastResponseId(), stream)
	})
}

func (op *operation) stream(lastID string, to responseStream) error {
	reader, err := op.responses.attach(lastID)
	if err != nil {
		return err
	}
	return reader.copyTo(to.Context(), to.SendMsg)
}

// start starts an operation, unless the request repeats one: that must not run twice.
func (s *Server) start(call context.Context, session *Session, r *pb.ExecutePlanRequest) (*operation, error) {
	op := &operation{id: cmp.Or(r.GetOperationId(), uuid.NewString()), session: session, request: r, responses: newResponses(s.limits.replayBytes)}
	jobs, err := s.jobsOf(call)
	if err := cmp.Or(err, checkID(op.id), decompress(r.Plan, s.limits.planBytes)); err != nil {
		return nil, err
	}
	for _, option := range r.RequestOptions {
		op.reattachable = op.reattachable || option.GetReattachOptions().GetReattachable()
	}
	op.state.Store(int32(running))
	op.ctx, op.cancel = context.WithCancel(session.Context())
	if added, err := session.addOperation(op); added != op {
		if op.cancel(); err == nil && !(added.reattachable && proto.Equal(added.request.Plan, r.Plan)) {
			err = operationExists(op.id)
		}
		return added, err
	}
	session.Use()
	s.shared.Go(func() {
		defer session.Leave()
		defer op.cancel()
		s.run(op, jobs)
	})
	return op, nil
}

func (s *Server) run(op *operation, jobs jobs) {
	jobs.Group = cmp.Or(jobs.Group, op.id)
	stop := s.reportProgress(op)
	err := serve.Guarded(func() error { return s.execute(op, jobs) })
	stop()
	switch {
	case op.ctx.Err() != nil:
		op.interrupt()
	case err != nil && op.settle(failed):
		op.responses.fail(err)
	case err == nil && op.settle(succeeded):
		op.responses.complete(op.address(new(pb.ExecutePlanResponse)), op.reattachable)
	}
}

func (s *Server) execute(op *operation, jobs jobs) error {
	command := op.request.Plan.GetCommand()
	if bus := command.GetStreamingQueryListenerBusCommand(); bus != nil {
		return op.commandListener(bus)
	}
	defer op.session.listener.settleAfter(command)
	var reply *pb.ExecutePlanResponse
	var observed []*pb.ExecutePlanResponse_ObservedMetrics
	plans := op.session.Plans
	err := jobs.act(op.ctx, op.session, func(a *query.Action) (err error) {
		defer func() { observed = translate.Observed(a) }()
		switch plan := op.request.Plan; {
		case plan.GetRoot() != nil:
			relation, err := plans.Relation(a, plan.GetRoot())
			if err != nil {
				return err
			}
			return a.Stream(relation, op.newRowSender(s.limits).sendRows)
		case command != nil:
			reply, err = plans.Command(a, command)
			return err
		}
		return invalidRequest("The plan has neither a relation nor a command.")
	})
	switch {
	case err != nil:
		return err
	case reply.GetStreamingQueryCommandResult().GetException() != nil && strings.Contains(op.request.GetClientType(), jvmClient):
		// That client looks for a query's exception only in the failure of the call.
		if q := op.session.SQL.Streams().Find(command.GetStreamingQueryCommand().GetQueryId().GetRunId()); q != nil {
			return q.Err()
		}
	case command.GetMlCommand().GetCleanCache() != nil && strings.HasPrefix(op.request.GetClientType(), pythonClient):
		// It sends this as its interpreter exits, and ignores the outcome. By then it cannot confirm a
		// response, so it would leave the stream unread, and could wait for ever to close its channel.
		return types.Errorf("OPERATION_CANCELED", "The session's models have been deleted, and no response follows.")
	case translate.OnlyRepeats(reply) && strings.HasPrefix(op.request.GetClientType(), pythonClient):
		// It then uses its own, and is spared a response and the call that confirms it.
	case reply != nil:
		err = op.send(reply)
	}
	if err == nil && observed != nil {
		err = op.send(&pb.ExecutePlanResponse{ObservedMetrics: observed})
	}
	return err
}

func (s service) AnalyzePlan(ctx context.Context, r *pb.AnalyzePlanRequest) (reply *pb.AnalyzePlanResponse, err error) {
	err = s.call(r, startIfMissing, func(session *Session) error {
		jobs, err := s.jobsOf(ctx)
		if err := cmp.Or(err, s.decompressWithin(r)); err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(session.Context(), cancel)()
		return jobs.act(ctx, session, func(a *query.Action) error {
			if reply, err = session.Plans.Analyze(a, r); err == nil {
				reply.SessionId, reply.ServerSideSessionId = r.SessionId, session.serverID
			}
			return err
		})
	})
	return reply, err
}

// decompressWithin decompresses the plans of any kind of analysis.
func (s *Server) decompressWithin(r *pb.AnalyzePlanRequest) (err error) {
	request := r.ProtoReflect()
	kind := request.WhichOneof(request.Descriptor().Oneofs().ByName("analyze"))
	if kind == nil {
		return invalidRequest("The request does not say what to analyse.")
	}
	request.Get(kind).Message().Range(func(_ protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if field, ok := value.Interface().(protoreflect.Message); ok {
			plan, _ := field.Interface().(*pb.Plan)
			err = decompress(plan, s.limits.planBytes)
		}
		return err == nil
	})
	return err
}
