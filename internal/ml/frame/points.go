package frame

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/bridge"
	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/sql"
)

// Reading says how often rows will be read.
type Reading bool

const (
	Once  Reading = false // so they come straight from their source, if they can
	Often Reading = true  // so they are stored, unless they are cached, and are the same each time
)

// Batches are the rows of a DataFrame. Each has flat columns and is on loan, so the RDD
// cannot be cached, shuffled or collected; what an operator copies from it can.
type Batches struct {
	RDD    rdd.RDD[*vec.Batch]
	Fields []types.Field
	// Release must be called. Nothing that is derived from the rows can be computed afterwards.
	Release func()
}

// ReadBatches runs as much of a query as it must.
func ReadBatches(ctx context.Context, d sql.DataFrame, step string, reading Reading) (b Batches, _ error) {
	err := Act(ctx, d, step, func(a *query.Action, r ast.Relation) (err error) {
		if b.Fields, err = a.Schema(r); err != nil {
			return err
		}
		l, err := a.Lend(r, bool(reading))
		b.Release = l.Release
		bridge.Open(Context(d.Session())).Import(&b.RDD, step, func(context.Context) (bridge.Lineage, error) {
			return bridge.Lineage{Node: l.Node, Rows: batchRows{l.Rows, namesOf(b.Fields)}, Globals: l.Globals, Secretive: l.Secretive}, nil
		})
		return err
	})
	return b, err
}

type batchRows struct {
	rows  exec.Operator
	names []string
}

func (r batchRows) Stream(t job.Task, partition int, emit func([]*vec.Batch) error) error {
	admit, one := admitter(expr.TypesOf(r.rows.Columns()), r.names), []*vec.Batch{{}}
	err := r.rows.Run(exec.Run{Task: t, Partition: partition}, func(b *vec.Batch) error {
		flat, err := admit(b.Columns)
		if err != nil {
			return err
		}
		one[0].Len, one[0].Columns = b.Len, flat
		return emit(one)
	})
	if _, ok := errors.AsType[*types.Error](err); ok {
		return job.Permanent(err)
	}
	return err
}

// A Source names the columns that an estimator learns from. Weight and those of More may be empty.
type Source struct {
	Features, Label, Weight string
	More                    []string // of numbers, such as an offset
	Unlabelled              bool     // so Label is empty
	Arrays                  bool     // of DOUBLE or FLOAT may stand for the vectors
}

// Points are blocks, on loan as [Batches] are. Labels and the like are finite, and no weight
// is negative. Only [Points.Summarize] checks the features.
type Points struct {
	RDD      rdd.RDD[*Block]
	Release  func()
	Features types.Field // whose metadata can be megabytes, so it is read only by those who need it
	Label    attr.Attribute

	step   string
	source Source
}

// ReadPoints is [ReadBatches] for an estimator. The step names its jobs.
func ReadPoints(ctx context.Context, d sql.DataFrame, step string, s Source, reading Reading) (*Points, error) {
	batches, err := ReadBatches(ctx, Select(d, step, func(c *Columns) []Column {
		features := c.Vector
		if s.Arrays {
			features = c.VectorOrArray
		}
		if s.Label == "" && !s.Unlabelled {
			c.Fail(types.Invalid("The name of the column of labels cannot be empty."))
		}
		all := []Column{features(s.Features)}
		for _, name := range s.numbers() {
			all = append(all, c.Number(name))
		}
		return all
	}), step, reading)
	if err != nil {
		return nil, err
	}
	p := &Points{Release: batches.Release, Features: batches.Fields[0], step: step, source: s}
	if s.Label != "" {
		p.Label = attr.Of(batches.Fields[1])
	}
	p.RDD = explicit.Map[*vec.Batch, *Block](explicit.Step{Name: step}, batches.RDD, s)
	return p, nil
}

// Fold runs one pass over the points.
func (p *Points) Fold[S any](ctx context.Context, pass explicit.Pass[*Block, S]) (S, error) {
	return explicit.Fold(ctx, p.step, p.RDD, pass)
}

func (s Source) numbers() []string {
	return slices.DeleteFunc(append([]string{s.Label, s.Weight}, s.More...), func(name string) bool { return name == "" })
}

var ones = slices.Repeat([]float64{1}, vec.BatchRows)

// Ones returns one for each row of a block of [Points]. They must not be changed.
func Ones(rows int) []float64 { return ones[:rows] }

// Apply implements [explicit.Operator].
func (s Source) Apply(in explicit.Input[*vec.Batch], emit func(...*Block) error) error {
	names, b := s.numbers(), new(Block)
	numbers, one := make([][]float64, len(names)), []*Block{b}
	return in.Each(func(batch *vec.Batch) (err error) {
		err = b.Load(batch.Columns[0], s.Features)
		for i := 0; i < len(names) && err == nil; i++ {
			if names[i] == s.Weight {
				numbers[i], err = Weights(batch.Columns[i+1], names[i])
			} else {
				numbers[i], err = Finite(batch.Columns[i+1], names[i])
			}
		}
		if err != nil {
			return err
		}
		if b.More, b.Weights = numbers, ones[:b.Len]; s.Label != "" {
			b.Labels, b.More = b.More[0], b.More[1:]
		}
		if s.Weight != "" {
			b.Weights, b.More = b.More[0], b.More[1:]
		}
		return emit(one...)
	})
}

// Finite returns the values of a flat column of DOUBLE, which must have no NULL, NaN or infinity.
func Finite(v *vec.Vector, name string) ([]float64, error) {
	values := vec.Values[float64](v)[:v.Len]
	if err := RefuseNulls(v, name); err != nil {
		return nil, err
	}
	if blas.Dot(values, values) <= math.MaxFloat64 {
		return values, nil
	}
	for _, x := range values {
		if !(math.Abs(x) <= math.MaxFloat64) {
			return nil, BadRow("The column `%s` has %v, but must be finite.", name, x)
		}
	}
	return values, nil
}

// Weights is [Finite] for values that cannot be negative.
func Weights(v *vec.Vector, name string) ([]float64, error) {
	weights, err := Finite(v, name)
	for _, w := range weights {
		if w < 0 {
			return nil, BadRow("The column `%s` has the weight %v, but none can be negative.", name, w)
		}
	}
	return weights, err
}
