package clustering

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/rdd"
)

// A draw seeds the random numbers of one pass.
type draw struct {
	seed  int64
	round int
}

// driver is the partition whose random numbers no task uses.
const driver = -1

func (d draw) source(partition int) *rand.PCG {
	mixed := rand.NewPCG(uint64(d.seed), uint64(d.round)<<32|uint64(uint32(partition))) // since seeds are often neighbours
	return rand.NewPCG(mixed.Uint64(), mixed.Uint64())
}

// uniform returns a number in (0, 1].
func uniform(source *rand.PCG) float64 { return float64(int64(source.Uint64()>>11)+1) / (1 << 53) }

// A drawn block has the random numbers of its partition.
type drawn struct {
	*frame.Block
	source *rand.PCG
	first  place
}

// A place orders the rows of all partitions.
type place int64

func (d draw) over(step string, blocks rdd.RDD[*frame.Block]) rdd.RDD[drawn] {
	return explicit.Map[*frame.Block, drawn](explicit.Step{Name: step}, blocks, d)
}

// Apply implements [explicit.Operator].
func (d draw) Apply(in explicit.Input[*frame.Block], emit func(...drawn) error) error {
	source, next := d.source(in.Partition), place(in.Partition)<<40
	return in.Each(func(b *frame.Block) error {
		next += place(b.Len)
		return emit(drawn{b, source, next - place(b.Len)})
	})
}

// A sample is the rows of highest priority, which is a row's score over a uniform random number. So
// the chance of each is about in proportion to its score, and one pass does without knowing their sum.
type sample struct {
	picks []pick
	floor float64 // no row of this priority is kept
	rows  int64   // that were seen
	width int

	scratch assignment `iskra:"-"`
}

type pick struct {
	x                linalg.Vector
	weight, priority float64
	place            place
}

// sampling is a pass that scores each row by its cost. With no centres it checks the rows, and scores all that have weight alike.
type sampling struct {
	size int
	from *centres
}

// survey is the first pass of an estimator. It returns a uniform sample.
func survey(ctx context.Context, points *frame.Points, step string, size int, seed int64) (*sample, error) {
	s, err := sampling{size: size}.run(ctx, points, step, draw{seed: seed})
	if err == nil && len(s.picks) == 0 {
		err = frame.NoWeight(step)
	} else if err == nil && s.width == 0 {
		err = types.Invalid("%s has nothing to learn from: the vectors have no elements.", step)
	}
	return s, err
}

func (p sampling) run(ctx context.Context, points *frame.Points, step string, d draw) (*sample, error) {
	s, err := explicit.Fold(ctx, step, d.over(step, points.RDD), p)
	if err == nil {
		s.trim(p.size)
	}
	return s, err
}

func (sampling) Start() *sample { return new(sample) }

func (p sampling) Add(s *sample, b drawn) error {
	if err := s.count(int64(b.Len), b.Width); err != nil {
		return err
	}
	var err error
	if p.from == nil {
		err = refuseInfinite(b.Block)
	} else {
		err = p.from.assign(b.Block, &s.scratch)
	}
	if err != nil {
		return err
	}
	for i, score := range b.Weights {
		if p.from != nil {
			score *= s.scratch.costs[i]
		} else if score > 0 {
			score = 1
		}
		if u := uniform(b.source); score > s.floor*u {
			if s.picks = append(s.picks, pick{b.Row(i).Clone(), b.Weights[i], score / u, b.first + place(i)}); len(s.picks)/2 >= p.size {
				s.trim(p.size)
			}
		}
	}
	return nil
}

func (p sampling) Merge(into, from *sample) error {
	into.picks = append(into.picks, from.picks...)
	into.trim(p.size)
	return into.count(from.rows, from.width)
}

func (s *sample) count(rows int64, width int) error {
	if rows == 0 {
		return nil
	} else if s.rows > 0 && width != s.width {
		return frame.TwoSizes(s.width, width)
	}
	s.rows, s.width = s.rows+rows, width
	return nil
}

func (s *sample) trim(size int) {
	slices.SortFunc(s.picks, func(a, b pick) int { return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.place, b.place)) })
	if len(s.picks) >= size {
		s.picks, s.floor = s.picks[:size], s.picks[size-1].priority
	}
}

// matrix returns the picks as its rows.
func matrix(picks []pick, width int) []float64 {
	all := make([]float64, len(picks)*width)
	for i, p := range picks {
		p.x.CopyTo(all[i*width:])
	}
	return all
}

func refuseInfinite(b *frame.Block) error {
	squares := blas.Dot(b.Dense, b.Dense)
	for i := 0; b.Dense == nil && i < b.Len; i++ {
		squares += blas.Dot(b.Row(i).Values(), b.Row(i).Values())
	}
	if !(squares <= math.MaxFloat64) {
		return frame.BadRow("The features have a NaN or an infinity, or are too large to square.")
	}
	return nil
}
