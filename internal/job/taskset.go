package job

import (
	"encoding/binary"
	"sort"
	"time"
)

// A TaskSet is one attempt at a stage: everything its tasks have in common,
// including where their input was when the attempt began.
type TaskSet struct {
	ID         TaskSetID
	Job        ID
	Stage      StageID
	Attempt    int // of the stage, from 0
	Partitions int // of the stage's last node, whether or not this attempt runs them all
	Barrier    bool
	Work       Work
	Setup      Setup

	// Output and Buckets describe the shuffle that a map stage writes.
	Output  ShuffleID
	Buckets int

	// Inputs has, for every shuffle that the stage could read, one entry per
	// map partition. Entries are zero where the output is missing, which
	// happens for shuffles hidden behind a fully cached node.
	Inputs map[ShuffleID][]MapOutput

	// Caches has an entry for every live cache in the stage. A node whose
	// cache is absent here has been unpersisted.
	Caches map[CacheID]CacheState
}

// MapOutput locates the output of one map partition.
type MapOutput struct {
	Executor ExecutorID
	Task     TaskID
	Empty    Buckets // which readers need not ask for
}

// Buckets is a set of bucket numbers, which is empty or has one of two forms. Its
// size follows the buckets that are left out, so that a shuffle with few rows does
// not cost the product of its map and reduce tasks.
//
//	| 'b' | a bitmap of those left out |
//	| 'l' | those left out, each a big-endian u32, in order |
type Buckets string

// BucketsExcept returns all of n buckets but some, which are distinct and in order.
func BucketsExcept(n int, except []int32) Buckets {
	if len(except) == n {
		return ""
	}
	if 32*len(except) < n {
		list := []byte{'l'}
		for _, bucket := range except {
			list = binary.BigEndian.AppendUint32(list, uint32(bucket))
		}
		return Buckets(list)
	}
	bitmap := make([]byte, 1+(n+7)/8)
	bitmap[0] = 'b'
	for _, bucket := range except {
		bitmap[1+bucket/8] |= 1 << (bucket % 8)
	}
	return Buckets(bitmap)
}

// Has reports whether one of the n buckets is in the set.
func (b Buckets) Has(bucket int) bool {
	return b != "" && (len(b) == 1 || !b.leavesOut(bucket))
}

func (b Buckets) leavesOut(bucket int) bool {
	if b[0] == 'b' {
		return b[1+bucket/8]>>(bucket%8)&1 != 0
	}
	_, found := sort.Find(len(b)/4, func(i int) int {
		return bucket - int(binary.BigEndian.Uint32([]byte(b[1+4*i:][:4])))
	})
	return found
}

// CacheState tells tasks which blocks of a cache are current, and where.
type CacheState struct {
	// Version rises when a shuffle beneath the cache is rolled back, so that
	// blocks computed from the old rows are never read again.
	Version int
	Holders []ExecutorID // by partition; zero where nobody holds it
}

// CachedBlock names one partition of a cache.
type CachedBlock struct {
	Cache     CacheID
	Version   int
	Partition int
}

// Stored names a map output or, if Shuffle is zero, a cached partition.
type Stored struct {
	Shuffle   ShuffleID
	Partition int
	Task      TaskID

	Cached CachedBlock
}

// A Copy is a block that one executor has taken over from another.
type Copy struct {
	Stored
	Memory, Disk int64 // bytes
}

// Launch tells an executor to run one task.
type Launch struct {
	Task      TaskID
	Set       TaskSetID
	Partition int
	Attempt   int // of this partition within the stage, from 0

	// Ahead marks a task sent before a core is free for it. The executor hands
	// it back as [Returned] unless it can start within a few milliseconds.
	Ahead bool
	// Borrows, if not zero, is a task that is to pause until this one or another has ended.
	Borrows TaskID
}

// Outcome says how a task ended.
type Outcome uint8

const (
	Succeeded    Outcome = iota
	Failed               // counts towards the task's limit of failures
	Fatal                // would fail the same way again, so fails the job at once
	FetchFailed          // shuffle input was missing or corrupt
	CommitDenied         // another attempt holds the right to commit
	Killed               // the driver asked for it
	Returned             // was sent ahead and never started
	CacheDamaged         // stopped partway through a cached partition, which has been dropped
)

// Report is an executor's account of a finished task.
type Report struct {
	Task    TaskID
	Outcome Outcome
	Result  []byte // of a result task

	// Fingerprint digests a map task's rows and their buckets, in any order.
	// Two attempts with equal fingerprints are interchangeable.
	Fingerprint  uint64
	Empty        Buckets // of a map task's output
	Memory, Disk int64   // the bytes that it takes

	Failure *Failure // when Failed, Fatal or FetchFailed
	Missing Missing  // when FetchFailed
	Metrics Metrics
}

// Missing names the shuffle output that a task could not read. Shuffle is zero if
// it was a cached partition instead, whose holder stopped answering partway.
type Missing struct {
	Shuffle   ShuffleID
	Partition int       // of the map stage
	Output    MapOutput // as the task set listed it, so possibly zero

	// Unreachable says that the executor did not answer, which casts doubt on
	// all its outputs, rather than that this one was absent or corrupt.
	Unreachable bool
}

// Failure is an error raised by a task, in a form that can travel.
type Failure struct {
	Message string
	Stack   string // of a panic, the user's frames first
	Cause   error  // the error itself, where it could travel
}

func (f *Failure) Error() string {
	if f.Stack == "" {
		return f.Message
	}
	return f.Message + "\n" + f.Stack
}

func (f *Failure) Unwrap() error { return f.Cause }

// Metrics are measured by the executor for each attempt.
type Metrics struct {
	RunTime        time.Duration
	InputBytes     int64 // of files, as stored
	PeakMemory     int64 // bytes reserved at once
	ShuffleRead    int64 // bytes
	ShuffleWritten int64 // bytes
	Spilled        int64 // bytes written to disk for want of memory
}
