package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/bench/trial"
)

// repetitions is how many trials follow the warm-up.
const repetitions = 3

// A result is what one engine did on one workload.
type result struct {
	trials    []trial.Trial // the warm-up first
	seconds   float64
	peakBytes int64
	failure   string // shown in place of the figures
}

// compare runs a workload on each engine in turn, and checks every answer.
func (h *harness) compare(ctx context.Context, w workload, r *report) error {
	args, err := h.arguments(w)
	if err != nil {
		return err
	}
	var failures []error
	var answered []cell
	for _, e := range r.engines {
		if ctx.Err() != nil || e.only != nil && !slices.Contains(e.only, w.name) {
			continue
		}
		here := cell{w.name, e.name}
		got, err := h.measure(ctx, w, e, args)
		if err != nil {
			log.Printf("%s failed", here)
			failures = append(failures, fmt.Errorf("%s: %w", here, err))
			got.failure = "failed"
		} else {
			answered = append(answered, here)
		}
		r.results[here] = got
	}
	return errors.Join(append(failures, checkAnswers(r.results, answered))...)
}

// checkAnswers voids all the results if any two trials disagree, since it cannot
// know which is right.
func checkAnswers(results map[cell]result, cells []cell) error {
	for _, c := range cells {
		want := results[cells[0]].trials[0].Digest
		for i, t := range results[c].trials {
			if !t.Matches(want) {
				for _, c := range cells {
					results[c] = result{failure: "answers differ"}
				}
				return fmt.Errorf("%s answered %v in trial %d, but %s first answered %v", c, t.Digest, i, cells[0].engine, want)
			}
		}
	}
	return nil
}

func (h *harness) scaledSize(w workload) int64 { return max(1, int64(float64(w.size)*h.scale)) }

// arguments returns a workload's command line, which is the same for every engine.
func (h *harness) arguments(w workload) (args []string, err error) {
	name, source, value, repeat := w.name, "-size", fmt.Sprint(h.scaledSize(w)), repetitions
	if w.timing == wholeProcess {
		name, repeat = "job", 0
	}
	if w.input != nil {
		source = "-input"
		value, err = w.input(h.work, h.scaledSize(w))
	}
	return []string{name, source, value, "-partitions", fmt.Sprint(trial.DefaultPartitions()), "-repeat", fmt.Sprint(repeat)}, err
}

func (h *harness) measure(ctx context.Context, w workload, e engine, args []string) (r result, err error) {
	d, err := newDeployment(h.work, w.name+"-"+e.name)
	if err != nil {
		return r, err
	}
	defer d.close()
	d.workload = w
	if err := e.deploy(h, ctx, d); err != nil {
		return r, err
	}
	log.Printf("%s: %s", cell{w.name, e.name}, strings.Join(slices.Concat(d.command, args), " "))

	trials := 1 + repetitions
	if w.timing == wholeProcess {
		trials = 1
	}
	if r, err = d.runTrials(ctx, args, trials); err != nil {
		return r, err
	}
	switch w.timing {
	case bestTrial:
		r.seconds = math.Inf(1)
		for _, t := range r.trials[1:] {
			r.seconds = min(r.seconds, t.Seconds)
		}
	case meanPerJob:
		for _, t := range r.trials[1:] {
			r.seconds += t.Seconds / float64(repetitions*h.scaledSize(w))
		}
	case wholeProcess:
		r.seconds, err = d.timeWholeProcess(ctx, args)
	}
	return r, err
}

// runTrials runs the program, and holds it after its last trial to read its memory.
func (d *deployment) runTrials(ctx context.Context, args []string, trials int) (r result, err error) {
	logFile, err := os.Create(d.logPrefix + ".log")
	if err != nil {
		return r, err
	}
	defer logFile.Close()
	// Not StdoutPipe, which would be closed under the reader when the process exits.
	stdout, programEnd, err := os.Pipe()
	if err != nil {
		return r, err
	}
	defer stdout.Close()

	p := newProcess(ctx, slices.Concat(d.command, args)...)
	p.Env, p.Stdout, p.Stderr = append(slices.Clip(d.env), trial.HoldVariable+"=1"), programEnd, logFile
	hold, err := p.StdinPipe()
	if err == nil {
		err = p.start()
	}
	programEnd.Close()
	if err != nil {
		return r, err
	}

	for lines := bufio.NewScanner(stdout); len(r.trials) < trials && lines.Scan(); {
		var t trial.Trial
		if json.Unmarshal(lines.Bytes(), &t) != nil {
			log.Printf("  %s", lines.Bytes()) // The JVM warns on stdout.
			continue
		}
		log.Printf("  %s, answer %d %.6g", formatSeconds(t.Seconds), t.Exact, t.Approximate[:min(2, len(t.Approximate))])
		r.trials = append(r.trials, t)
	}
	r.peakBytes = peakMemory(append(slices.Clip(d.daemons), p))
	hold.Close()
	if err := p.wait(); err != nil || len(r.trials) < trials {
		return r, fmt.Errorf("%v after %d of %d trials; see %s", p.ProcessState, len(r.trials), trials, logFile.Name())
	}
	return r, nil
}

func (d *deployment) timeWholeProcess(ctx context.Context, args []string) (seconds float64, err error) {
	seconds = math.Inf(1)
	for range repetitions {
		p := newProcess(ctx, slices.Concat(d.command, args)...)
		p.Env = d.env
		start := time.Now()
		if err := p.start(); err != nil {
			return 0, err
		}
		if err := p.wait(); err != nil {
			return 0, err
		}
		took := time.Since(start).Seconds()
		log.Printf("  %s for the whole process", formatSeconds(took))
		seconds = min(seconds, took)
	}
	return seconds, nil
}
