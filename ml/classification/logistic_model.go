package classification

import (
	"cmp"
	"fmt"
	"math"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/linear"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

func init() {
	stage.RegisterModel(func() *LogisticRegressionModel {
		return &LogisticRegressionModel{LogisticRegressionParams: NewLogisticRegression().LogisticRegressionParams}
	}, (*LogisticRegressionModel).save, (*LogisticRegressionModel).load)
}

// A LogisticRegressionModel is what [LogisticRegression] learns.
type LogisticRegressionModel struct {
	stage.Base
	LogisticRegressionParams
	trained

	classes      int
	multinomial  bool
	coefficients linalg.Matrix
	intercepts   linalg.Vector
	margins      linear.Model // of those two
}

func (m *LogisticRegressionModel) set(coefficients linalg.Matrix, intercepts linalg.Vector) {
	m.coefficients, m.intercepts = coefficients, intercepts
	m.margins = linear.Model{Sets: coefficients.Rows, Coefficients: coefficients.Transposed().ToRowMajor(), Intercepts: intercepts.ToSlice()}
}

// NumClasses returns the greatest label plus one.
func (m *LogisticRegressionModel) NumClasses() int { return m.classes }

// NumFeatures returns the size of the vectors that it takes.
func (m *LogisticRegressionModel) NumFeatures() int { return m.coefficients.Cols }

// CoefficientMatrix has a row for each class, or one if the model is binomial.
func (m *LogisticRegressionModel) CoefficientMatrix() linalg.Matrix { return m.coefficients }

// InterceptVector has an element for each row of the coefficients.
func (m *LogisticRegressionModel) InterceptVector() linalg.Vector { return m.intercepts }

var errMultinomial = types.Errorf("", "A multinomial model has a coefficientMatrix and an interceptVector instead.").Classed(types.Running)

// Coefficients returns those of a binomial model.
func (m *LogisticRegressionModel) Coefficients() (linalg.Vector, error) {
	switch c := m.coefficients; {
	case m.multinomial:
		return linalg.Vector{}, errMultinomial
	case c.IsSparse() && c.ByRows:
		return linalg.SparseUnchecked(c.Cols, c.Indices, c.Values), nil
	}
	return linalg.Dense(m.coefficients.ToRowMajor()...), nil
}

// Intercept returns that of a binomial model.
func (m *LogisticRegressionModel) Intercept() (float64, error) {
	if m.multinomial {
		return 0, errMultinomial
	}
	return m.intercepts.At(0), nil
}

func (m *LogisticRegressionModel) String() string {
	return fmt.Sprintf("LogisticRegressionModel: uid=%s, numClasses=%d, numFeatures=%d", m.UID(), m.classes, m.NumFeatures())
}

func (m *LogisticRegressionModel) classifier() classifier {
	if m.multinomial {
		return classifier{features: m.NumFeatures(), classes: m.classes, raw: m.margins, probability: softmax{}}.withThresholds(m.Thresholds)
	}
	c := classifier{features: m.NumFeatures(), classes: 2, raw: bothSigns{m.margins}, probability: sigmoid{}}.withThresholds(m.Thresholds)
	threshold := m.Threshold
	if m.Thresholds != nil && c.err == nil {
		if threshold = 1 / (1 + m.Thresholds[0]/m.Thresholds[1]); m.Threshold != 0.5 && math.Abs(threshold-m.Threshold) > 1e-5 {
			c.err = types.Invalid("The threshold %v does not agree with the thresholds %v.", m.Threshold, m.Thresholds)
		}
	}
	c.prediction = secondAbove{math.Log(threshold / (1 - threshold))}
	return c
}

// sigmoid makes a probability of each raw score.
type sigmoid struct{}

func (sigmoid) Score(raw *frame.Block, probabilities []float64) error {
	copy(probabilities, raw.Dense)
	blas.Sigmoid(probabilities)
	return nil
}

// Transform adds the raw prediction, the probability and the prediction.
func (m *LogisticRegressionModel) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(m, d, func(m *LogisticRegressionModel, c *frame.Columns) {
		m.classifier().addColumns(c, m.Columns, m.ProbabilityCol)
	})
}

func (m *LogisticRegressionModel) outputs() outputs {
	return outputs{&m.Columns, &m.ProbabilityCol, m.WeightCol, m.classes}
}

// Evaluate returns the summary of some rows that have labels.
func (m *LogisticRegressionModel) Evaluate(d sql.DataFrame) *Summary { return summarize(m, d) }

// Predict returns the class of one vector.
func (m *LogisticRegressionModel) Predict(x linalg.Vector) (float64, error) {
	return m.classifier().predict(x)
}

// PredictRaw returns the margin of each class.
func (m *LogisticRegressionModel) PredictRaw(x linalg.Vector) (linalg.Vector, error) {
	return m.classifier().predictRaw(x)
}

// PredictProbability returns that of each class.
func (m *LogisticRegressionModel) PredictProbability(x linalg.Vector) (linalg.Vector, error) {
	return m.classifier().predictProbability(x)
}

type storedLogistic struct {
	Classes      int32         `sql:"numClasses"`
	Features     int32         `sql:"numFeatures"`
	Intercepts   linalg.Vector `sql:"interceptVector"`
	Coefficients linalg.Matrix `sql:"coefficientMatrix"`
	Multinomial  bool          `sql:"isMultinomial"`
}

func (m *LogisticRegressionModel) save(w *stage.Writer) {
	w.Table("data", []storedLogistic{{int32(m.classes), int32(m.NumFeatures()), m.intercepts, m.coefficients, m.multinomial}})
}

func (m *LogisticRegressionModel) load(r *stage.Reader) {
	var s storedLogistic
	r.One("data", &s)
	r.Fail(cmp.Or(s.Intercepts.Check(), s.Coefficients.Check()))
	sets := 1
	if m.classes, m.multinomial = int(s.Classes), s.Multinomial; m.multinomial {
		sets = m.classes
	}
	if r.Require(sets > 0 && s.Coefficients.Rows == sets && s.Intercepts.Len() == sets, "its coefficients do not fit its classes") {
		m.set(s.Coefficients, s.Intercepts)
	}
}
