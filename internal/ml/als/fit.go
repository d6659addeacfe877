package als

import (
	"cmp"
	"context"

	"github.com/iskra-engine/iskra/internal/bridge"
	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/rdd"
)

// A Side indexes what there is one of for users and one for items.
type Side uint8

const (
	Users Side = iota
	Items
)

// Other returns the side that this one rates, or is rated by.
func (s Side) Other() Side { return 1 - s }

// A Problem has the parameters of a fit.
type Problem struct {
	Objective
	Rank, Iterations int
	Blocks           [2]int
	Seed             int64
	Storage          rdd.StorageLevel // of the ratings
	RatingCol        string           // for errors
}

// An Objective says what the factors of a row minimise.
type Objective struct {
	Penalty     float64 // for each of its ratings
	Nonnegative bool
	// Implicit ratings say whether a user prefers an item, with a confidence of 1 + Alpha*|rating|.
	// Every item that has none is not preferred, with a confidence of 1.
	Implicit bool
	Alpha    float64
}

// Fit takes batches of a user and an item, as INT without nulls, and a rating, as DOUBLE. It reads them three times.
func (p Problem) Fit(ctx context.Context, sc *rdd.Context, ratings rdd.RDD[*vec.Batch]) (factors [2]Factors, _ error) {
	divisions, err := p.divide(ctx, sc, ratings)
	if err != nil {
		return factors, err
	}
	shared, err := sc.Broadcast(divisions)
	if err != nil {
		return factors, err
	}
	defer shared.Destroy()
	var blocks [2]rdd.RDD[*block]
	seeds := fn.NewXORShift(p.Seed)
	for side := range blocks {
		blocks[side] = blocksOf(ratings, Side(side), shared).Persist(p.Storage)
		defer blocks[side].Unpersist()
		factors[side] = randomFactors(divisions[side].ids, p.Rank, p.Blocks[side], fn.JavaLong(seeds.Bits))
	}
	for range p.Iterations {
		for _, side := range []Side{Items, Users} {
			if err := p.update(ctx, sc, blocks[side], divisions[side].firsts, &factors[side], factors[side.Other()]); err != nil {
				return factors, err
			}
		}
	}
	return factors, nil
}

// update solves for the factors of one side, while those of the other are fixed.
func (p Problem) update(ctx context.Context, sc *rdd.Context, blocks rdd.RDD[*block], firsts []int, solved *Factors, fixed Factors) error {
	shared, err := sc.Broadcast(fixed.Values)
	if err != nil {
		return err
	}
	defer shared.Destroy()
	op := solving{Objective: p.Objective, rank: p.Rank, fixed: shared}
	if p.Implicit {
		op.unrated = gramian(fixed)
	}
	values := make([]float32, 0, len(solved.Values)) // since a speculative task may still read the old ones
	for most := rowsOfJob(sc, p.Rank); op.to < len(firsts)-1; {
		op.from, op.to = op.to, op.to+1
		for op.to < len(firsts)-1 && firsts[op.to+1]-firsts[op.from] <= most {
			op.to++
		}
		parts, err := explicit.Map[*block, []float32](step, blocks, op).Collect(ctx)
		if err != nil {
			return err
		}
		for _, part := range parts {
			values = append(values, part...)
		}
	}
	solved.Values = values
	return nil
}

// rowsOfJob returns how many rows of factors one job may bring to the driver.
func rowsOfJob(sc *rdd.Context, rank int) int {
	const usual = 1 << 30
	limit := bridge.Open(sc).Conf().Reader().Bytes("spark.driver.maxResultSize", usual, 1)
	return int(cmp.Or(limit, usual) / 2 / int64(4*rank))
}
