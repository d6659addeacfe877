package rdd

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/iskra-engine/iskra/internal/block"
	"github.com/iskra-engine/iskra/internal/job"
)

// A StorageLevel says how executors keep the partitions of a persisted RDD.
// When memory is short, the least recently used give way first.
type StorageLevel uint8

const (
	// MemoryAndDisk keeps rows as they are, and moves them to disk if it must.
	MemoryAndDisk StorageLevel = iota
	// MemoryOnly keeps rows as they are, and computes again what did not fit.
	// It alone takes rows that cannot be encoded.
	MemoryOnly
	// MemoryAndDiskSer and MemoryOnlySer keep rows encoded. That costs the garbage
	// collector nothing, and gives each task its own copy of what rows point to.
	MemoryAndDiskSer
	MemoryOnlySer
	// DiskOnly keeps rows on disk.
	DiskOnly
)

var storageLevels = [...]struct {
	name      string
	placement block.Placement
	encoded   bool
}{
	MemoryAndDisk:    {"MemoryAndDisk", block.Spillable, false},
	MemoryOnly:       {"MemoryOnly", block.InMemory, false},
	MemoryAndDiskSer: {"MemoryAndDiskSer", block.Spillable, true},
	MemoryOnlySer:    {"MemoryOnlySer", block.InMemory, true},
	DiskOnly:         {"DiskOnly", block.OnDisk, true},
}

func (l StorageLevel) String() string {
	if int(l) >= len(storageLevels) {
		return fmt.Sprintf("StorageLevel(%d)", l)
	}
	return storageLevels[l].name
}

// Cache is Persist(MemoryAndDisk).
func (r RDD[T]) Cache[_ OnUse]() RDD[T] { return r.Persist(MemoryAndDisk) }

// Cache is Persist(MemoryAndDisk).
func (p Pairs[K, V]) Cache[_ OnUse]() Pairs[K, V] { return p.Persist(MemoryAndDisk) }

// Persist has executors keep each partition that they compute from now on, until
// [Dataset.Unpersist] or until the program can no longer reach the RDD. It
// returns r. Functions must not change what the rows of a persisted RDD point to.
func (r RDD[T]) Persist[_ OnUse](level StorageLevel) RDD[T] {
	return rddOf[T](persist[T](r.node, level))
}

// Persist is [RDD.Persist].
func (p Pairs[K, V]) Persist[_ OnUse](level StorageLevel) Pairs[K, V] {
	return pairsOf[K, V](persist[Pair[K, V]](p.node, level))
}

// Unpersist frees the kept partitions.
func (d Dataset[T]) Unpersist() { d.node.must().unpersist() }

type cache struct {
	id    job.CacheID
	level StorageLevel
	wrap  func(source any) any
}

// persist returns n, or a node that stands for n and explains what was wrong.
func persist[T any](n *node, level StorageLevel) *node {
	var err error
	if int(level) >= len(storageLevels) {
		err = fmt.Errorf("there is no %v", level)
	} else if err = encodable[T](); level == MemoryOnly {
		err = nil
	} else if err != nil {
		err = fmt.Errorf("%w; only MemoryOnly can keep them", err)
	}
	if err == nil {
		err = n.must().persist(level, func(c *cache, parent any) any { return &cached[T]{c.id, level, parent.(source[T]), c} })
	}
	if err != nil {
		return whole(n, "Persist").fail(err)
	}
	return n
}

func (n *node) persist(level StorageLevel, wrap func(*cache, any) any) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cache != nil {
		if n.cache.level != level {
			return fmt.Errorf("it is persisted as %v already; unpersist it first", n.cache.level)
		}
		return nil
	}
	c := &cache{id: n.sc.driver.NewCache(), level: level}
	c.wrap = func(source any) any { return wrap(c, source) }
	runtime.AddCleanup(c, n.sc.driver.ReleaseCache, c.id)
	n.cache = c
	return nil
}

func (n *node) unpersist() {
	n.mu.Lock()
	c := n.cache
	n.cache, n.frozen = nil, nil
	n.mu.Unlock()
	if c != nil {
		n.sc.driver.ReleaseCache(c.id)
	}
}

type cached[T any] struct {
	id     job.CacheID
	level  StorageLevel
	parent source[T]
	owner  *cache `iskra:"-"` // kept reachable for as long as a frozen stage reads it
}

func (c *cached[T]) stream(t *Task, partition int, emit sink[T]) error {
	replay := feedPages(t, emit)
	if found, err := t.run.ReadCached(c.id, partition, replay); found || err != nil {
		return err
	}
	w := t.run.WriteCached(c.id, partition, storageLevels[c.level].placement)
	if w == nil {
		return c.parent.stream(t, partition, emit)
	}

	// The partition is stored whole before any of it is used, so that a reader
	// who stops early or fails still leaves it cached. What its lineage adds to
	// accumulators is the partition's, not this task's.
	f := &cacheFill[T]{task: t, writer: w, encoded: storageLevels[c.level].encoded, emit: emit, replay: replay}
	f.other = t.swapTally(new(tally))
	err := c.parent.stream(t, partition, f.add)
	own := t.swapTally(f.other)
	if err != nil {
		t.absorb(own) // the reader may only have had enough, and go on to succeed
		return err
	}
	if err := f.writePage(); err != nil && !errors.Is(err, block.ErrNoRoom) {
		return err
	}
	updates, err := own.updates()
	if err != nil {
		return err
	}
	if f.streaming {
		w.Publish(updates)
		return nil
	}
	return f.replayAll(func() { w.Publish(updates) })
}

// cachePageBytes is larger than pageBytes since these pages are only ever
// scanned, and are fewer objects for the garbage collector.
const cachePageBytes = 512 << 10

type cacheFill[T any] struct {
	task    *Task
	writer  job.CacheWriter
	encoded bool
	emit    sink[T]
	replay  func(block.Page) error
	other   *tally // of whatever reads the partition

	rows      []T
	bytes     int64
	streaming bool // it did not fit, so rows go straight on
}

func (f *cacheFill[T]) add(batch []T) error {
	if f.streaming {
		return f.asReader(func() error { return f.emit(batch) })
	}
	var bytes int64
	f.rows, bytes = keep(f.rows, batch)
	if f.bytes += bytes; f.bytes < cachePageBytes {
		return nil
	}
	if err := f.writePage(); !errors.Is(err, block.ErrNoRoom) {
		return err
	}
	f.streaming = true
	return f.asReader(func() error { return f.replayAll(func() {}) })
}

func (f *cacheFill[T]) asReader(read func() error) error {
	defer f.task.swapTally(f.task.swapTally(f.other))
	return read()
}

// writePage appends the rows that have gathered. The writer has them even if it
// returns [block.ErrNoRoom].
func (f *cacheFill[T]) writePage() error {
	if len(f.rows) == 0 {
		return nil
	}
	page := &decodedPage[T]{rows: f.rows, size: f.bytes}
	f.rows, f.bytes = f.rows[:0], 0
	if !f.encoded {
		page.rows = append(make([]T, 0, len(page.rows)), page.rows...)
		return f.writer.Append(block.Page{Rows: page})
	}
	frame, err := page.Encode()
	if err != nil {
		return job.Permanent(err)
	}
	return f.writer.Append(block.Page{Data: frame})
}

func (f *cacheFill[T]) replayAll(finished func()) error {
	b, err := f.writer.Finish()
	if err != nil {
		return err
	}
	defer b.Release()
	finished()
	return b.Read(0, f.replay)
}
