package evaluation_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/iskra-engine/iskra/internal/ml/mltest"
	"github.com/iskra-engine/iskra/ml/evaluation"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/sql"
)

type scored struct{ RawPrediction, Label, Weight float64 }

// naiveAreas sorts all the rows in one place.
func naiveAreas(rows []scored, bins int) (roc, pr float64) {
	rows = slices.SortedFunc(slices.Values(rows), func(a, b scored) int { return cmp.Compare(b.RawPrediction, a.RawPrediction) })
	var above [][2]float64
	var total [2]float64
	for i, r := range rows {
		if total[int(r.Label)] += r.Weight; i == len(rows)-1 || rows[i+1].RawPrediction != r.RawPrediction {
			above = append(above, total)
		}
	}
	every := 1
	if bins > 0 {
		every = max(len(above)/bins, 1)
	}
	var fpr, recall, precision float64
	for bin := range slices.Chunk(above, every) {
		at := bin[len(bin)-1]
		x, y, p := at[0]/total[0], at[1]/total[1], at[1]/(at[0]+at[1])
		if fpr+recall == 0 {
			precision = p
		}
		roc, pr = roc+(x-fpr)*(y+recall)/2, pr+(y-recall)*(p+precision)/2
		fpr, recall, precision = x, y, p
	}
	return roc, pr
}

func TestAreasAreTheSameHoweverScoresAreDivided(t *testing.T) {
	session, random := mltest.Session(t), rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		rows, bins int
		grain      float64
	}{{300_000, 0, 1e9}, {300_000, 37, 1e5}, {5000, 1000, 10}} {
		rows := make([]scored, c.rows)
		for i := range rows {
			label := float64(random.IntN(2))
			rows[i] = scored{math.Floor((label+random.NormFloat64())*c.grain) + 0.5, label, 0.5 + random.Float64()}
		}
		roc, pr := naiveAreas(rows, c.bins)
		for metric, want := range map[string]float64{"areaUnderROC": roc, "areaUnderPR": pr} {
			e := evaluation.NewBinaryClassificationEvaluator()
			e.MetricName, e.NumBins, e.WeightCol = metric, c.bins, "weight"
			if got, err := e.Evaluate(t.Context(), session.FromSlice(rows)); err != nil || !(math.Abs(got-want) < 1e-9) {
				t.Errorf("%s of %+v is %v, %v; want %v", metric, c, got, err, want)
			}
		}
	}
}

func TestSilhouetteIsThatOfAllPairs(t *testing.T) {
	type point struct {
		Features   linalg.Vector
		Prediction int
	}
	random, points := rand.New(rand.NewPCG(3, 4)), make([]point, 60)
	for i := range points {
		points[i] = point{linalg.Dense(random.NormFloat64()+float64(i%3), random.NormFloat64()), i % 3}
	}
	want := 0.0
	for _, p := range points {
		sums := make([]float64, 3)
		for _, other := range points {
			sums[other.Prediction] += math.Pow(floats.Distance(p.Features.Values(), other.Features.Values(), 2), 2)
		}
		own := sums[p.Prediction] / 19
		next := slices.Min(slices.Delete(sums, p.Prediction, p.Prediction+1)) / 20
		want += (next - own) / max(next, own) / 60
	}
	got, err := evaluation.NewClusteringEvaluator().Evaluate(t.Context(), mltest.Session(t).FromSlice(points))
	if err != nil || !(math.Abs(got-want) < 1e-12) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func ExampleRegressionEvaluator() {
	sc, err := rdd.New(rdd.Master("local[2]"))
	if err != nil {
		log.Fatal(err)
	}
	defer sc.Stop()
	session, err := sql.NewSession(sc)
	if err != nil {
		log.Fatal(err)
	}
	predictions := session.FromSlice([]struct{ Label, Prediction float64 }{{1, 2}, {5, 3}})
	evaluator := evaluation.NewRegressionEvaluator()
	evaluator.MetricName = "mae"
	fmt.Println(evaluator.Evaluate(context.Background(), predictions))
	// Output: 1.5 <nil>
}
