package executor

import (
	"context"
	"slices"
	"time"
)

// longestPause ends a pause, in case the borrower has come to wait for something that the lender holds.
const longestPause = time.Second

// borrow runs a task at once, beside the slots, and pauses the one whose core it has. It needs the lock.
func (e *Executor) borrow(t *task) {
	if lender := e.tasks[t.launch.Borrows]; lender != nil && !slices.Contains(e.paused, lender) {
		pause, resume := context.WithTimeout(lender.ctx, longestPause)
		lender.resume = resume
		lender.pause.Store(&pause)
		e.paused = append(e.paused, lender)
	}
	go t.run()
}

// resumeOne is for a task that has ended, whose core is now free. It needs the lock.
func (e *Executor) resumeOne(ended *task) {
	if len(e.paused) > 0 {
		i := max(slices.Index(e.paused, ended), 0)
		e.paused[i].pause.Store(nil)
		e.paused[i].resume()
		e.paused = slices.Delete(e.paused, i, i+1)
	}
}
