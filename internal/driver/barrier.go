package driver

import (
	"github.com/iskra-engine/iskra/internal/executor"
	"github.com/iskra-engine/iskra/internal/job"
)

// A barrier gathers the tasks of one attempt at a barrier stage, round by round.
type barrier struct {
	waiting []arrival
	broken  bool // a task has finished, so no round can be complete
}

type arrival struct {
	from job.ExecutorID
	executor.Gather
}

func (b *barrier) arrive(d *Driver, a arrival, tasks int) {
	b.waiting = append(b.waiting, a)
	if b.broken {
		b.release(d, nil)
	} else if len(b.waiting) == tasks {
		messages := make([][]byte, tasks)
		for _, a := range b.waiting {
			messages[a.Launch.Partition] = a.Message
		}
		b.release(d, messages)
	}
}

func (b *barrier) leave(d *Driver) {
	b.broken = true
	b.release(d, nil)
}

func (b *barrier) release(d *Driver, messages [][]byte) {
	for _, a := range b.waiting {
		d.sendTo(a.from, executor.Answer{Task: a.Launch.Task, Granted: messages != nil, Messages: messages})
	}
	b.waiting = nil
}
