package feature

import (
	"context"
	"fmt"
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

func init() {
	stage.Register(NewMinHashLSH)
	stage.RegisterModel(func() *MinHashLSHModel {
		return &MinHashLSHModel{LSHParams: LSHParams{NumHashTables: 1}}
	}, (*MinHashLSHModel).save, (*MinHashLSHModel).load)
}

const minHashPrime = 2038074743

// MinHashLSH hashes by Jaccard distance. A vector stands for the set of its indices that are not zero, which cannot be empty.
type MinHashLSH struct {
	stage.Base
	LSHParams
	Seed int64
}

// NewMinHashLSH returns one with Spark's defaults.
func NewMinHashLSH() *MinHashLSH {
	return &MinHashLSH{stage.New("mh-lsh"), LSHParams{NumHashTables: 1}, 328749633}
}

// Fit draws the permutations, which for a seed are Spark's.
func (e *MinHashLSH) Fit(ctx context.Context, d sql.DataFrame) (*MinHashLSHModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	}
	size, err := frame.FirstSize(ctx, d, stage.Name(e), e.InputCol)
	if err != nil {
		return nil, err
	} else if size > minHashPrime {
		return nil, types.Invalid("MinHashLSH takes vectors of at most %d elements, not %d.", minHashPrime, size)
	}
	m, bits := &MinHashLSHModel{Base: stage.Fitted(e), LSHParams: e.LSHParams}, fn.JavaBits(e.Seed)
	for range e.NumHashTables {
		m.family.Coefficients = append(m.family.Coefficients, int32(1+fn.JavaInt(bits, minHashPrime-1)), int32(fn.JavaInt(bits, minHashPrime-1)))
	}
	return m, nil
}

// A MinHashLSHModel is what [MinHashLSH] draws.
type MinHashLSHModel struct {
	stage.Base
	LSHParams
	family minHashes
}

// Transform adds an array with a vector of one element for each table.
func (m *MinHashLSHModel) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(m, d, func(m *MinHashLSHModel, c *frame.Columns) {
		h := m.model(m, m.family)
		c.Add(h.output, h.hashes(c))
	})
}

// ApproxNearestNeighbors returns the n rows that are closest to a key, of those that share a hash with it, and their distances.
// Those are in the column "distCol", if no other is named.
func (m *MinHashLSHModel) ApproxNearestNeighbors(d sql.DataFrame, key linalg.Vector, n int, distCol string) (sql.DataFrame, error) {
	return m.model(m, m.family).nearest(d, key, n, distCol)
}

// ApproxSimilarityJoin returns the distinct pairs of rows that share a hash and are closer than a threshold,
// as the structs datasetA and datasetB and their distance.
func (m *MinHashLSHModel) ApproxSimilarityJoin(a, b sql.DataFrame, threshold float64, distCol string) sql.DataFrame {
	return m.model(m, m.family).join(a, b, threshold, distCol)
}

func (m *MinHashLSHModel) String() string {
	return fmt.Sprintf("MinHashLSHModel: uid=%s, numHashTables=%d", m.UID(), m.NumHashTables)
}

type minHashes struct {
	Coefficients []int32 `sql:"randCoefficients"` // a factor and a term for each table
}

func (m minHashes) tables() int { return len(m.Coefficients) / 2 }

func (m minHashes) hash(x linalg.Vector, hashes []float64) error {
	if x.NonZeros() == 0 {
		return frame.BadRow("MinHashLSH cannot take a vector that is all zeros. Drop such rows first.")
	}
	for table := range hashes {
		factor, term, least := uint64(m.Coefficients[2*table]), uint64(m.Coefficients[2*table+1]), uint64(minHashPrime)
		for i, value := range x.Stored() {
			if value != 0 {
				least = min(least, (uint64(i+1)*factor+term)%minHashPrime)
			}
		}
		hashes[table] = float64(least)
	}
	return nil
}

func (minHashes) distance(x, y linalg.Vector) (float64, error) {
	var both, either int
	eachUnion(x, y, func(a, b float64) {
		if a != 0 && b != 0 {
			both++
		}
		if a != 0 || b != 0 {
			either++
		}
	})
	if either == 0 {
		return 0, frame.BadRow("Two vectors that are all zeros have no Jaccard distance.")
	}
	return 1 - float64(both)/float64(either), nil
}

func (m *MinHashLSHModel) save(w *stage.Writer) { w.Table("data", []minHashes{m.family}) }

func (m *MinHashLSHModel) load(r *stage.Reader) {
	r.One("data", &m.family)
	all := m.family.Coefficients
	r.Require(len(all) > 0 && len(all)%2 == 0 && slices.Min(all) >= 0, "its coefficients are not pairs of natural numbers")
}
