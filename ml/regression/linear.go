package regression

import (
	"context"

	"github.com/iskra-engine/iskra/internal/ml/attr"
	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/gram"
	"github.com/iskra-engine/iskra/internal/ml/linear"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

func init() { stage.Register(NewLinearRegression) }

// LinearRegressionParams are shared by the estimator and its model.
type LinearRegressionParams struct {
	Columns
	WeightCol string
	// Solver auto is normal for squared errors and at most 4,096 features.
	Solver string `valid:"auto|normal|l-bfgs"`
	// Loss huber takes neither the solver normal nor an L1 penalty.
	Loss string `valid:"squaredError|huber"`
	// Epsilon is where Huber's loss turns linear, as a multiple of the scale.
	Epsilon float64 `valid:"(1,)"`

	RegParam        float64 `valid:"[0,)"`
	ElasticNetParam float64 `valid:"[0,1]"` // the share of the penalty that is L1
	FitIntercept    bool
	Standardization bool    // the penalty is on the coefficients of standardised features
	MaxIter         int     `valid:"[0,)"`
	Tol             float64 `valid:"[0,)"`

	// These tune Spark, and change nothing here.
	AggregationDepth int     `valid:"[2,)"`
	MaxBlockSizeInMB float64 `valid:"[0,)"`
}

// LinearRegression minimises squared errors or Huber's loss, with an elastic-net penalty.
type LinearRegression struct {
	stage.Base
	LinearRegressionParams
}

// NewLinearRegression returns one with Spark's defaults.
func NewLinearRegression() *LinearRegression {
	return &LinearRegression{stage.New("linReg"), LinearRegressionParams{
		Columns: defaultColumns, Solver: "auto", Loss: "squaredError", Epsilon: 1.35,
		FitIntercept: true, Standardization: true, MaxIter: 100, Tol: 1e-6, AggregationDepth: 2,
	}}
}

// Fit learns a model.
func (e *LinearRegression) Fit(ctx context.Context, d sql.DataFrame) (*LinearRegressionModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	}
	m := &LinearRegressionModel{Base: stage.Fitted(e), LinearRegressionParams: e.LinearRegressionParams, scale: 1}
	var fit *solution
	if e.Loss != "huber" {
		fit, err = e.fitToSums(ctx, d)
	} else if e.Solver == "normal" || e.ElasticNetParam != 0 {
		err = types.Invalid("The loss huber needs the solver auto or l-bfgs, and an elasticNetParam of 0.")
	}
	if fit == nil && err == nil {
		fit, m.scale, err = e.fitByPasses(ctx, d)
	}
	if err != nil {
		return nil, err
	}
	m.affine = fit.affine
	m.summary = &LinearRegressionTrainingSummary{m.Evaluate(d), fit.history}
	if fit.variances != nil {
		m.summary.variances = fit.variances()
	}
	return m, nil
}

func (p *LinearRegressionParams) source() frame.Source {
	return frame.Source{Features: p.FeaturesCol, Label: p.LabelCol, Weight: p.WeightCol}
}

// fitToSums reads the rows once. It returns nil if they are too wide for that.
func (e *LinearRegression) fitToSums(ctx context.Context, d sql.DataFrame) (*solution, error) {
	const fewFeatures = 512 // whose products cost less than the passes of L-BFGS, which takes the same steps either way
	points, err := frame.ReadPoints(ctx, d, stage.Name(e), e.source(), frame.Once)
	if err != nil {
		return nil, err
	}
	defer points.Release()
	pass, s := summingNarrow{mostNormalFeatures}, &narrowSums{width: attr.SizeOf(points.Features)}
	if e.Solver == "l-bfgs" {
		pass.most = fewFeatures
	}
	if s.width <= pass.most {
		s, err = points.Fold(ctx, pass)
	}
	switch {
	case err != nil:
		return nil, err
	case s.width > pass.most && e.Solver == "normal":
		return nil, errTooWide(s.width)
	case s.width > pass.most:
		return nil, nil
	}
	if err := checkSums(&s.sums, stage.Name(e), e.Columns); err != nil {
		return nil, err
	}
	fit, err := leastSquares{
		intercept: e.FitIntercept, l1: e.RegParam * e.ElasticNetParam, l2: e.RegParam * (1 - e.ElasticNetParam),
		standardFeatures: e.Standardization, standardLabel: true, iterative: e.Solver == "l-bfgs", maxIterations: e.MaxIter, tolerance: e.Tol,
	}.solve(ctx, &s.sums)
	if !fit.coefficients.IsSparse() {
		fit.coefficients = fit.coefficients.Compressed()
	}
	return &fit, err
}

// summingNarrow skips the blocks that have too many features.
type summingNarrow struct{ most int }

type narrowSums struct {
	sums  gram.Sums
	width int // the greatest
}

func (summingNarrow) Start() *narrowSums { return new(narrowSums) }

func (p summingNarrow) Add(s *narrowSums, b *frame.Block) error {
	if s.width = max(s.width, b.Width); s.width > p.most {
		return nil
	}
	return s.sums.Add(b)
}

func (summingNarrow) Merge(into, from *narrowSums) error {
	into.width = max(into.width, from.width)
	return into.sums.Merge(&from.sums)
}

// fitByPasses searches with the label in units of its deviation.
func (e *LinearRegression) fitByPasses(ctx context.Context, d sql.DataFrame) (_ *solution, scale float64, _ error) {
	points, err := frame.ReadPoints(ctx, d, stage.Name(e), e.source(), frame.Often)
	if err != nil {
		return nil, 0, err
	}
	defer points.Release()
	summary, err := points.Summarize(ctx, frame.Numbers)
	if err != nil {
		return nil, 0, err
	}
	mean := summary.Label.Mean()[0]
	unit, err := labelUnit(mean, summary.Label.Std()[0], e.FitIntercept, e.RegParam > 0)
	if unit == 0 {
		return new(constantSolution(summary.Features.Width(), mean, true)), 1, err
	} else if !e.FitIntercept {
		mean = 0
	}
	p := linear.Problem{
		Points: points, Features: &summary.Features, Loss: squaredLoss{1 / unit}, Intercepts: []float64{mean / unit}, FitIntercept: e.FitIntercept,
		L1: e.RegParam * e.ElasticNetParam / unit, L2: e.RegParam * (1 - e.ElasticNetParam) / unit, Standardize: e.Standardization,
		MaxIterations: e.MaxIter, Tolerance: e.Tol,
	}
	if e.Loss == "huber" { // which grows as the label does, and not as its square
		p.L2, p.Scaled = e.RegParam*unit, func(scale float64) linear.Loss { return huberLoss{1 / unit, scale, e.Epsilon} }
	}
	fitted, history, err := p.Solve(ctx)
	if err != nil {
		return nil, 0, err
	} else if scale = 1; p.Scaled != nil {
		scale = fitted.Scale * unit
		blas.Scale(unit, history)
	}
	blas.Scale(unit, fitted.Coefficients)
	return &solution{affine: affineOf(linalg.Dense(fitted.Coefficients...).Compressed(), fitted.Intercepts[0]*unit), history: history}, scale, nil
}

type squaredLoss struct{ ofLabel float64 }

func (l squaredLoss) Apply(b *frame.Block, margins, _ []float64) (sum float64) {
	labels, weights := b.Labels[:len(margins)], b.Weights[:len(margins)]
	for i, margin := range margins {
		miss := margin - labels[i]*l.ofLabel
		margins[i] = weights[i] * miss
		sum += weights[i] * miss * miss
	}
	return sum / 2
}

// huberLoss is Owen's, from "A robust hybrid of lasso and ridge regression".
type huberLoss struct{ ofLabel, scale, epsilon float64 }

func (l huberLoss) Apply(b *frame.Block, margins, ofScale []float64) (sum float64) {
	labels, weights, perScale := b.Labels[:len(margins)], b.Weights[:len(margins)], 1/l.scale
	for i, margin := range margins {
		miss, half := (margin-labels[i]*l.ofLabel)*perScale, weights[i]*l.scale/2
		clipped := min(max(miss, -l.epsilon), l.epsilon)
		margins[i], ofScale[i] = weights[i]*clipped, half*(1-clipped*clipped)
		sum += half * (1 + clipped*(2*miss-clipped))
	}
	return sum
}
