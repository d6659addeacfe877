package kernel

// The types of the values that loops are generic over.
type (
	Integer interface{ int8 | int16 | int32 | int64 }
	Float   interface{ float32 | float64 }
	Number  interface{ Integer | Float }
)

// bit compiles to no branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Convert sets each of out to the same row of in, as a conversion in Go does.
func Convert[To Number | uint64, From Number](out []To, in []From) {
	for i, x := range in[:len(out)] {
		out[i] = To(x)
	}
}
