package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/cluster/supervise"
)

// An ending is how Iskra's container in a pod ended.
type ending struct {
	reason   string
	exitCode int  // -1 if it has none
	imposed  bool // by Kubernetes or an operator, through no fault of the program's
}

// mainContainer returns the status of the container in which Iskra runs, which is empty until the pod is on a node.
func mainContainer(pod *api.Pod) api.Container {
	for _, c := range pod.Status.Containers {
		if name := pod.Metadata.Annotations[containerAnnotation]; c.Name == name || name == "" {
			return c
		}
	}
	return api.Container{}
}

const (
	wasDeleted = "was deleted"
	// evicted is the reason of a pod that its node has ended to get resources back.
	evicted = "Evicted"
)

// exceededOwnLimit tells an eviction for a pod's own use of disk from one for its node's lack. Only the message does.
func exceededOwnLimit(pod *api.Pod) bool {
	return strings.Contains(pod.Status.Message, " exceeds the ") || strings.Contains(pod.Status.Message, " exceeded its local ephemeral storage limit")
}

// disruption says why a pod is being taken away, or is empty.
func disruption(pod *api.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == "DisruptionTarget" && c.Status == "True" && (pod.Status.Reason == "" || pod.Status.Phase != api.Failed) {
			return "was evicted (" + c.Explanation.String() + ")"
		}
	}
	switch {
	case pod.Status.Phase == api.Failed && pod.Status.Reason != "":
		return "was ended by its node (" + strings.TrimSpace(pod.Status.Explanation.String()) + ")"
	case !pod.Metadata.Deadline.IsZero():
		return wasDeleted
	}
	return ""
}

// endingOf returns nil while a pod may still be of use. Sidecars can keep a pod running after its main container,
// and count themselves only if they are watched.
func endingOf(pod *api.Pod, role string, watchSidecars bool) *ending {
	main := mainContainer(pod).State.Terminated
	culprit, who := main, "the pod "+pod.Metadata.Name
	if main == nil {
		others := pod.Status.InitContainers
		if pod.Status.Phase != api.Failed {
			others = nil // one that is to be started again may have ended
		}
		if watchSidecars {
			others = slices.Concat(others, pod.Status.Containers)
		}
		for _, c := range others {
			if end := c.State.Terminated; end != nil && end.ExitCode != 0 {
				culprit, who = end, fmt.Sprintf("the container %s of %s", c.Name, who)
				break
			}
		}
	}
	if culprit == nil && !hasEnded(pod) {
		return nil
	}
	e := &ending{exitCode: -1}
	if main != nil {
		e.exitCode = main.ExitCode
	}
	switch why := disruption(pod); {
	case why != "" || culprit == nil:
		e.reason, e.imposed = "the pod "+pod.Metadata.Name+" "+cmp.Or(why, "has ended"), true
	case culprit.Reason == "OOMKilled" && culprit.ExitCode != 0:
		e.reason = who + " ran out of memory (OOMKilled)"
		if main != nil {
			e.reason += fmt.Sprintf("; raise spark.%[1]s.memory or spark.%[1]s.memoryOverhead", role)
		}
	case culprit.Reason == "ContainerStatusUnknown":
		e.reason, e.imposed = who+" was lost by its node ("+culprit.Explanation.String()+")", true
	default:
		e.reason = fmt.Sprintf("%s exited with status %d", who, culprit.ExitCode)
		if words := supervise.TellingLine(culprit.Message); words != "" {
			e.reason += ": " + words
		}
	}
	return e
}

// An obstacle keeps a pod from starting.
type obstacle struct {
	reason string
	kind   obstacleKind
}

type obstacleKind int

const (
	noRoom   obstacleKind = iota // a node may yet come, or be freed
	failing                      // Kubernetes has tried, and will again
	hopeless                     // it cannot succeed with this pod
)

var obstacleKinds = map[string]obstacleKind{
	"ErrImagePull": failing, "ImagePullBackOff": failing, "ImageInspectError": failing, "RegistryUnavailable": failing,
	"SignatureValidationFailed": failing, "CreateContainerConfigError": failing, "CreateContainerError": failing,
	"ErrImageNeverPull": failing, "InvalidImageName": hopeless,
}

// obstacleTo returns nil if a pod's status shows none.
func obstacleTo(pod *api.Pod) *obstacle {
	for _, c := range pod.Status.Conditions {
		if c.Type == "PodScheduled" && c.Status == "False" {
			return &obstacle{c.Explanation.String(), noRoom}
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainers, pod.Status.Containers) {
		if waiting := c.State.Waiting; waiting != nil {
			if kind, ok := obstacleKinds[waiting.Reason]; ok {
				return &obstacle{waiting.String(), kind}
			}
		}
	}
	return nil
}

// hasStarted reports whether Iskra's container runs, or has run.
func hasStarted(pod *api.Pod) bool {
	state := mainContainer(pod).State
	return state.Running != nil || state.Terminated != nil
}

func hasEnded(pod *api.Pod) bool {
	return pod.Status.Phase == api.Succeeded || pod.Status.Phase == api.Failed
}

// patience is spent while one pod goes on failing to start.
type patience struct{ since time.Time }

// runsOut is given the pod's obstacle now, which may be nil.
func (p *patience) runsOut(o *obstacle, timeout time.Duration) bool {
	if o == nil || o.kind == noRoom {
		p.since = time.Time{}
		return false
	}
	if p.since.IsZero() {
		p.since = time.Now()
	}
	return o.kind == hopeless || time.Since(p.since) >= timeout
}
