package sched

import (
	"fmt"

	"github.com/iskra-engine/iskra/internal/event"
)

// rollBack discards everything derived from a shuffle, one of whose partitions
// has just been recomputed with other rows than consumers may have read.
//
// It does so at once and whether or not a job wants those things now, because
// afterwards nothing could tell the old rows from the new. The shuffle's own
// outputs stay: with the new partition they are the version everyone will read.
func (s *Scheduler) rollBack(sh *shuffle, name string, partition int) {
	s.rollbacks++
	sh.lineage.rollbacks++
	sh.forgetReaders()
	s.publish(event.ShuffleRolledBack{
		Time: s.now, Shuffle: int64(sh.id), Stage: int64(sh.history.id), Name: name, Partition: partition,
	})

	reason := fmt.Sprintf("shuffle %d was rolled back", sh.id)
	for _, v := range descendants(sh.lineage) {
		if st := v.stage; st != nil {
			if j := st.job; j != nil && j.irrevocable {
				s.endJob(j, &RollbackError{Job: j.spec.Name, Shuffle: sh.id, ShuffleName: name, Partition: partition})
				continue
			}
			// Killing covers the tasks of older attempts too, and makes a success
			// that is already on its way count for nothing.
			s.closeSet(st, reason)
			s.killAll(st)
			if st.job != nil {
				s.discardResults(st.job)
			}
			s.review(st)
		}
		if v.shuffle != nil {
			s.dropAllOutputs(v.shuffle)
			v.shuffle.forgetReaders()
		}
		if v.cache != nil {
			s.dropAllBlocks(v.cache)
			v.cache.version = s.rollbacks
		}
	}
}
