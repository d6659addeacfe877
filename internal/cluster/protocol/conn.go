package protocol

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net"
	"reflect"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/rpc"
)

// ErrVersion is in the error of a connection between incompatible binaries.
var ErrVersion = errors.New("incompatible versions of Iskra")

// A Conn carries Messages. Its methods may be called concurrently.
type Conn struct {
	link *rpc.Link
	// LocalHost is the address by which this process reached the peer.
	LocalHost string
}

// Dial connects to a master, or to a driver's lease port.
func Dial(ctx context.Context, addr string, s rpc.Secret, timeout time.Duration) (*Conn, error) {
	stream, err := rpc.Dial(ctx, addr, s)
	if err != nil {
		return nil, err
	}
	return Open(ctx, stream, timeout)
}

// Open takes over an authenticated stream and checks the peer's version.
// The peer counts as gone once it has been silent for timeout.
func Open(ctx context.Context, stream net.Conn, timeout time.Duration) (*Conn, error) {
	c := &Conn{link: rpc.NewLink(stream, timeout)}
	c.LocalHost, _, _ = net.SplitHostPort(stream.LocalAddr().String())
	greeting, err := Call[hello](ctx, c, hello{Version})
	if err == nil && greeting.Standalone != Version {
		err = fmt.Errorf("%w: it speaks cluster protocol %d and this program speaks %d; "+
			"use one release for the master, the workers and the application", ErrVersion, greeting.Standalone, Version)
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("greeting %s: %w", stream.RemoteAddr(), err)
	}
	return c, nil
}

// Send queues m and never blocks.
func (c *Conn) Send(m Message) {
	payload, raw := m.(Chunk)
	var err error
	if !raw {
		// Reasons quote executors' output, which may be anything.
		payload, err = json.Marshal(m, jsontext.AllowInvalidUTF8(true))
	}
	kind := slices.Index(messageTypes, reflect.TypeOf(m))
	if kind < 0 || err != nil {
		panic(fmt.Sprintf("protocol: cannot send a %T: %v", m, err))
	}
	c.link.Send(byte(kind), payload)
}

// Receive waits for the next message.
func (c *Conn) Receive() (Message, error) {
	kind, payload, err := c.link.Receive()
	if err != nil {
		return nil, err
	}
	if int(kind) >= len(messageTypes) {
		return nil, fmt.Errorf("unknown message kind %d", kind)
	}
	if messageTypes[kind] == reflect.TypeFor[Chunk]() {
		return Chunk(payload), nil
	}
	m := reflect.New(messageTypes[kind])
	if err := json.Unmarshal(payload, m.Interface()); err != nil {
		return nil, fmt.Errorf("malformed message: %w", err)
	}
	return m.Elem().Interface(), nil
}

// Close sends what is queued, briefly, and hangs up.
func (c *Conn) Close() { c.link.Close() }

// Error makes a refusal the error of Expect and Call.
func (r Refused) Error() string { return r.Reason }

// Error makes Standby the error of Expect and Call.
func (Standby) Error() string { return "it is a standby master, and does not lead" }

// Error lets Kill cut short a Download on a lease.
func (Kill) Error() string { return "killed by the driver" }

// Expect receives a message that must be a T. If ctx ends first, c is closed.
func Expect[T Message](ctx context.Context, c *Conn) (T, error) {
	stop := context.AfterFunc(ctx, c.Close)
	m, err := c.Receive()
	if !stop() {
		m, err = nil, context.Cause(ctx)
	}
	return as[T](m, err)
}

func as[T Message](m Message, err error) (T, error) {
	expected, ok := m.(T)
	if refusal, refused := m.(error); refused {
		err = refusal
	} else if err == nil && !ok {
		err = fmt.Errorf("expected %T but received %T", expected, m)
	}
	return expected, err
}

// Call sends request and expects a T in reply.
func Call[T Message](ctx context.Context, c *Conn, request Message) (T, error) {
	c.Send(request)
	return Expect[T](ctx, c)
}
