package shuffle

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/mem"
)

const here, there job.ExecutorID = 1, 2

// A fixture is a client with a store of its own, and a server over another.
type fixture struct {
	*Client
	t      *testing.T
	stores map[job.ExecutorID]*block.Store
	server *Server
	dials  atomic.Int32
	blocks int64
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, stores: map[job.ExecutorID]*block.Store{}}
	for _, id := range []job.ExecutorID{here, there} {
		f.stores[id] = block.NewStore([]string{t.TempDir()}, nil)
		t.Cleanup(f.stores[id].Clear)
	}
	f.server = Serve(listen(t), f.stores[there])
	t.Cleanup(f.server.Close)
	f.Client = NewClient(func(ctx context.Context, addr string) (net.Conn, error) {
		f.dials.Add(1)
		return new(net.Dialer).DialContext(ctx, "tcp", addr)
	})
	f.AddLocal(here, f.stores[here])
	f.AddRemote(there, f.server.Addr())
	return f
}

// add stores a block whose bucket 1 has a page for each letter.
func (f *fixture) add(holder job.ExecutorID, p block.Placement, letters string) Source {
	f.blocks++
	key := block.Key{Kind: block.Cached, Version: 3, ID: 1 << 40, Part: f.blocks}
	w := f.stores[holder].Create(key, p, mem.NewPool(1<<20).NewAccount().Reserve(mem.Cache, 0))
	for _, letter := range []byte(letters) {
		w.Append(0, block.Page{Data: []byte("another bucket")})
		w.Append(1, block.Page{Data: []byte{letter}})
	}
	b, err := w.Finish()
	if err != nil {
		f.t.Fatal(err)
	}
	b.Release()
	return Source{holder, key}
}

func (f *fixture) read(ctx context.Context, sources ...Source) (letters string, fetchErr *FetchError) {
	fetchErr, _ = f.Read(ctx, sources, 1, func(p block.Page) error {
		letters += string(p.Data)
		return nil
	})
	return letters, fetchErr
}

func TestPagesComeInTheOrderOfSourcesOverOneConnection(t *testing.T) {
	f := newFixture(t)
	sources := []Source{
		f.add(there, block.OnDisk, "ab"), f.add(here, block.InMemory, "c"), f.add(there, block.InMemory, ""),
		f.add(there, block.InMemory, "de"), f.add(here, block.OnDisk, "f"),
	}
	for range 2 {
		if got, err := f.read(t.Context(), sources...); got != "abcdef" || err != nil {
			t.Errorf("read %q, %v", got, err)
		}
	}
	if f.dials.Load() != 1 {
		t.Errorf("two reads dialled %d times", f.dials.Load())
	}
}

func TestAbandonedAnswerDoesNotReachTheNextRead(t *testing.T) {
	f := newFixture(t)
	first, second := f.add(there, block.InMemory, "abc"), f.add(there, block.InMemory, "xyz")
	enough := errors.New("enough")
	if fetchErr, err := f.Read(t.Context(), []Source{first}, 1, func(block.Page) error { return enough }); fetchErr != nil || err != enough {
		t.Errorf("got %v and %v, want only the visitor's error", fetchErr, err)
	}
	if got, err := f.read(t.Context(), second); got != "xyz" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestAbsentBlockDoesNotMakeItsHolderUnreachable(t *testing.T) {
	f := newFixture(t)
	for _, holder := range []job.ExecutorID{here, there, 99} {
		_, err := f.read(t.Context(), f.add(there, block.InMemory, "a"), Source{Holder: holder})
		if err == nil || err.Index != 1 || err.Unreachable || !errors.Is(err, block.ErrAbsent) {
			t.Errorf("executor %d gave %#v", holder, err)
		}
	}
}

type unencodable struct{}

func (unencodable) Size() int64             { return 1 }
func (unencodable) Encode() ([]byte, error) { return nil, errors.New("a row holds a channel") }

func TestServerSaysWhyItCannotSend(t *testing.T) {
	f := newFixture(t)
	w := f.stores[there].Create(block.Key{}, block.InMemory, mem.NewPool(1<<20).NewAccount().Reserve(mem.Cache, 0))
	w.Append(1, block.Page{Rows: unencodable{}})
	w.Finish()
	if _, err := f.read(t.Context(), Source{Holder: there}); err == nil || err.Unreachable || !strings.Contains(err.Error(), "a channel") {
		t.Errorf("got %v", err)
	}
}

func TestClosedServerIsUnreachable(t *testing.T) {
	f := newFixture(t)
	sources := []Source{f.add(here, block.InMemory, "a"), f.add(there, block.InMemory, "b")}
	f.read(t.Context(), sources...) // leaves a connection open
	f.server.Close()
	if _, err := f.read(t.Context(), sources...); err == nil || err.Index != 1 || !err.Unreachable {
		t.Errorf("got %#v", err)
	}
}

func TestReadFromASilentPeerCanBeInterrupted(t *testing.T) {
	for _, forget := range []bool{false, true} {
		f, silent := newFixture(t), listen(t)
		f.AddRemote(there, silent.Addr().String())
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() {
			conn, err := silent.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			if readRequest(conn); forget {
				f.Forget(there)
			} else {
				cancel()
			}
			io.Copy(io.Discard, conn)
		}()
		if _, err := f.read(ctx, Source{Holder: there}); err == nil || !errors.Is(err, net.ErrClosed) {
			t.Errorf("with forget=%t got %v, want a closed connection", forget, err)
		}
	}
}
