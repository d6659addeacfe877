package regression_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/iskra-engine/iskra/internal/ml/mltest"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/ml/regression"
	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/sql"
)

type observation struct {
	Features      linalg.Vector
	Label, Weight float64
}

func ExampleLinearRegression() {
	sc, err := rdd.New(rdd.Master("local[2]"))
	if err != nil {
		log.Fatal(err)
	}
	defer sc.Stop()
	session, err := sql.NewSession(sc)
	if err != nil {
		log.Fatal(err)
	}
	type House struct {
		Features linalg.Vector
		Label    float64
	}
	ctx := context.Background()
	houses := session.FromSlice([]House{{linalg.Dense(1), 3}, {linalg.Dense(2), 6}, {linalg.Dense(3), 7}, {linalg.Dense(4), 10}})
	model, err := regression.NewLinearRegression().Fit(ctx, houses)
	if err != nil {
		log.Fatal(err)
	}
	r2, err := model.Evaluate(houses).R2(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f + %.1f x explains %.3f\n", model.Intercept(), model.Coefficients().At(0), r2)
	// Output: 1.0 + 2.2 x explains 0.968
}

// observed has a feature like a timestamp, and a copy of another if it is to be singular.
func observed(rows int, singular bool) []observation {
	random, all := rand.New(rand.NewPCG(1, 2)), make([]observation, rows)
	for i := range all {
		x := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		if singular {
			x[2] = x[1]
		}
		label := 2*x[0] - x[1] + 0.5*x[2] + random.NormFloat64()
		x[0] += 1e9
		all[i] = observation{linalg.Dense(x...), label, float64(random.IntN(3))}
	}
	return all
}

func TestResidualsAreOrthogonalToFeatures(t *testing.T) {
	s := mltest.Session(t)
	for _, singular := range []bool{false, true} {
		for _, solver := range []string{"normal", "l-bfgs"} {
			rows, e := observed(5000, singular), regression.NewLinearRegression()
			e.Solver, e.WeightCol = solver, "weight"
			m, err := e.Fit(t.Context(), s.FromSlice(rows))
			if err != nil {
				t.Fatal(err)
			}
			products := make([]float64, 3)
			for _, row := range rows {
				prediction, _ := m.Predict(row.Features)
				x := row.Features.ToSlice()
				x[0] -= 1e9
				floats.AddScaled(products, row.Weight*(row.Label-prediction)/float64(len(rows)), x)
			}
			if !(floats.Norm(products, 2) < 1e-5) {
				t.Errorf("%s, singular %v: the products are %v", solver, singular, products)
			}
			summary, _ := m.Summary()
			if _, err := summary.PValues(t.Context()); (err == nil) != (solver == "normal" && !singular) {
				t.Errorf("%s, singular %v: asked for p-values, got %v", solver, singular, err)
			}
		}
	}
}

func TestHuberIgnoresOutliersAtAnyScale(t *testing.T) {
	s := mltest.Session(t)
	for _, scale := range []float64{1e-6, 1, 1e9} {
		rows, e := observed(3000, false), regression.NewLinearRegression()
		for i := range rows {
			if rows[i].Label *= scale; i%50 == 0 {
				rows[i].Label += 1e4 * scale
			}
		}
		e.Loss = "huber"
		m, err := e.Fit(t.Context(), s.FromSlice(rows))
		if err != nil {
			t.Fatal(err)
		}
		if got := floats.ScaleTo(make([]float64, 3), 1/scale, m.Coefficients().ToSlice()); !floats.EqualApprox(got, []float64{2, -1, 0.5}, 0.08) {
			t.Errorf("at the scale %v the coefficients are %v", scale, got)
		}
	}
}

// At the best fit, each level is the mean of its labels, and no first part of one has a lower mean.
func TestIsotonicFitIsOptimal(t *testing.T) {
	const rows, width = 200_000, 1000.0
	d := mltest.Session(t).SQL("SELECT floor(id / 1.5) / ? AS features, id / ? + 50 * sin(id) AS label FROM range(0, ?, 1, 3)", width, width, rows)
	points, err := d.OrderBy("features").Collect[struct{ Features, Label float64 }](t.Context())
	if err != nil {
		t.Fatal(err)
	}
	m, err := regression.NewIsotonicRegression().Fit(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	excess := 0.0
	for i, p := range points {
		level, next := m.Predict(p.Features), math.Inf(1)
		if excess += p.Label - level; i+1 < rows && points[i+1].Features == p.Features {
			continue
		} else if i+1 < rows {
			next = m.Predict(points[i+1].Features)
		}
		if next < level || excess < -1e-5 || next > level && excess > 1e-5 {
			t.Fatalf("at %v the level is %v, the next is %v, and the labels exceed them by %v", p.Features, level, next, excess)
		}
	}
}
