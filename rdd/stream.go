package rdd

import (
	"cmp"
	"errors"
	"iter"
	"time"

	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/job"
)

// A sink takes a batch of rows, which it may read until it returns and must not
// change. An error from a sink is passed back up unchanged, whether it is a
// failure or only a request to stop.
type sink[T any] = func(batch []T) error

// A source computes partitions inside tasks. It is shared by all the tasks of a
// stage, so it is immutable.
type source[T any] interface {
	stream(t *Task, partition int, emit sink[T]) error
}

// An input is one partition of a source.
type input[T any] struct {
	source    source[T]
	task      *Task
	partition int
}

func (in input[T]) each(emit sink[T]) error { return in.source.stream(in.task, in.partition, emit) }

// A stop is the error with which a sink says that it has had enough. Each sink
// makes its own, so as not to take another's for it.
type stop struct{ _ byte }

func (*stop) Error() string { return "no more rows are wanted" }

// while calls more with each batch for as long as it returns true.
func (in input[T]) while(more func([]T) bool) error {
	var enough error = new(stop)
	err := in.each(func(batch []T) error {
		if !more(batch) {
			return enough
		}
		return nil
	})
	if err == enough {
		return nil
	}
	return err
}

var errReadTwice = job.Permanent(errors.New("a partition's rows can be iterated only once; collect them to go over them again"))

// A reader is an operator that runs user code over the rows of its input.
type reader interface {
	// caughtUp is called after each batch, and reports whether to go on.
	caughtUp() bool
	failure() *error
}

// rows offers the input to user code, until r has a failure. A failure of the
// input, even a panic, ends the iteration and becomes r's, where the user's code
// cannot swallow it.
func (in input[T]) rows(r reader) iter.Seq[T] {
	started, failure := false, r.failure()
	return func(yield func(T) bool) {
		err, inLoopBody := errReadTwice, false
		defer func() {
			if !inLoopBody {
				if value := recover(); value != nil {
					err = job.Recovered(value)
				}
				*failure = cmp.Or(*failure, err)
			}
		}()
		if started {
			return
		}
		started = true
		err = in.while(func(batch []T) bool {
			i := 0
			for inLoopBody = true; i < len(batch) && *failure == nil && yield(batch[i]); {
				i++
			}
			inLoopBody = false
			return i == len(batch) && r.caughtUp()
		})
	}
}

// guarded turns a panic of emit into its error, so that user code which calls it
// cannot recover from another function's panic and lose the rows.
func guarded[T any](emit sink[T]) sink[T] {
	return func(batch []T) (err error) {
		defer catch(&err)
		return emit(batch)
	}
}

// catch, when deferred, turns a panic into an error.
func catch(err *error) {
	if value := recover(); value != nil {
		*err = job.Recovered(value)
	}
}

// pull turns the input around, for operators that read two at once. Each call
// of next ends the loan of the last batch, and returns nil after the last one.
func (in input[T]) pull() (next func() ([]T, error), release func()) {
	var err error
	step, release := iter.Pull(func(yield func([]T) bool) {
		defer catch(&err) // while the user's frames are still there
		err = in.while(func(batch []T) bool { return len(batch) == 0 || yield(batch) })
	})
	return func() ([]T, error) {
		batch, _ := step()
		return batch, err
	}, release
}

const (
	maxBatchRows  = 1024
	maxBatchBytes = 256 << 10
	maxBatchTime  = 20 * time.Millisecond
)

// A pacer sizes batches. It starts with one row and grows while batches stay
// small and quick, which keeps Take lazy, huge rows few and cancellation prompt.
// So batch boundaries differ between runs, and no result may depend on them.
type pacer struct {
	task  *Task
	limit int
	sent  int
}

// measuring reports whether the next batch should be measured.
func (p *pacer) measuring() bool {
	p.sent++
	return p.limit < maxBatchRows || p.sent%8 == 0
}

func (p *pacer) adjust(rows int, bytes int64, took time.Duration) {
	fit := min(maxBatchBytes*int64(rows)/max(bytes, 1), int64(maxBatchTime)*int64(rows)/max(int64(took), 1))
	p.limit = int(max(1, min(fit, maxBatchRows, 8*int64(max(rows, p.limit/8)))))
}

// An outlet is where an operator puts the rows that it makes.
type outlet[T any] struct {
	pacer
	emit   sink[T]
	buffer []T
	err    error // once set, further rows are dropped
}

func newOutlet[T any](t *Task, emit sink[T]) *outlet[T] {
	return &outlet[T]{pacer: pacer{task: t, limit: 1}, emit: emit}
}

// send emits one batch. Rows that were in memory already need no weighing.
func (o *outlet[T]) send(batch []T, weigh bool) error {
	if err := o.task.run.Err(); err != nil {
		return err
	}
	if !o.measuring() {
		return o.emit(batch)
	}
	var bytes int64
	if weigh {
		bytes = codec.SizerFor[T]().Size(batch)
	}
	start := time.Now()
	err := o.emit(batch)
	o.adjust(len(batch), bytes, time.Since(start))
	return err
}

// feed emits rows that are already in memory.
func (o *outlet[T]) feed(rows []T) error {
	for len(rows) > 0 {
		n := min(len(rows), o.limit)
		if err := o.send(rows[:n], false); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// room returns space for the next batch, of at most n rows, to fill and send.
func (o *outlet[T]) room(n int) []T {
	n = min(n, o.limit)
	if cap(o.buffer) < n {
		o.buffer = make([]T, 0, n)
	}
	return o.buffer[:n]
}

// add buffers a row, and reports whether more are wanted.
func (o *outlet[T]) add(row T) bool {
	o.buffer = append(o.buffer, row)
	return len(o.buffer) < o.limit || o.flush() == nil
}

func (o *outlet[T]) addAll(rows []T) {
	for len(rows) > 0 && o.err == nil {
		n := min(len(rows), o.limit-len(o.buffer))
		o.buffer, rows = append(o.buffer, rows[:n]...), rows[n:]
		if len(o.buffer) >= o.limit {
			o.flush()
		}
	}
}

// flush emits the buffered rows, and returns the outlet's error.
func (o *outlet[T]) flush() error {
	if len(o.buffer) > 0 && o.err == nil {
		o.err = o.send(o.buffer, true)
	}
	if o.buffer = o.buffer[:0]; o.err != nil {
		o.limit = 0
	}
	return o.err
}

func (o *outlet[T]) caughtUp() bool  { return o.flush() == nil }
func (o *outlet[T]) failure() *error { return &o.err }

// finish flushes after user code has returned err. The rows that it made first
// may be all that was wanted, and then its error does not count.
func (o *outlet[T]) finish(err error) error {
	if o.flush() != nil {
		return o.err
	}
	return err
}
