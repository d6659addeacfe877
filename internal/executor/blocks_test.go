package executor

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/mem"
	"github.com/iskra-engine/iskra/internal/shuffle"
)

const cache job.CacheID = 1

// A faultyConn delivers so many bytes, and then either fails or changes the rest.
type faultyConn struct {
	net.Conn
	sound  int
	breaks bool
}

func (c *faultyConn) Read(p []byte) (int, error) {
	if c.sound == 0 && c.breaks {
		return 0, errors.New("connection reset")
	}
	n, err := c.Conn.Read(p[:1])
	if c.sound == 0 {
		p[0] ^= 0x80
	} else {
		c.sound -= n
	}
	return n, err
}

// serveCache serves a cached partition of two pages of 100 bytes.
func serveCache(t *testing.T) (addr string) {
	store := block.NewStore(nil, nil)
	w := store.Create(CacheKey(job.CachedBlock{Cache: cache}), block.InMemory, mem.NewPool(1<<20).NewAccount().Reserve(mem.Cache, 0))
	for range 2 {
		w.Append(0, block.Page{Data: make([]byte, 100)})
	}
	w.Finish()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := shuffle.Serve(listener, store)
	t.Cleanup(server.Close)
	return server.Addr()
}

func TestCachedPartitionThatFailsIsNotTheTasksFailure(t *testing.T) {
	const inFirstPage, inSecondPage = 50, 150
	for name, c := range map[string]struct {
		fault   faultyConn
		outcome job.Outcome // success means that the task was left to compute it
		damaged bool
	}{
		"corrupt at once": {faultyConn{sound: inFirstPage}, job.Succeeded, true},
		"corrupt partway": {faultyConn{sound: inSecondPage}, job.CacheDamaged, true},
		"cut off at once": {faultyConn{sound: inFirstPage, breaks: true}, job.Succeeded, false},
		"cut off partway": {faultyConn{sound: inSecondPage, breaks: true}, job.FetchFailed, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{notices: make(chan Notice, 2)}
			damaged := false
			f.Executor = New(Config{
				ID: 1, Slots: 1,
				Dial: func(_ context.Context, addr string) (_ net.Conn, err error) {
					c.fault.Conn, err = net.Dial("tcp", addr)
					return &c.fault, err
				},
				Notify: func(n Notice) {
					if d, ok := n.(Damaged); ok {
						damaged = d.Holder == 2
					}
					f.notices <- n
				},
			})
			defer f.Close()
			f.Handle(AddPeer{ID: 2, Addr: serveCache(t)})
			f.Handle(Define{&job.TaskSet{
				Caches: map[job.CacheID]job.CacheState{cache: {Holders: []job.ExecutorID{2}}},
				Work: work(func(t job.Task) error {
					if found, _ := t.ReadCached(cache, 0, func(block.Page) error { return nil }); found {
						return errors.New("the partition was found")
					}
					return nil
				}),
			}})
			f.Handle(Run{Task: 1})
			if f.requireEnd(t, 1, c.outcome); damaged != c.damaged {
				t.Errorf("the driver heard of damage: %t", damaged)
			}
		})
	}
}
