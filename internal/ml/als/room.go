package als

import (
	"context"
	"math"
	"runtime/debug"

	"github.com/iskra-engine/iskra/internal/bridge"
	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/rdd"
)

// checkRoom fails, before any id has come to the driver, unless it and the executors can hold the factors.
func checkRoom(ctx context.Context, sc *rdd.Context, counts rdd.RDD[rdd.Pair[int, []count]], rank int) error {
	// A process has the old factors and the new, and those again while they are encoded.
	const copies, bytesOfID = 3, 40
	s, err := explicit.Fold[rdd.Pair[int, []count], *survey](ctx, step.Name, counts, surveying{})
	if err != nil {
		return err
	} else if s.ids == 0 {
		return types.Invalid("ALS has nothing to learn from: there are no ratings.")
	}
	driver := bridge.Open(sc).Driver()
	needed, holder, room := copies*s.ids*int64(4*rank+bytesOfID), "driver", driver.HeapLimit()
	if needed <= room && !driver.Local() {
		holder, room = "executor", s.leastMemory
	}
	if needed > room {
		return types.Invalid("ALS needs %d MiB on the driver and on each executor for %d users and items at rank %d, but one has %d MiB. "+
			"Raise spark.%s.memory, or lower the rank.", needed>>20+1, s.ids, rank, room>>20, holder)
	}
	return nil
}

type survey struct {
	ids         int64
	leastMemory int64 // of the processes that counted them
}

type surveying struct{}

func (surveying) Start() *survey { return &survey{leastMemory: math.MaxInt64} }

func (p surveying) Add(s *survey, counts rdd.Pair[int, []count]) error {
	return p.Merge(s, &survey{int64(len(counts.Value)), debug.SetMemoryLimit(-1)}) // which only reads the limit
}

func (surveying) Merge(into, from *survey) error {
	*into = survey{into.ids + from.ids, min(into.leastMemory, from.leastMemory)}
	return nil
}
