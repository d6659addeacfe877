// Package extent counts a range of numbers and cuts it into partitions, the same
// way for RDDs and SQL, and without overflow.
package extent

import "math/bits"

// Count returns how many numbers there are from start up to, but not including,
// end, step apart. With a step of zero there are none.
func Count(start, end, step int64) uint64 {
	switch { // unsigned, since the distance may not fit in an int64
	case step > 0 && end > start:
		return (uint64(end-start)-1)/uint64(step) + 1
	case step < 0 && end < start:
		return (uint64(start-end)-1)/uint64(-step) + 1
	}
	return 0
}

// Cut returns where part i of n rows starts, when they are in parts equal parts.
func Cut(n uint64, i, parts int) uint64 {
	high, low := bits.Mul64(n, uint64(i))
	start, _ := bits.Div64(high, low, uint64(parts))
	return start
}
