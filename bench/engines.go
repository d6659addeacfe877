package main

import (
	"context"
	"path/filepath"
)

// An engine is one column of the report.
type engine struct {
	name string
	only []string // the workloads that it has, if not all
	// build compiles its benchmark program, and returns the versions to report.
	build func(*harness, context.Context) (string, error)
	// deploy starts whatever the program needs, and sets the command that runs it.
	deploy func(*harness, context.Context, *deployment) error
}

func (e engine) String() string { return e.name }

// baseline is the engine that the others' speeds are multiples of.
const baseline = "spark"

var engines = []engine{
	{name: "iskra", build: (*harness).buildIskra, deploy: (*harness).deployIskra},
	{name: "iskra-standalone", build: (*harness).buildIskra, deploy: (*harness).deployIskraStandalone},
	{name: "spark", build: (*harness).buildSpark, deploy: (*harness).deploySpark},
	{name: "spark-standalone", build: (*harness).buildSpark, deploy: (*harness).deploySparkStandalone},
	{name: "plain", build: (*harness).buildPlain, deploy: (*harness).deployPlain, only: []string{"wordcount", "logistic"}},
}

func (h *harness) buildPlain(ctx context.Context) (string, error) {
	if _, err := output(ctx, "go", "build", "-o", filepath.Join(h.work, "plain"), "./plain"); err != nil {
		return "", err
	}
	version, err := output(ctx, "go", "env", "GOVERSION")
	return "Plain: " + version, err
}

func (h *harness) deployPlain(_ context.Context, d *deployment) error {
	d.command = []string{filepath.Join(h.work, "plain")}
	return nil
}
