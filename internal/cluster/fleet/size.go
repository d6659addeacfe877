package fleet

import (
	"github.com/iskra-engine/iskra/internal/conf"
)

const (
	mebibyte      = 1 << 20
	defaultMemory = 1 << 30
)

// A Size is what the container of one executor must have.
type Size struct {
	Cores            int
	Memory, Overhead int64 // bytes; the container needs both
}

// Overhead returns the memory that the container of a "driver" or an "executor" needs
// beside its heap, for its runner and its Python workers. Factor is the manager's default.
func Overhead(r *conf.Reader, of string, heap int64, factor float64) int64 {
	prefix := "spark." + of + "."
	share := int64(r.Float(prefix+"memoryOverheadFactor", factor)*float64(heap)) / mebibyte * mebibyte
	overhead := r.Bytes(prefix+"memoryOverhead", max(share, r.Bytes(prefix+"minMemoryOverhead", 384*mebibyte, mebibyte)), mebibyte)
	if of == "executor" {
		overhead += r.Bytes("spark.executor.pyspark.memory", 0, mebibyte)
	}
	return overhead
}
