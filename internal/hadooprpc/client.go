package hadooprpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/dial"
)

const (
	firstPause = 100 * time.Millisecond
	lastPause  = 2 * time.Second
)

// A Client calls whichever of some servers is active. It makes one call at a time, and may repeat one whose answer was lost.
type Client struct {
	Protocol  string   // the name of its Java interface
	Addresses []string // host:port
	Login     Login    // which may be changed between calls, for the next connection
	Dialer    dial.Dialer
	Patience  time.Duration // how long to wait for a server to answer, or to take over
	// Stalled, if not nil, hears once in a call that each server has been tried in vain.
	Stalled func(error)

	active int
	conn   net.Conn
	calls  int32
}

// Call returns a method's answer. A refusal is an [Exception].
func (c *Client) Call(ctx context.Context, method string, request Message) (Message, error) {
	deadline, pause := time.Now().Add(c.Patience), firstPause
	for tries := 0; ; {
		wasIdle := c.conn != nil // and so perhaps closed by the server, which says nothing of its health
		answer, err := c.try(ctx, method, request)
		if err == nil {
			return answer, nil
		}
		if c.Close(); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if !isUnanswered(err) {
			return nil, err
		} else if wasIdle {
			continue
		}
		c.active = (c.active + 1) % len(c.Addresses)
		if tries++; tries%len(c.Addresses) != 0 {
			continue
		}
		err = fmt.Errorf("no answer from %s: %w", strings.Join(c.Addresses, " or "), err)
		if time.Now().After(deadline) {
			return nil, err
		} else if tries == len(c.Addresses) && c.Stalled != nil {
			c.Stalled(err)
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), err)
		case <-time.After(pause):
			pause = min(2*pause, lastPause)
		}
	}
}

func (c *Client) try(ctx context.Context, method string, request Message) (_ Message, err error) {
	address, isNew := c.Addresses[c.active], c.conn == nil
	if isNew {
		if c.conn, err = c.Dialer.DialContext(ctx, "tcp", address); err != nil {
			return nil, err
		}
	}
	socket := c.conn
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	if isNew {
		if err := c.greet(address); err != nil {
			return nil, err
		}
	}
	const version = 1
	c.calls = max(c.calls+1, 0)
	if err := writeFrame(c.conn, c.calls, Message{}.Text(1, method).Text(2, c.Protocol).Number(3, version), request); err != nil {
		return nil, err
	}
	return readFrame(c.conn)
}

func (c *Client) greet(address string) error {
	host, _, _ := net.SplitHostPort(address)
	conn, err := c.Login.Begin(c.conn, host)
	if err != nil {
		return err
	}
	c.conn = conn
	context := Message{}.Text(3, c.Protocol)
	if c.Login.Token == nil && c.Login.Kerberos == nil {
		context = context.Bytes(2, Message{}.Text(1, c.Login.User))
	}
	return writeFrame(conn, contextCall, context)
}

// Close ends the connection. Another call would make a new one.
func (c *Client) Close() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

func isUnanswered(err error) bool {
	if e, ok := errors.AsType[*Exception](err); ok {
		return e.IsTemporary()
	}
	_, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
