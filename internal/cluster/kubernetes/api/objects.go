package api

import "time"

// An Object is one to be written. It is untyped so that a user's template passes through whole.
type Object = map[string]any

// The types below have only the fields that are read.

type Metadata struct {
	Name            string            `json:"name"`
	UID             string            `json:"uid"`
	ResourceVersion string            `json:"resourceVersion"`
	Labels          map[string]string `json:"labels"`
	Annotations     map[string]string `json:"annotations"`
	Created         time.Time         `json:"creationTimestamp"`
	Deadline        time.Time         `json:"deletionTimestamp"` // zero unless it is being deleted
}

// An Owner is an object whose deletion takes another with it.
type Owner struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
	Controller bool   `json:"controller"`
}

type Pod struct {
	Metadata Metadata `json:"metadata"`
	Spec     struct {
		Node       string `json:"nodeName"`
		Containers []struct {
			Ports []struct {
				Name   string `json:"name"`
				Number int    `json:"containerPort"`
			} `json:"ports"`
		} `json:"containers"`
	} `json:"spec"`
	Status struct {
		Phase string `json:"phase"`
		Explanation
		IP             string      `json:"podIP"`
		NodeIP         string      `json:"hostIP"`
		Conditions     []Condition `json:"conditions"`
		InitContainers []Container `json:"initContainerStatuses"`
		Containers     []Container `json:"containerStatuses"`
	} `json:"status"`
}

// Port returns the number of a named port, or 0.
func (p *Pod) Port(name string) int {
	for _, c := range p.Spec.Containers {
		for _, port := range c.Ports {
			if port.Name == name {
				return port.Number
			}
		}
	}
	return 0
}

// Some values of a pod's phase.
const (
	Succeeded = "Succeeded"
	Failed    = "Failed"
)

// An Explanation is in Kubernetes' own words.
type Explanation struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (e Explanation) String() string {
	if e.Reason == "" || e.Message == "" {
		return e.Reason + e.Message
	}
	return e.Reason + ": " + e.Message
}

type Condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
	Explanation
}

// A Container is the status of one.
type Container struct {
	Name      string `json:"name"`
	State     State  `json:"state"`
	LastState State  `json:"lastState"`
}

// A State has at most one field that is not nil.
type State struct {
	Waiting    *Explanation `json:"waiting"`
	Running    *struct{}    `json:"running"`
	Terminated *Termination `json:"terminated"`
}

type Termination struct {
	Explanation
	ExitCode int       `json:"exitCode"`
	Time     time.Time `json:"finishedAt"`
}
