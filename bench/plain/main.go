// Plain runs a workload as a Go program with no engine, to show what one costs.
//
//	go run ./plain logistic -size 2000000
package main

import (
	"log"

	"github.com/iskra-engine/iskra/bench/trial"
)

var workloads = map[string]func(trial.Options) error{
	"wordcount": wordCount,
	"logistic":  logisticRegression,
}

func main() {
	workload, options := trial.Parse(workloads)
	if err := workload(options); err != nil {
		log.Fatal(err)
	}
}
