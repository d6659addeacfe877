package feature

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

func init() {
	stage.Register(NewBucketedRandomProjectionLSH)
	stage.RegisterModel(func() *BucketedRandomProjectionLSHModel {
		return &BucketedRandomProjectionLSHModel{LSHParams: LSHParams{NumHashTables: 1}}
	}, (*BucketedRandomProjectionLSHModel).save, (*BucketedRandomProjectionLSHModel).load)
}

// BucketedRandomProjectionLSH hashes by Euclidean distance: it cuts random directions into buckets.
type BucketedRandomProjectionLSH struct {
	stage.Base
	LSHParams
	BucketLength *float64 `valid:"(0,)"` // which must be set
	Seed         int64
}

// NewBucketedRandomProjectionLSH returns one with Spark's defaults.
func NewBucketedRandomProjectionLSH() *BucketedRandomProjectionLSH {
	return &BucketedRandomProjectionLSH{Base: stage.New("brp-lsh"), LSHParams: LSHParams{NumHashTables: 1}, Seed: 772209414}
}

// Fit draws the directions, which for a seed are Spark's.
func (e *BucketedRandomProjectionLSH) Fit(ctx context.Context, d sql.DataFrame) (*BucketedRandomProjectionLSHModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	} else if e.BucketLength == nil {
		return nil, errNoBucketLength
	}
	size, err := frame.FirstSize(ctx, d, stage.Name(e), e.InputCol)
	if err != nil {
		return nil, err
	} else if size == 0 || e.NumHashTables > math.MaxInt32/size {
		return nil, types.Invalid("There cannot be %d tables for vectors of %d elements.", e.NumHashTables, size)
	}
	directions, gaussian := make([]float64, e.NumHashTables*size), fn.JavaGaussians(e.Seed)
	for direction := range slices.Chunk(directions, size) {
		for i := range direction {
			direction[i] = gaussian()
		}
		blas.Scale(1/blas.Norm(direction), direction)
	}
	return &BucketedRandomProjectionLSHModel{stage.Fitted(e), e.LSHParams, e.BucketLength, linalg.RowMajor(e.NumHashTables, size, directions)}, nil
}

var errNoBucketLength = types.Invalid("The parameter bucketLength must be set.")

// A BucketedRandomProjectionLSHModel is what [BucketedRandomProjectionLSH] draws.
type BucketedRandomProjectionLSHModel struct {
	stage.Base
	LSHParams
	BucketLength *float64      `valid:"(0,)"`
	directions   linalg.Matrix // dense, and by rows
}

func (m *BucketedRandomProjectionLSHModel) family() (p randomProjections) {
	if p.directions = m.directions; m.BucketLength != nil {
		p.bucketLength = *m.BucketLength
	}
	return p
}

// Transform adds an array with a vector of one element for each table.
func (m *BucketedRandomProjectionLSHModel) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(m, d, func(m *BucketedRandomProjectionLSHModel, c *frame.Columns) {
		h := m.model(m, m.family())
		c.Add(h.output, h.hashes(c))
	})
}

// ApproxNearestNeighbors returns the n rows that are closest to a key, of those that share a hash with it, and their distances.
// Those are in the column "distCol", if no other is named.
func (m *BucketedRandomProjectionLSHModel) ApproxNearestNeighbors(d sql.DataFrame, key linalg.Vector, n int, distCol string) (sql.DataFrame, error) {
	return m.model(m, m.family()).nearest(d, key, n, distCol)
}

// ApproxSimilarityJoin returns the distinct pairs of rows that share a hash and are closer than a threshold,
// as the structs datasetA and datasetB and their distance.
func (m *BucketedRandomProjectionLSHModel) ApproxSimilarityJoin(a, b sql.DataFrame, threshold float64, distCol string) sql.DataFrame {
	return m.model(m, m.family()).join(a, b, threshold, distCol)
}

func (m *BucketedRandomProjectionLSHModel) String() string {
	return fmt.Sprintf("BucketedRandomProjectionLSHModel: uid=%s, numHashTables=%d", m.UID(), m.NumHashTables)
}

type randomProjections struct {
	directions   linalg.Matrix
	bucketLength float64
}

func (p randomProjections) tables() int { return p.directions.Rows }

func (p randomProjections) hash(x linalg.Vector, hashes []float64) error {
	size, scale := p.directions.Cols, 1/p.bucketLength
	if !(p.bucketLength > 0) {
		return errNoBucketLength
	} else if x.Len() != size {
		return frame.BadRow("A vector has %d features, where %d are expected.", x.Len(), size)
	}
	for i := range hashes {
		hashes[i] = math.Floor(scale*blas.DotVector(x, p.directions.Values[i*size:][:size])) + 0
	}
	return nil
}

func (randomProjections) distance(x, y linalg.Vector) (float64, error) {
	var sum float64
	switch {
	case x.Len() != y.Len():
		return 0, frame.BadRow("Vectors of %d and %d features have no distance.", x.Len(), y.Len())
	case x.IsSparse() || y.IsSparse():
		eachUnion(x, y, func(a, b float64) { sum += (a - b) * (a - b) })
	default:
		others := y.Values()
		for i, a := range x.Values() {
			sum += (a - others[i]) * (a - others[i])
		}
	}
	return math.Sqrt(sum), nil
}

type storedDirections struct {
	Directions linalg.Matrix `sql:"randUnitVectors"`
}

func (m *BucketedRandomProjectionLSHModel) save(w *stage.Writer) {
	w.Table("data", []storedDirections{{m.directions}})
}

func (m *BucketedRandomProjectionLSHModel) load(r *stage.Reader) {
	var s storedDirections
	r.One("data", &s)
	if r.Fail(s.Directions.Check()); r.Require(s.Directions.Rows > 0 && !s.Directions.IsSparse(), "it has no dense directions") {
		m.directions = linalg.RowMajor(s.Directions.Rows, s.Directions.Cols, s.Directions.ToRowMajor())
	}
}
