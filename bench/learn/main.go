// Learn runs one ML workload on Iskra. spark/Learning.scala is the same on Spark.
// It is apart from core so that the start-up of that is not that of SQL.
//
//	iskra submit bench/learn ml-kmeans -size 2000000
package main

import (
	"context"

	"github.com/iskra-engine/iskra/bench/data"
	"github.com/iskra-engine/iskra/bench/trial"
	"github.com/iskra-engine/iskra/ml/classification"
	"github.com/iskra-engine/iskra/ml/clustering"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/sql"
)

type workload struct {
	point func(i int64) data.Point
	fit   func(context.Context, sql.DataFrame) (trial.Digest, error)
}

var workloads = map[string]workload{
	"ml-logistic": {data.MakeWalk, fitLogistic},
	"ml-kmeans":   {data.MakeBlob, fitKMeans},
}

type row struct {
	Features linalg.Vector
	Label    float64
}

func main() {
	w, o := trial.Parse(workloads)
	rdd.Main(func(sc *rdd.Context) error {
		ctx, point := context.Background(), w.point
		session, err := sql.NewSession(sc)
		if err != nil {
			return err
		}
		rows, err := session.FromRDD(sc.Range(0, o.Size, 1, o.Partitions).Map(func(i int64) row {
			p := point(i)
			return row{linalg.Dense(p.Features...), p.Label}
		})).Cache(ctx)
		if err != nil {
			return err
		}
		return trial.Repeat(o, func() (trial.Digest, error) { return w.fit(ctx, rows) }, nil)
	})
}

func fitLogistic(ctx context.Context, rows sql.DataFrame) (trial.Digest, error) {
	e := classification.NewLogisticRegression()
	e.MaxIter = 20
	model, err := e.Fit(ctx, rows)
	if err != nil {
		return trial.Digest{}, err
	}
	s, err := model.Summary()
	return trial.Digest{Exact: []int64{int64(s.TotalIterations())}, Approximate: s.ObjectiveHistory()}, err
}

func fitKMeans(ctx context.Context, rows sql.DataFrame) (trial.Digest, error) {
	e := clustering.NewKMeans()
	e.K, e.MaxIter, e.Tol, e.Seed = data.Blobs, data.Rounds, 0, 1
	model, err := e.Fit(ctx, rows)
	if err != nil {
		return trial.Digest{}, err
	}
	s, err := model.Summary()
	return trial.Digest{Exact: []int64{int64(s.NumIter())}, Rough: []float64{s.TrainingCost()}}, err
}
