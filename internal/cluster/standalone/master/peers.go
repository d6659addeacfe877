package master

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

func (s *Server) acceptAll(ctx context.Context) {
	for {
		stream, err := s.rpc.Accept()
		if err != nil {
			return
		}
		s.running.Go(func() { s.serve(ctx, stream) })
	}
}

func (s *Server) serve(ctx context.Context, stream net.Conn) {
	conn, err := protocol.Open(ctx, stream, s.config.Timeout)
	if err != nil {
		if errors.Is(err, protocol.ErrVersion) { // or else the peer found the leader elsewhere
			s.config.Log.Warn("refused a connection", "err", err)
		}
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	s.mu.Lock()
	p := s.nextPeer
	s.nextPeer++
	s.conns[p] = conn
	s.mu.Unlock()

	for err == nil {
		var m protocol.Message
		if m, err = conn.Receive(); err == nil {
			err = s.hear(ctx, p, conn, m)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conns[p] == nil || ctx.Err() != nil { // a master that stops has lost nobody
		return
	}
	delete(s.conns, p)
	switch err.(type) {
	case protocol.Refused, protocol.Standby:
		conn.Send(err)
	}
	s.apply(disconnected{p, err.Error()})
}

// hear does what needs the disk or the network, and leaves the rest to the state.
// An error ends the connection, and is sent first if it is a message.
func (s *Server) hear(ctx context.Context, p peer, conn *protocol.Conn, m protocol.Message) error {
	switch m := m.(type) {
	case protocol.AskSummary:
		text, err := json.Marshal(s.Summary(), jsontext.AllowInvalidUTF8(true))
		if err == nil {
			conn.Send(protocol.Summary{JSON: text})
		}
		return err
	case protocol.Fetch:
		return s.sendChunk(ctx, conn, m)
	case protocol.KeepFiles:
		return s.keepFiles(ctx, conn, m)
	case protocol.SubmitDriver:
		defer s.files.Hold(filesOf(m.Spec))()
		if err := s.receiveSubmission(ctx, conn, m.Spec); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.conns[p] == nil || ctx.Err() != nil:
		return net.ErrClosed
	case !s.leads():
		return protocol.Standby{}
	case !s.apply(received{p, m}):
		return net.ErrClosed // not Standby, which would invite saying again what may have been recorded
	}
	return nil
}

// whileLeading calls f with the state, which it must not change.
func (s *Server) whileLeading(f func(*state) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.leads() {
		return protocol.Standby{}
	}
	return f(s.state)
}

func (s *Server) receiveSubmission(ctx context.Context, conn *protocol.Conn, spec protocol.DriverSpec) error {
	if err := s.whileLeading(func(state *state) error { return refusal(state.checkDriver(spec)) }); err != nil {
		return err
	}
	if err := s.download(ctx, conn, filesOf(spec)); err != nil {
		return refusal(err)
	}
	s.mirrorFiles(ctx)
	return nil
}

func refusal(err error) error {
	if err == nil {
		return nil
	}
	return protocol.Refused{Reason: err.Error()}
}

// download fetches those of some kept or held files that are not here.
func (s *Server) download(ctx context.Context, conn *protocol.Conn, files []protocol.File) error {
	for _, file := range files {
		if err := s.files.Add(file, func(out io.Writer) error { return protocol.Download(ctx, conn, file, out) }); err != nil {
			return fmt.Errorf("the master cannot store %s: %w", file.Name, err)
		}
	}
	return nil
}

func (s *Server) sendChunk(ctx context.Context, conn *protocol.Conn, fetch protocol.Fetch) error {
	if err := s.whileLeading(func(*state) error { return nil }); err != nil {
		return err
	}
	if !s.files.Has(fetch.SHA256) {
		if s.mirrorFiles(ctx); !s.files.Has(fetch.SHA256) {
			return protocol.Refused{Reason: "the master has lost the file, or it is damaged: submit the application again"}
		}
	}
	conn.Send(s.files.Answer(fetch))
	return nil
}
