package protocol

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/rpc"
)

const (
	// ElectionTime is how long Leader waits for a standby to take over.
	ElectionTime = 30 * time.Second
	redialPause  = 250 * time.Millisecond
)

// Leader connects to whichever of the masters leads. It dials them all at once,
// so a frozen one delays nobody, and calls greet on one connection at a time.
// Unless greet fails with Standby, its result is Leader's: what a leader may have
// heard is never said twice.
//
// Leader fails as soon as no master can be reached. While any stands by, it
// goes on trying all of them, for ElectionTime or until ctx ends.
func Leader(ctx context.Context, addrs []string, s rpc.Secret, timeout time.Duration, greet func(*Conn) error) (*Conn, error) {
	type dialled struct {
		master int
		conn   *Conn
		err    error
	}
	var dialling sync.WaitGroup
	defer dialling.Wait()
	ctx, cancel := context.WithTimeout(ctx, ElectionTime)
	defer cancel()
	results := make(chan dialled)
	dial := func(master int, pause time.Duration) {
		dialling.Go(func() {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return
			}
			conn, err := Dial(ctx, addrs[master], s, timeout)
			select {
			case results <- dialled{master, conn, err}:
			case <-ctx.Done():
				if err == nil {
					go conn.Close() // which waits for the peer
				}
			}
		})
	}
	for master := range addrs {
		dial(master, 0)
	}

	latest := make(failures, len(addrs))
	for latest.leaveHope() && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case d := <-results:
			if d.err == nil {
				if d.err = greet(d.conn); d.err == nil {
					return d.conn, nil
				}
				d.conn.Close()
				if !errors.Is(d.err, Standby{}) {
					return nil, d.err
				}
				d.err = fmt.Errorf("%s: %w", addrs[d.master], d.err)
			}
			if ctx.Err() == nil {
				latest[d.master] = d.err
			}
			dial(d.master, redialPause)
		}
	}
	for master, err := range latest {
		if err == nil {
			latest[master] = fmt.Errorf("%s did not answer: %w", addrs[master], context.Cause(ctx))
		}
	}
	return nil, latest
}

// failures holds why each master was of no use, or nil if it has yet to answer.
type failures []error

func (f failures) leaveHope() bool {
	return slices.ContainsFunc(f, func(err error) bool { return err == nil || errors.Is(err, Standby{}) })
}

func (f failures) Unwrap() []error { return f }

func (f failures) Error() (text string) {
	for i, err := range f {
		if i > 0 {
			text += "; "
		}
		text += err.Error()
	}
	return text
}
