package codec

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"
	"unsafe"
)

func (k *keyPlan) equal(a, b unsafe.Pointer) bool {
	switch k.shape {
	case shapeWord:
		return *(*uint64)(a) == *(*uint64)(b)
	case shapeHalfWord:
		return *(*uint32)(a) == *(*uint32)(b)
	case shapeString:
		return *(*string)(a) == *(*string)(b)
	case shapeMemory:
		return stringAt(a, k.plan.size) == stringAt(b, k.plan.size)
	}
	return k.plan.compare(a, b, 0) == 0
}

// More entries than this are fetched in a pass of their own: the fewer
// instructions between two cache misses, the more of them the processor overlaps.
const cachedBytes = 512 << 10

func (k *keyPlan) match(rows run, rowSize uintptr, entries run, entrySize uintptr, ids, misses []int32) []int32 {
	// Every index is written and only a miss is kept, so that no branch waits for
	// an entry to arrive from memory, or guesses which rows have one.
	n := len(misses)
	misses = slices.Grow(misses, len(ids))[:n+len(ids)]
	shape := k.shape
	if entries.n == 0 {
		shape = shapeGeneral // there is no entry to stand in for none
	}
	if uintptr(entries.n)*entrySize > cachedBytes {
		for i, id := range ids {
			misses[n+i] = int32(*(*byte)(entries.entry(id, entrySize))) // only to fetch it
		}
	}
	switch shape {
	case shapeWord:
		for i, id := range ids {
			misses[n] = int32(i)
			n += count(id < 0) | count(*(*uint64)(rows.index(i, rowSize)) != *(*uint64)(entries.entry(id, entrySize)))
		}
	case shapeHalfWord:
		for i, id := range ids {
			misses[n] = int32(i)
			n += count(id < 0) | count(*(*uint32)(rows.index(i, rowSize)) != *(*uint32)(entries.entry(id, entrySize)))
		}
	case shapeString:
		return matchStrings(rows, rowSize, entries, entrySize, ids, misses, n)
	default:
		for i, id := range ids {
			misses[n] = int32(i)
			n += count(id < 0 || !k.equal(rows.index(i, rowSize), entries.entry(id, entrySize)))
		}
	}
	return misses[:n]
}

func matchStrings(rows run, rowSize uintptr, entries run, entrySize uintptr, ids, misses []int32, n int) []int32 {
	if uintptr(entries.n)*entrySize > cachedBytes {
		for i, id := range ids {
			if s := *(*string)(entries.entry(id, entrySize)); s != "" {
				misses[n+i] = int32(s[0]) // only to fetch it
			}
		}
	}
	for i, id := range ids {
		misses[n] = int32(i)
		if a, b := *(*string)(rows.index(i, rowSize)), *(*string)(entries.entry(id, entrySize)); loadable(a) && loadable(b) {
			aLow, aHigh := shortWords(a)
			bLow, bHigh := shortWords(b)
			n += count(uint64(len(a)^len(b))|(aLow^bLow)|(aHigh^bHigh)|uint64(id>>31) != 0)
		} else {
			n += count(id < 0 || a != b)
		}
	}
	return misses[:n]
}

// entry is index with a bounds check. The first entry stands in for a negative id.
func (r run) entry(id int32, stride uintptr) unsafe.Pointer {
	if int(id) >= r.n {
		panic("codec: an id is beyond the entries")
	}
	return r.index(int(id&^(id>>31)), stride)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (p *plan) compare(a, b unsafe.Pointer, depth int) int {
	if depth > MaxDepth {
		panic(tooDeep(p.typ))
	}
	for i := range p.fields {
		o := &p.fields[i]
		x, y := unsafe.Add(a, o.offset), unsafe.Add(b, o.offset)
		var order int
		switch {
		case o.kind == opInt && o.size == 8:
			order = cmp.Compare(*(*int64)(x), *(*int64)(y))
		case o.kind == opString:
			order = strings.Compare(*(*string)(x), *(*string)(y))
		case o.kind.isNumber():
			order = cmp.Compare(o.ordinal(x), o.ordinal(y))
		case o.kind == opTime:
			// Time.Compare would use the monotonic reading, which no other process shares.
			s, t := (*time.Time)(x), (*time.Time)(y)
			order = cmp.Or(cmp.Compare(s.Unix(), t.Unix()), cmp.Compare(s.Nanosecond(), t.Nanosecond()))
		case o.kind == opInterface:
			order = o.compareBoxed(x, y, depth)
		default:
			order = o.compareElements(o.elements(x), o.elements(y), depth)
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func (o *op) compareElements(a, b run, depth int) int {
	if o.holdsBytes() {
		return bytes.Compare(bytesAt(a.at, uintptr(a.n)), bytesAt(b.at, uintptr(b.n)))
	}
	for i := range min(a.n, b.n) {
		if order := o.elem.compare(a.index(i, o.elem.size), b.index(i, o.elem.size), depth+1); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.n, b.n)
}

func (o *op) compareBoxed(a, b unsafe.Pointer, depth int) int {
	p, x := o.dynamic(a)
	q, y := o.dynamic(b)
	switch {
	case p == nil || q == nil:
		return count(p != nil) - count(q != nil)
	case p == q:
		return p.compare(x, y, depth+1)
	}
	return cmp.Or(strings.Compare(p.typ.String(), q.typ.String()), cmp.Compare(p.rank(), q.rank()))
}

// rank orders distinct types of the same name, alike in every process of a binary.
func (p *plan) rank() uint64 { return uint64(uintptr(typeAddress(p.typ)) - imageStart) }
