package codec

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// A Key hashes and orders the keys of records. It is safe for concurrent use.
//
// Keys are booleans, numbers, strings and times, and structs, arrays, slices and
// interfaces of them. They differ from == where a shuffle needs them to: NaN
// equals NaN and sorts last, times compare by instant, a nil slice equals an
// empty one, and fields that are not encoded are ignored. Interfaces order by
// type name and then value, nil first; meeting one that holds no valid key
// panics with an [*Error].
type Key[K any] keyPlan

type keyPlan struct {
	plan  *plan
	shape keyShape

	rowTypes sync.Map // the typeAddress of each type known to start with the key
}

// A keyShape selects the loop that compares keys.
type keyShape uint8

const (
	shapeGeneral  keyShape = iota
	shapeWord              // eight aligned bytes, equal when the keys are
	shapeHalfWord          // four such bytes
	shapeMemory            // any other bytes that are equal when the keys are
	shapeString
)

var keys sync.Map // *plan to *keyPlan

// KeyOf returns the key of K, or an [*Error] naming the part of K that prevents it.
func KeyOf[K any]() (*Key[K], error) {
	k, err := keyOf(reflect.TypeFor[K]())
	return (*Key[K])(k), err
}

func keyOf(t reflect.Type) (*keyPlan, error) {
	p, err := keyPlans.accepted(t)
	if err != nil {
		return nil, err
	}
	k, ok := keys.Load(p)
	if !ok {
		k, _ = keys.LoadOrStore(p, &keyPlan{plan: p, shape: shapeOf(p)})
	}
	return k.(*keyPlan), nil
}

func shapeOf(p *plan) keyShape {
	switch {
	case len(p.fields) == 1 && p.fields[0].kind == opString && p.fields[0].offset == 0:
		return shapeString
	case !p.dense || p.hasFloats():
		return shapeGeneral
	case p.size == 8 && p.typ.Align() >= 4:
		return shapeWord
	case p.size == 4 && p.typ.Align() == 4:
		return shapeHalfWord
	}
	return shapeMemory
}

func (p *plan) hasFloats() bool {
	for _, o := range p.fields {
		if o.kind == opFloat || o.kind == opArray && o.elem.hasFloats() {
			return true
		}
	}
	return false
}

// Equal reports whether two keys are the same.
func (k *Key[K]) Equal(a, b *K) bool {
	return (*keyPlan)(k).equal(unsafe.Pointer(a), unsafe.Pointer(b))
}

// Compare orders keys naturally and lexicographically, returning -1, 0 or +1.
// The order is total, and agrees with Equal.
func (k *Key[K]) Compare(a, b *K) int {
	return k.plan.compare(unsafe.Pointer(a), unsafe.Pointer(b), 0)
}

// IntegerBits returns the width of a key that is a single whole number, or else
// zero. Such a key is the top bits of the first word of its [Column.Prefix].
func (k *Key[K]) IntegerBits() int {
	if fields := k.plan.fields; len(fields) == 1 && (fields[0].kind == opInt || fields[0].kind == opUint) {
		return 8 * int(fields[0].size)
	}
	return 0
}

// In returns the keys of rows of type R. It panics unless R is K or a struct
// that starts with one.
func (k *Key[K]) In[R any]() Column[R] {
	(*keyPlan)(k).mustStart(reflect.TypeFor[R]())
	return Column[R]{(*keyPlan)(k)}
}

func (k *keyPlan) mustStart(row reflect.Type) {
	if _, ok := k.rowTypes.Load(typeAddress(row)); ok {
		return
	}
	for t := row; t != k.plan.typ; t = t.Field(0).Type {
		if t.Kind() != reflect.Struct || t.NumField() == 0 {
			panic(fmt.Sprintf("codec: %v does not start with a key of type %v", row, k.plan.typ))
		}
	}
	k.rowTypes.Store(typeAddress(row), true)
}

// A Column works on the keys of a batch of rows.
type Column[R any] struct{ key *keyPlan }

// Hash sets out[i] to the hash of the key of rows[i]. All its bits are well
// mixed, and it is the same in every process and on every architecture.
func (c Column[R]) Hash(rows []R, out []uint64) {
	c.key.plan.hashRows(runOf(rows), unsafe.Sizeof(rows[0]), out)
}

// Match is the compare pass of a hash table whose entries also start with a key.
// It appends to misses, in order, each i for which ids[i] is negative or the key
// of rows[i] differs from that of entries[ids[i]].
func (c Column[R]) Match[E any](rows []R, entries []E, ids []int32, misses []int32) []int32 {
	c.key.mustStart(reflect.TypeFor[E]())
	return c.key.match(runOf(rows), unsafe.Sizeof(rows[0]), runOf(entries), unsafe.Sizeof(entries[0]), ids[:len(rows)], misses)
}

// Prefix sets out[i] to the word-th eight bytes of the normal form of the key of
// rows[i]. Among rows whose earlier words are equal, a smaller word means a
// smaller key. Unless there is more, rows equal in this word too have equal keys.
func (c Column[R]) Prefix(rows []R, word int, out []uint64) (more bool) {
	return c.key.prefix(runOf(rows), unsafe.Sizeof(rows[0]), word, out[:len(rows)])
}
