package tree

import "github.com/iskra-engine/iskra/internal/job"

// inTurns calls do with successive ranges of some nodes, each of as many as the task is given memory for, or else of one.
// Bytes has the size of each one's histogram. Each turn reads the input again, so that no sum depends on the memory.
func inTurns(t job.Task, bytes []int64, do func(from, to int) error) error {
	memory := t.Reserve()
	defer memory.Release()
	before := make([]int64, len(bytes)+1)
	for node, n := range bytes {
		before[node+1] = before[node] + n
	}
	for from, n := 0, len(bytes); from < len(bytes); from += n {
		n = min(n, len(bytes)-from)
		for !memory.Resize(before[from+n]-before[from]) && n > 1 {
			n = (n + 1) / 2
		}
		if err := do(from, from+n); err != nil {
			return err
		}
	}
	return nil
}
