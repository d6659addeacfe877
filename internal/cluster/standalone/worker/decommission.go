package worker

import (
	"context"
	"fmt"
	"os"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// Decommission makes the worker take nothing new, and asks the applications to
// move what its executors hold and then to end them. Drivers are left to finish.
// Run returns when nothing is left. Further calls do nothing.
func (w *Worker) Decommission() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.retiring.Err() != nil {
		return
	}
	w.log.Info("decommissioning", "executors", len(w.executors), "drivers", len(w.drivers))
	w.tell(protocol.Decommission{})
	w.retire() // each executor tells its lease
}

// DecommissionSignal is the signal on which the daemon should call Decommission.
func (w *Worker) DecommissionSignal() os.Signal { return w.settings.signal }

// going reports whether the worker takes nothing new. The caller holds the lock.
func (w *Worker) going() bool { return w.retiring.Err() != nil || w.stopping }

// drain waits until nothing is left, or ctx ends. It fails if its time runs out.
// A driver's end must reach a master, which would otherwise start it again.
func (w *Worker) drain(ctx context.Context) error {
	bounded, limit := ctx, w.settings.forceKillTimeout
	if limit > 0 {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	if w.await(bounded, func() bool { return len(w.executors) == 0 && len(w.drivers) == 0 && !w.unreported }) {
		w.log.Info("decommissioned")
		return nil
	}
	if ctx.Err() != nil {
		return nil
	}
	w.log.Warn("decommissioning has run out of time, so what is left is killed", forceKillKey, limit)
	return fmt.Errorf("killed because its worker was decommissioned %v ago (%s)", limit, forceKillKey)
}
