package connect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/connect/translate"
	"github.com/iskra-engine/iskra/internal/pyudf"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/serve"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/transform"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// How much the server remembers of what has ended.
const (
	rememberedSessions   = 10_000
	rememberedOperations = 1000 // of each session
	rememberedErrors     = 20   // of each session
)

type sessionKey struct{ user, id string }

// A Session is one client's views, properties, artifacts and operations.
type Session struct {
	*serve.Session
	Plans *translate.Session

	key       sessionKey
	serverID  string // tells a client that its session was lost, and made anew
	artifacts *artifacts
	python    pyudf.Host
	listener  listener

	mu         sync.Mutex
	operations map[string]*operation
	ended      recent[string, ending]
	failures   recent[string, *failure]
}

// A request is what all RPCs begin with.
type request interface {
	GetSessionId() string
	GetUserContext() *pb.UserContext
}

func keyOf(r request) sessionKey { return sessionKey{r.GetUserContext().GetUserId(), r.GetSessionId()} }

// WithSession calls do with a client's session, which it starts if need be, and which
// is not freed meanwhile. The user is the client's user id, which may be empty.
func (s *Server) WithSession(user, id string, do func(*Session) error) error {
	session, err := s.enter(sessionKey{user, id}, "", startIfMissing)
	if err != nil {
		return err
	}
	defer session.Leave()
	return do(session)
}

type ifMissing bool

const startIfMissing, failIfMissing ifMissing = true, false

// call runs an RPC in its session, and gives its error the form that clients read.
func (s *Server) call(r request, missing ifMissing, do func(*Session) error) error {
	var observed string
	if r, ok := r.(interface{ GetClientObservedServerSideSessionId() string }); ok {
		observed = r.GetClientObservedServerSideSessionId()
	}
	session, err := s.enter(keyOf(r), observed, missing)
	if err != nil {
		return describe(err).status("")
	}
	defer session.Leave()
	return session.report(serve.Guarded(func() error { return do(session) }))
}

// enter finds a session, which the caller must leave. The observed id, if there is one,
// is the serverID that the client knows.
func (s *Server) enter(key sessionKey, observed string, missing ifMissing) (*Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	session := s.sessions[key]
	_, closed := s.closed.values[key]
	switch {
	case closed:
		return nil, sessionClosed(key.id)
	case session == nil && missing == failIfMissing:
		return nil, invalidHandle("SESSION_NOT_FOUND", key.id, "The server has no such session.")
	case observed != "" && (session == nil || session.serverID != observed):
		return nil, invalidHandle("SESSION_CHANGED", key.id, "The server has lost the session, perhaps in a restart. Start a new one.")
	case session == nil:
		if err := checkID(key.id); err != nil {
			return nil, err
		}
		sql, err := s.shared.NewSQL()
		if err != nil {
			return nil, err
		}
		if session, err = s.open(key, sql, newArtifacts(s.config.Driver)); err != nil {
			return nil, err
		}
	}
	session.Use()
	return session, nil
}

// open needs s.mu.
func (s *Server) open(key sessionKey, sql *query.Session, a *artifacts) (_ *Session, err error) {
	session := &Session{Plans: translate.NewSession(sql, a), key: key, serverID: uuid.NewString(), artifacts: a, operations: map[string]*operation{}}
	life := serve.Life{Idle: s.limits.idleSession, Closed: func() { s.ended(session) }, Freed: session.free}
	if session.Session, err = s.shared.Open(sql, life); err != nil {
		session.free()
		return nil, sessionClosed(key.id)
	}
	session.python = pyudf.Host{Driver: s.config.Driver, Property: sql.Property, Accumulate: s.config.Accumulate, Environment: func() (pyworker.Environment, error) {
		return s.environment(session)
	}}
	session.python.JVM = func() (pyworker.Environment, error) { return s.jvmEnvironment(session) }
	s.prepareStreams(session)
	s.sessions[key] = session
	return session, nil
}

func checkID(id string) error {
	if uuid.Validate(id) != nil {
		return invalidHandle("FORMAT", id, "It must be a UUID.")
	}
	return nil
}

func sessionClosed(id string) error {
	return invalidHandle("SESSION_CLOSED", id, "The session was stopped, or was idle for too long. Start a new one.")
}

func (s *Server) openSessions() []*Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.sessions))
}

// closeSession returns the session's serverID, if it was open.
func (s *Server) closeSession(key sessionKey, forGood bool) string {
	s.mu.Lock()
	session := s.sessions[key]
	if !forGood {
		delete(s.sessions, key)
	}
	s.mu.Unlock()
	if session == nil {
		return ""
	}
	session.Close()
	return session.serverID
}

// ended is called when a session is closed, whether by its client or by the server.
func (s *Server) ended(session *Session) {
	s.mu.Lock()
	if s.sessions[session.key] == session {
		delete(s.sessions, session.key)
		s.closed.put(session.key, struct{}{}, rememberedSessions)
	}
	s.mu.Unlock()
	for _, op := range session.liveOperations() {
		session.removeOperation(op, false)
	}
}

// Act is [query.Session.Act] for a query that may call Python functions.
func (s *Session) Act(ctx context.Context, jobs query.Jobs, do func(*query.Action) error) error {
	return s.SQL.Act(transform.WithFiles(pyudf.WithHost(ctx, &s.python), s.python.Environment), jobs, do)
}

// Files returns the files that the client has added, for its Python workers.
func (s *Session) Files() []pyworker.File { return s.artifacts.Files() }

// environment returns that of a session's Python workers, which no other session shares.
func (s *Server) environment(session *Session) (pyworker.Environment, error) {
	e, err := pyworker.Configured(s.config.Conf)
	if s.config.Python != nil {
		e = s.config.Python()
	}
	e.Files, e.Session = slices.Concat(e.Files, session.SQL.AddedFiles(), session.Files()), session.serverID
	return e, err
}

// jvmEnvironment is the same for functions of Java and Scala.
func (s *Server) jvmEnvironment(session *Session) (pyworker.Environment, error) {
	e, err := pyworker.Configured(s.config.Conf)
	if err != nil {
		return e, err
	}
	if e.JVM, err = pyworker.ConfiguredJVM(s.config.Conf, s.config.Driver.Local()); err != nil {
		return e, err
	}
	files, err := session.SQL.JVMFiles(session.Context())
	e.Files, e.Session, e.NoReuse = slices.Concat(files, session.Files()), session.serverID, false
	return e, err
}

func (s *Session) free() {
	s.Plans.Close()
	s.artifacts.release()
	pyworker.EndSession(s.serverID)
}

func (s service) ReleaseSession(_ context.Context, r *pb.ReleaseSessionRequest) (*pb.ReleaseSessionResponse, error) {
	return &pb.ReleaseSessionResponse{SessionId: r.SessionId, ServerSideSessionId: s.closeSession(keyOf(r), !r.AllowReconnect)}, nil
}

func (s service) CloneSession(_ context.Context, r *pb.CloneSessionRequest) (*pb.CloneSessionResponse, error) {
	reply := &pb.CloneSessionResponse{SessionId: r.SessionId, NewSessionId: cmp.Or(r.GetNewSessionId(), uuid.NewString())}
	return reply, s.call(r, startIfMissing, func(session *Session) error {
		clone, err := s.clone(session, reply.NewSessionId, session.SQL.Clone)
		if err == nil {
			reply.ServerSideSessionId, reply.NewServerSideSessionId = session.serverID, clone.serverID
		}
		return err
	})
}

func (s *Server) clone(session *Session, id string, copySQL func() (*query.Session, error)) (*Session, error) {
	refuse := func(problem, why string) error {
		return types.Errorf("INVALID_CLONE_SESSION_REQUEST.TARGET_SESSION_ID_"+problem, "The clone cannot have the id %.64q: %s.", id, why)
	}
	key := sessionKey{session.key.user, id}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch _, closed := s.closed.values[key]; {
	case checkID(key.id) != nil:
		return nil, refuse("FORMAT", "it is not a UUID")
	case s.sessions[key] != nil:
		return nil, refuse("ALREADY_EXISTS", "another session has it")
	case closed:
		return nil, refuse("ALREADY_CLOSED", "a session that was closed had it")
	}
	sql, err := copySQL()
	if err != nil {
		return nil, err
	}
	return s.open(key, sql, session.artifacts.clone())
}
