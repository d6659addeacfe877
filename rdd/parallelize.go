package rdd

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/extent"
	"github.com/iskra-engine/iskra/internal/job"
)

// leaf makes a node with no parents.
func (sc *Context) leaf(op string, partitions int, source any) *node {
	return sc.newNode(op, nil, func(context.Context, *node) (*layout, error) {
		return leafLayout(partitions, source), nil
	})
}

func leafLayout(partitions int, source any) *layout {
	return &layout{partitions: partitions, source: func(*packer, []any) any { return source }}
}

// orDefault replaces a partition count of zero by the default.
func (sc *Context) orDefault(partitions int) (int, error) {
	if partitions == 0 {
		return sc.DefaultParallelism(), nil
	}
	return partitions, checkPartitions(partitions)
}

// MaxPartitions is the most partitions that can be asked for.
const MaxPartitions = 1 << 24

func checkPartitions(n int) error {
	if n < 1 || n > MaxPartitions {
		return fmt.Errorf("the number of partitions is %d, but must be from 1 to %d", n, MaxPartitions)
	}
	return nil
}

// inlineBytes is the most data that travels with a stage. More is kept by the
// driver, and each task fetches its own part.
const inlineBytes = 1 << 20

// Parallelize copies rows into an RDD. Zero partitions means
// [Context.DefaultParallelism].
func (sc *Context) Parallelize[T any](rows []T, partitions int) RDD[T] {
	partitions, err := sc.orDefault(partitions)
	s := new(parallelized[T])
	if err = errors.Join(err, encodable[T]()); err == nil {
		large := codec.SizerFor[T]().Size(rows) > inlineBytes
		err = s.fill(sc, partitions, large, func(i int, page func([]byte) error) error {
			n := uint64(len(rows))
			return encodePages(rows[extent.Cut(n, i, partitions):extent.Cut(n, i+1, partitions)], page)
		})
	}
	return rddOf[T](sc.leaf("Parallelize", partitions, s).fail(err))
}

// ParallelizePairs is [Context.Parallelize] for pairs.
func (sc *Context) ParallelizePairs[K comparable, V any](rows []Pair[K, V], partitions int) Pairs[K, V] {
	return AsPairs(sc.Parallelize(rows, partitions))
}

// Empty returns an RDD with no partitions.
func (sc *Context) Empty[T any]() RDD[T] {
	return rddOf[T](sc.leaf("Empty", 0, new(parallelized[T])))
}

// driverData is encoded rows, by partition.
type driverData struct {
	shared job.SharedID // if they are kept by the driver
	frames [][]byte
	ends   []int // of each partition's frames
}

func (d *driverData) fill(sc *Context, partitions int, large bool, encode func(partition int, page func([]byte) error) error) (err error) {
	if !large {
		for i := 0; i < partitions && err == nil; i++ {
			err = encode(i, func(frame []byte) error {
				d.frames = append(d.frames, frame)
				return nil
			})
			d.ends = append(d.ends, len(d.frames))
		}
		return err
	}
	d.shared, err = sc.driver.Share(func(w *block.Writer) (err error) {
		for i := 0; i < partitions && err == nil; i++ {
			err = encode(i, func(frame []byte) error { return w.Append(i, block.Page{Data: frame}) })
		}
		return err
	})
	if err == nil {
		runtime.AddCleanup(d, sc.driver.Unshare, d.shared)
	}
	return err
}

func (d *driverData) read(t *Task, partition int, visit func(block.Page) error) error {
	if d.shared != 0 {
		return t.run.ReadShared(d.shared, partition, visit)
	}
	start := 0
	if partition > 0 {
		start = d.ends[partition-1]
	}
	for _, frame := range d.frames[start:d.ends[partition]] {
		if err := visit(block.Page{Data: frame}); err != nil {
			return err
		}
	}
	return nil
}

type parallelized[T any] struct{ driverData }

func (s *parallelized[T]) stream(t *Task, partition int, emit sink[T]) error {
	return s.read(t, partition, feedPages(t, emit))
}

// Range returns the numbers from start up to, but not including, end, step
// apart. Zero partitions means [Context.DefaultParallelism].
func (sc *Context) Range(start, end, step int64, partitions int) RDD[int64] {
	partitions, err := sc.orDefault(partitions)
	s := &numbers{start: start, step: step, count: extent.Count(start, end, step), partitions: partitions}
	if step == 0 {
		err = errors.New("the step is zero")
	}
	return rddOf[int64](sc.leaf("Range", partitions, s).fail(err))
}

type numbers struct {
	start, step int64
	count       uint64
	partitions  int
}

func (s *numbers) stream(t *Task, partition int, emit sink[int64]) error {
	out := newOutlet(t, emit)
	from, to := extent.Cut(s.count, partition, s.partitions), extent.Cut(s.count, partition+1, s.partitions)
	for from < to {
		batch := out.room(int(min(to-from, maxBatchRows)))
		next, step := s.start+int64(from)*s.step, s.step
		for i := range batch {
			batch[i] = next
			next += step
		}
		if err := out.send(batch, false); err != nil {
			return err
		}
		from += uint64(len(batch))
	}
	return nil
}
