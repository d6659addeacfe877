package mesos

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// The labels of a driver's own framework, and the one by which an application's names that.
const (
	stateLabel, reasonLabel, exitLabel = "iskra.state", "iskra.reason", "iskra.exitStatus"
	driverLabel                        = "iskra.driver"
)

// lingerTime is for Mesos to hear how the driver's task ended, before it removes the framework.
const lingerTime = 5 * time.Second

var driverRole = runner.NewRole("mesos-driver", func(o orders) error {
	key, err := takeSecret()
	if err != nil {
		return err
	}
	ctx := context.Background()
	submitter, err := protocol.Dial(ctx, o.Ticket.Lease, key, rpc.DefaultTimeout)
	if err != nil {
		return fmt.Errorf("cannot reach the submitter: %w", err)
	}
	k := &keeper{container: runner.Container{Name: o.Name}}
	if err = k.takeOver(ctx, submitter, o); err != nil {
		submitter.Send(protocol.Ended{Reason: err.Error()})
	} else {
		submitter.Send(protocol.GrantReady{})
	}
	if submitter.Close(); err != nil {
		return err
	}
	return k.run(ctx)
})

// A keeper holds the framework of a driver while that runs.
type keeper struct {
	handover
	container runner.Container
	framework *framework
	stop      context.CancelCauseFunc
}

func (k *keeper) takeOver(ctx context.Context, submitter *protocol.Conn, o orders) error {
	assignment, err := protocol.Call[protocol.Assign](ctx, submitter, protocol.Offer{Grant: protocol.Grant{Worker: o.Name}})
	if err != nil {
		return err
	}
	if len(assignment.Args) != 1 || json.Unmarshal(assignment.Args[0], &k.handover) != nil {
		return errors.New("the submitter is of another release of Iskra than this agent")
	}
	binary, err := k.container.Place(ctx, submitter, assignment)
	if err != nil {
		return err
	}
	k.Spec.Binary = cmp.Or(k.Spec.Binary, binary)
	properties := conf.From(k.Spec.Properties)
	s, err := readSettings(properties)
	if err != nil {
		return err
	}
	if k.container.Host, err = hostTowards(properties); err != nil {
		return err
	}
	k.Framework.Hostname, k.Framework.Labels.Labels = k.container.Host, []label{{stateLabel, protocol.DriverRunning}}
	if k.framework, err = s.masters.register(ctx, k.Framework); err == nil {
		k.framework.tasks[driverTask] = &tracked{taskRef: taskRef{id{driverTask}, o.Agent}}
	}
	return err
}

func (k *keeper) run(ctx context.Context) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	k.stop = stop
	k.framework.start(k)
	end := runner.RunDriver(running, k.Spec, 0, k.container)
	k.framework.leave()

	// Subscribing again is how a framework changes its labels.
	k.Framework.FailoverTimeout = lingerTime.Seconds()
	k.Framework.Labels.Labels = []label{{stateLabel, end.State}, {reasonLabel, end.Reason}, {exitLabel, strconv.Itoa(end.ExitStatus)}}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	if last, err := k.framework.masters.subscribe(ctx, k.Framework); err == nil {
		last.close()
	} else if _, removed := errors.AsType[protocol.Refused](err); !removed {
		slog.Warn("could not tell Mesos how the driver ended", "err", err)
	}
	return runner.ExitOf(end)
}

func (k *keeper) wantsOffers() bool                  { return false }
func (k *keeper) use(*offer) ([]task, time.Duration) { return nil, time.Hour }
func (k *keeper) ended(s status)                     { k.stop(errors.New(s.String())) }
func (k *keeper) refused(err error)                  { k.stop(err) }
