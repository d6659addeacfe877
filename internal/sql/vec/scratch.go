package vec

import (
	"sync"

	"github.com/iskra-engine/iskra/internal/sql/types"
)

var scratch = sync.Pool{New: func() any { return new(Vector) }}

// borrow returns a vector for use within one call.
func borrow(t *types.Type) *Vector {
	v := scratch.Get().(*Vector)
	v.Type = t
	return v
}

func giveBack(v *Vector) {
	data, valid, codes := v.own.data, v.own.valid, v.own.codes
	*v = Vector{}
	v.own.data, v.own.valid, v.own.codes = data, valid, codes
	scratch.Put(v)
}
