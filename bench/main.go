// Bench runs the same workloads on Iskra and its peers, checks that the answers
// agree, and prints the times as Markdown. Run it in its own folder, or with
// `make bench`. Start reading at workloads.go and engines.go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A harness holds what all runs share. Its paths are absolute.
type harness struct {
	iskra    string // the iskra command
	sparkEnv string // a virtualenv with pyspark
	work     string // inputs, programs and logs, kept between runs
	scale    float64
	growth   bool

	workloads []workload // that were chosen
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var h harness
	flag.StringVar(&h.iskra, "iskra", "../bin/iskra", "the iskra `command`")
	flag.StringVar(&h.sparkEnv, "spark", "", "a `virtualenv` with pyspark")
	flag.StringVar(&h.work, "work", "../.cache/bench", "a `folder` for inputs, programs and logs")
	flag.Float64Var(&h.scale, "scale", 1, "multiplies the size of every workload")
	flag.BoolVar(&h.growth, "growth", false, "in place of comparing engines, compare local Iskra with itself at ten times the scale")
	only := flag.String("only", names(workloads), "the `workloads` to run")
	on := flag.String("engines", "iskra,iskra-standalone,spark,plain", "the `engines` to run them on, of "+names(engines))
	if flag.Parse(); flag.NArg() > 0 || !(h.scale > 0) {
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	if err := h.run(ctx, *only, *on); ctx.Err() != nil {
		log.Fatal("interrupted")
	} else if err != nil {
		log.Fatal(err)
	}
}

func (h *harness) run(ctx context.Context, workloadNames, engineNames string) (err error) {
	r := report{scale: h.scale, results: map[cell]result{}}
	if r.workloads, err = choose(workloads, workloadNames); err != nil {
		return err
	}
	if h.workloads = r.workloads; h.growth {
		engineNames = "iskra"
	}
	if r.engines, err = choose(engines, engineNames); err != nil {
		return err
	}
	for _, path := range []*string{&h.iskra, &h.sparkEnv, &h.work} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Join(h.work, "logs"), 0o755); err != nil {
		return err
	}
	for _, e := range r.engines {
		log.Printf("building for %s", e)
		version, err := e.build(h, ctx)
		if err != nil {
			return err
		}
		if !slices.Contains(r.versions, version) {
			r.versions = append(r.versions, version)
		}
	}

	if h.growth {
		return h.reportGrowth(ctx, r.engines[0], os.Stdout)
	}
	// One failure should not cost the other measurements.
	var failures []error
	for _, w := range r.workloads {
		failures = append(failures, h.compare(ctx, w, &r))
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	r.print(os.Stdout)
	return errors.Join(failures...)
}

// choose returns the rows of a table that a list names, in the table's order.
func choose[T fmt.Stringer](table []T, list string) ([]T, error) {
	wanted := strings.Split(list, ",")
	for _, name := range wanted {
		if !slices.ContainsFunc(table, func(row T) bool { return row.String() == name }) {
			return nil, fmt.Errorf("%q is not one of %s", name, names(table))
		}
	}
	return slices.DeleteFunc(slices.Clone(table), func(row T) bool { return !slices.Contains(wanted, row.String()) }), nil
}

func names[T fmt.Stringer](table []T) string {
	var all []string
	for _, row := range table {
		all = append(all, row.String())
	}
	return strings.Join(all, ",")
}
