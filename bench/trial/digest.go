package trial

import (
	"math"
	"slices"
)

// Engines add floats in different orders.
const relativeTolerance = 1e-9

// A Digest stands for a workload's answer.
type Digest struct {
	Exact       []int64   `json:"exact,omitempty"`
	Approximate []float64 `json:"approximate,omitempty"`
}

// Matches reports whether two digests stand for the same answer.
func (d Digest) Matches(other Digest) bool {
	return slices.Equal(d.Exact, other.Exact) &&
		slices.EqualFunc(d.Approximate, other.Approximate, func(a, b float64) bool {
			return math.Abs(a-b) <= relativeTolerance*max(math.Abs(a), math.Abs(b))
		})
}
