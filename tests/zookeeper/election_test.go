//go:build zookeeper

package zookeeper

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/master/zookeeper"
	"github.com/iskra-engine/iskra/internal/rpc"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (z *zooKeeper) join(dir string, secret rpc.Secret) *zookeeper.Election {
	e := must(zookeeper.Join(zookeeper.Config{
		URL: z.addr + "/chroot", Dir: dir, Addr: "127.0.0.1:1", Secret: secret, Timeout: rpc.DefaultTimeout, Log: slog.New(slog.DiscardHandler),
	}))
	z.t.Cleanup(e.Close)
	return e
}

// lead returns a term that has written one record.
func lead(t *testing.T, e *zookeeper.Election, text string) *zookeeper.Term {
	term := must(e.Await(t.Context()))
	must(term.Load())
	if err := term.Put("key", []byte(text)); err != nil {
		t.Fatal(err)
	}
	return term
}

func TestElection(t *testing.T) {
	z, secret := startZooKeeper(t), rpc.NewSecret()
	insider := z.client()
	if err := insider.AddAuth("digest", []byte("iskra:"+hex.EncodeToString(must(secret.Derive("iskra zookeeper password"))))); err != nil {
		t.Fatal(err)
	}

	t.Run("a leader that does not know it is deposed cannot write", func(t *testing.T) {
		for dir, write := range map[string]func(*zookeeper.Term) error{
			"set":    func(old *zookeeper.Term) error { return old.Put("key", []byte("stale")) },
			"create": func(old *zookeeper.Term) error { return old.Put("other", []byte("stale")) },
			"delete": func(old *zookeeper.Term) error { return old.Delete("key") },
		} {
			old := lead(t, z.join(dir, secret), "old")
			if err := insider.Delete("/chroot/"+dir+"/iskra/masters/m-0000000000", -1); err != nil {
				t.Fatal(err)
			}
			current := lead(t, z.join(dir, secret), "current")
			if old.Err() != nil {
				t.Fatal("the old leader knows already, so this tests nothing")
			}
			if err := write(old); err == nil || old.Err() == nil {
				t.Errorf("%s: the write gave %v, and the term %v", dir, err, old.Err())
			}
			if records := must(current.Load()); len(records) != 1 || string(records["key"]) != "current" {
				t.Errorf("%s: got %q", dir, records)
			}
		}
	})

	t.Run("a server that never answers is given up before submitters give up", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), protocol.ElectionTime)
		defer cancel()
		slow := &zooKeeper{t: t, addr: z.cable(1).addr}
		if _, err := slow.join("slow", secret).Await(ctx); err != nil {
			t.Error(err)
		}
	})

	t.Run("records are sealed and guarded", func(t *testing.T) {
		const node = "/chroot/sealed/iskra/records/key"
		term := lead(t, z.join("sealed", secret), "hunter2")
		sealed, _, err := insider.Get(node)
		if err != nil || bytes.Contains(sealed, []byte("hunter2")) {
			t.Errorf("ZooKeeper holds %q, %v", sealed, err)
		}
		outsider := z.client()
		_, _, readErr := outsider.Get(node)
		_, joinErr := outsider.Create("/chroot/sealed/iskra/masters/a", nil, 0, zk.WorldACL(zk.PermAll))
		for _, err := range []error{readErr, joinErr, outsider.Delete(node, -1)} {
			if !errors.Is(err, zk.ErrNoAuth) {
				t.Errorf("with no credential: %v", err)
			}
		}
		if _, err := z.join("sealed", rpc.NewSecret()).Await(t.Context()); err == nil || !strings.Contains(err.Error(), "another secret") {
			t.Errorf("with another secret: %v", err)
		}

		sealed[len(sealed)/2] ^= 1
		must(insider.Set(node, sealed, -1))
		if _, err := term.Load(); err == nil || !strings.Contains(err.Error(), node+" is damaged") || term.Err() != nil {
			t.Errorf("a damaged record gave %v, and the term %v", err, term.Err())
		}
	})
}
