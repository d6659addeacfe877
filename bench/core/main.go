// Core runs one RDD workload on Iskra. spark/Core.scala is the same on Spark.
//
//	iskra submit bench/core sort -size 10000000 -cpuprofile sort.prof
package main

import (
	"context"

	"github.com/iskra-engine/iskra/bench/trial"
	"github.com/iskra-engine/iskra/rdd"
)

var workloads = map[string]func(context.Context, *rdd.Context, trial.Options) error{
	"tasks":     emptyTasks,
	"job":       oneTaskJobs,
	"wordcount": wordCount,
	"sort":      sortByKey,
	"pagerank":  pageRank,
	"logistic":  logisticRegression,
}

func main() {
	workload, options := trial.Parse(workloads)
	rdd.Main(func(sc *rdd.Context) error { return workload(context.Background(), sc, options) })
}
