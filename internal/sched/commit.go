package sched

import "github.com/iskra-engine/iskra/internal/job"

// requestCommit gives the right to commit a partition to the first attempt that
// asks, whichever attempt at the stage it belongs to. The right passes on only
// when its holder ends without success. Attempts at a finished partition or
// stage have all been killed, and so are denied.
func (s *Scheduler) requestCommit(id job.TaskID) {
	t := s.tasks[id]
	if t == nil {
		return
	}
	granted := false
	if st := t.set.stage; !t.killed {
		p := &st.parts[t.index]
		if granted = p.committer == 0 || p.committer == id; granted {
			p.committer = id
			if st.job != nil {
				st.job.irrevocable = true
			}
		}
	}
	s.emit(CommitAnswer{Executor: t.executor.id, Task: id, Granted: granted})
}
