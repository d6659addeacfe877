package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/bench/trial"
)

type report struct {
	workloads []workload
	engines   []engine
	results   map[cell]result
	versions  []string
	scale     float64
}

type cell struct{ workload, engine string }

func (c cell) String() string { return c.workload + " on " + c.engine }

func (r *report) print(out io.Writer) {
	if r.scale != 1 {
		fmt.Fprintf(out, "**Every size is multiplied by %g. The floors are set for the full sizes.**\n\n", r.scale)
	}
	isStartup := func(w workload) bool { return w.timing == wholeProcess }
	warm := slices.DeleteFunc(slices.Clone(r.workloads), isStartup)
	startup := slices.DeleteFunc(slices.Clone(r.workloads), func(w workload) bool { return !isStartup(w) })

	r.printByEngine(out, fmt.Sprintf("Time: warm, best of %d, against local Spark", repetitions), warm, r.formatTime)
	r.printFloors(out)
	r.printByEngine(out, "Start-up", startup, r.formatTime)
	r.printByEngine(out, "Peak resident memory, summed over an engine's processes", r.workloads, r.formatMemory)

	fmt.Fprint(out, "## What is timed\n\n")
	for _, w := range r.workloads {
		fmt.Fprintf(out, "- %s: %s.\n", w.title, w.timed)
	}
	fmt.Fprint(out, "\n## Versions and hardware\n\n")
	for _, version := range r.versions {
		fmt.Fprintf(out, "- %s\n", version)
	}
	fmt.Fprintf(out, "- %s\n- Partitions: %d. Standalone workers: %d, on this machine. Cores for each: %d\n",
		describeHardware(), trial.DefaultPartitions(), workers, coresPerWorker())
}

func (r *report) printByEngine(out io.Writer, heading string, workloads []workload, format func(cell) string) {
	header := []string{"Workload"}
	for _, e := range r.engines {
		header = append(header, e.name)
	}
	var rows [][]string
	for _, w := range workloads {
		row := []string{w.title}
		for _, e := range r.engines {
			c := cell{w.name, e.name}
			row = append(row, cmp.Or(r.results[c].failure, format(c), "-"))
		}
		rows = append(rows, row)
	}
	printTable(out, heading, header, rows)
}

func (r *report) printFloors(out io.Writer) {
	var rows [][]string
	for _, w := range r.workloads {
		for _, f := range w.floors {
			measured, verdict := "-", "not measured"
			if speed, ok := r.speed(cell{w.name, f.engine}, f.peer); ok {
				measured, verdict = fmt.Sprintf("%.4gx", speed), "yes"
				if speed < f.speed {
					verdict = "**no**"
				}
			}
			rows = append(rows, []string{w.title, f.engine, f.peer, measured, fmt.Sprintf("%.4gx", f.speed), verdict})
		}
	}
	printTable(out, "Floors", []string{"Workload", "Engine", "Against", "Speed", "Floor", "Met"}, rows)
}

// speed returns how many times as fast as a peer a run was, if both succeeded.
func (r *report) speed(c cell, peer string) (speed float64, ok bool) {
	own, peers := r.results[c].seconds, r.results[cell{c.workload, peer}].seconds
	return peers / own, own > 0 && peers > 0
}

func (r *report) formatTime(c cell) string {
	got, ran := r.results[c]
	speed, compared := r.speed(c, baseline)
	switch {
	case !ran:
		return ""
	case !compared || c.engine == baseline:
		return formatSeconds(got.seconds)
	case speed < 1:
		return fmt.Sprintf("%s (**%.2fx slower**)", formatSeconds(got.seconds), 1/speed)
	}
	return fmt.Sprintf("%s (%.2fx faster)", formatSeconds(got.seconds), speed)
}

func (r *report) formatMemory(c cell) string {
	if bytes := r.results[c].peakBytes; bytes > 0 {
		return fmt.Sprintf("%d MB", bytes>>20)
	}
	return ""
}

func formatSeconds(seconds float64) string {
	switch {
	case seconds >= 0.9995:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds >= 0.9995e-3:
		return fmt.Sprintf("%.3g ms", seconds*1e3)
	}
	return fmt.Sprintf("%.3g µs", seconds*1e6)
}

func printTable(out io.Writer, heading string, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(out, "## %s\n\n| %s |\n|%s\n", heading, strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		fmt.Fprintf(out, "| %s |\n", strings.Join(row, " | "))
	}
	fmt.Fprintln(out)
}
