package hadooprpc

import (
	"context"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// serve answers each call with the exception that refuse returns, or with its own address if that is empty. It hangs up after each.
func serve(t *testing.T, refuse func() string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			io.CopyN(io.Discard, conn, int64(HelloBytes))
			for range []string{"context", "call"} {
				var size uint32
				binary.Read(conn, binary.BigEndian, &size)
				io.CopyN(io.Discard, conn, int64(size))
			}
			header := Message{}.Number(2, 0)
			if class := refuse(); class != "" {
				header = Message{}.Number(2, 1).Text(4, "org.apache.hadoop."+class).Text(5, "no\n\tat Server.java")
			}
			frame := protowire.AppendBytes(protowire.AppendBytes(nil, header), Message{}.Text(1, listener.Addr().String()))
			conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestCallsFindTheActiveServer(t *testing.T) {
	var active atomic.Int32
	var addresses []string
	for i := range int32(2) {
		addresses = append(addresses, serve(t, func() string {
			if active.Load() != i {
				return "StandbyException"
			}
			return ""
		}))
	}
	c := Client{Addresses: addresses, Patience: time.Minute, Stalled: func(error) { active.Store(0) }}
	defer c.Close()
	for _, step := range []struct{ active, answers int32 }{{1, 1}, {1, 1}, {0, 0}, {-1, 0}} {
		active.Store(step.active)
		if answer, err := c.Call(t.Context(), "who", nil); err != nil || string(answer.Get(1)) != addresses[step.answers] {
			t.Fatalf("with server %d active: %q, %v", step.active, answer, err)
		}
	}
}

func TestCallsEnd(t *testing.T) {
	refusing := Client{Addresses: []string{serve(t, func() string { return "AccessControlException" })}, Patience: time.Hour}
	if _, err := refusing.Call(t.Context(), "who", nil); err == nil || err.Error() != "AccessControlException: no" {
		t.Errorf("a refusal gives %v", err)
	}
	standby := Client{Addresses: []string{serve(t, func() string { return "StandbyException" })}}
	if _, err := standby.Call(t.Context(), "who", nil); err == nil || !strings.Contains(err.Error(), "no answer from "+standby.Addresses[0]) {
		t.Errorf("the end of patience gives %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	standby.Patience, standby.Stalled = time.Hour, func(error) { cancel() }
	if _, err := standby.Call(ctx, "who", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("the end of the context gives %v", err)
	}
}

func TestProtectionIsNeverLowered(t *testing.T) {
	if q, err := (Login{Protection: "privacy"}).choose(authentication | integrity); err == nil {
		t.Errorf("chose %d", q)
	}
	if q, _ := (Login{Protection: "PRIVACY, integrity, authentication"}).choose(authentication | integrity); q != integrity {
		t.Errorf("chose %d", q)
	}
}

// The suite of the cluster managers shows that real servers read these packets.
func TestChangedAndRepeatedPacketsAreRefused(t *testing.T) {
	for _, q := range []quality{integrity, privacy} {
		loop := func() *digestProtector {
			return &digestProtector{newDigestStream(nil, "", q, cipher.NewCBCEncrypter), newDigestStream(nil, "", q, cipher.NewCBCDecrypter)}
		}
		p := loop()
		packet, _ := p.wrap([]byte("a call"))
		if plain, err := p.unwrap(slices.Clone(packet)); string(plain) != "a call" {
			t.Fatalf("%q, %v", plain, err)
		} else if _, err := p.unwrap(slices.Clone(packet)); err == nil {
			t.Error("took a packet twice")
		}
		for i := range packet {
			changed := slices.Clone(packet)
			changed[i]++
			_, errChanged := loop().unwrap(changed)
			if _, errCut := loop().unwrap(slices.Clone(packet[:i])); errChanged == nil || errCut == nil {
				t.Errorf("took a packet that was changed or cut at byte %d", i)
			}
		}
	}
}
