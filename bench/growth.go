package main

import (
	"context"
	"fmt"
	"io"
	"math"
)

// reportGrowth runs each workload at two sizes. It gives the time of processors, which other work on the machine changes less than the clock's.
func (h *harness) reportGrowth(ctx context.Context, e engine, out io.Writer) error {
	var rows [][]string
	for _, w := range h.workloads {
		if w.timing != bestTrial {
			continue
		}
		var seconds, bytes [2]float64
		for i, factor := range []float64{1, 10} {
			scaled := *h
			scaled.scale *= factor
			args, err := scaled.arguments(w)
			if err != nil {
				return err
			}
			r, err := scaled.measure(ctx, w, e, args)
			if err != nil {
				return err
			}
			seconds[i], bytes[i] = math.Inf(1), float64(r.peakBytes)
			for _, t := range r.trials {
				seconds[i] = min(seconds[i], t.CPUSeconds)
			}
		}
		rows = append(rows, []string{
			w.name, fmt.Sprint(h.scaledSize(w)), formatSeconds(seconds[0]), fmt.Sprintf("%s (%.1fx)", formatSeconds(seconds[1]), seconds[1]/seconds[0]),
			fmt.Sprintf("%.0f MB", bytes[0]/(1<<20)), fmt.Sprintf("%.0f MB (%.1fx)", bytes[1]/(1<<20), bytes[1]/bytes[0]),
		})
	}
	printTable(out, "Growth", []string{"Workload", "Size", "CPU time", "At ten times the size", "Peak memory", "At ten times the size"}, rows)
	return nil
}
