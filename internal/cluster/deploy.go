package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// A Driver is an application to run in cluster mode: Program with Args, in a folder that holds Files.
type Driver struct {
	Name, User string
	Cores      int
	Memory     int64 // bytes, with no overhead
	Supervise  bool  // start it again if it fails

	Program    Program
	Args       []string
	Files      []string          // paths on this machine, whose last elements differ
	Properties map[string]string // may hold credentials
}

// ConfFiles go among a driver's files, if the submitter's conf folder has them, to a
// cluster whose nodes have no conf folder of their own.
var ConfFiles = []string{"core-site.xml", "hdfs-site.xml", "hive-site.xml", "hbase-site.xml", "log4j2.properties", "log4j.properties"}

// A Program is what a driver in cluster mode runs. Exactly one of its paths is set, unless it is Iskra.
type Program struct {
	Here      string // a binary on this machine
	Installed string // one that the nodes or their image have
	Platform  string // that it is for, as GOOS/GOARCH
	// Iskra says that it is the iskra command, which a node may have too. Here is
	// then empty if this machine's is for another platform.
	Iskra bool
}

// A Deployer runs drivers in cluster mode. It keeps nothing: another process may ask about an ID.
// Its errors are [protocol.Refused] if asking again would not help.
type Deployer interface {
	Submit(context.Context, Driver) (protocol.DriverStatus, error)
	Status(ctx context.Context, id string) (protocol.DriverStatus, error)
	// Kill orders a driver to end for good. It may take some time to.
	Kill(ctx context.Context, id string) (protocol.DriverStatus, error)
}

// A Node is a machine that could take a driver.
type Node struct {
	Platform string
	Cores    int
	Memory   int64
}

// A NodeLister is a Deployer that can say what its machines are. Without that
// they are taken to be Linux, with this machine's architecture.
type NodeLister interface {
	Nodes(context.Context) ([]Node, error)
}

const (
	// managerPatience is how long Await outlasts a manager that is restarting.
	managerPatience       = 2 * time.Minute
	firstPause, lastPause = 20 * time.Millisecond, time.Second
)

// Await follows a driver from status until it has ended for good, or until enough
// returns true. That is called with each new status on the way.
func Await(ctx context.Context, d Deployer, status protocol.DriverStatus, enough func(protocol.DriverStatus) bool) (protocol.DriverStatus, error) {
	heard := time.Now()
	for pause := firstPause; !protocol.DriverHasEnded(status.State); pause = min(pause*3/2, lastPause) {
		select {
		case <-ctx.Done():
			return status, context.Cause(ctx)
		case <-time.After(pause):
		}
		latest, err := d.Status(ctx, status.ID)
		if _, refused := errors.AsType[protocol.Refused](err); refused || err != nil && time.Since(heard) > managerPatience {
			return status, err
		} else if err != nil {
			continue
		}
		if latest != status && !protocol.DriverHasEnded(latest.State) && enough(latest) {
			return latest, nil
		}
		status, heard = latest, time.Now()
	}
	return status, nil
}
