package sched

import (
	"fmt"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/job"
)

// A rig runs jobs whose tasks all succeed, oldest first.
type rig struct {
	*Scheduler
	clock    time.Time
	runTime  time.Duration
	running  []job.TaskID
	launches int
	lastJob  job.ID
	ended    []JobEnded
}

func newRig(config Config, executors, cores int) *rig {
	r := &rig{Scheduler: New(config), clock: time.Unix(0, 0), runTime: 10 * time.Millisecond}
	for i := range executors {
		r.send(ExecutorAdded{ID: job.ExecutorID(i + 1), Host: hostName(i), Cores: cores, Remote: true})
	}
	return r
}

func hostName(i int) string { return fmt.Sprint("host", i) }

func (r *rig) send(e Event) {
	for _, action := range r.Handle(r.clock, e) {
		switch action := action.(type) {
		case Launch:
			r.running = append(r.running, action.Launch.Task)
			r.launches++
		case JobEnded:
			r.ended = append(r.ended, action)
		}
	}
	r.Deadline()
}

func (r *rig) submit(spec *job.Job) {
	r.lastJob++
	r.send(JobSubmitted{ID: r.lastJob, Job: spec})
}

func (r *rig) finishOne() {
	task := r.running[0]
	r.running = r.running[1:]
	r.send(TaskEnded{job.Report{Task: task, Metrics: job.Metrics{RunTime: r.runTime}}})
}

func (r *rig) drain(t testing.TB) {
	for len(r.running) > 0 {
		r.finishOne()
	}
	if len(r.jobs) > 0 {
		t.Fatalf("%d jobs hang", len(r.jobs))
	}
	for _, ended := range r.ended {
		if ended.Err != nil {
			t.Fatal(ended.Err)
		}
	}
	r.ended = r.ended[:0]
}

func wholeJob(final *job.Node) *job.Job {
	spec := &job.Job{Name: final.Name, Final: final, Partitions: make([]int, final.Partitions)}
	for p := range spec.Partitions {
		spec.Partitions[p] = p
	}
	return spec
}

func (r *rig) reportPerTask(b *testing.B) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(r.launches), "ns/task")
}

func BenchmarkTasks(b *testing.B) {
	shapes := []struct {
		name   string
		hostOf func(partition, executors int) int
	}{
		{"anywhere", nil},
		{"local", func(partition, executors int) int { return partition % executors }},
		{"skewed", func(int, int) int { return 0 }}, // the rest idle, as the clock stands still
	}
	for _, shape := range shapes {
		for _, executors := range []int{10, 100, 1000} {
			for _, tasks := range []int{10_000, 100_000, 1_000_000} {
				b.Run(fmt.Sprintf("%s/executors=%d/tasks=%d", shape.name, executors, tasks), func(b *testing.B) {
					source := &job.Node{Partitions: tasks}
					for p := 0; shape.hostOf != nil && p < tasks; p++ {
						source.Hosts = append(source.Hosts, []string{hostName(shape.hostOf(p, executors))})
					}
					spec, r := wholeJob(source), newRig(DefaultConfig(), executors, 4)
					for b.Loop() {
						r.submit(spec)
						r.drain(b)
					}
					r.reportPerTask(b)
				})
			}
		}
	}
}

func BenchmarkFairJobs(b *testing.B) {
	config := DefaultConfig()
	config.Fair = true
	r := newRig(config, 100, 4)
	for b.Loop() {
		for i := range 1000 {
			spec := wholeJob(&job.Node{Partitions: 100})
			spec.Pool = fmt.Sprint("pool", i%20)
			r.submit(spec)
		}
		r.drain(b)
	}
	r.reportPerTask(b)
}

func BenchmarkOneTaskJob(b *testing.B) {
	source := &job.Node{Partitions: 1}
	spec := wholeJob(&job.Node{Partitions: 1, Narrow: []job.Narrow{{Parent: source}}})
	r := newRig(DefaultConfig(), 1000, 4)
	b.ReportAllocs()
	for b.Loop() {
		r.submit(spec)
		r.drain(b)
	}
}
