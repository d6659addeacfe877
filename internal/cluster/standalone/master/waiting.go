package master

import (
	"fmt"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/standalone/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
)

// quietWait is how long a reason to wait must hold before it is told, so that a
// hand-over between applications passes in silence.
const quietWait = time.Second

// A wait is why an application has no executor.
type wait struct {
	reason string
	since  time.Time
	told   string // the last reason that its driver heard
}

func (s *state) explainWait(a *app) {
	reason := s.waitReason(a)
	if reason != a.wait.reason {
		a.wait.reason, a.wait.since = reason, s.now
	}
	if reason != a.wait.told && s.now.Sub(a.wait.since) >= quietWait {
		a.wait.told = reason
		s.do(send{a.peer, protocol.Waiting{Reason: reason}})
	}
}

func (s *state) waitReason(a *app) string {
	var mostCores int
	var mostMemory int64 // among workers with enough cores
	for _, w := range s.workers {
		if w.alive() && w.Platform == a.Platform {
			mostCores = max(mostCores, w.Cores)
			if w.Cores >= a.step() {
				mostMemory = max(mostMemory, w.Memory)
			}
		}
	}
	const never = "no worker could ever run an executor of this application: "
	switch {
	case mostCores == 0:
		return "the cluster has no workers: start one with iskra worker"
	case mostCores < a.ExecutorCores:
		return fmt.Sprintf(never+"spark.executor.cores is %d, and the largest worker has %d", a.ExecutorCores, mostCores)
	case mostCores < a.TaskCores:
		return fmt.Sprintf(never+"spark.task.cpus is %d, and the largest worker has %d", a.TaskCores, mostCores)
	case mostMemory < a.ExecutorMemory:
		return fmt.Sprintf(never+"spark.executor.memory is %s, and the largest worker with enough cores has %s",
			conf.FormatBytes(a.ExecutorMemory), conf.FormatBytes(mostMemory))
	}
	return "the workers' cores or memory are in use by " + s.holders() +
		"; spark.cores.max and spark.executor.memory limit what an application takes"
}

// holders names the first few applications that have executors.
func (s *state) holders() string {
	const shown = 3
	var names []string
	for _, a := range s.apps {
		if len(s.grants[a.ID]) == 0 {
			continue
		}
		if len(names) == shown {
			return strings.Join(names, ", ") + " and others"
		}
		names = append(names, fmt.Sprintf("%s (%s)", a.Name, a.ID))
	}
	if names == nil {
		return "other applications"
	}
	return strings.Join(names, ", ")
}

// checkPlatform fails if there are workers and none can run a binary built for platform.
func (s *state) checkPlatform(platform string) error {
	other := ""
	for _, w := range s.workers {
		if !w.alive() {
			continue
		}
		if w.Platform == platform {
			return nil
		}
		other = w.Platform
	}
	if other == "" {
		return nil
	}
	goos, goarch, _ := strings.Cut(other, "/")
	return fmt.Errorf("executors run the driver's own binary, which is for %s, but the workers are %s: "+
		"build it with iskra build --os %s --arch %s and submit it from such a machine", platform, other, goos, goarch)
}
