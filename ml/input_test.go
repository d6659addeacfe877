package ml_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/ml"
	"github.com/iskra-engine/iskra/ml/classification"
	"github.com/iskra-engine/iskra/ml/clustering"
	"github.com/iskra-engine/iskra/ml/feature"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/ml/recommendation"
	"github.com/iskra-engine/iskra/ml/regression"
	"github.com/iskra-engine/iskra/ml/stat"
	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/sql"
)

type point struct {
	Features linalg.Vector
	Label    float64
}

func start(t *testing.T, settings ...rdd.Setting) (*rdd.Context, *sql.Session) {
	sc := must(rdd.New(append(settings, rdd.Master("local[2]"))...))
	t.Cleanup(func() { sc.Stop() })
	return sc, must(sql.NewSession(sc))
}

func failure(_ any, err error) error { return err }

func expectErrors(t *testing.T, want string, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("call %d gave %v, want an error with %q", i, err, want)
		}
	}
}

func TestMalformedVectorsAreRefused(t *testing.T) {
	_, session := start(t)
	ctx, scaler := t.Context(), feature.NewNormalizer()
	scaler.InputCol = "features"
	for _, indices := range [][]int32{{0, 3}, {-1, 1}, {2, 1}, {1, 1}} {
		rows, folder := []point{{linalg.Dense(1, 2, 3), 0}, {linalg.SparseUnchecked(3, indices, []float64{1, 2}), 1}}, filepath.Join(t.TempDir(), "rows")
		must(0, session.FromSlice(rows).Save(ctx, "parquet", folder, sql.SaveOptions{}))
		d := session.Read("parquet", folder, nil)
		expectErrors(t, "malformed",
			failure(classification.NewLogisticRegression().Fit(ctx, d)),
			failure(clustering.NewKMeans().Fit(ctx, d)),
			failure(stat.Summarize(ctx, d, "features", "")),
			failure(scaler.Transform(d).Distinct().Count(ctx)))
	}
}

func TestLabelsAreNeeded(t *testing.T) {
	_, session := start(t)
	d := session.FromSlice([]point{{linalg.Dense(1), 0}, {linalg.Dense(2), 1}})
	logistic, linear, tree := classification.NewLogisticRegression(), regression.NewLinearRegression(), regression.NewDecisionTreeRegressor()
	logistic.LabelCol, linear.LabelCol, tree.LabelCol = "", "", ""
	expectErrors(t, "labels cannot be empty", failure(logistic.Fit(t.Context(), d)), failure(linear.Fit(t.Context(), d)), failure(tree.Fit(t.Context(), d)))
}

func TestSimilarRowsAreJoinedByAFieldOrADottedName(t *testing.T) {
	_, session := start(t)
	d := session.FromSlice([]point{{linalg.Dense(1, 1, 0), 1}, {linalg.Dense(2, 3, 0), 10}, {linalg.Dense(0, 0, 1), 100}})
	for _, column := range []string{"struct(features) AS `row`", "features AS `row.features`"} {
		rows, hashing := d.Select(column, "label"), feature.NewMinHashLSH()
		hashing.InputCol = "row.features"
		pairs := must(hashing.Fit(t.Context(), rows)).ApproxSimilarityJoin(rows, rows, 0.5, "")
		if got := must(pairs.Select("sum(datasetA.label * datasetB.label)").Collect[float64](t.Context())); got[0] != 11*11+100*100 {
			t.Errorf("with %s the sum is %v", column, got)
		}
	}
}

func TestAStageWithinItselfIsRefused(t *testing.T) {
	folder := t.TempDir()
	must(0, os.MkdirAll(filepath.Join(folder, "stages", "0_a"), 0o700))
	must(0, os.Mkdir(filepath.Join(folder, "metadata"), 0o700))
	const metadata = `{"class":"org.apache.spark.ml.PipelineModel","uid":"p","sparkVersion":"4.0.0","paramMap":{"stageUids":["a/../.."]}}`
	must(0, os.WriteFile(filepath.Join(folder, "metadata", "part-00000"), []byte(metadata), 0o600))
	expectErrors(t, "within themselves", failure(ml.Load[ml.Stage](t.Context(), folder)))
}

func TestEventsShowNoCredentials(t *testing.T) {
	logs := t.TempDir()
	sc, session := start(t, rdd.Set("spark.eventLog.enabled", "true"), rdd.Set("spark.eventLog.dir", logs), rdd.Set("spark.eventLog.compress", "false"))
	d := session.SQL("SELECT array(string(int('hunter' || id))) AS token FROM range(2, 3)")
	words, hashes, idf := feature.NewCountVectorizer(), feature.NewHashingTF(), feature.NewIDF()
	words.InputCol, hashes.InputCol, hashes.OutputCol, idf.InputCol = "token", "token", "counts", "counts"
	expectErrors(t, "hunter2", failure(words.Fit(t.Context(), d)), failure(idf.Fit(t.Context(), hashes.Transform(d))))
	sc.Stop()
	var events string
	for _, name := range must(filepath.Glob(filepath.Join(logs, "*", "*"))) {
		events += string(must(os.ReadFile(name)))
	}
	if strings.Contains(events, "hunter2") || !strings.Contains(events, "CAST_INVALID_INPUT") {
		t.Errorf("the events are %s", events)
	}
}

// wavy returns points whose features are all different.
func wavy(rows, width int) []point {
	all := make([]point, rows)
	for i := range all {
		x := make([]float64, width)
		for j := range x {
			x[j] = math.Sin(float64(i*i + i*j*7 + j))
		}
		all[i] = point{linalg.Dense(x...), math.Floor(1.5 + 1.4*x[0]*x[1])}
	}
	return all
}

// The states of many partitions meet on executors first, where some are of no rows.
func TestManyPartitionsGiveTheModelOfOne(t *testing.T) {
	sc, session := start(t)
	ctx, points := t.Context(), wavy(30, 3)
	learn := func(partitions int) []float64 {
		d, bayes := session.FromRDD(sc.Parallelize(points, partitions)), classification.NewNaiveBayes()
		bayes.ModelType = "gaussian"
		logistic := classification.NewLogisticRegression()
		logistic.RegParam, logistic.MaxIter = 0.1, 3
		return slices.Concat(
			must(logistic.Fit(ctx, d)).CoefficientMatrix().ToRowMajor(),
			must(bayes.Fit(ctx, d)).Sigma().ToRowMajor(),
			must(regression.NewLinearRegression().Fit(ctx, d)).Coefficients().ToSlice(),
			must(regression.NewIsotonicRegression().Fit(ctx, d)).Predictions().ToSlice(),
			must(stat.Correlation(ctx, d, "features", stat.Spearman)).Values)
	}
	if one, many := learn(1), learn(50); !slices.EqualFunc(one, many, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("got %v\nwant %v", many, one)
	}
}

func TestLittleMemoryGivesTheSameForest(t *testing.T) {
	grow := func(fraction string) string {
		sc, session := start(t, rdd.Set("spark.driver.memory", "1g"), rdd.Set("spark.memory.fraction", fraction))
		defer sc.Stop()
		forest := regression.NewRandomForestRegressor()
		forest.NumTrees, forest.MaxDepth, forest.MaxBins, forest.FeatureSubsetStrategy = 8, 5, 500, "all"
		_, trees, _ := strings.Cut(must(forest.Fit(t.Context(), session.FromRDD(sc.Parallelize(wavy(600, 8), 2)))).ToDebugString(), "\n")
		return trees
	}
	if grow("0.002") != grow("0.6") {
		t.Error("the forests differ")
	}
}

func TestFactorsMustFitInMemoryButNotInOneResult(t *testing.T) {
	fit := func(rank int, mostResult string) (float64, error) {
		sc, session := start(t, rdd.Set("spark.driver.memory", "512m"), rdd.Set("spark.driver.maxResultSize", mostResult))
		defer sc.Stop()
		als, d := recommendation.NewALS(), session.SQL("SELECT id AS user, id % 7 AS item, id % 5 AS rating FROM range(3000)")
		als.Rank, als.MaxIter = rank, 1
		model, err := als.Fit(t.Context(), d)
		if err != nil {
			return 0, err
		}
		return must(model.Transform(d).Select("sum(prediction * user)").Collect[float64](t.Context()))[0], nil
	}
	if got, want := must(fit(10, "50k")), must(fit(10, "0")); got != want {
		t.Errorf("in several jobs the predictions sum to %v, and in one to %v", got, want)
	}
	expectErrors(t, "but one has 512 MiB. Raise spark.driver.memory", failure(fit(16384, "0")))
}
