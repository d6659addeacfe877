package rpc

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// DefaultTimeout is how long a peer may stay silent before it counts as gone.
	DefaultTimeout = 10 * time.Second
	// MaxPayload is the size of the largest message. A larger one breaks the link.
	MaxPayload = math.MaxInt32
)

// A frame is a header and its payload. A ping is a header alone.
//
//	| kind: 1 byte | length: 4 bytes, little-endian | payload |
const (
	headerSize = 5
	pingLength = math.MaxUint32
)

const (
	copyLimit     = 64 << 10 // a larger payload is written in place, not copied
	writeLimit    = 1 << 20  // bounds the buffer in which frames are coalesced
	silenceSlices = 10       // see patientReader
	flushTime     = time.Second
	lingerTime    = 200 * time.Millisecond
)

// ErrSilent is in the error of a Receive whose peer is frozen or cut off.
var ErrSilent = errors.New("nothing was heard from the peer")

// A Link carries ordered messages both ways over one connection, and pings
// while it is idle. Its methods may be called concurrently.
type Link struct {
	conn    net.Conn
	socket  net.Conn // beneath any TLS, so that closing it never waits for the peer
	timeout time.Duration

	sendMu sync.Mutex
	queue  []message
	wake   chan struct{} // tells the writer to look at queue and ended

	receiveMu sync.Mutex
	in        *bufio.Reader
	header    [headerSize]byte

	ended      atomic.Pointer[error] // the first reason to stop
	writerDone chan struct{}
	closeOnce  sync.Once
}

type message struct {
	kind    byte
	payload []byte
}

// NewLink takes over c. Both ends should use the same timeout.
func NewLink(c net.Conn, timeout time.Duration) *Link {
	l := &Link{conn: c, socket: c, timeout: timeout, wake: make(chan struct{}, 1), writerDone: make(chan struct{})}
	if secure, ok := c.(*tls.Conn); ok {
		l.socket = secure.NetConn()
	}
	l.in = bufio.NewReaderSize(patientReader{l}, 16<<10)
	go l.writeAll()
	return l
}

// Send queues a message and never blocks. The caller must not change payload
// afterwards. A broken link drops the message; Receive reports the breakage.
func (l *Link) Send(kind byte, payload []byte) {
	if len(payload) > MaxPayload {
		l.fail(fmt.Errorf("a message of %d bytes is over the limit of 2 GB", len(payload)))
	}
	if l.ended.Load() != nil {
		return
	}
	l.sendMu.Lock()
	l.queue = append(l.queue, message{kind, payload})
	first := len(l.queue) == 1
	l.sendMu.Unlock()
	if first {
		l.wakeWriter()
	}
}

func (l *Link) wakeWriter() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *Link) writeAll() {
	defer close(l.writerDone)
	ticker := time.NewTicker(min(l.timeout/4, time.Second))
	defer ticker.Stop()
	out := frameWriter{conn: l.conn}
	var batch []message
	for last := false; !last; {
		select {
		case <-l.wake:
		case <-ticker.C:
			out.appendHeader(0, pingLength)
		}
		last = l.ended.Load() != nil
		l.sendMu.Lock()
		batch, l.queue = l.queue, batch[:0]
		l.sendMu.Unlock()
		out.writeBatch(batch)
		clear(batch)
	}
}

// A frameWriter discards everything after a failed write, and leaves Receive
// to report the breakage once it has delivered the peer's last messages.
type frameWriter struct {
	conn   net.Conn
	buffer []byte
	err    error
}

func (w *frameWriter) writeBatch(batch []message) {
	for _, m := range batch {
		w.appendHeader(m.kind, uint32(len(m.payload)))
		if len(m.payload) > copyLimit {
			w.flush()
			w.write(m.payload)
		} else if w.buffer = append(w.buffer, m.payload...); len(w.buffer) >= writeLimit {
			w.flush()
		}
	}
	w.flush()
}

func (w *frameWriter) appendHeader(kind byte, length uint32) {
	w.buffer = binary.LittleEndian.AppendUint32(append(w.buffer, kind), length)
}

func (w *frameWriter) flush() {
	w.write(w.buffer)
	w.buffer = w.buffer[:0]
}

func (w *frameWriter) write(data []byte) {
	if w.err == nil && len(data) > 0 {
		_, w.err = w.conn.Write(data)
	}
}

// Receive waits for the next message, whose payload is the caller's to keep.
// It returns io.EOF once the peer has closed the link, and ErrSilent once it has
// waited for the link's timeout without a byte. Any error is final.
func (l *Link) Receive() (kind byte, payload []byte, err error) {
	l.receiveMu.Lock()
	defer l.receiveMu.Unlock()
	for l.ended.Load() == nil {
		if _, err := io.ReadFull(l.in, l.header[:]); err != nil {
			l.fail(err)
			break
		}
		length := binary.LittleEndian.Uint32(l.header[1:])
		if length == pingLength {
			continue
		}
		if length > MaxPayload {
			l.fail(fmt.Errorf("the peer announced a message of %d bytes", length))
			break
		}
		payload = make([]byte, length)
		if _, err = io.ReadFull(l.in, payload); err == nil {
			return l.header[0], payload, nil
		}
		if err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
		l.fail(err)
	}
	return 0, nil, *l.ended.Load()
}

// A patientReader measures silence in short waits, not by the clock. However
// long this process is stopped, that spends only one of them.
type patientReader struct{ *Link }

func (r patientReader) Read(p []byte) (int, error) {
	for range silenceSlices {
		r.conn.SetReadDeadline(time.Now().Add(r.timeout / silenceSlices))
		if r.ended.Load() != nil { // checked second, lest that deadline replace Close's
			return 0, net.ErrClosed
		}
		n, err := r.conn.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if n > 0 {
			return n, nil
		}
	}
	return 0, fmt.Errorf("%w for %v", ErrSilent, r.timeout)
}

// end records why the link stops, and reports whether that is news.
func (l *Link) end(reason error) bool {
	defer l.wakeWriter()
	return l.ended.CompareAndSwap(nil, &reason)
}

func (l *Link) fail(reason error) {
	if l.end(reason) {
		l.socket.Close()
	}
}

// Close sends what is queued, waiting a second at most, and ends the link.
// Receive then returns net.ErrClosed.
func (l *Link) Close() (err error) {
	l.closeOnce.Do(func() {
		if !l.end(net.ErrClosed) {
			<-l.writerDone
			return
		}
		giveUp := time.AfterFunc(flushTime, func() { l.socket.Close() })
		defer giveUp.Stop()
		l.conn.SetReadDeadline(time.Now()) // interrupts Receive
		<-l.writerDone
		l.linger()
		if err = l.socket.Close(); errors.Is(err, net.ErrClosed) {
			err = nil
		}
	})
	return err
}

// linger waits for the peer to hang up first. Closing a socket that has unread
// input resets it, which can destroy messages that are still on their way.
func (l *Link) linger() {
	half, ok := l.conn.(interface{ CloseWrite() error })
	if !ok || half.CloseWrite() != nil {
		return
	}
	l.receiveMu.Lock()
	defer l.receiveMu.Unlock()
	l.conn.SetReadDeadline(time.Now().Add(lingerTime))
	io.Copy(io.Discard, l.conn)
}
