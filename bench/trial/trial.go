// Package trial is what the harness and a benchmark program agree on. A program
// takes a workload's name and flags, runs it once to warm up and then some more
// times, and prints each run as a line of JSON. spark/Trial.scala is its twin.
package trial

import (
	"encoding/json"
	"io"
	"os"
	"runtime/pprof"
	"syscall"
	"time"
)

// HoldVariable, if set, keeps a finished program alive until its standard input
// ends, so that the harness can read its peak memory and that of its executors.
const HoldVariable = "ISKRA_BENCH_HOLD"

// A Trial is one run of a workload.
type Trial struct {
	Seconds float64 `json:"seconds"`
	// CPUSeconds are those of the program's own process, in user code and in the kernel. Spark does not give them.
	CPUSeconds float64 `json:"cpu"`
	Digest
}

func cpuSeconds() float64 {
	var used syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &used) // which cannot fail
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()).Seconds()
}

// Repeat times run, the warm-up included, and prints each trial. cleanUp, if not
// nil, follows each run and is not timed.
func Repeat(o Options, run func() (Digest, error), cleanUp func()) error {
	for i := range 1 + o.Repeat {
		if i == 1 && o.CPUProfile != "" {
			profile, err := os.Create(o.CPUProfile)
			if err != nil {
				return err
			}
			defer profile.Close()
			if err := pprof.StartCPUProfile(profile); err != nil {
				return err
			}
			defer pprof.StopCPUProfile()
		}
		start, spent := time.Now(), cpuSeconds()
		digest, err := run()
		if err != nil {
			return err
		}
		if err := json.NewEncoder(os.Stdout).Encode(Trial{time.Since(start).Seconds(), cpuSeconds() - spent, digest}); err != nil {
			return err
		}
		if cleanUp != nil {
			cleanUp()
		}
	}
	if os.Getenv(HoldVariable) != "" {
		io.Copy(io.Discard, os.Stdin)
	}
	return nil
}
