package master

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// A site is a private state folder, and a master that may be started in it again and again.
type site struct {
	*testing.T
	home   string
	config Config
	server *Server
	stop   func()
}

func newSite(t *testing.T, properties ...string) *site {
	s := &site{T: t, home: t.TempDir(), config: Config{Secret: rpc.NewSecret(), Properties: conf.New(), Log: slog.New(slog.DiscardHandler)}}
	t.Setenv("XDG_STATE_HOME", s.home)
	for _, property := range properties {
		key, value, _ := strings.Cut(property, "=")
		s.config.Properties.Set("spark.deploy."+key, value)
	}
	return s
}

// start takes the port of the previous master, if there was one.
func (s *site) start() {
	s.Helper()
	server, err := Listen(s.config)
	if err != nil {
		s.Fatal(err)
	}
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() { server.Run(ctx) })
	s.server, s.config.Port, s.stop = server, server.rpc.Addr().(*net.TCPAddr).Port, func() { cancel(); running.Wait() }
	s.Cleanup(s.stop)
}

func (s *site) wantFailure(config Config, phrases ...string) {
	s.Helper()
	_, err := Listen(config)
	s.wantError(err, phrases...)
}

func (s *site) wantError(err error, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			s.Fatalf("got %v, want %q", err, phrase)
		}
	}
}

func (s *site) dial() *protocol.Conn {
	s.Helper()
	conn, err := protocol.Dial(s.Context(), s.server.rpc.Addr().String(), s.config.Secret, rpc.DefaultTimeout)
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(conn.Close)
	return conn
}

// program returns a spec whose binary takes several chunks.
func (s *site) program() (spec protocol.DriverSpec, files protocol.FileSet, content []byte) {
	content = make([]byte, 2*protocol.ChunkSize+1)
	rand.Read(content)
	path := filepath.Join(s.TempDir(), "job")
	os.WriteFile(path, content, 0o600)
	files = protocol.FileSet{}
	s.Cleanup(files.Close)
	binary, err := files.Add(path)
	if err != nil {
		s.Fatal(err)
	}
	return protocol.DriverSpec{Platform: protocol.Platform, Cores: 1, Memory: 1, Binary: binary, Properties: map[string]string{"spark.password": "hunter2"}}, files, content
}

func (s *site) submit(spec protocol.DriverSpec, answer func(protocol.Fetch) protocol.Message) (id string, err error) {
	conn := s.dial()
	defer conn.Close()
	status, err := protocol.Upload[protocol.DriverStatus](s.Context(), conn, protocol.SubmitDriver{Spec: spec}, answer)
	return status.ID, err
}

func (s *site) mustSubmit(spec protocol.DriverSpec, answer func(protocol.Fetch) protocol.Message) string {
	s.Helper()
	id, err := s.submit(spec, answer)
	if err != nil {
		s.Fatal(err)
	}
	return id
}

// stored returns the content of each file in the state folder, and checks that all is private.
func (s *site) stored() map[string]string {
	files := map[string]string{}
	filepath.WalkDir(filepath.Join(s.home, "iskra"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o077 != 0 {
			s.Errorf("%s has the mode %v", path, info.Mode())
		}
		if data, err := os.ReadFile(path); err == nil {
			files[path] = string(data)
		}
		return nil
	})
	return files
}

func (s *site) stores(text string) bool {
	for _, content := range s.stored() {
		if strings.Contains(content, text) {
			return true
		}
	}
	return false
}

func TestQueuedDriversAndTheirFilesSurviveARestart(t *testing.T) {
	s := newSite(t)
	s.start()
	spec, files, content := s.program()
	first := s.mustSubmit(spec, files.Answer)
	second := s.mustSubmit(spec, protocol.FileSet{}.Answer) // the master has the file by now
	s.stop()
	s.start()

	worker := s.dial()
	worker.Send(protocol.RegisterWorker{ID: "w", Platform: protocol.Platform, Cores: 1, Memory: 1})
	protocol.Expect[protocol.Registered](t.Context(), worker)
	launch, err := protocol.Expect[protocol.LaunchDriver](t.Context(), worker)
	if err != nil || launch.ID != first || launch.Spec.Properties["spark.password"] != "hunter2" {
		t.Fatalf("got %+v, %v", launch, err)
	}
	if !s.server.KillDriver(second) || s.server.KillDriver(second) {
		t.Error("a queued driver can be killed once")
	}
	var fetched bytes.Buffer
	if err := protocol.Download(t.Context(), s.dial(), spec.Binary, &fetched); err != nil || !bytes.Equal(fetched.Bytes(), content) {
		t.Fatalf("fetched %d bytes: %v", fetched.Len(), err)
	}

	worker.Send(protocol.DriverEnded{ID: first, State: protocol.DriverFinished})
	protocol.Call[protocol.Summary](t.Context(), worker, protocol.AskSummary{}) // so the end has been heard
	if s.stores(string(content)) || s.stores("hunter2") {
		t.Error("the file or the password outlived the drivers")
	}
	s.stop()
	s.start()
	if got := s.server.Summary().CompletedDrivers; len(got) != 2 || got[0].State != "KILLED" || got[1].State != "FINISHED" {
		t.Errorf("got %+v", got)
	}
}

func TestBadSubmissionsAreRefusedAndLeaveNothing(t *testing.T) {
	s := newSite(t)
	s.start()
	spec, files, _ := s.program()
	_, err := s.submit(spec, func(protocol.Fetch) protocol.Message { return protocol.Chunk("other") })
	s.wantError(err, "cannot store job", "does not match its SHA-256")

	misnamed, huge := spec, spec
	misnamed.Binary.SHA256 = "../lock"
	_, err = s.submit(misnamed, files.Answer)
	s.wantError(err, "is not a SHA-256")
	huge.Args = [][]byte{make([]byte, maxSpecSize)}
	_, err = s.submit(huge, files.Answer)
	s.wantError(err, "the limit is 512 KB")
	_, err = protocol.Call[protocol.Registered](t.Context(), s.dial(), protocol.RegisterApp{ID: "app-/../../x", TaskCores: 1})
	s.wantError(err, "is not an application's ID")
	if stored := s.stored(); len(stored) != 1 {
		t.Errorf("besides the lock, %d files are left", len(stored)-1)
	}
	if s.stop(); len(s.stored()) > 0 {
		t.Error("a master on any port left an empty folder")
	}
}

func TestDamagedFileIsNotServedAndIsSentAgain(t *testing.T) {
	s := newSite(t)
	s.start()
	spec, files, content := s.program()
	s.mustSubmit(spec, files.Answer)
	s.stop()
	os.WriteFile(s.server.folder.Path("files/"+spec.Binary.SHA256), content[1:], 0o600)
	s.start()
	s.wantError(protocol.Download(t.Context(), s.dial(), spec.Binary, new(bytes.Buffer)), "damaged")
	if s.mustSubmit(spec, files.Answer); !s.stores(string(content)) {
		t.Error("the file was not repaired")
	}
}

func TestUnreadableRecordStopsTheMasterAndLosesNothing(t *testing.T) {
	s := newSite(t)
	s.start()
	spec, files, _ := s.program()
	path := s.server.folder.Locate(s.mustSubmit(spec, files.Answer))
	s.stop()
	whole := s.stored()[path]
	for text, phrase := range map[string]string{
		whole[:len(whole)/2]:                              "damaged",
		strings.Replace(whole, "record 1", "record 2", 1): "format 2, from a later release",
	} {
		os.WriteFile(path, []byte(text), 0o600)
		s.wantFailure(s.config, path, phrase)
		if stored := s.stored(); len(stored) != 3 || stored[path] != text {
			t.Fatal("the folder was changed")
		}
	}
	os.WriteFile(path, []byte(whole), 0o600)
	os.WriteFile(filepath.Join(filepath.Dir(path), ".draft-1"), []byte(whole[:9]), 0o600) // a kill -9 in mid-write
	if s.start(); len(s.server.Summary().ActiveDrivers) != 1 || len(s.stored()) != 3 {
		t.Errorf("got %+v", s.server.Summary())
	}
}

func TestFolderServesOneMaster(t *testing.T) {
	dir := t.TempDir()
	s := newSite(t, "recoveryMode=ROCKSDB", "recoveryDirectory="+dir)
	second := s.config
	s.start()
	s.wantFailure(second, "another master is using "+dir)
}

func TestMastersOnAnyPortShareNoState(t *testing.T) {
	s := newSite(t)
	s.start()
	spec, files, _ := s.program()
	s.mustSubmit(spec, files.Answer)
	s.stop()
	s.config.Port = 0
	if s.start(); len(s.server.Summary().ActiveDrivers) > 0 || !s.stores("hunter2") {
		t.Error("the second master took or destroyed the first one's state")
	}
}

func TestRecoveryModeNoneKeepsNothing(t *testing.T) {
	s := newSite(t, "recoveryMode=NONE")
	t.Setenv("TMPDIR", s.home)
	s.start()
	spec, files, content := s.program()
	s.mustSubmit(spec, files.Answer)
	var fetched bytes.Buffer
	if err := protocol.Download(t.Context(), s.dial(), spec.Binary, &fetched); err != nil || !bytes.Equal(fetched.Bytes(), content) {
		t.Errorf("fetched %d bytes: %v", fetched.Len(), err)
	}
	if entries, _ := os.ReadDir(s.home); len(entries) > 0 {
		t.Errorf("found %v", entries)
	}
}

func TestBadPropertiesAreNamed(t *testing.T) {
	for property, phrase := range map[string]string{
		"recoveryMode=CUSTOM":     "want FILESYSTEM, ROCKSDB, ZOOKEEPER or NONE",
		"recoveryMode=ZOOKEEPER":  "needs spark.deploy.zookeeper.url",
		"recoveryTimeout=0":       "spark.deploy.recoveryTimeout",
		"retainedDrivers=0":       "spark.deploy.retainedDrivers",
		"defaultCores=many":       "spark.deploy.defaultCores",
		"workerSelectionPolicy=x": "want one of CORES_FREE_ASC, ",
	} {
		s := newSite(t, property)
		s.wantFailure(s.config, phrase)
	}
}

// The names are those of JsonProtocol.scala in Spark.
func TestSummaryHasAllOfSparksFields(t *testing.T) {
	const (
		ofApps    = "id starttime name cores user memoryperexecutor memoryperslave resourcesperexecutor resourcesperslave submitdate state duration"
		ofDrivers = "id starttime state cores memory resources submitdate worker mainclass"
		ofWorkers = "id host port webuiaddress cores coresused coresfree memory memoryused memoryfree resources resourcesused resourcesfree state lastheartbeat"
		ofMaster  = "url workers aliveworkers cores coresused memory memoryused resources resourcesused activeapps completedapps activedrivers completeddrivers status"
	)
	for fields, value := range map[string]any{ofApps: AppSummary{}, ofDrivers: DriverSummary{}, ofWorkers: WorkerSummary{}, ofMaster: Summary{}} {
		text, _ := json.Marshal(value)
		var got map[string]any
		json.Unmarshal(text, &got)
		for field := range strings.FieldsSeq(fields) {
			if got[field] == nil {
				t.Errorf("%s is missing from a %T, or null", field, value)
			}
		}
	}
}
