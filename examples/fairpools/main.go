// Fairpools runs a job in each of several FAIR pools at once, and prints how many
// cores each pool had while all of them had work waiting.
//
//	iskra submit --master 'local[6]' \
//		--conf spark.scheduler.allocation.file=examples/fairpools/fairscheduler.xml \
//		examples/fairpools production research
//
// Those two get four cores and two, by their weights. With batch and dashboard,
// dashboard keeps its minShare of two against a weight of 1000.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/rdd"
)

const (
	tasksPerCore = 30
	taskTime     = 25 * time.Millisecond
)

type interval struct{ start, end time.Time }

func main() {
	rdd.Main(func(sc *rdd.Context) error {
		pools := os.Args[1:]
		if len(pools) < 2 {
			return errors.New("usage: fairpools POOL POOL [POOL ...]")
		}
		tasks := tasksPerCore * sc.DefaultParallelism()
		work := sc.Range(0, int64(tasks), 1, tasks).Map(func(int64) interval {
			start := time.Now()
			time.Sleep(taskTime)
			return interval{start, time.Now()}
		})

		ran, errs := make([][]interval, len(pools)), make([]error, len(pools))
		var jobs sync.WaitGroup
		for i, pool := range pools {
			jobs.Go(func() { ran[i], errs[i] = work.Collect(rdd.WithPool(context.Background(), pool)) })
		}
		jobs.Wait()
		if err := errors.Join(errs...); err != nil {
			return err
		}

		window := contended(ran)
		if window.seconds() == 0 {
			return errors.New("the pools never ran side by side; give the application more cores")
		}
		for i, pool := range pools {
			fmt.Printf("%s: %.1f cores\n", pool, meanRunning(ran[i], window))
		}
		return nil
	}, rdd.Set("spark.scheduler.mode", "FAIR"))
}

// contended returns the time from when every job had started a task until one
// had started its last. Tasks start in the order of their partitions.
func contended(ran [][]interval) interval {
	window := interval{ran[0][0].start, ran[0][len(ran[0])-1].start}
	for _, tasks := range ran {
		window = window.overlap(interval{tasks[0].start, tasks[len(tasks)-1].start})
	}
	return window
}

func (a interval) overlap(b interval) interval {
	if b.start.After(a.start) {
		a.start = b.start
	}
	if b.end.Before(a.end) {
		a.end = b.end
	}
	return a
}

func (a interval) seconds() float64 { return max(a.end.Sub(a.start).Seconds(), 0) }

func meanRunning(tasks []interval, window interval) (mean float64) {
	for _, task := range tasks {
		mean += task.overlap(window).seconds() / window.seconds()
	}
	return mean
}
