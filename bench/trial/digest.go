package trial

import (
	"math"
	"slices"
)

// A Digest stands for a workload's answer.
type Digest struct {
	Exact       []int64   `json:"exact,omitempty"`
	Approximate []float64 `json:"approximate,omitempty"` // since engines add floats in different orders
	Rough       []float64 `json:"rough,omitempty"`       // since they draw different random numbers
}

// Matches reports whether two digests stand for the same answer.
func (d Digest) Matches(other Digest) bool {
	return slices.Equal(d.Exact, other.Exact) && within(1e-9, d.Approximate, other.Approximate) && within(0.01, d.Rough, other.Rough)
}

func within(share float64, x, y []float64) bool {
	return slices.EqualFunc(x, y, func(a, b float64) bool { return math.Abs(a-b) <= share*max(math.Abs(a), math.Abs(b)) })
}
