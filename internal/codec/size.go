package codec

import (
	"math/bits"
	"reflect"
	"unsafe"
)

// A Sizer measures the memory that records hold. It is safe for concurrent use.
type Sizer[T any] plan

// SizerFor returns the sizer of T, which need not be encodable.
func SizerFor[T any]() *Sizer[T] { return (*Sizer[T])(memoryPlans.of(reflect.TypeFor[T]())) }

// Size estimates the bytes that rows hold, their own included, at a bounded cost.
// It counts shared memory once, and nothing behind channels and functions.
func (s *Sizer[T]) Size(rows []T) int64 { return (*plan)(s).measure(runOf(rows)) }

// Flat reports whether T is pointer-free, so that Size is exact.
func (s *Sizer[T]) Flat() bool { return (*plan)(s).pointerFree() }

// Detach moves the strings held directly in rows, through structs and arrays,
// into one new allocation, so that they stop keeping larger buffers alive.
func (s *Sizer[T]) Detach(rows []T) { (*plan)(s).detach(runOf(rows)) }

func (p *plan) pointerFree() bool { return p.flat || p.size == 0 }

const (
	sampledRows     = 256
	sampledElements = 32
	visitsPerSurvey = 1 << 14 // also bounds the depth
	// Looking up every small string and slice would cost more than counting some twice.
	minTrackedBytes = 512
	mapHeaderBytes  = 48
)

func (p *plan) measure(rows run) int64 {
	own := int64(rows.n) * int64(p.size)
	if p.pointerFree() {
		return own
	}
	s := survey{visitsLeft: visitsPerSurvey}
	return own + s.behindRun(p, rows, sampledRows)
}

// A survey adds up the memory behind values.
type survey struct {
	visitsLeft int
	seen       map[unsafe.Pointer]struct{}
}

// isNew reports whether the address is on the heap and has not been counted.
func (s *survey) isNew(at unsafe.Pointer) bool {
	if _, static := Offset(at); static || at == nil {
		return false
	}
	if s.seen == nil {
		s.seen = map[unsafe.Pointer]struct{}{}
	}
	before := len(s.seen)
	s.seen[at] = struct{}{}
	return len(s.seen) > before
}

// A sample extrapolates from some values to all. The first few are not scaled
// up, since they are the ones that paid for whatever the values share.
type sample struct {
	taken       int
	early, late int64
}

const earlyValues = 4

func (s *sample) add(size int64) {
	if s.taken++; s.taken <= earlyValues {
		s.early += size
	} else {
		s.late += size
	}
}

func (s *sample) total(n int) int64 {
	const ceiling = 1 << 50 // so that nested estimates cannot overflow
	switch {
	case s.taken == 0:
		return 0
	case s.taken <= earlyValues:
		return int64(min(float64(s.early)*float64(n)/float64(s.taken), ceiling))
	}
	return s.early + int64(min(float64(s.late)*float64(n-earlyValues)/float64(s.taken-earlyValues), ceiling))
}

func (s *survey) behindRun(p *plan, values run, limit int) int64 {
	if p.pointerFree() {
		return 0
	}
	var sizes sample
	for k := 0; k < min(values.n, limit) && s.visitsLeft > 0; k++ {
		i := k
		if values.n > limit {
			// One from each stretch, at an irregular place, as sizes are often periodic.
			start, end := k*values.n/limit, (k+1)*values.n/limit
			jitter, _ := bits.Mul64(mix(hashSeed, uint64(k)), uint64(end-start))
			i = start + int(jitter)
		}
		sizes.add(s.behind(p, values.index(i, p.size)))
	}
	return sizes.total(values.n)
}

func (s *survey) behind(p *plan, value unsafe.Pointer) (size int64) {
	s.visitsLeft--
	for i := range p.ops {
		o := &p.ops[i]
		switch at := unsafe.Add(value, o.offset); o.kind {
		case opString:
			if text := *(*string)(at); len(text) < minTrackedBytes || s.isNew(unsafe.Pointer(unsafe.StringData(text))) {
				size += int64(len(text))
			}
		case opArray:
			size += s.behindRun(o.elem, o.elements(at), sampledElements)
		case opSlice:
			own := int64((*sliceHeader)(at).cap) * int64(o.elem.size)
			if elements := o.elements(at); own < minTrackedBytes && !o.elem.open || s.isNew(elements.at) {
				size += own + s.behindRun(o.elem, elements, sampledElements)
			}
		case opPointer:
			size += s.object(o.elem, pointerAt(at))
		case opMap:
			size += s.entries(o, at)
		case opInterface:
			if p, boxed := o.dynamic(at); p != nil && p.direct {
				size += s.behind(p, boxed)
			} else if p != nil {
				size += s.object(p, boxed)
			}
		}
	}
	return size
}

func (s *survey) object(p *plan, at unsafe.Pointer) int64 {
	if !s.isNew(at) {
		return 0
	}
	return int64(p.size) + s.behindRun(p, run{at, 1}, 1)
}

func (s *survey) entries(o *op, at unsafe.Pointer) int64 {
	if !s.isNew(pointerAt(at)) {
		return 0
	}
	// A map has a power of two of slots, at most 7/8 full, each with a control byte.
	n := o.mapAt(at).Len()
	slots := int64(8 * count(n > 0))
	if n > 8 {
		slots = 1 << bits.Len(uint(n+n/7-1))
	}
	var sizes sample
	if s.visitsLeft > 0 && !(o.key.pointerFree() && o.elem.pointerFree()) {
		for key, value := range o.eachEntry(at) {
			sizes.add(s.behind(o.key, key) + s.behind(o.elem, value))
			if sizes.taken == sampledElements || s.visitsLeft <= 0 {
				break
			}
		}
	}
	return mapHeaderBytes + slots*int64(1+o.key.size+o.elem.size) + sizes.total(n)
}

func (p *plan) detach(rows run) {
	if rows.n == 0 {
		return
	}
	var length int
	p.visitStrings(rows, func(strings run, stride uintptr) {
		for i := range strings.n {
			length += len(*(*string)(strings.index(i, stride)))
		}
	})
	home := make([]byte, length)
	p.visitStrings(rows, func(strings run, stride uintptr) { home = moveStrings(strings, stride, home) })
}

// visitStrings visits each column of the strings held directly in values.
func (p *plan) visitStrings(values run, visit func(strings run, stride uintptr)) {
	for j := range p.ops {
		o := &p.ops[j]
		if field := values.field(o.offset); o.kind == opString {
			visit(field, p.size)
		} else if o.kind == opArray && !o.elem.pointerFree() {
			for i := range field.n {
				o.elem.visitStrings(o.elements(field.index(i, p.size)), visit)
			}
		}
	}
}

// moveStrings copies strings to the start of home, and returns the rest of it.
func moveStrings(strings run, stride uintptr, home []byte) []byte {
	next := 0
	for i := range strings.n {
		s := (*string)(strings.index(i, stride))
		if n := copy(home[next:], *s); n > 0 {
			*s = unsafe.String(&home[next], n)
			next += n
		} else {
			*s = "" // even an empty string can point into a buffer
		}
	}
	return home[next:]
}
