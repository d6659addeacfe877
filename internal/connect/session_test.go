package connect

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/pyworker"
)

func TestEveryRPCNeedsTheToken(t *testing.T) {
	c := connectTo(t)
	for _, header := range []string{"", "Bearer ", "Bearer open", "Bearer " + testToken + "!", testToken} {
		ctx := context.Background()
		if header != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "authorization", header)
		}
		_, unary := c.Config(ctx, &pb.ConfigRequest{SessionId: c.session})
		stream, streaming := c.ExecutePlan(ctx, c.request("SELECT 1"))
		if streaming == nil {
			_, streaming = drain(stream)
		}
		if status.Code(unary) != codes.Unauthenticated || status.Code(streaming) != codes.Unauthenticated {
			t.Errorf("%q gave %v and %v", header, unary, streaming)
		}
	}
	if len(c.server.openSessions()) > 0 {
		t.Error("a stranger started a session")
	}
}

// publicListener only claims to be beyond loopback.
type publicListener struct{ net.Listener }

func (publicListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }
func (publicListener) Close() error   { return nil }

func TestBeyondLoopbackNeedsTLS(t *testing.T) {
	if connectTo(t).server.Serve(publicListener{}) == nil {
		t.Error("served in the clear")
	}
}

func TestSessionsAreIsolatedAndClonesPartWays(t *testing.T) {
	c := connectTo(t)
	c.command("CREATE TEMP VIEW v AS SELECT * FROM range(2)")
	c.command("SET spark.sql.ansi.enabled = false")
	other := c.inSession(uuid.NewString())
	c.fails("TABLE_OR_VIEW_NOT_FOUND")(drain(other.start(other.request("SELECT * FROM v"))))
	c.fails("DIVIDE_BY_ZERO")(drain(other.start(other.request("SELECT 1 / 0"))))
	asAnotherUser := c.request("SELECT * FROM v")
	asAnotherUser.UserContext = &pb.UserContext{UserId: "ada"}
	c.fails("TABLE_OR_VIEW_NOT_FOUND")(drain(c.start(asAnotherUser)))

	clone := c.inSession(must(c.CloneSession(c.ctx, &pb.CloneSessionRequest{SessionId: c.session})).NewSessionId)
	c.command("DROP VIEW v")
	if got := clone.query("SELECT id / 0 FROM v"); !slices.Equal(got, []any{nil, nil}) {
		t.Errorf("the clone gave %v", got)
	}
	c.fails("INVALID_CLONE_SESSION_REQUEST.TARGET_SESSION_ID_ALREADY_EXISTS")(
		c.CloneSession(c.ctx, &pb.CloneSessionRequest{SessionId: c.session, NewSessionId: &other.session}))
}

func TestSessionsEnd(t *testing.T) {
	c := connectTo(t)
	idle := c.inSession(uuid.NewString())
	must(idle.upload("files/a", []byte("a"), 0))
	expiring := c.server.openSessions()[0]
	busy := c.start(c.request(endless))
	<-c.jobs
	until(func() bool { return expiring.IdleFor(time.Now().Add(time.Hour)) > 0 })
	if c.server.shared.Expire(time.Now().Add(time.Minute)); len(c.server.openSessions()) != 2 {
		t.Error("a session expired early")
	}
	c.server.shared.Expire(time.Now().Add(61 * time.Minute))
	c.fails("INVALID_HANDLE.SESSION_CLOSED")(drain(idle.start(idle.request("SELECT 1"))))
	if _, err := expiring.artifacts.spool.Stat(); err == nil || len(c.server.openSessions()) != 1 {
		t.Errorf("%d sessions are open, and the idle one's artifacts give %v", len(c.server.openSessions()), err)
	}

	known := must(c.ReleaseSession(c.ctx, &pb.ReleaseSessionRequest{SessionId: c.session, AllowReconnect: true})).ServerSideSessionId
	c.fails("OPERATION_CANCELED")(drain(busy))
	r := c.request("SELECT 1")
	c.fails("INVALID_HANDLE.SESSION_NOT_FOUND")(drain(c.reattach(r, nil)))
	r.ClientObservedServerSideSessionId = &known
	c.fails("INVALID_HANDLE.SESSION_CHANGED")(drain(c.start(r)))
	wantRange(t, c.query("SELECT * FROM range(1)"), 1)
	c.fails("INVALID_HANDLE.FORMAT")(drain(c.start(c.inSession("mine").request("SELECT 1"))))
}

// upload sends an artifact in chunks of three bytes, whose checksums are off by crcError.
func (c client) upload(name string, data []byte, crcError int64) (*pb.AddArtifactsResponse, error) {
	stream := must(c.AddArtifacts(c.ctx))
	chunks := slices.Collect(slices.Chunk(data, 3))
	for i, part := range chunks {
		chunk := &pb.AddArtifactsRequest_ArtifactChunk{Data: part, Crc: int64(crc32.ChecksumIEEE(part)) + crcError}
		r := &pb.AddArtifactsRequest{SessionId: c.session, Payload: &pb.AddArtifactsRequest_Chunk{Chunk: chunk}}
		if i == 0 {
			r.Payload = &pb.AddArtifactsRequest_BeginChunk{BeginChunk: &pb.AddArtifactsRequest_BeginChunkedArtifact{
				Name: name, TotalBytes: int64(len(data)), NumChunks: int64(len(chunks)), InitialChunk: chunk,
			}}
		}
		stream.Send(r) // its error is that of the call
	}
	return stream.CloseAndRecv()
}

func (c client) has(name string) bool {
	return must(c.ArtifactStatus(c.ctx, &pb.ArtifactStatusesRequest{SessionId: c.session, Names: []string{name}})).Statuses[name].Exists
}

func TestArtifacts(t *testing.T) {
	c, data := connectTo(t), []byte("some rows")
	hash := fmt.Sprintf("%x", sha256.Sum256(data))
	if must(c.upload("cache/"+hash, data, 1)).Artifacts[0].IsCrcSuccessful || c.has("cache/"+hash) {
		t.Error("a damaged artifact was taken")
	}
	for _, name := range []string{"cache/" + hash, "pyfiles/m.py", "pyfiles/m.py", "archives/e.zip#env"} {
		if !must(c.upload(name, data, 0)).Artifacts[0].IsCrcSuccessful || !c.has(name) || c.inSession(uuid.NewString()).has(name) {
			t.Errorf("%s is not in its session alone", name)
		}
	}
	for name, condition := range map[string]string{
		"pyfiles/m.py": "ARTIFACT_ALREADY_EXISTS", "cache/" + hash: "CONNECT_INVALID_PLAN", "/etc/x": "CONNECT_INVALID_PLAN",
		"files/../x": "INVALID_ARTIFACT_PATH", "files/..": "INVALID_ARTIFACT_PATH", "files//x": "INVALID_ARTIFACT_PATH",
		"archives/a.zip#..": "INVALID_ARTIFACT_PATH", "classes/a/../../b.class": "INVALID_ARTIFACT_PATH", "forward_to_fs/x": "UNSUPPORTED_FEATURE",
	} {
		c.fails(condition)(c.upload(name, []byte("other"), 0))
	}

	clone := must(c.CloneSession(c.ctx, &pb.CloneSessionRequest{SessionId: c.session})).NewSessionId
	must(c.ReleaseSession(c.ctx, &pb.ReleaseSessionRequest{SessionId: c.session}))
	c.server.WithSession("", clone, func(s *Session) error {
		files := s.Files()
		if len(files) != 2 || files[0].Kind != pyworker.Include || files[1].Name != "e.zip#env" || !bytes.Equal(must(s.artifacts.Blob(hash)), data) {
			t.Errorf("the clone has %v", files)
		}
		return nil
	})
}

func TestSecretsAreNeverReturned(t *testing.T) {
	c := connectTo(t, "spark.connect.authenticate.token", "hunter2", "db.url", "jdbc:x://ada:hunter2@h/d", "db.options", "password=hunter2", "input", "/data/tokens")
	keys := []string{"spark.connect.authenticate.token", "db.url", "db.options"}
	for _, op := range []*pb.ConfigRequest_Operation{
		{OpType: &pb.ConfigRequest_Operation_Get{Get: &pb.ConfigRequest_Get{Keys: keys}}},
		{OpType: &pb.ConfigRequest_Operation_GetOption{GetOption: &pb.ConfigRequest_GetOption{Keys: keys}}},
		{OpType: &pb.ConfigRequest_Operation_GetWithDefault{GetWithDefault: &pb.ConfigRequest_GetWithDefault{Pairs: []*pb.KeyValue{{Key: keys[0]}}}}},
		{OpType: &pb.ConfigRequest_Operation_GetAll{GetAll: new(pb.ConfigRequest_GetAll)}},
		{OpType: &pb.ConfigRequest_Operation_GetAll{GetAll: &pb.ConfigRequest_GetAll{Prefix: &keys[0]}}},
	} {
		if reply := must(c.Config(c.ctx, &pb.ConfigRequest{SessionId: c.session, Operation: op})); len(reply.Pairs) == 0 || bytes.Contains([]byte(reply.String()), []byte("hunter2")) {
			t.Errorf("%v gave %v", op, reply)
		}
	}
	get := &pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_Get{Get: &pb.ConfigRequest_Get{Keys: []string{"input"}}}}
	if got := must(c.Config(c.ctx, &pb.ConfigRequest{SessionId: c.session, Operation: get})).Pairs[0].GetValue(); got != "/data/tokens" {
		t.Errorf("a path came back as %s", got)
	}
}
