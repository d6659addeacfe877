// Package mesos runs applications on Apache Mesos, as coarse-grained frameworks of
// its v1 HTTP scheduler API. Each executor is one task, whose command is a runner.
//
// Start with connect and executors.go; framework.go keeps the subscription, and deploy.go is cluster mode.
package mesos

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"slices"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// secretVariable is one that Mesos fills from a secret, and so leaves out of what it lists.
const secretVariable = "ISKRA_RUNNER_SECRET"

const mebibyte = 1 << 20

func init() {
	cluster.Register(cluster.Kind{Prefix: "mesos://", Addrs: addrs, Connect: connect, Deployer: newDeployer, WaitKey: waitKey})
}

func addrs(c *conf.Conf) ([]string, error) {
	m, err := parseMasters(cluster.MasterURL(c))
	if err != nil {
		return nil, err
	}
	return m.addrs, nil
}

func hostTowards(c *conf.Conf) (string, error) { return cluster.Kind{Addrs: addrs}.HostTowards(c) }

// orders are those of a task's runner.
type orders struct {
	Ticket    runner.Ticket
	Agent     id
	Name, Log string
}

var executorRole = runner.NewRole("mesos-executor", func(o orders) error {
	s, err := takeSecret()
	if err != nil {
		return err
	}
	return runner.RunExecutor(o.Ticket, s, runner.Container{Name: o.Name, Page: o.Log})
})

func takeSecret() (s rpc.Secret, _ error) {
	defer os.Unsetenv(secretVariable)
	if err := json.Unmarshal([]byte(os.Getenv(secretVariable)), &s); err != nil {
		return s, fmt.Errorf("the agent gave no secret in %s: it must be of Mesos 1.4 or later, and use the Mesos containerizer", secretVariable)
	}
	return s, nil
}

// newTask carves a runner's task out of an offer.
func (s *settings) newTask(o *offer, role runner.Role[orders], t runner.Ticket, key rpc.Secret, cores, megabytes int64) task {
	given := orders{
		Ticket: t, Agent: o.Agent, Name: fmt.Sprintf("task %s on %s", t.Executor, o.Hostname),
		Log: fmt.Sprintf("%s/#/agents/%s/frameworks/%s/executors/%s/browse", s.masters.page(), o.Agent.Value, t.App, t.Executor),
	}
	hidden := &secret{Type: "VALUE"}
	hidden.Value.Data, _ = key.MarshalJSON()
	made := task{
		taskRef:   taskRef{Task: id{t.Executor}, Agent: o.Agent},
		Resources: slices.Concat(o.carve("cpus", cores), o.carve("mem", megabytes)), Command: s.command, Container: s.container,
	}
	made.Command.Environment.Variables = []variable{
		{Name: runner.Variable, Type: "VALUE", Value: role.Value(given)},
		{Name: secretVariable, Type: "SECRET", Secret: hidden},
	}
	return made
}
