package mesos

import (
	"bufio"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

const (
	schedulerPath = "/api/v1/scheduler"
	streamHeader  = "Mesos-Stream-Id"

	missedHeartbeats = 5
	maxRecord        = 256 << 20
)

// A subscription is one connection on which a master sends a framework its events.
type subscription struct {
	masters        *masters
	leader, stream string
	framework      id

	events <-chan event
	ctx    context.Context // ends when it is lost, with the cause
	cancel context.CancelCauseFunc
}

// subscribe returns once the leader has taken the framework. The context bounds only that.
func (m *masters) subscribe(ctx context.Context, info frameworkInfo) (_ *subscription, err error) {
	s := &subscription{masters: m}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { s.cancel(context.Cause(ctx)) })()
	defer func() {
		if err != nil {
			s.cancel(err)
		}
	}()
	response, leader, err := m.askLeader(s.ctx, schedulerPath, call{Type: "SUBSCRIBE", Framework: info.ID, Subscribe: &subscribe{info}})
	if err != nil {
		return nil, err
	}
	events := make(chan event)
	s.leader, s.stream, s.events = leader, response.Header.Get(streamHeader), events
	go func() {
		defer response.Body.Close()
		s.cancel(s.read(bufio.NewReader(response.Body), events))
	}()
	select {
	case first := <-events:
		if s.framework = first.Subscribed.Framework; first.Type != "SUBSCRIBED" {
			return nil, fmt.Errorf("the Mesos master began with %s", first.Type)
		}
		return s, nil
	case <-s.ctx.Done():
		return nil, context.Cause(s.ctx)
	}
}

// read returns why the stream has ended. An ERROR is final, so it is a [protocol.Refused].
func (s *subscription) read(from *bufio.Reader, to chan<- event) error {
	silence := answerTime
	watchdog := time.AfterFunc(silence, func() { s.cancel(errors.New("the master has fallen silent")) })
	defer watchdog.Stop()
	for {
		record, err := readRecord(from)
		watchdog.Stop()
		var e event
		if err == nil {
			err = json.Unmarshal(record, &e, jsontext.AllowInvalidUTF8(true))
		}
		switch {
		case err != nil:
			return fmt.Errorf("reading the master's events: %w", err)
		case e.Type == "ERROR":
			return protocol.Refused{Reason: "Mesos says: " + e.Error.Message}
		case e.Type == "SUBSCRIBED":
			silence = time.Duration(missedHeartbeats * e.Subscribed.HeartbeatSeconds * float64(time.Second))
		}
		select {
		case to <- e:
		case <-s.ctx.Done():
			return nil
		}
		if silence > 0 { // else the master sends no heartbeats
			watchdog.Reset(silence)
		}
	}
}

// readRecord reads RecordIO: a length in decimal, a line feed, and that many bytes.
func readRecord(from *bufio.Reader) ([]byte, error) {
	line, err := from.ReadSlice('\n')
	if err != nil {
		return nil, err
	}
	size, err := strconv.ParseUint(strings.TrimSpace(string(line)), 10, 64)
	if err != nil || size > maxRecord {
		return nil, fmt.Errorf("%.40q is not the length of a record", line)
	}
	record := make([]byte, size)
	_, err = io.ReadFull(from, record)
	return record, err
}

// send ends the subscription if a call fails. What the master then knows is
// unsure, and subscribing again finds that out.
func (s *subscription) send(c call) error {
	c.Framework = s.framework
	response, err := s.masters.ask(s.ctx, s.leader, schedulerPath, s.stream, c)
	if err != nil {
		s.cancel(fmt.Errorf("%s: %v", c.Type, err)) // not wrapped: a refusal of one call is not final
		return err
	}
	return response.Body.Close()
}

func (s *subscription) close() { s.cancel(context.Canceled) }
