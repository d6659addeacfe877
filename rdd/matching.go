package rdd

import (
	"slices"
	"unsafe"

	"github.com/iskra-engine/iskra/internal/index"
	"github.com/iskra-engine/iskra/internal/mem"
)

// A matching joins two partitions that have the same keys. Each function makes
// a row of one case; where it is nil, the case makes none.
type matching[K, V, W, R any] struct {
	both      func(V, W) R
	leftOnly  func(V) R
	rightOnly func(W) R
	firstOnly bool // only the first right value of a key counts
	sorted    bool // merge even if the right side would fit in memory
}

func (m matching[K, V, W, R]) run(left input[Pair[K, V]], right input[Pair[K, W]], emit sink[Pair[K, R]]) error {
	t := left.task
	build := &multimap[K, W]{table: newTable[K, W](), memory: t.run.Reserve(), firstOnly: m.firstOnly}
	defer build.memory.Release()
	var sorted *groups[K, W] // once the right side has proved too large
	if m.sorted {
		sorted = newGroups[K, W](t)
	}
	err := right.each(func(batch []Pair[K, W]) error {
		if sorted == nil {
			if build.add(batch) {
				return nil
			}
			sorted = newGroups[K, W](t)
			if err := build.spill(sorted.sorter); err != nil {
				return err
			}
		}
		return sorted.add(batch)
	})
	if err != nil {
		return err
	}
	out := newOutlet(t, emit)
	if sorted == nil {
		err = m.probe(left, build, out)
	} else {
		err = m.merge(left, sorted, out)
	}
	if err != nil {
		return err
	}
	return out.flush()
}

func (m matching[K, V, W, R]) probe(left input[Pair[K, V]], build *multimap[K, W], out *outlet[Pair[K, R]]) error {
	entries := build.table.entries
	build.link()
	var matched []bool
	if m.rightOnly != nil {
		matched = make([]bool, len(entries))
	}
	err := left.each(func(batch []Pair[K, V]) error {
		build.table.find(batch)
		for i, id := range build.table.ids {
			row := &batch[i]
			switch {
			case id == index.None && m.leftOnly != nil:
				out.add(Pair[K, R]{row.Key, m.leftOnly(row.Value)})
			case id != index.None && m.both != nil:
				out.add(Pair[K, R]{row.Key, m.both(row.Value, entries[id].Value)})
				for at := build.second(id); at != index.None && out.err == nil; at = build.next[at] {
					out.add(Pair[K, R]{row.Key, m.both(row.Value, build.later[at].Value)})
				}
				if matched != nil {
					matched[id] = true
				}
			}
		}
		return out.flush()
	})
	for id := 0; id < len(matched) && err == nil; id++ {
		if !matched[id] {
			out.add(Pair[K, R]{entries[id].Key, m.rightOnly(entries[id].Value)})
			for at := build.second(int32(id)); at != index.None && out.err == nil; at = build.next[at] {
				out.add(Pair[K, R]{entries[id].Key, m.rightOnly(build.later[at].Value)})
			}
			err = out.err
		}
	}
	return err
}

func (m matching[K, V, W, R]) merge(left input[Pair[K, V]], b *groups[K, W], out *outlet[Pair[K, R]]) error {
	a := newGroups[K, V](left.task)
	defer a.release()
	defer b.release()
	if err := b.start(); err != nil {
		return err
	}
	if err := a.fill(left); err != nil {
		return err
	}
	return cogroup(a, b, func(key K) error {
		switch {
		case b.values.empty() && m.leftOnly != nil:
			a.values.visit(func(v V) bool { return out.add(Pair[K, R]{key, m.leftOnly(v)}) })
		case a.values.empty() && m.rightOnly != nil:
			b.values.visit(func(w W) bool { return out.add(Pair[K, R]{key, m.rightOnly(w)}) })
		case !b.values.empty() && m.both != nil:
			a.values.visit(func(v V) bool {
				b.values.visit(func(w W) bool { return out.add(Pair[K, R]{key, m.both(v, w)}) && !m.firstOnly })
				return out.err == nil && b.values.err == nil
			})
		}
		return out.err
	})
}

// A multimap keeps each key's first value in a table, and any others beside it,
// so that keys which are unique cost nothing more.
type multimap[K, V any] struct {
	table     *table[K, V]
	memory    *mem.Reservation
	firstOnly bool
	pointedTo int64

	later   []Pair[int32, V] // each with the id of its key
	seconds []int32          // by id, where its chain starts in later
	next    []int32          // by position in later
}

// add takes a batch, unless there is no memory for it.
func (m *multimap[K, V]) add(batch []Pair[K, V]) bool {
	later := int64(len(m.later) + len(batch))
	need := m.table.bytesFor(len(batch)) + m.pointedTo + sortOverhead*int64(len(m.table.entries)) +
		later*(2*int64(unsafe.Sizeof(m.later[0]))+4)
	if later > index.MaxEntries || !reserve(m.memory, need) {
		return false
	}
	fresh, ids := m.table.insert(batch), m.table.ids
	for i, row := range m.table.fresh {
		fresh[i].Value = batch[row].Value
	}
	m.pointedTo += adopt(fresh)
	if len(fresh) < len(batch) && !m.firstOnly {
		start := len(m.later)
		for _, row := range m.table.repeats() {
			m.later = append(m.later, Pair[int32, V]{ids[row], batch[row].Value})
		}
		m.pointedTo += adopt(m.later[start:])
	}
	return true
}

// link chains the later values of each key, in the order added.
func (m *multimap[K, V]) link() {
	if len(m.later) == 0 {
		return
	}
	m.seconds, m.next = slices.Repeat([]int32{index.None}, len(m.table.entries)), make([]int32, len(m.later))
	for at := len(m.later) - 1; at >= 0; at-- {
		id := m.later[at].Key
		m.next[at], m.seconds[id] = m.seconds[id], int32(at)
	}
}

func (m *multimap[K, V]) second(id int32) int32 {
	if m.seconds == nil {
		return index.None
	}
	return m.seconds[id]
}

// spill moves everything to an empty sorter, each key's values still in order.
func (m *multimap[K, V]) spill(to *sorter[K, V]) error {
	defer m.memory.Release()
	entries, later := m.table.take(), m.later
	m.later = nil
	if err := to.spillRows(entries); err != nil {
		return err
	}
	var rows []Pair[K, V]
	for part := range slices.Chunk(later, maxBatchRows) {
		rows = rows[:0]
		for _, row := range part {
			rows = append(rows, Pair[K, V]{entries[row.Key].Key, row.Value})
		}
		if err := to.add(rows); err != nil {
			return err
		}
	}
	return nil
}
