package sched

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/job"
)

// A transcript puts actions into words for the scripts. "a.1" is the second
// attempt at the stage that ends in node a, and "a[0]" is a partition.
type transcript struct {
	out    strings.Builder
	names  []string // of nodes, by identifier less one
	stages map[int64]event.StageStarted
	setOf  map[job.TaskID]*job.TaskSet
	shown  map[*job.TaskSet]bool
	asked  map[[2]job.ExecutorID][]job.Stored // by the latest hand-over between two executors
	launch Launch                             // the latest
}

func newTranscript() transcript {
	return transcript{
		stages: map[int64]event.StageStarted{}, setOf: map[job.TaskID]*job.TaskSet{}, shown: map[*job.TaskSet]bool{},
		asked: map[[2]job.ExecutorID][]job.Stored{},
	}
}

func (tr *transcript) idOf(name string) int { return slices.Index(tr.names, name) + 1 }

func (tr *transcript) printf(format string, args ...any) { fmt.Fprintf(&tr.out, format+"\n", args...) }

func (tr *transcript) describe(action Action) {
	switch a := action.(type) {
	case Launch:
		tr.launch, tr.setOf[a.Launch.Task] = a, a.Set
		if !tr.shown[a.Set] {
			tr.shown[a.Set] = true
			tr.describeSnapshot(a.Set)
		}
	case KillTask:
		tr.printf("kill t%d", a.Task)
	case KillExecutor:
		tr.printf("kill e%d: %s", a.Executor, a.Reason)
	case HandOver:
		tr.asked[[2]job.ExecutorID{a.From, a.To}] = a.Blocks
		var blocks []string
		for _, b := range a.Blocks {
			if b.Shuffle != 0 {
				blocks = append(blocks, fmt.Sprintf("t%d", b.Task))
			} else {
				blocks = append(blocks, fmt.Sprintf("%s[%d]", tr.names[b.Cached.Cache-1], b.Cached.Partition))
			}
		}
		tr.printf("e%d hands e%d %s", a.From, a.To, strings.Join(blocks, ", "))
	case RequestExecutors:
		if len(a.Hosts) > 0 {
			tr.printf("request %d executors, for tasks on %v", a.Total, a.Hosts)
		} else {
			tr.printf("request %d executors", a.Total)
		}
	case TaskAccepted:
		tr.printf("accept t%d", a.Task)
	case DropOutput:
		tr.printf("drop output t%d of %s on e%d", a.Task, tr.names[a.Shuffle-1], a.Executor)
	case DropBlock:
		tr.printf("drop block %s[%d] version %d on e%d", tr.names[a.Block.Cache-1], a.Block.Partition, a.Block.Version, a.Executor)
	case CommitAnswer:
		tr.printf("t%d may commit: %t", a.Task, a.Granted)
	case JobEnded:
		if a.Err != nil {
			tr.printf("job %d fails: %v", a.ID, a.Err)
		} else {
			tr.printf("job %d returns %s%s", a.ID, a.Results, note(a.Rollbacks > 0, fmt.Sprint("rollbacks: ", a.Rollbacks)))
		}
	case Publish:
		tr.describeEvent(a.Event)
	}
}

func (tr *transcript) describeEvent(e event.Event) {
	switch e := e.(type) {
	case event.StageStarted:
		tr.stages[e.Stage] = e
		tr.printf("start %s.%d for job %d: %d of %d%s", e.Name, e.Attempt, e.Job, e.Tasks, e.Partitions,
			note(e.Pool != DefaultPool, "pool "+e.Pool))
	case event.StageEnded:
		// A job's error is shown when the job ends.
		if e.Error != "" && !strings.HasPrefix(e.Error, "job ") {
			tr.printf("close %s.%d: %s", tr.stages[e.Stage].Name, e.Attempt, e.Error)
		}
	case event.TaskStarted:
		tr.printf("launch t%d: %s[%d] on e%d%s%s%s%s", e.Task, tr.stages[e.Stage].Name, e.Partition, e.Executor,
			note(e.Attempt > 0, fmt.Sprint("attempt ", e.Attempt)), note(e.Locality != event.NoPreference, string(e.Locality)),
			note(e.Speculative, "speculative"), note(tr.launch.Launch.Ahead, "ahead"))
	case event.ShuffleRolledBack:
		tr.printf("roll back the readers of %s", e.Name)
	case event.ExecutorExcluded:
		if e.Stage != 0 {
			tr.printf("exclude e%d from %s", e.Executor, tr.stages[e.Stage].Name)
		} else {
			tr.printf("exclude e%d for %v", e.Executor, e.Until.Sub(e.Time))
		}
	}
}

func (tr *transcript) describeSnapshot(set *job.TaskSet) {
	reader := fmt.Sprintf("%s.%d", tr.stages[int64(set.Stage)].Name, set.Attempt)
	for _, id := range slices.Sorted(maps.Keys(set.Inputs)) {
		var places []string
		for _, out := range set.Inputs[id] {
			places = append(places, strings.ReplaceAll(fmt.Sprintf("t%d@e%d", out.Task, out.Executor), "t0@e0", "-"))
		}
		tr.printf("%s reads shuffle %s: %v", reader, tr.names[id-1], places)
	}
	for _, id := range slices.Sorted(maps.Keys(set.Caches)) {
		tr.printf("%s reads cache %s version %d: %v", reader, tr.names[id-1], set.Caches[id].Version, set.Caches[id].Holders)
	}
}

func note(applies bool, text string) string {
	if !applies {
		return ""
	}
	return ", " + text
}
