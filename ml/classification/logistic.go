package classification

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/linear"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

func init() { stage.Register(NewLogisticRegression) }

// LogisticRegressionParams are shared by the estimator and its model.
type LogisticRegressionParams struct {
	Columns
	Probabilities
	WeightCol string
	// Family auto is binomial for one or two classes.
	Family string `valid:"auto|binomial|multinomial"`
	// Threshold is the probability above which a binomial model predicts 1.
	Threshold float64 `valid:"[0,1]"`

	RegParam        float64 `valid:"[0,)"`
	ElasticNetParam float64 `valid:"[0,1]"` // the share of the penalty that is L1
	FitIntercept    bool
	Standardization bool    // the penalty is on the coefficients of standardised features
	MaxIter         int     `valid:"[0,)"`
	Tol             float64 `valid:"[0,)"`

	// Bounds have a row, or an element, for each class; a binomial model has one. They allow no L1 penalty.
	LowerBoundsOnCoefficients, UpperBoundsOnCoefficients linalg.Matrix
	LowerBoundsOnIntercepts, UpperBoundsOnIntercepts     linalg.Vector

	// These tune Spark, and change nothing here.
	AggregationDepth int     `valid:"[2,)"`
	MaxBlockSizeInMB float64 `valid:"[0,)"`
}

// LogisticRegression is binomial or multinomial, with an elastic-net penalty.
type LogisticRegression struct {
	stage.Base
	LogisticRegressionParams
}

// NewLogisticRegression returns one with Spark's defaults.
func NewLogisticRegression() *LogisticRegression {
	return &LogisticRegression{stage.New("logreg"), LogisticRegressionParams{
		Columns: defaultColumns, Probabilities: defaultProbabilities, Family: "auto", Threshold: 0.5,
		FitIntercept: true, Standardization: true, MaxIter: 100, Tol: 1e-6, AggregationDepth: 2,
	}}
}

// Fit learns a model.
func (e *LogisticRegression) Fit(ctx context.Context, d sql.DataFrame) (*LogisticRegressionModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	}
	points, err := frame.ReadPoints(ctx, d, stage.Name(e), frame.Source{Features: e.FeaturesCol, Label: e.LabelCol, Weight: e.WeightCol}, frame.Often)
	if err != nil {
		return nil, err
	}
	defer points.Release()
	summary, err := points.Summarize(ctx, frame.Classes)
	if err != nil {
		return nil, err
	}
	m := &LogisticRegressionModel{Base: stage.Fitted(e), LogisticRegressionParams: e.LogisticRegressionParams, classes: len(summary.Classes)}
	m.multinomial = e.Family == "multinomial" || e.Family == "auto" && m.classes > 2
	if !m.multinomial && m.classes > 2 {
		return nil, types.Invalid("The family binomial takes one or two classes, but there are %d.", m.classes)
	}
	problem, err := e.problem(points, summary, m.multinomial)
	if err = cmp.Or(err, m.classifier().err); err != nil {
		return nil, err
	}
	if e.FitIntercept && problem.Lower == nil && linalg.Dense(summary.Classes...).NonZeros() == 1 {
		m.setCertain(floats.MaxIdx(summary.Classes), summary.Features.Width())
		m.remember(m, d, []float64{0})
		return m, nil
	}
	fitted, history, err := problem.Solve(ctx)
	if err != nil {
		return nil, err
	} else if m.multinomial && problem.Lower == nil {
		e.centre(fitted)
	}
	rows := linalg.ColumnMajor(fitted.Sets, summary.Features.Width(), fitted.Coefficients).ToRowMajor()
	m.set(linalg.RowMajor(fitted.Sets, summary.Features.Width(), rows).Compressed(), linalg.Dense(fitted.Intercepts...).Compressed())
	m.remember(m, d, history)
	return m, nil
}

func (e *LogisticRegression) problem(points *frame.Points, summary *frame.Summary, multinomial bool) (p linear.Problem, err error) {
	p = linear.Problem{
		Points: points, Features: &summary.Features, Loss: binomialLoss{}, Intercepts: []float64{0}, FitIntercept: e.FitIntercept,
		L1: e.RegParam * e.ElasticNetParam, L2: e.RegParam * (1 - e.ElasticNetParam), Standardize: e.Standardization,
		MaxIterations: e.MaxIter, Tolerance: e.Tol,
	}
	// The search starts from the best intercepts for no features.
	switch weights := summary.Classes; {
	case multinomial:
		p.Loss, p.Intercepts = multinomialLoss{}, make([]float64, len(weights))
		for class := 0; class < len(weights) && e.FitIntercept; class++ {
			p.Intercepts[class] = math.Log1p(weights[class])
		}
		subtractMean(p.Intercepts)
	case e.FitIntercept && len(weights) == 2 && weights[0]*weights[1] > 0:
		p.Intercepts[0] = math.Log(weights[1] / weights[0])
	}
	p.Lower, p.Upper, err = e.bounds(len(p.Intercepts), summary.Features.Width())
	return p, err
}

func (e *LogisticRegression) bounds(sets, features int) (lower, upper []float64, err error) {
	given := false
	side := func(coefficients linalg.Matrix, intercepts linalg.Vector, none float64) []float64 {
		all := slices.Repeat([]float64{none}, sets*(features+1))
		if coefficients.Rows > 0 {
			if given = true; coefficients.Rows != sets || coefficients.Cols != features {
				err = types.Invalid("The bounds on coefficients must be %d x %d, but are %d x %d.", sets, features, coefficients.Rows, coefficients.Cols)
			}
			copy(all, coefficients.Transposed().ToRowMajor())
		}
		if intercepts.Len() > 0 {
			if given = true; intercepts.Len() != sets || !e.FitIntercept {
				err = types.Invalid("Bounds on intercepts need fitIntercept, and a size of %d.", sets)
			}
			copy(all[sets*features:], intercepts.ToSlice())
		}
		if !e.FitIntercept {
			return all[:sets*features]
		}
		return all
	}
	lower = side(e.LowerBoundsOnCoefficients, e.LowerBoundsOnIntercepts, math.Inf(-1))
	upper = side(e.UpperBoundsOnCoefficients, e.UpperBoundsOnIntercepts, math.Inf(1))
	switch {
	case !given || err != nil:
		return nil, nil, err
	case e.ElasticNetParam != 0:
		return nil, nil, types.Invalid("Bounds allow only an L2 penalty, but elasticNetParam is %v.", e.ElasticNetParam)
	case !slices.EqualFunc(lower, upper, func(low, high float64) bool { return low <= high }):
		return nil, nil, types.Invalid("A lower bound is above its upper bound.")
	}
	return lower, upper, nil
}

// setCertain makes it the model of data that has one class.
func (m *LogisticRegressionModel) setCertain(class, features int) {
	intercepts := linalg.Dense(math.Inf(2*class - 1))
	if m.multinomial {
		intercepts = linalg.Sparse(m.classes, []int32{int32(class)}, []float64{math.Inf(1)})
	}
	m.set(linalg.RowMajor(intercepts.Len(), features, make([]float64, intercepts.Len()*features)).Compressed(), intercepts)
}

// centre chooses among the multinomial models that predict alike.
func (e *LogisticRegression) centre(m linear.Model) {
	subtractMean(m.Intercepts)
	if e.RegParam == 0 {
		for feature := range slices.Chunk(m.Coefficients, m.Sets) {
			subtractMean(feature)
		}
	}
}

func subtractMean(x []float64) { floats.AddConst(-floats.Sum(x)/float64(len(x)), x) }

type binomialLoss struct{}

func (binomialLoss) Apply(b *frame.Block, margins, _ []float64) float64 {
	return blas.LogLoss(margins, b.Labels, b.Weights)
}

type multinomialLoss struct{}

func (multinomialLoss) Apply(b *frame.Block, margins, _ []float64) (sum float64) {
	classes := len(margins) / b.Len
	subtractGreatest(margins, classes)
	for i, weight := range b.Weights {
		if weight > 0 {
			sum -= weight * margins[i*classes+int(b.Labels[i])]
		}
	}
	blas.Exp(margins)
	for i, weight := range b.Weights {
		row := margins[i*classes : (i+1)*classes]
		total := floats.Sum(row)
		if blas.Scale(weight/total, row); weight > 0 {
			row[int(b.Labels[i])] -= weight
			sum += weight * math.Log(total)
		}
	}
	return sum
}
