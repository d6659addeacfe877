package mesos

import (
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

const operatorPath = "/api/v1"

type listedFramework struct {
	Info      frameworkInfo `json:"framework_info"`
	Connected bool          `json:"connected"`
}

func (d *deployer) frameworks(ctx context.Context) (present, removed []listedFramework, _ error) {
	var reply struct {
		Listed struct {
			Present []listedFramework `json:"frameworks"`
			Removed []listedFramework `json:"completed_frameworks"`
		} `json:"get_frameworks"`
	}
	err := d.masters.query(ctx, operatorPath, map[string]string{"type": "GET_FRAMEWORKS"}, &reply)
	return reply.Listed.Present, reply.Listed.Removed, err
}

// taskState asks the one endpoint that can leave out the tasks of other frameworks.
func (d *deployer) taskState(ctx context.Context, framework string) (s status, _ error) {
	var reply struct {
		Tasks []struct {
			State string `json:"state"`
		} `json:"tasks"`
	}
	err := d.masters.query(ctx, "/tasks?"+url.Values{"framework_id": {framework}, "task_id": {driverTask}}.Encode(), nil, &reply)
	if s.State = "TASK_STAGING"; len(reply.Tasks) > 0 {
		s.State = reply.Tasks[0].State
	}
	return s, err
}

// Status takes the word of the driver's runner, and the state of its task if that has gone without one.
func (d *deployer) Status(ctx context.Context, driver string) (s protocol.DriverStatus, _ error) {
	s.ID = driver
	task, err := d.taskState(ctx, driver) // first, since a runner gives its word before its task ends
	if err != nil {
		return s, err
	}
	present, removed, err := d.frameworks(ctx)
	if err != nil {
		return s, err
	}
	all := slices.Concat(present, removed)
	i := slices.IndexFunc(all, func(f listedFramework) bool { return f.Info.ID.Value == driver })
	if i < 0 {
		return s, protocol.Refused{Reason: "Mesos knows no framework " + driver}
	}
	info := all[i].Info
	s.State, s.Reason, s.Host = info.Labels.get(stateLabel), info.Labels.get(reasonLabel), info.Hostname
	s.ExitStatus, _ = strconv.Atoi(info.Labels.get(exitLabel))
	switch {
	case protocol.DriverHasEnded(s.State):
	case task.State == "TASK_KILLED" || i >= len(present) && !task.hasEnded():
		s.State, s.Reason = protocol.DriverKilled, "its framework was removed"
	case task.State == "TASK_FINISHED":
		s.State = protocol.DriverFinished
	case task.hasEnded():
		s.State, s.Reason = protocol.DriverError, task.String()
	case s.State == "":
		s.State = protocol.DriverSubmitted
	case !all[i].Connected:
		s.State = protocol.DriverUnknown
	}
	for _, f := range present {
		if f.Info.Labels.get(driverLabel) == driver {
			s.Page = f.Info.Page
		}
	}
	return s, nil
}

// Kill removes the driver's framework, so that Mesos stops its task.
func (d *deployer) Kill(ctx context.Context, driver string) (protocol.DriverStatus, error) {
	s, err := d.Status(ctx, driver)
	if err != nil || protocol.DriverHasEnded(s.State) {
		return s, err
	}
	order := map[string]any{"type": "TEARDOWN", "teardown": map[string]id{"framework_id": {driver}}}
	if err := d.masters.query(ctx, operatorPath, order, nil); err != nil {
		return s, err
	}
	return d.Status(ctx, driver)
}
