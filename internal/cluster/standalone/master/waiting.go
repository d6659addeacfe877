package master

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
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

// largest returns the most cores of any worker that takes work for a platform, and
// the most memory among those that have enough cores.
func (s *state) largest(platform string, enough int) (cores int, memory int64) {
	for _, w := range s.workers {
		if w.open() && w.Platform == platform {
			cores = max(cores, w.Cores)
			if w.Cores >= enough {
				memory = max(memory, w.Memory)
			}
		}
	}
	return cores, memory
}

func (s *state) waitReason(a *app) string {
	mostCores, mostMemory := s.largest(a.Platform, a.step())
	const never = "no worker could ever run an executor of this application: "
	switch {
	case mostCores == 0:
		return s.noWorkerFor(a.Platform)
	case mostCores < a.ExecutorCores:
		return fmt.Sprintf(never+"spark.executor.cores is %d, and the largest worker has %d", a.ExecutorCores, mostCores)
	case mostCores < a.TaskCores:
		return fmt.Sprintf(never+"spark.task.cpus is %d, and the largest worker has %d", a.TaskCores, mostCores)
	case mostMemory < a.ExecutorMemory:
		return fmt.Sprintf(never+"spark.executor.memory is %s, and the largest worker with enough cores has %s",
			conf.FormatBytes(a.ExecutorMemory), conf.FormatBytes(mostMemory))
	}
	return s.inUse()
}

// noRoomReason says why no worker has room for d.
func (s *state) noRoomReason(d *driver) string {
	mostCores, mostMemory := s.largest(d.spec.Platform, d.spec.Cores)
	const never = "no worker could ever run this driver: "
	switch {
	case mostCores == 0:
		return s.noWorkerFor(d.spec.Platform)
	case mostCores < d.spec.Cores:
		return fmt.Sprintf(never+"spark.driver.cores is %d, and the largest worker has %d", d.spec.Cores, mostCores)
	case mostMemory < d.spec.Memory:
		return fmt.Sprintf(never+"spark.driver.memory is %s, and the largest worker with enough cores has %s",
			conf.FormatBytes(d.spec.Memory), conf.FormatBytes(mostMemory))
	}
	return s.inUse()
}

func (s *state) noWorkerFor(platform string) string {
	switch {
	case find(s.workers, (*worker).open) != nil:
		return "the cluster has no workers for " + platform
	case find(s.workers, (*worker).alive) != nil:
		return "every worker is being decommissioned: start another with iskra worker"
	}
	return "the cluster has no workers: start one with iskra worker"
}

// inUse names the first few applications that have executors, and drivers that run.
func (s *state) inUse() string {
	const shown = 3
	var names []string
	for _, a := range s.apps {
		if len(s.grants[a.ID]) > 0 && len(names) <= shown {
			names = append(names, fmt.Sprintf("%s (%s)", a.Name, a.ID))
		}
	}
	for _, d := range s.drivers {
		if d.state == protocol.DriverRunning && len(names) <= shown {
			names = append(names, fmt.Sprintf("the driver of %s (%s)", d.spec.Name, d.id))
		}
	}
	holders := cmp.Or(strings.Join(names[:min(len(names), shown)], ", "), "other applications")
	if len(names) > shown {
		holders += " and others"
	}
	return "the workers' cores or memory are in use by " + holders +
		"; spark.cores.max and spark.executor.memory limit what an application takes"
}

// otherPlatform returns the workers' platform, and the flags that build for it,
// if there are workers and none can run a binary built for platform.
func (s *state) otherPlatform(platform string) (other, flags string) {
	if s.recovering() { // the right ones may be about to rejoin
		return "", ""
	}
	for _, w := range s.workers {
		if !w.alive() {
			continue
		}
		if w.Platform == platform {
			return "", ""
		}
		other = w.Platform
	}
	goos, goarch, _ := strings.Cut(other, "/")
	return other, "--os " + goos + " --arch " + goarch
}

func (s *state) checkAppPlatform(platform string) error {
	if other, flags := s.otherPlatform(platform); other != "" {
		return fmt.Errorf("executors run the driver's own binary, which is for %s, but the workers are %s: "+
			"build it with iskra build %s and submit it from such a machine", platform, other, flags)
	}
	return nil
}
