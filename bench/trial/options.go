package trial

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// Options are a benchmark program's flags.
type Options struct {
	Size       int64
	Input      string
	Partitions int
	Repeat     int
	CPUProfile string
}

// DefaultPartitions gives each core two tasks, as Spark's tuning guide advises.
func DefaultPartitions() int { return 2 * runtime.NumCPU() }

// Parse reads the command line, WORKLOAD [FLAGS], and exits if it is wrong.
func Parse[W any](workloads map[string]W) (W, Options) {
	var o Options
	flag.Int64Var(&o.Size, "size", 0, "how many tasks, jobs, pairs, edges or points")
	flag.StringVar(&o.Input, "input", "", "the `file` whose words to count")
	flag.IntVar(&o.Partitions, "partitions", DefaultPartitions(), "how many partitions to make and to shuffle into")
	flag.IntVar(&o.Repeat, "repeat", 3, "how many runs follow the warm-up")
	flag.StringVar(&o.CPUProfile, "cpuprofile", "", "profile this process after the warm-up, into a `file`")

	if len(os.Args) > 1 {
		if workload, ok := workloads[os.Args[1]]; ok {
			flag.CommandLine.Parse(os.Args[2:])
			if flag.NArg() == 0 && o.Partitions > 0 && (o.Size > 0 || o.Input != "") {
				return workload, o
			}
		}
	}
	fmt.Fprintf(os.Stderr, "arguments: {%s} {-size N|-input FILE} [FLAGS]\n", strings.Join(slices.Sorted(maps.Keys(workloads)), "|"))
	flag.PrintDefaults()
	os.Exit(2)
	panic("unreachable")
}
