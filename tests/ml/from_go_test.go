//go:build ml

package ml

import (
	"math/rand/v2"
	"testing"

	"github.com/iskra-engine/iskra/ml"
	"github.com/iskra-engine/iskra/ml/classification"
	"github.com/iskra-engine/iskra/ml/clustering"
	"github.com/iskra-engine/iskra/ml/evaluation"
	"github.com/iskra-engine/iskra/ml/feature"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/ml/tuning"
	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/sql"
	"github.com/iskra-engine/iskra/tests/harness"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type document struct {
	ID       int
	Features linalg.Vector
	Label    float64
}

// documents count terms, of which each of three labels favours a third.
func documents(n, terms int) []document {
	random, all := rand.New(rand.NewPCG(1, 2)), make([]document, n)
	for i := range all {
		counts := make([]float64, terms)
		for range 30 {
			counts[random.IntN(terms/3)*3+i%3]++
			counts[random.IntN(terms)] += float64(random.IntN(4) / 3)
		}
		all[i] = document{i, linalg.Dense(counts...).Compressed(), float64(i % 3)}
	}
	return all
}

// PySpark has validators and a OneVsRest of its own, and no SVD outside pyspark.mllib, so the cases reach none of Go's.
func TestPySparkAgreesWithWhatGoSaves(t *testing.T) {
	ctx, site, sc := t.Context(), harness.Local(t), must(rdd.New(rdd.Master("local[2]")))
	defer sc.Stop()
	session := must(sql.NewSession(sc))
	write := func(d sql.DataFrame, name string) {
		must(0, d.Save(ctx, "parquet", site.Path(name), sql.SaveOptions{}))
	}
	rows := session.FromSlice(documents(90, 9)).Select("ID AS id", "Features AS features", "Label AS label")
	write(rows, "rows")

	lr, svc, lda := classification.NewLogisticRegression(), classification.NewLinearSVC(), clustering.NewLDA()
	lr.MaxIter, lr.RegParam, svc.MaxIter, lda.K, lda.Optimizer = 5, 0.1, 5, 3, "em"
	ovr, evaluator := classification.NewOneVsRest(lr), evaluation.NewMulticlassClassificationEvaluator()
	cross := tuning.NewCrossValidator(ml.NewPipeline(lr), tuning.Grid(tuning.Vary(lr, "regParam", 1, 0.01), tuning.Vary(lr, "family", "multinomial")), evaluator)
	split := tuning.NewTrainValidationSplit(ovr, tuning.Grid(tuning.Vary[ml.Stage](ovr, "classifier", lr, svc)), evaluator)
	cross.NumFolds, cross.CollectSubModels = 2, true
	for name, s := range map[string]ml.Stage{
		"OneVsRest": ovr, "OneVsRestModel": must(ovr.Fit(ctx, rows)),
		"CrossValidator": cross, "CrossValidatorModel": must(cross.Fit(ctx, rows)),
		"TrainValidationSplit": split, "TrainValidationSplitModel": must(split.Fit(ctx, rows)),
		"DistributedLDAModel": must(lda.Fit(ctx, rows)),
	} {
		must(0, ml.Save(ctx, s, site.Path(name)))
		if model, fitted := s.(ml.Transformer); fitted {
			write(model.Transform(rows), name+".rows")
		}
	}

	// The sizes are those of the three ways to decompose.
	for name, terms := range map[string]int{"narrow": 9, "wide": 300, "widest": 1200} {
		svd := must(feature.ComputeSVD(ctx, session.FromSlice(documents(60, terms)), "Features", 4))
		write(svd.U("u"), name+".rows")
		write(session.FromSlice([]struct {
			S linalg.Vector
			V linalg.Matrix
		}{{svd.S, svd.V}}), name)
	}

	script := harness.Root("tests/ml/testdata/from_go.py")
	site.With("PYSPARK_PYTHON="+harness.Python(t)).Submit(script, site.Path("")).Succeeds()
	site.RunPython([]string{"PYTHONPATH=", "PYSPARK_PYTHON=" + harness.Python(t)}, script, site.Path(""), "narrow", "wide", "widest").Succeeds()
}
