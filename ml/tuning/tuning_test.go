package tuning_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/iskra-engine/iskra/internal/ml/mltest"
	"github.com/iskra-engine/iskra/ml"
	"github.com/iskra-engine/iskra/ml/classification"
	"github.com/iskra-engine/iskra/ml/evaluation"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/ml/tuning"
	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/sql"
)

type point struct {
	Features linalg.Vector
	Label    float64
	Fold     int
}

// points has three classes, each around a corner of a triangle.
func points(n int) []point {
	random, all := rand.New(rand.NewPCG(1, 2)), make([]point, n)
	for i := range all {
		y, x := math.Sincos(float64(i%3) * 2 * math.Pi / 3)
		all[i] = point{linalg.Dense(2*x+random.NormFloat64(), 2*y+random.NormFloat64()), float64(i % 3), i % 2}
	}
	return all
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func reloaded[S ml.Stage](t *testing.T, s S) S {
	folder := filepath.Join(t.TempDir(), "stage")
	if err := ml.Save(t.Context(), s, folder); err != nil {
		t.Fatal(err)
	}
	return must(ml.Load[S](t.Context(), folder))
}

func predictions(t *testing.T, model ml.Transformer, rows sql.DataFrame) []float64 {
	return must(model.Transform(rows).Select("prediction").Collect[float64](t.Context()))
}

func TestCrossValidationIsFittingEachFoldByHand(t *testing.T) {
	ctx, rows := t.Context(), mltest.Session(t).FromSlice(points(300))
	lr, evaluator, limits := classification.NewLogisticRegression(), evaluation.NewMulticlassClassificationEvaluator(), []int{0, 5}
	evaluator.MetricName = "hammingLoss"
	grid := tuning.Grid(tuning.Vary(lr, "maxIter", limits...), tuning.Vary(lr, "regParam", 1))
	cv := tuning.NewCrossValidator(ml.NewPipeline(classification.NewOneVsRest(lr)), grid, evaluator)
	cv.NumFolds, cv.FoldCol, cv.Parallelism, cv.CollectSubModels = 2, "fold", 2, true
	model := reloaded(t, must(reloaded(t, cv).Fit(ctx, rows)))
	if must(cv.Fit(ctx, rows)); lr.MaxIter != 100 {
		t.Errorf("the caller's estimator now has MaxIter %d", lr.MaxIter)
	}

	ovr := classification.NewOneVsRest(lr)
	for i, limit := range limits {
		lr.MaxIter, lr.RegParam = limit, 1
		var losses [2]float64
		for fold := range losses {
			byHand := must(ovr.Fit(ctx, rows.Where("fold <> ?", fold)))
			losses[fold] = must(evaluator.Evaluate(ctx, byHand.Transform(rows.Where("fold = ?", fold))))
			if !slices.Equal(predictions(t, model.SubModels()[fold][i], rows), predictions(t, byHand, rows)) {
				t.Errorf("the model of candidate %d on fold %d differs", i, fold)
			}
		}
		got, want := []float64{model.AvgMetrics()[i], model.StdMetrics()[i]}, []float64{(losses[0] + losses[1]) / 2, math.Abs(losses[0]-losses[1]) / 2}
		if !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("candidate %d has the mean and deviation %v, want %v", i, got, want)
		}
	}
	if !slices.Equal(predictions(t, model, rows), predictions(t, must(ovr.Fit(ctx, rows)), rows)) {
		t.Error("the best model is not that of the candidate with the least loss")
	}
}

func TestOneSplitChoosesAmongClassifiers(t *testing.T) {
	ctx, rows := t.Context(), mltest.Session(t).FromSlice(points(300))
	idle, bayes := classification.NewLinearSVC(), classification.NewNaiveBayes()
	idle.MaxIter, bayes.ModelType = 0, "gaussian"
	ovr := classification.NewOneVsRest(idle)
	split := tuning.NewTrainValidationSplit(ovr, tuning.Grid(tuning.Vary[ml.Stage](ovr, "classifier", idle, bayes)), evaluation.NewMulticlassClassificationEvaluator())
	model := reloaded(t, must(reloaded(t, split).Fit(ctx, rows)))
	best := model.BestModel().(*classification.OneVsRestModel)
	if metrics := model.ValidationMetrics(); metrics[0] > 0.4 || metrics[1] < 0.8 || best.Classifier.UID() != bayes.UID() {
		t.Errorf("the metrics are %v, and the best is %v", metrics, best)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	rows, lr := mltest.Session(t).FromSlice(points(30)), classification.NewLogisticRegression()
	for want, spoil := range map[string]func(*tuning.CrossValidator){
		"needs an estimator":       func(cv *tuning.CrossValidator) { cv.Evaluator = nil },
		"not within the estimator": func(cv *tuning.CrossValidator) { cv.Estimator = classification.NewLinearSVC() },
		"has no parameter depth":   func(cv *tuning.CrossValidator) { cv.EstimatorParamMaps[0][0].Param = "depth" },
		"must be at least 0":       func(cv *tuning.CrossValidator) { cv.EstimatorParamMaps[0][0].Value = -1 },
		"no row in fold 2":         func(cv *tuning.CrossValidator) { cv.FoldCol = "fold" },
		"must be a whole number":   func(cv *tuning.CrossValidator) { cv.FoldCol = "label" },
	} {
		cv := tuning.NewCrossValidator(lr, tuning.Grid(tuning.Vary(lr, "regParam", 0.1)), evaluation.NewMulticlassClassificationEvaluator())
		spoil(cv)
		if _, err := cv.Fit(t.Context(), rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func ExampleCrossValidator() {
	sc, err := rdd.New(rdd.Master("local[2]"))
	if err != nil {
		log.Fatal(err)
	}
	defer sc.Stop()
	session, err := sql.NewSession(sc)
	if err != nil {
		log.Fatal(err)
	}
	lr := classification.NewLogisticRegression()
	lr.ElasticNetParam = 1
	grid := tuning.Grid(tuning.Vary(lr, "regParam", 0.01, 10))
	validator := tuning.NewCrossValidator(lr, grid, evaluation.NewMulticlassClassificationEvaluator())
	model, err := validator.Fit(context.Background(), session.FromSlice(points(300)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.BestModel().(*classification.LogisticRegressionModel).RegParam)
	// Output: 0.01
}
