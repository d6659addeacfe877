package pyworker

import (
	"encoding/binary"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/iskra-engine/iskra/internal/job"
)

// A worker has two sockets, which carry frames:
//
//	kind (1 byte) | length (8 bytes, little-endian) | payload
//
// On its stream it gets a setup, once, and then for each call:
//
//	to the worker:   call, data for each argument, data..., end
//	from the worker: data..., update..., end
//
// The worker may end first, and then skips the rest of its input. On the other
// socket it asks questions, whose answers so need not queue behind input. A failure
// goes there too, since an exception may have struck in the middle of a frame.
type kind byte

const (
	kindSetup     kind = iota + 1 // JSON
	kindCall                      // JSON
	kindData                      // also an answer
	kindEnd                       // empty
	kindUpdate                    // to an accumulator
	kindFailure                   // a traceback, or a JVM's exceptions as JSON; the worker then waits to be killed
	kindBroadcast                 // asks for the path of the one with this id
	kindGather                    // asks for every task's message, as JSON
)

const (
	headerSize   = 9
	largestFrame = 2 << 30
	smallFrames  = 64 << 10 // are gathered into one write of about this size
	readBuffer   = 256 << 10
	socketBuffer = 1 << 20 // which the system may lower
)

// A wire is our end of a socket. It never blocks, and stays out of Go's poller:
// one goroutine has to wait for reading and writing at once.
type wire struct {
	fd     int
	in     []byte // in[taken:] has been read and not yet returned
	taken  int
	queued []byte // to be written
}

// newWire returns a wire and the socket's other end.
func newWire(buffer int) (*wire, *os.File, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	unix.SetsockoptInt(int(theirs.Fd()), unix.SOL_SOCKET, unix.SO_SNDBUF, socketBuffer)
	return wireOn(ours, buffer), theirs, nil
}

func wireOn(socket, buffer int) *wire {
	unix.SetNonblock(socket, true) // these cannot fail on a new socket
	unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_SNDBUF, socketBuffer)
	return &wire{fd: socket, in: make([]byte, 0, buffer)}
}

func socketPair() (ours int, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // macOS cannot make them close-on-exec in one step
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, nil, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return fds[0], os.NewFile(uintptr(fds[1]), "socket"), nil
}

func (w *wire) queueHeader(k kind, length int) {
	w.queued = binary.LittleEndian.AppendUint64(append(w.queued, byte(k)), uint64(length))
}

// write returns what is left of data after the socket has taken what it can. If
// the socket is closed that is everything, and reading will tell why.
func (w *wire) write(data []byte) []byte {
	n, err := unix.Write(w.fd, data[:min(len(data), 1<<30)])
	if err != nil {
		return data
	}
	return data[n:]
}

// A reader is told what happens on a wire.
type reader interface {
	frame(k kind, payload []byte) error // the payload is on loan
	growing(size int)                   // the buffer, for a large frame
	closed() error
}

// read takes what has arrived, and passes on the frames that are now whole.
func (w *wire) read(r reader) error {
	n, err := unix.Read(w.fd, w.in[len(w.in):min(cap(w.in), len(w.in)+1<<30)])
	if err == unix.EAGAIN || err == unix.EINTR {
		return nil
	} else if n <= 0 {
		return r.closed()
	}
	w.in = w.in[:len(w.in)+n]
	for {
		rest, size := w.in[w.taken:], headerSize
		if len(rest) >= headerSize {
			length := binary.LittleEndian.Uint64(rest[1:])
			if length > largestFrame {
				return job.Permanent(fmt.Errorf("a worker produced a batch of %d bytes, and the limit is 2 GiB", length))
			}
			size += int(length)
		}
		if len(rest) < size {
			w.makeRoom(size, r)
			return nil
		}
		w.taken += size
		if err := r.frame(kind(rest[0]), rest[headerSize:size:size]); err != nil {
			return err
		}
	}
}

// makeRoom lets the next frame, of which a part may have come, reach a size.
func (w *wire) makeRoom(size int, r reader) {
	rest := w.in[w.taken:]
	switch {
	case size > cap(w.in):
		size += size / 8 // the next is likely to be about as large
		r.growing(size)
		w.in, w.taken = append(make([]byte, 0, size), rest...), 0
	case len(rest) == 0 || w.taken+size > cap(w.in):
		w.in, w.taken = append(w.in[:0], rest...), 0
	}
}
