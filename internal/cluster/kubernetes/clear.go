package kubernetes

import (
	"context"
	"errors"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// clearPods deletes the chosen executors of a driver that has gone. If ended pods are to be kept, it first lets them end.
func clearPods(ctx context.Context, client *api.Client, selector string, p policy, chosen func(*api.Pod) bool) error {
	for began := time.Now(); ; time.Sleep(2 * reviewInterval) {
		list, err := client.Pods(ctx, selector)
		if err != nil {
			return err
		}
		var doomed []string
		ending := false
		for _, pod := range list.Items {
			switch {
			case !chosen(pod) || !pod.Metadata.Deadline.IsZero() || p.keepPods && hasEnded(pod):
			case p.keepPods && pod.Spec.Node != "" && obstacleTo(pod) == nil && time.Since(began) < reportTime:
				ending = true
			default:
				doomed = append(doomed, pod.Metadata.Name)
			}
		}
		err = vfs.InParallel(len(doomed), func(i int) error { return client.Delete(ctx, api.Pods, doomed[i], p.killGrace) })
		if err != nil || !ending {
			return err
		}
	}
}

// clearAfter deletes what drivers in a pod made up to some time, and did not live to delete. The pod
// outlasts them, so Kubernetes does not. The applications are those of the executors, and any others given.
func clearAfter(ctx context.Context, client *api.Client, driver *api.Pod, until time.Time, p policy, appIDs ...string) error {
	apps := map[string]bool{}
	for _, id := range appIDs {
		apps[id] = true
	}
	err := clearPods(ctx, client, ownerLabel+"="+driver.Metadata.UID, p, func(pod *api.Pod) bool {
		old := until.IsZero() || pod.Metadata.Created.Before(until)
		if old {
			apps[pod.Metadata.Labels[appLabel]] = true
		}
		return old
	})
	for id := range apps {
		err = errors.Join(err, client.Delete(ctx, api.Secrets, executorSecret(id), api.OwnGrace))
	}
	return err
}

// lastRestart returns a time before which no process that is now in a pod began, if any container has been restarted.
func lastRestart(pod *api.Pod) (earliest time.Time) {
	for _, c := range pod.Status.Containers {
		ended := c.LastState.Terminated
		if c.State.Terminated != nil { // the status lags behind a restart
			ended = c.State.Terminated
		}
		if ended == nil {
			return time.Time{}
		}
		if earliest.IsZero() || ended.Time.Before(earliest) {
			earliest = ended.Time
		}
	}
	return earliest
}
