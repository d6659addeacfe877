package clustering

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/sql"
)

func init() { stage.Register(NewLDA) }

// mostTopicValues keeps the topics within two gigabytes.
const mostTopicValues = 1 << 28

// LDAParams are shared by the estimator and its models.
type LDAParams struct {
	FeaturesCol, TopicDistributionCol string

	K         int    `valid:"(1,2147483647]"`
	Optimizer string `valid:"online|em"`
	MaxIter   int    `valid:"[0,)"`
	Seed      int64

	// DocConcentration is the prior of a document's topics: one value, or K. TopicConcentration is that of a topic's terms.
	// Unset, both are 1/K for the optimizer online. For em they are 1+50/K and 1.1, and must be above 1.
	DocConcentration   []float64 `valid:"[-1,)"`
	TopicConcentration *float64  `valid:"[-1,)"`

	// These are for the optimizer online. Iteration i learns at the rate (LearningOffset+i)^-LearningDecay.
	LearningOffset, LearningDecay float64 `valid:"(0,)"`
	SubsamplingRate               float64 `valid:"(0,1]"`
	OptimizeDocConcentration      bool

	// These tune Spark, and change nothing here.
	CheckpointInterval int `valid:"[-1,)"`
	KeepLastCheckpoint bool
}

// LDA is latent Dirichlet allocation. It finds the topics of documents, which are vectors of the counts of terms.
type LDA struct {
	stage.Base
	LDAParams
}

// NewLDA returns one with Spark's defaults.
func NewLDA() *LDA {
	return &LDA{stage.New("lda"), LDAParams{
		FeaturesCol: "features", TopicDistributionCol: "topicDistribution", K: 10, Optimizer: "online", MaxIter: 20, Seed: 1435876747,
		LearningOffset: 1024, LearningDecay: 0.51, SubsamplingRate: 0.05, OptimizeDocConcentration: true,
		CheckpointInterval: 10, KeepLastCheckpoint: true,
	}}
}

// Fit learns a [*LocalLDAModel], or a [*DistributedLDAModel] if the optimizer is em.
func (e *LDA) Fit(ctx context.Context, d sql.DataFrame) (LDAModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	}
	m := topicModel{Base: stage.Fitted(e), LDAParams: e.LDAParams, shape: 100}
	if m.documentPrior, m.termPrior, err = e.priors(); err != nil {
		return nil, err
	}
	points, err := readPoints(ctx, d, stage.Name(e), Columns{FeaturesCol: e.FeaturesCol}, frame.Often)
	if err != nil {
		return nil, err
	}
	defer points.Release()
	c, err := points.Fold(ctx, counting{})
	switch {
	case err != nil:
		return nil, err
	case c.documents == 0 || len(c.terms) == 0:
		return nil, types.Invalid("LDA has nothing to learn from: there are no documents, or no terms.")
	case len(c.terms) > mostTopicValues/e.K:
		return nil, types.Invalid("%d topics of %d terms would take over two gigabytes.", e.K, len(c.terms))
	case e.Optimizer == "em":
		return e.maximize(ctx, points, c, m)
	}
	return e.learnOnline(ctx, points, c, m)
}

// priors takes -1 as unset, as Spark does.
func (e *LDA) priors() (document []float64, term float64, _ error) {
	em := e.Optimizer == "em"
	document, term = []float64{1 / float64(e.K)}, 1/float64(e.K)
	if em {
		document, term = []float64{1 + 50/float64(e.K)}, 1.1
	}
	if e.DocConcentration != nil && !slices.Equal(e.DocConcentration, []float64{-1}) {
		document = e.DocConcentration
	}
	if e.TopicConcentration != nil && *e.TopicConcentration != -1 {
		term = *e.TopicConcentration
	}
	if len(document) == 1 {
		document = slices.Repeat(document, e.K)
	}
	switch {
	case len(document) != e.K:
		return nil, 0, types.Invalid("The parameter docConcentration of LDA must have 1 or %d values, but has %d.", e.K, len(document))
	case min(slices.Min(document), term) < 0 || math.IsInf(slices.Max(document)+term, 0):
		return nil, 0, types.Invalid("The concentrations of LDA must be finite and not negative.")
	case em && (min(slices.Min(document), term) <= 1 || slices.Min(document) != slices.Max(document)):
		return nil, 0, types.Invalid("The optimizer em needs concentrations above 1, and the same docConcentration for each topic.")
	}
	return document, term, nil
}

func (e *LDA) gather(ctx context.Context, points *frame.Points, round int, p gathering) (*evidence, error) {
	found, err := explicit.Fold(ctx, stage.Name(e), draw{e.Seed, round}.over(stage.Name(e), points.RDD), p)
	if err == nil {
		floats.Mul(found.counts, p.chances)
	}
	return found, err
}

// learnOnline is the stochastic variational Bayes of Hoffman, Blei and Bach (2010).
func (e *LDA) learnOnline(ctx context.Context, points *frame.Points, c *census, m topicModel) (LDAModel, error) {
	gamma := distuv.Gamma{Alpha: m.shape, Beta: m.shape, Src: draw{seed: e.Seed}.source(driver)}
	m.topics = make([]float64, len(c.terms)*e.K)
	for i := range m.topics {
		m.topics[i] = gamma.Rand()
	}
	start, steps := slices.Repeat([]float64{1}, e.K), 0.0
	for round := range e.MaxIter {
		found, err := e.gather(ctx, points, round, gathering{variational(m.topics, m.documentPrior, start), e.SubsamplingRate, e.OptimizeDocConcentration})
		if err != nil {
			return nil, err
		} else if found.documents == 0 {
			continue
		}
		steps++
		rate, batches := math.Pow(e.LearningOffset+steps, -e.LearningDecay), c.documents/math.Ceil(e.SubsamplingRate*c.documents)
		for i, count := range found.counts {
			m.topics[i] += rate * (count*batches + m.termPrior - m.topics[i])
		}
		if e.OptimizeDocConcentration {
			divide(found.logs, found.documents)
			m.documentPrior = improveConcentrations(m.documentPrior, found.logs, rate)
		}
	}
	return &LocalLDAModel{m.ready()}, nil
}

// maximize seeks the mode of the posterior, as Asuncion and others (2009) do. Each pass infers a document's topics
// afresh, in the cache, which costs less than to keep them between passes.
func (e *LDA) maximize(ctx context.Context, points *frame.Points, c *census, m topicModel) (LDAModel, error) {
	random := rand.New(draw{seed: e.Seed}.source(driver))
	m.topics = make([]float64, len(c.terms)*e.K)
	for term, count := range c.terms {
		row := m.topics[term*e.K : (term+1)*e.K]
		for t := range row {
			row[t] = 0.5 + random.Float64()
		}
		blas.Scale(count/floats.Sum(row), row)
	}
	for round := range e.MaxIter {
		found, err := e.gather(ctx, points, round, gathering{inference: m.modal(), rate: 1})
		if err != nil {
			return nil, err
		}
		m.topics = found.counts
	}
	last := m.modal()
	l, err := points.Fold(ctx, judging{inference: last})
	if err != nil {
		return nil, err
	}
	return &DistributedLDAModel{m.ready(), []float64{l.sum, l.prior + last.termsPrior(m.topics, m.termPrior-1)}}, nil
}

// modal returns the inference at the mode of the topics.
func (m *topicModel) modal() inference {
	k := len(m.documentPrior)
	f := inference{k, slices.Clone(m.topics), slices.Clone(m.documentPrior), slices.Repeat([]float64{1}, k), true}
	floats.AddConst(-1, f.prior)
	floats.AddConst(m.termPrior-1, f.chances)
	wholes := columnSums(f.chances, k)
	for row := range slices.Chunk(f.chances, k) {
		floats.Div(row, wholes)
	}
	return f
}

// A census counts the documents, and each term.
type census struct {
	documents float64
	terms     []float64

	scratch document `iskra:"-"`
}

// counting is a pass that also checks the documents.
type counting struct{}

func (counting) Start() *census { return new(census) }

func (counting) Add(c *census, b *frame.Block) error {
	err := c.count(float64(b.Len), b.Width)
	for row := 0; row < b.Len && err == nil; row++ {
		_, err = c.scratch.read(b.Row(row))
		for i, term := range c.scratch.terms {
			c.terms[term] += c.scratch.counts[i]
		}
	}
	return err
}

func (counting) Merge(into, from *census) error {
	err := into.count(from.documents, len(from.terms))
	if err == nil {
		blas.Axpy(1, from.terms, into.terms)
	}
	return err
}

func (c *census) count(documents float64, terms int) error {
	if c.documents == 0 {
		c.terms = make([]float64, terms)
	} else if documents > 0 && terms != len(c.terms) {
		return frame.TwoSizes(len(c.terms), terms)
	}
	c.documents += documents
	return nil
}
