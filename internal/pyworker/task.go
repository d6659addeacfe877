package pyworker

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/mem"
)

// taskHeader is what a TaskContext is made from.
type taskHeader struct {
	ID         job.TaskID        `json:"id"`
	Stage      job.StageID       `json:"stage"`
	Partition  int               `json:"partition"`
	Partitions int               `json:"partitions"`
	Attempt    int               `json:"attempt"`
	CPUs       int               `json:"cpus"`
	Properties map[string]string `json:"properties"`
	Addresses  []string          `json:"addresses"` // by partition, in a barrier stage
}

// describeTask returns nil for an errand of the driver's.
func describeTask(e job.Errand, c *Call) (h *taskHeader, err error) {
	t, ok := e.(job.Task)
	if !ok {
		return nil, nil
	}
	l := t.Launch()
	h = &taskHeader{ID: l.Task, Stage: t.Set().Stage, Partition: l.Partition, Partitions: t.Set().Partitions, Attempt: l.Attempt, CPUs: max(c.CPUs, 1), Properties: c.Properties}
	if t.Set().Barrier {
		h.Addresses, err = addresses(t)
	}
	return h, err
}

// addresses returns the hosts of a barrier stage's tasks. One task alone may ask
// Python for them, so all exchange them beforehand, once.
func addresses(t job.Task) (_ []string, err error) {
	launch, _, _ := cluster.Launched() // an executor has read it already
	if launch == nil {
		return slices.Repeat([]string{"localhost"}, t.Set().Partitions), nil
	}
	type key job.TaskID
	known := t.StageValue(key(t.Launch().Task), func(*mem.Reservation) any { return new([]string) }).(*[]string)
	if *known == nil {
		*known, err = gather(t, launch.Host)
	}
	return *known, err
}

func gather(t job.Task, message string) (all []string, _ error) {
	messages, err := t.AllGather([]byte(message))
	for _, m := range messages {
		all = append(all, string(m))
	}
	return all, err
}
