package rpc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func securePair(t testing.TB) (a, b *Link) {
	s := NewSecret()
	client, server := connect(t, listen(t, s), s)
	return linkOver(t, client), linkOver(t, server)
}

func linkOver(t testing.TB, conn net.Conn) *Link {
	l := NewLink(conn, DefaultTimeout)
	t.Cleanup(func() { l.Close() })
	return l
}

func TestCloseDeliversEverythingInOrder(t *testing.T) {
	a, b := securePair(t)
	sizes := []int{0, 1, copyLimit, copyLimit + 1, 3, 4 << 20}
	for range 2000 {
		sizes = append(sizes, 700)
	}
	b.Send(0, []byte("never read, which would make a bare close reset the connection"))
	for i, size := range sizes {
		a.Send(byte(i), bytes.Repeat([]byte{byte(i)}, size))
	}
	go a.Close()
	for i, size := range sizes {
		kind, payload, err := b.Receive()
		if err != nil || kind != byte(i) || !bytes.Equal(payload, bytes.Repeat([]byte{kind}, size)) {
			t.Fatalf("message %d: kind %d, %d bytes, %v", i, kind, len(payload), err)
		}
	}
	if _, _, err := b.Receive(); err != io.EOF {
		t.Errorf("after the last message: %v", err)
	}
}

func TestIdleLinkLivesEvenIfNobodyReceives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		left, right := net.Pipe()
		a, b := linkOver(t, left), linkOver(t, right)
		time.AfterFunc(10*DefaultTimeout, func() { a.Send(7, nil) })
		time.Sleep(5 * DefaultTimeout)
		if kind, _, err := b.Receive(); kind != 7 || err != nil {
			t.Errorf("got kind %d, %v", kind, err)
		}
	})
}

func TestSlowMessageIsLifeAndSilenceIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		left, right := net.Pipe()
		l := linkOver(t, left)
		go func() {
			for _, b := range []byte{7, 2, 0, 0, 0, 'o', 'k'} {
				time.Sleep(DefaultTimeout * 8 / 10)
				right.Write([]byte{b})
			}
		}()
		if _, payload, err := l.Receive(); string(payload) != "ok" {
			t.Fatalf("got %q, %v", payload, err)
		}
		start := time.Now()
		if _, _, err := l.Receive(); !errors.Is(err, ErrSilent) || time.Since(start) != DefaultTimeout {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestPeerThatNeverReadsBlocksNeitherSendNorClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		left, _ := net.Pipe()
		l := NewLink(left, DefaultTimeout)
		received := make(chan error)
		go func() { _, _, err := l.Receive(); received <- err }()
		start := time.Now()
		for range 1000 {
			l.Send(1, make([]byte, 1000))
		}
		synctest.Wait()
		l.Close()
		if err := <-received; !errors.Is(err, net.ErrClosed) || time.Since(start) > flushTime {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

const childTimeout = 500 * time.Millisecond

// echoIfChild turns the test binary into a peer that can be stopped.
func echoIfChild() {
	addr := os.Getenv("RPC_TEST_ECHO")
	if addr == "" {
		return
	}
	s, _ := LoadSecret()
	conn, err := Dial(context.Background(), addr, s)
	if err != nil {
		panic(err)
	}
	echo(NewLink(conn, childTimeout))
	os.Exit(0)
}

func echo(l *Link) {
	for {
		kind, payload, err := l.Receive()
		if err != nil {
			return
		}
		l.Send(kind, payload)
	}
}

func TestTimeSpentStoppedIsNotSilence(t *testing.T) {
	secretPath(t)
	s, err := LoadSecret()
	if err != nil {
		t.Fatal(err)
	}
	listener := listen(t, s)
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), "RPC_TEST_ECHO="+listener.Addr().String())
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer child.Wait()
	defer child.Process.Kill()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	// This end is a bare connection, so the child hears nothing at all while stopped.
	defer conn.Close()
	roundTrip := func() {
		conn.Write([]byte{7, 0, 0, 0, 0})
		for header := make([]byte, headerSize); header[0] != 7; {
			if _, err := io.ReadFull(conn, header); err != nil {
				t.Fatalf("the child gave up: %v", err)
			}
		}
	}
	roundTrip()
	child.Process.Signal(syscall.SIGSTOP)
	time.Sleep(childTimeout * 3 / 2)
	child.Process.Signal(syscall.SIGCONT)
	time.Sleep(childTimeout / 10)
	roundTrip()
}

func BenchmarkRoundTrip(b *testing.B) {
	for name, inFlight := range map[string]int{"alone": 1, "batched": 256} {
		b.Run(name, func(b *testing.B) {
			near, far := securePair(b)
			go echo(far)
			payload := make([]byte, 100)
			for range inFlight {
				near.Send(1, payload)
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := near.Receive(); err != nil {
					b.Fatal(err)
				}
				near.Send(1, payload)
			}
		})
	}
}
