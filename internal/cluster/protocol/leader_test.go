package protocol

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/rpc"
)

var secret = rpc.NewSecret()

// fakeMaster gives each answer to one connection, repeating the last. Nil hangs up.
func fakeMaster(t *testing.T, answers ...Message) string {
	l, err := rpc.Listen("127.0.0.1:0", secret)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	go func() {
		for stream, err := l.Accept(); err == nil; stream, err = l.Accept() {
			c, err := Open(t.Context(), stream, time.Hour)
			if err != nil {
				continue
			}
			if _, err := c.Receive(); err == nil && answers[0] != nil {
				c.Send(answers[0])
			}
			c.Close()
			answers = answers[min(1, len(answers)-1):]
		}
	}()
	return l.Addr().String()
}

// frozenMaster has a port, and never accepts.
func frozenMaster(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l.Addr().String()
}

func seek(ctx context.Context, afterGreeting func(), addrs ...string) (greetings int, err error) {
	c, err := Leader(ctx, addrs, secret, time.Hour, func(c *Conn) error {
		greetings++
		defer afterGreeting()
		_, err := Call[Registered](ctx, c, RegisterApp{})
		return err
	})
	if err == nil {
		c.Close()
	}
	return greetings, err
}

func TestLeaderOutwaitsAnElectionAndPassesAFrozenMaster(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), rpc.DefaultTimeout-time.Second) // before a dial gives up
	defer cancel()
	if greetings, err := seek(ctx, func() {}, frozenMaster(t), fakeMaster(t, Standby{}, Registered{})); greetings != 2 || err != nil {
		t.Errorf("got %v after %d greetings", err, greetings)
	}
}

func TestLeaderRepeatsNothingThatALeaderMayHaveHeard(t *testing.T) {
	for _, answer := range []Message{nil, Refused{"no"}} {
		if greetings, err := seek(t.Context(), func() {}, fakeMaster(t, answer), fakeMaster(t, answer)); greetings != 1 || err == nil {
			t.Errorf("got %v after %d greetings", err, greetings)
		}
	}
}

func TestLeaderSaysWhatEachMasterDid(t *testing.T) {
	frozen, standby := frozenMaster(t), fakeMaster(t, Standby{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	greeted := 0
	_, err := seek(ctx, func() {
		if greeted++; greeted == 2 {
			cancel()
		}
	}, frozen, standby)
	if !errors.Is(err, Standby{}) || !strings.Contains(err.Error(), frozen+" did not answer") || !strings.Contains(err.Error(), standby+": it is a standby") {
		t.Errorf("got %v", err)
	}
}
