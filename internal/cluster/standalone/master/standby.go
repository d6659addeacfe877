package master

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/master/zookeeper"
)

const (
	mirrorInterval = 2 * time.Second
	// termPause keeps a write that ZooKeeper always refuses from spinning.
	termPause = 250 * time.Millisecond
)

// campaign leads whenever this master is elected, until ctx ends.
func (s *Server) campaign(ctx context.Context) error {
	for {
		term, err := s.election.Await(ctx)
		if err == nil {
			err = s.lead(term)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(termPause):
		}
		if err != nil {
			return err
		}
	}
}

// lead fails only for a fault that another term would meet too.
func (s *Server) lead(term *zookeeper.Term) error {
	defer term.End()
	if err := s.recoverFrom(term, term); err != nil && term.Err() == nil {
		return err
	} else if err != nil {
		s.config.Log.Warn("was elected, but could not recover", "err", err)
		return nil
	}
	s.config.Log.Info("leading", "url", s.URL)
	s.running.Go(func() {
		for term.Err() == nil {
			s.mirrorFiles(term)
			select {
			case <-term.Done():
			case <-time.After(mirrorInterval):
			}
		}
	})
	s.tickUntil(term)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.state, s.term = nil, nil
	for p := range s.conns {
		s.hangUp(p)
	}
	s.config.Log.Warn("no longer leading", "reason", context.Cause(term))
	return nil
}

// A mirror copies drivers' files among the masters, since they are too large for ZooKeeper.
type mirror struct {
	sync.Mutex                 // lest a standby hear an older list after a newer
	failing    map[string]bool // by address
}

// mirrorFiles gives every standby the files that this leader keeps or holds, and
// takes from them any that it lacks. One that fails is left to the next time.
func (s *Server) mirrorFiles(ctx context.Context) {
	s.mu.Lock()
	term := s.term
	s.mu.Unlock()
	if term == nil {
		return
	}
	s.mirror.Lock()
	defer s.mirror.Unlock()
	standbys, err := term.Standbys()
	if err != nil {
		return
	}
	wanted := s.files.Wanted()
	defer s.files.Hold(wanted)()
	failing := map[string]bool{}
	for _, addr := range standbys {
		if err := s.mirrorWith(ctx, addr, wanted); err != nil && ctx.Err() == nil {
			if failing[addr] = true; !s.mirror.failing[addr] {
				s.config.Log.Warn("cannot copy drivers' files to a standby", "standby", addr, "err", err)
			}
		}
	}
	s.mirror.failing = failing
}

func (s *Server) mirrorWith(ctx context.Context, addr string, wanted []protocol.File) error {
	conn, err := protocol.Dial(ctx, addr, s.config.Secret, s.config.Timeout)
	if err != nil {
		return err
	}
	defer conn.Close()
	offer, err := protocol.Upload[protocol.KeepFiles](ctx, conn, s.divide(wanted), s.files.Answer)
	if err != nil {
		return err
	}
	return s.download(ctx, conn, offer.Have)
}

func (s *Server) divide(files []protocol.File) (divided protocol.KeepFiles) {
	for _, file := range files {
		if s.files.Has(file.SHA256) {
			divided.Have = append(divided.Have, file)
		} else {
			divided.Lack = append(divided.Lack, file)
		}
	}
	return divided
}

// keepFiles is the standby's side of mirrorWith.
func (s *Server) keepFiles(ctx context.Context, conn *protocol.Conn, m protocol.KeepFiles) error {
	wanted := slices.Concat(m.Have, m.Lack)
	defer s.files.Hold(wanted)()
	s.mu.Lock()
	leads := s.state != nil
	if !leads {
		s.files.Keep(wanted)
	}
	s.mu.Unlock()
	if leads {
		return protocol.Refused{Reason: "this master leads"}
	}
	if err := s.download(ctx, conn, m.Have); err != nil {
		return refusal(err)
	}
	conn.Send(s.divide(m.Lack))
	for {
		fetch, err := protocol.Expect[protocol.Fetch](ctx, conn)
		if err != nil {
			return err
		}
		conn.Send(s.files.Answer(fetch))
	}
}
