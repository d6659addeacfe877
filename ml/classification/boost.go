package classification

import (
	"context"
	"fmt"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/stage"
	"github.com/iskra-engine/iskra/internal/ml/tree"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/ml/regression"
	"github.com/iskra-engine/iskra/sql"
)

func init() {
	stage.Register(NewGBTClassifier)
	stage.RegisterModel(
		func() *GBTClassificationModel {
			return &GBTClassificationModel{GBTClassifierParams: NewGBTClassifier().GBTClassifierParams}
		},
		func(m *GBTClassificationModel, w *stage.Writer) { tree.SaveAll(w, m.Ensemble, m.Trees()) },
		func(m *GBTClassificationModel, r *stage.Reader) { m.Ensemble = tree.LoadAll(r, tree.Boosted) },
	)
}

// BoostParams are MaxIter, StepSize, SubsamplingRate, FeatureSubsetStrategy, and those of validation.
type BoostParams = tree.BoostParams

// GBTClassifierParams are shared by the estimator and its model.
type GBTClassifierParams struct {
	Columns
	Probabilities
	TreeParams
	BoostParams
	LossType string `valid:"logistic"`
}

// GBTClassifier learns gradient-boosted trees for two classes.
type GBTClassifier struct {
	stage.Base
	GBTClassifierParams
}

// NewGBTClassifier returns one with Spark's defaults.
func NewGBTClassifier() *GBTClassifier {
	return &GBTClassifier{stage.New("gbtc"), GBTClassifierParams{
		defaultColumns, defaultProbabilities, tree.Defaults(-1287390502), tree.DefaultBoost, "logistic",
	}}
}

func (p GBTClassifierParams) problem(s stage.Stage) tree.Problem {
	return tree.Problem{Name: stage.Name(s), FeaturesCol: p.FeaturesCol, LabelCol: p.LabelCol, Params: p.TreeParams}
}

// Fit learns a model.
func (e *GBTClassifier) Fit(ctx context.Context, d sql.DataFrame) (*GBTClassificationModel, error) {
	e, err := stage.Checked(e)
	if err != nil {
		return nil, err
	}
	m := &GBTClassificationModel{Base: stage.Fitted(e), GBTClassifierParams: e.GBTClassifierParams}
	if m.Ensemble, err = e.problem(e).FitBoosted(ctx, d, e.BoostParams, tree.Logistic); err != nil {
		return nil, err
	} else if err = m.classifier().err; err != nil {
		return nil, err
	}
	return m, nil
}

// A GBTClassificationModel is what [GBTClassifier] learns.
type GBTClassificationModel struct {
	stage.Base
	GBTClassifierParams
	tree.Ensemble
}

func (m *GBTClassificationModel) String() string {
	return fmt.Sprintf("GBTClassificationModel: uid = %s, numTrees=%d, numClasses=2, numFeatures=%d", m.UID(), m.GetNumTrees(), m.NumFeatures())
}

// ToDebugString lists every node.
func (m *GBTClassificationModel) ToDebugString() string { return tree.DescribeAll(m, m.Ensemble) }

// Trees returns each as a model of its own.
func (m *GBTClassificationModel) Trees() []*regression.DecisionTreeRegressionModel {
	params := regression.NewDecisionTreeRegressor().DecisionTreeRegressorParams
	params.Columns = regression.Columns{FeaturesCol: m.FeaturesCol, LabelCol: m.LabelCol, PredictionCol: m.PredictionCol}
	params.TreeParams = m.TreeParams
	return tree.Members(m.Ensemble, func(base stage.Base, one tree.Single) *regression.DecisionTreeRegressionModel {
		return &regression.DecisionTreeRegressionModel{Base: base, DecisionTreeRegressorParams: params, Single: one}
	})
}

// EvaluateEachIteration returns the mean loss of some rows under the first tree, the first two, and so on.
func (m *GBTClassificationModel) EvaluateEachIteration(ctx context.Context, d sql.DataFrame) ([]float64, error) {
	return m.problem(m).Losses(ctx, d, m.Ensemble, tree.Logistic)
}

// NumClasses returns 2.
func (m *GBTClassificationModel) NumClasses() int { return 2 }

func (m *GBTClassificationModel) classifier() classifier {
	c := classifier{features: m.NumFeatures(), classes: m.NumClasses(), raw: bothSigns{tree.Prediction(m.Model)}, probability: doubledSigmoid{}}
	return c.withThresholds(m.Thresholds)
}

// Transform adds the raw prediction, the probability, the prediction and the leaves.
func (m *GBTClassificationModel) Transform(d sql.DataFrame) sql.DataFrame {
	return stage.Extend(m, d, func(m *GBTClassificationModel, c *frame.Columns) {
		m.classifier().addColumns(c, m.Columns, m.ProbabilityCol)
		tree.AddLeaves(m.Ensemble, c, m.LeafCol, m.FeaturesCol)
	})
}

// Predict returns the class of one vector.
func (m *GBTClassificationModel) Predict(x linalg.Vector) (float64, error) {
	return m.classifier().predict(x)
}

// PredictRaw returns half the logarithm of the odds of each class.
func (m *GBTClassificationModel) PredictRaw(x linalg.Vector) (linalg.Vector, error) {
	return m.classifier().predictRaw(x)
}

// PredictProbability returns that of each class.
func (m *GBTClassificationModel) PredictProbability(x linalg.Vector) (linalg.Vector, error) {
	return m.classifier().predictProbability(x)
}

// doubledSigmoid makes a probability of each raw score, which is half the logarithm of its odds.
type doubledSigmoid struct{}

func (doubledSigmoid) Score(raw *frame.Block, probabilities []float64) error {
	blas.Axpy(2, raw.Dense, probabilities)
	blas.Sigmoid(probabilities)
	return nil
}
