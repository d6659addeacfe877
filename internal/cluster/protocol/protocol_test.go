package protocol

import (
	"errors"
	"net"
	"reflect"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/rpc"
)

// openTo returns the result of opening a connection to a peer with the given greeting.
func openTo(t *testing.T, greeting string) (*Conn, *rpc.Link, error) {
	near, far := net.Pipe()
	peer := rpc.NewLink(far, rpc.DefaultTimeout)
	t.Cleanup(func() { near.Close(); peer.Close() })
	peer.Send(0, []byte(greeting))
	go func() { // echoes all but the greeting
		for kind, payload, err := peer.Receive(); err == nil; kind, payload, err = peer.Receive() {
			if kind != 0 {
				peer.Send(kind, payload)
			}
		}
	}()
	c, err := Open(t.Context(), near, rpc.DefaultTimeout)
	return c, peer, err
}

func TestVersionMismatchNamesBothVersions(t *testing.T) {
	_, _, err := openTo(t, `{"Standalone":99,"AddedLater":true}`)
	if !errors.Is(err, ErrVersion) || !strings.Contains(err.Error(), "protocol 99 and this program speaks 1") {
		t.Errorf("got %v", err)
	}
}

func TestMessagesSurviveTheWire(t *testing.T) {
	c, peer, err := openTo(t, `{"Standalone":1}`)
	if err != nil {
		t.Fatal(err)
	}
	for _, sent := range []Message{
		Chunk("\x00\xff"),
		Assign{Executor: "1", Files: []File{{"a", 1, "00"}}, Args: [][]byte{[]byte("caf\xe9")}, Env: [][]byte{[]byte("A=b")}},
	} {
		c.Send(sent)
		if got, err := c.Receive(); !reflect.DeepEqual(got, sent) {
			t.Errorf("sent %v, got %v, %v", sent, got, err)
		}
	}
	if got, err := Call[Ended](t.Context(), c, Ended{Reason: "panic: \xff"}); got.Reason != "panic: \ufffd" {
		t.Errorf("got %q, %v", got.Reason, err)
	}
	if _, err := Call[Registered](t.Context(), c, Refused{"no"}); err != (Refused{"no"}) {
		t.Errorf("a refusal gave %v", err)
	}
	peer.Send(200, nil)
	if _, err := c.Receive(); err == nil {
		t.Error("an unknown kind was accepted")
	}
}

func TestMasterAddrs(t *testing.T) {
	for url, want := range map[string]string{
		"spark://h:7077": "h:7077", "spark://h:7077/": "h:7077", "spark://[::1]:1": "[::1]:1", "spark://a:1,b:1,a:1": "a:1 b:1",
		"h:7077": "", "spark://h": "", "spark://:7077": "", "http://h:7077": "", "spark://h:7077/x": "",
		"spark://a:1,": "", "spark://a,b:1": "", "spark://a:1,spark://b:1": "", "spark://u@h:1": "",
	} {
		if got, err := MasterAddrs(url); strings.Join(got, " ") != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v", url, got, err)
		}
	}
}
