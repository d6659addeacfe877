package rpc

import (
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	echoIfChild()
	goleak.VerifyTestMain(m)
}

func listen(t testing.TB, s Secret) net.Listener {
	l, err := Listen("127.0.0.1:0", s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func connect(t testing.TB, l net.Listener, s Secret) (client, server net.Conn) {
	client, err := Dial(t.Context(), l.Addr().String(), s)
	if err == nil {
		server, err = l.Accept()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close(); server.Close() })
	return client, server
}

func TestWrongSecretNamesTheFile(t *testing.T) {
	path := secretPath(t)
	mine, err := LoadSecret()
	if err != nil {
		t.Fatal(err)
	}
	_, err = Dial(t.Context(), listen(t, NewSecret()).Addr().String(), mine)
	if !errors.Is(err, ErrWrongSecret) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}

func TestStrangersAreNotAcceptedAndDelayNobody(t *testing.T) {
	s := NewSecret()
	l := listen(t, s)
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", l.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		conn.SetDeadline(time.Now().Add(5 * time.Second))
		return conn
	}
	dial() // stays silent

	wrongKey, _ := NewSecret().tlsConfig()
	wrongKey.VerifyConnection = nil // so that it is the listener that refuses
	for name, stranger := range map[string]net.Conn{
		"plain text":     dial(),
		"no certificate": tls.Client(dial(), &tls.Config{InsecureSkipVerify: true}),
		"wrong key":      tls.Client(dial(), wrongKey),
	} {
		stranger.Write([]byte("hello, listener\n"))
		_, err := stranger.Read(make([]byte, 1))
		if netErr, ok := errors.AsType[net.Error](err); err == nil || ok && netErr.Timeout() {
			t.Errorf("%s was not refused: %v", name, err)
		}
	}

	start := time.Now()
	client, server := connect(t, l, s)
	if server.RemoteAddr().String() != client.LocalAddr().String() || time.Since(start) > DefaultTimeout/2 {
		t.Errorf("accepted %v after %v; want %v", server.RemoteAddr(), time.Since(start), client.LocalAddr())
	}
}

func TestZeroSecretOpensNothing(t *testing.T) {
	if _, err := Listen("127.0.0.1:0", Secret{}); err == nil {
		t.Error("listened with no secret")
	}
}
