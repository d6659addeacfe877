package sink

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"
)

const maxBoundsBytes = 4096 // keeps footers small

// bounds are the least and greatest of a chunk's PLAIN values.
type bounds struct {
	min, max []byte
	unusable bool
}

func (b *bounds) add(physical format.Type, values []byte, width int) {
	// INT96 has no order.
	if b.unusable = b.unusable || physical == format.Int96; b.unusable || len(values) == 0 {
		return
	}
	least, greatest, less := b.min, b.max, orderOf(physical)
	if least == nil {
		least = values[:firstValue(values, width)]
		greatest = least
	}
	for isFloating := physical == format.Float || physical == format.Double; len(values) > 0; {
		value := values[:firstValue(values, width)]
		if values = values[len(value):]; less(value, least) {
			least = value
		} else if less(greatest, value) {
			greatest = value
		} else if isFloating && math.IsNaN(plainFloat(value)) {
			b.unusable = true // Spark puts NaN above every number, and Parquet nowhere
		}
	}
	b.min, b.max = bytes.Clone(least), bytes.Clone(greatest)
}

func orderOf(physical format.Type) (less func(a, b []byte) bool) {
	le := binary.LittleEndian
	switch physical {
	case format.Int32:
		return func(a, b []byte) bool { return int32(le.Uint32(a)) < int32(le.Uint32(b)) }
	case format.Int64:
		return func(a, b []byte) bool { return int64(le.Uint64(a)) < int64(le.Uint64(b)) }
	case format.Float, format.Double:
		return func(a, b []byte) bool { return plainFloat(a) < plainFloat(b) }
	case format.ByteArray:
		return func(a, b []byte) bool { return bytes.Compare(a[4:], b[4:]) < 0 }
	}
	// A boolean, or a decimal with its sign in its first byte.
	return func(a, b []byte) bool { return int8(a[0]) < int8(b[0]) || a[0] == b[0] && bytes.Compare(a, b) < 0 }
}

func plainFloat(value []byte) float64 {
	if len(value) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(value)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(value))
}

// result returns the bounds as statistics hold them, or nil if there are none.
func (b *bounds) result(physical format.Type) (least, greatest []byte) {
	if b.unusable || b.min == nil || len(b.min)+len(b.max) > maxBoundsBytes {
		return nil, nil
	}
	switch physical {
	case format.ByteArray:
		return b.min[4:], b.max[4:]
	case format.Float, format.Double: // a bound of zero must admit both zeros
		if plainFloat(b.min) == 0 {
			b.min[len(b.min)-1] = 0x80
		}
		if plainFloat(b.max) == 0 {
			clear(b.max)
		}
	}
	return b.min, b.max
}
