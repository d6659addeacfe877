package rdd

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/codec"
	"github.com/iskra-engine/iskra/internal/mem"
)

// An aggregation folds the values of a key into a combined value. The first
// value goes through create; or, if that is nil, is merged into a copy of zero;
// or, if that is nil too, is itself the combined value, V being C.
type aggregation[V, C any] struct {
	create  func(V) C
	zero    []byte // a frame of one C
	merge   func(C, V) C
	combine func(C, C) C
}

// ofCombined returns the aggregation that merges what a has combined.
func (a aggregation[V, C]) ofCombined() aggregation[C, C] {
	return aggregation[C, C]{merge: a.combine, combine: a.combine}
}

// A combiner aggregates pairs in a hash table, for as long as it is given memory.
type combiner[K, V, C any] struct {
	aggregation[V, C]
	table    *table[K, C]
	memory   *mem.Reservation
	overflow func(entries []Pair[K, C]) error
	extra    int64 // bytes for each entry that overflow will need

	// borrowed says that values may belong to a cache, so that user code which
	// merges in place must be given copies to merge into.
	borrowed bool

	pointedTo  int64 // by the entries, when last measured
	unmeasured int64 // merged into them since
	firsts     []V
	zeros      []C
}

func newCombiner[K, V, C any](t *Task, a aggregation[V, C], overflow func([]Pair[K, C]) error) *combiner[K, V, C] {
	return &combiner[K, V, C]{aggregation: a, table: newTable[K, C](), memory: t.run.Reserve(), overflow: overflow}
}

func (c *combiner[K, V, C]) add(batch []Pair[K, V]) error {
	if !c.fits(len(batch)) {
		if err := c.flush(); err != nil {
			return err
		}
	}
	fresh := c.table.insert(batch)
	if err := c.start(fresh, batch, c.table.fresh); err != nil {
		return err
	}
	c.pointedTo += adopt(fresh)

	entries, ids, merge := c.table.entries, c.table.ids, c.merge
	for _, i := range c.table.repeats() {
		combined := &entries[ids[i]].Value
		*combined = merge(*combined, batch[i].Value)
	}
	if !codec.SizerFor[C]().Flat() {
		c.unmeasured += codec.SizerFor[Pair[K, V]]().Size(batch)
	}
	return nil
}

// fits reserves memory for more rows. Combined values may grow, so the table is
// measured again whenever it could have doubled, which costs a constant per row.
func (c *combiner[K, V, C]) fits(more int) bool {
	own := c.table.bytesFor(more) + c.extra*int64(len(c.table.entries)+more)
	if c.unmeasured > max(c.pointedTo+own, 1<<20)/4 {
		c.pointedTo, c.unmeasured = 0, 0
		for entries := range slices.Chunk(c.table.entries, maxBatchRows) {
			c.pointedTo += adopt(entries)
		}
	}
	return reserve(c.memory, own+c.pointedTo+c.unmeasured)
}

// start gives each new entry the combined value of the row that made it.
func (c *combiner[K, V, C]) start(fresh []Pair[K, C], batch []Pair[K, V], rows []int32) (err error) {
	if len(fresh) == 0 {
		return nil
	}
	c.firsts = c.firsts[:0]
	for _, i := range rows {
		c.firsts = append(c.firsts, batch[i].Value)
	}
	if c.borrowed {
		if err := protect[V, C](c.firsts); err != nil {
			return err
		}
	}
	switch {
	case c.create != nil:
		for i, first := range c.firsts {
			fresh[i].Value = c.create(first)
		}
	case c.zero != nil:
		combined := certain(codec.For[C]())
		for i, first := range c.firsts {
			if len(c.zeros) == 0 || combined.Mutable() {
				c.zeros = certain(combined.Decode(c.zeros[:0], c.zero))
			}
			fresh[i].Value = c.merge(c.zeros[0], first)
		}
	default:
		for i, first := range *any(&c.firsts).(*[]C) {
			fresh[i].Value = first
		}
	}
	return nil
}

// flush passes the entries to overflow, and starts again.
func (c *combiner[K, V, C]) flush() error {
	c.pointedTo, c.unmeasured = 0, 0
	defer c.memory.Release()
	if entries := c.table.take(); len(entries) > 0 {
		return c.overflow(entries)
	}
	return nil
}

const (
	// If nearly all of a map task's first rows have new keys, the rest are not
	// looked up. The count is exact so that every attempt decides alike.
	trialRows      = 1 << 19
	distinctEnough = trialRows / 20 * 19
)

// combineBeforeShuffle is a map task that combines the values of each key first.
type combineBeforeShuffle[K, V, C any] struct {
	parent      source[Pair[K, V]]
	routing     routing[K]
	aggregation shipped[aggregation[V, C]]
}

func (w *combineBeforeShuffle[K, V, C]) write(t *Task) error {
	out := newScatter(t, newRouter[K, C](w.routing))
	// The rows are digested before they are combined, since how far that gets
	// depends on the memory that happens to be free.
	digest := newFingerprint[Pair[K, V]]()
	if digest == nil {
		out.fingerprint = newFingerprint[Pair[K, C]]()
	}
	sent := 0
	c := newCombiner(t, w.aggregation.open(), func(entries []Pair[K, C]) error {
		sent += len(entries)
		return newOutlet(t, out.add).feed(entries)
	})
	c.borrowed = true

	add, untried := c.add, trialRows
	err := w.parent.stream(t, t.Partition(), func(batch []Pair[K, V]) error {
		digest.add(batch, nil)
		if untried > 0 && len(batch) >= untried {
			if err := add(batch[:untried]); err != nil {
				return err
			}
			if batch, untried = batch[untried:], 0; sent+len(c.table.entries) > distinctEnough {
				add = c.passing(out.add)
				if err := c.flush(); err != nil {
					return err
				}
			}
		}
		untried -= len(batch)
		return add(batch)
	})
	if err == nil {
		err = c.flush()
	}
	if err != nil {
		return err
	}
	if digest != nil {
		t.run.SetFingerprint(digest.sum)
	} else {
		t.run.SetFingerprint(out.fingerprint.sum)
	}
	return out.flush()
}

// passing returns a sink that makes each row an entry of its own.
func (c *combiner[K, V, C]) passing(emit sink[Pair[K, C]]) sink[Pair[K, V]] {
	var entries []Pair[K, C]
	var rows []int32
	return func(batch []Pair[K, V]) error {
		entries, rows = sized(entries, len(batch)), sized(rows, len(batch))
		for i := range batch {
			entries[i].Key, rows[i] = batch[i].Key, int32(i)
		}
		if err := c.start(entries, batch, rows); err != nil {
			return err
		}
		return emit(entries)
	}
}

// combineAll aggregates a partition that has all the values of its keys.
type combineAll[K, V, C any] struct {
	aggregation[V, C]
	borrowed bool
	sorted   bool // even if it does not spill
}

func (op combineAll[K, V, C]) repeatable() any {
	op.sorted = true
	return op
}

func (op combineAll[K, V, C]) apply(in input[Pair[K, V]], emit sink[Pair[K, C]]) error {
	runs := newSorter[K, C](in.task, naturalOrder[K](false))
	c := newCombiner(in.task, op.aggregation, runs.spillRows)
	c.borrowed, c.extra = op.borrowed, sortOverhead
	defer c.memory.Release()
	if err := in.each(c.add); err != nil {
		return err
	}
	out := newOutlet(in.task, emit)
	switch {
	case !runs.spilled() && op.sorted:
		runs.hold(c.table.take())
		return runs.each(emit)
	case !runs.spilled():
		return out.feed(c.table.take())
	}
	if err := c.flush(); err != nil {
		return err
	}

	key := c.table.key
	var current Pair[K, C]
	started := false
	err := runs.each(func(batch []Pair[K, C]) error {
		for i := range batch {
			if started && key.Equal(&current.Key, &batch[i].Key) {
				current.Value = op.combine(current.Value, batch[i].Value)
				continue
			}
			if started && !out.add(current) {
				return out.err
			}
			current, started = batch[i], true
		}
		return nil
	})
	if err != nil {
		return err
	}
	out.add(current)
	return out.flush()
}
