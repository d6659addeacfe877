package pyworker

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/mem"
)

// errNoMoreInput stops a feed whose function has returned without reading it all.
var errNoMoreInput = errors.New("the Python function needs no more input")

// Run calls a Python function on one partition. feed, which may be nil, sends the
// function's input and must return any error of send. receive gets its output,
// and an error from it is returned as it is.
//
// Unless t is a [job.Task], the function has no TaskContext, as on Spark's driver.
//
// Both run on the caller's goroutine: send calls receive for whatever output is
// ready, so neither side can block the other. Frames are on loan. Runs may nest.
//
// If the call succeeds, its updates go to t.Accumulate. A caller that tallies them
// itself, as for a cached partition, passes a task that overrides that method.
func Run(t job.Errand, c *Call, partition int, feed func(send func([]byte) error) error, receive func([]byte) error) error {
	r := &run{task: t, call: c, partition: partition, receive: receive}
	return r.complete(feed)
}

func (r *run) complete(feed func(send func([]byte) error) error) error {
	defer r.release() // also if feed or receive panics
	if !r.call.OnlyWithInput {
		r.start()
	}
	if r.err == nil && feed != nil {
		if err := feed(r.send); r.err == nil && !(r.ended && errors.Is(err, errNoMoreInput)) {
			r.err = err
		}
	}
	if r.worker == nil {
		return r.err
	}
	r.put(r.worker.stream, kindEnd, nil)
	r.flush(r.worker.stream)
	for r.err == nil && !r.ended {
		r.await(nil)
	}
	if r.clean = r.err == nil; r.clean && len(r.updates) > 0 {
		r.task.Accumulate(r.updates)
	}
	return r.err
}

type callHeader struct {
	Entry     string         `json:"entry"`
	Arguments int            `json:"arguments"`
	Partition int            `json:"partition"`
	Task      *taskHeader    `json:"task"`
	Unshared  []job.SharedID `json:"unshared"`
}

// A run is a call in progress.
type run struct {
	task      job.Errand
	call      *Call
	partition int
	receive   func([]byte) error

	worker  *worker          // once it has started
	spare   func() bool      // reports that the task's end has not killed the worker, and now will not
	buffer  []byte           // the worker's own
	memory  *mem.Reservation // for frames that outgrow that
	updates []job.Update
	ended   bool  // the function has returned
	clean   bool  // and the worker can serve another
	err     error // the first, which stands whatever feed makes of it
}

// start takes a worker, and has it prepare while the input is computed.
func (r *run) start() {
	task, err := describeTask(r.task, r.call)
	if r.err = err; err != nil {
		return
	}
	w, err := workers.take(r.task, r.call)
	if r.err = err; err != nil {
		return
	}
	r.worker, r.spare, r.buffer = w, context.AfterFunc(r.task.Context(), w.kill), w.stream.in
	header := callHeader{r.call.Entry, len(r.call.Arguments), r.partition, task, w.dropUnshared(r.task)}
	if setup := w.setup; setup != nil {
		w.setup = nil
		r.put(w.stream, kindSetup, encode(setup))
	}
	r.put(w.stream, kindCall, encode(header))
	for _, argument := range r.call.Arguments {
		r.put(w.stream, kindData, argument)
	}
	r.flush(w.stream)
}

func (r *run) release() {
	if r.memory != nil {
		r.memory.Release()
	}
	switch w := r.worker; {
	case w == nil:
	case r.spare() && r.clean && !r.call.NoReuse:
		w.stream.in = r.buffer
		workers.put(w)
	default:
		go w.end()
	}
}

func encode(message any) []byte {
	data, _ := json.Marshal(message, jsontext.AllowInvalidUTF8(true)) // ours hold only strings and numbers
	return data
}

func (r *run) send(frame []byte) error {
	if r.worker == nil && r.err == nil {
		r.start()
	}
	if r.err == nil && !r.ended {
		r.put(r.worker.stream, kindData, frame)
	}
	if r.err == nil && r.ended {
		return errNoMoreInput
	}
	return r.err
}

// put sends a frame, or queues it if it is small.
func (r *run) put(w *wire, k kind, payload []byte) {
	w.queueHeader(k, len(payload))
	if len(w.queued)+len(payload) < smallFrames {
		w.queued = append(w.queued, payload...)
		return
	}
	r.flush(w)
	r.write(w, payload)
	if r.err == nil && w == r.worker.stream {
		r.await(w) // for a look at the output, even if the socket never fills
	}
}

func (r *run) flush(w *wire) {
	r.write(w, w.queued)
	w.queued = w.queued[:0]
}

func (r *run) write(w *wire, data []byte) {
	for r.err == nil && len(data) > 0 {
		if data = w.write(data); len(data) > 0 {
			r.await(w)
		}
	}
}

// await waits until the worker has said something, which it deals with, or until
// writing, if not nil, can take more.
func (r *run) await(writing *wire) {
	wires := [2]*wire{r.worker.stream, r.worker.questions}
	var polled [2]unix.PollFd
	for i, w := range wires {
		polled[i] = unix.PollFd{Fd: int32(w.fd), Events: unix.POLLIN}
		if w == writing {
			polled[i].Events |= unix.POLLOUT
		}
	}
	if _, err := unix.Poll(polled[:], -1); err != nil && err != unix.EINTR {
		r.err = os.NewSyscallError("poll", err)
	}
	// One at a time and the stream first, so that last words precede the news of a death.
	for i, w := range wires {
		if polled[i].Revents&^unix.POLLOUT != 0 {
			if err := w.read(r); r.err == nil {
				r.err = err
			}
			return
		}
	}
}

func (r *run) frame(k kind, payload []byte) error {
	switch k {
	case kindData:
		return r.receive(payload)
	case kindUpdate:
		r.updates = append(r.updates, job.Update{Accumulator: Accumulators, Data: bytes.Clone(payload)})
		return nil
	case kindEnd:
		r.ended = true
		return nil
	case kindFailure:
		if r.call.JVM != nil {
			return ParseThrown(payload)
		}
		return &Exception{string(payload)}
	case kindBroadcast:
		return r.answer(r.worker.broadcast(r.task, string(payload)))
	case kindGather:
		messages, err := gather(r.task.(job.Task), string(payload)) // only a barrier task can ask
		return r.answer(encode(messages), err)
	}
	return fmt.Errorf("a Python worker sent a frame of unknown kind %d", k)
}

func (r *run) answer(answer []byte, err error) error {
	if err != nil {
		return err
	}
	r.put(r.worker.questions, kindData, answer)
	r.flush(r.worker.questions)
	return r.err
}

// growing accounts for a frame. It cannot spill, so it is kept even if refused.
func (r *run) growing(size int) {
	if r.memory == nil {
		r.memory = r.task.Reserve()
	}
	r.memory.Resize(int64(size))
}

func (r *run) closed() error {
	if ctx := r.task.Context(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the %s worker %s", r.worker.daemon.language(), r.worker.end())
}
