package yarn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/hadooprpc"
	"github.com/iskra-engine/iskra/internal/rpc"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// A deployer is cluster mode, in which a driver's ID is its application's.
type deployer struct {
	settings
	rm     resourceManager
	secret rpc.Secret // the user's

	signpost string // the last that was read
}

func newDeployer(c *conf.Conf, secret rpc.Secret) (_ cluster.Deployer, err error) {
	d := &deployer{secret: secret}
	if d.settings, err = readSettings(c); err == nil {
		d.rm, err = dialResourceManager(d.site)
	}
	return d, err
}

func (d *deployer) Submit(ctx context.Context, driver cluster.Driver) (none protocol.DriverStatus, _ error) {
	master, err := d.demandFor("the driver", "driver", driver.Memory)
	if err != nil {
		return none, err
	}
	executor, err := d.demandFor("each executor", "executor", 1<<30)
	if err != nil {
		return none, err
	}
	binary, err := chooseRunner(driver.Program)
	if err != nil {
		return none, err
	}
	sub, err := newSubmission(ctx, d.settings, d.rm, master, executor)
	if err != nil {
		return none, err
	}
	spec := runner.NewSpec(sub.id.String(), driver, d.secret)
	sub.name, sub.binary, sub.ship, sub.secret, sub.brief.Spec = driver.Name, binary, driver.Files, spec.Secret, &spec
	for _, path := range driver.Files {
		sub.brief.Shipped = append(sub.brief.Shipped, filepath.Base(path))
	}
	if here := driver.Program.Here; here != "" && here != binary {
		spec.Binary, sub.ship = shippedName(len(sub.ship)), append(sub.ship, here)
	}
	r, err := sub.send(ctx)
	return statusOf(r), err
}

// chooseRunner returns the program itself if it can be an application master, and else this one.
func chooseRunner(p cluster.Program) (string, error) {
	if p.Here != "" {
		// A Go binary has the names of its functions.
		code, err := os.ReadFile(p.Here)
		if err != nil || bytes.Contains(code, []byte(reflect.TypeFor[deployer]().PkgPath()+".playMaster")) {
			return p.Here, err
		}
	}
	if p.Platform != protocol.Platform {
		return "", fmt.Errorf("YARN's containers need a binary for %s, but this iskra is for %s; submit from such a machine", p.Platform, protocol.Platform)
	}
	return os.Executable()
}

func (d *deployer) Status(ctx context.Context, text string) (none protocol.DriverStatus, _ error) {
	id, err := parseApplicationID(text)
	if err != nil {
		return none, protocol.Refused{Reason: err.Error()}
	}
	r, err := d.rm.report(ctx, id)
	if err != nil {
		return none, refusal(err)
	}
	if parent, err := d.stagingParent(d.rm.Login.User); err == nil && r.state >= failed { // so its master may not have
		d.site.unstage(vfs.Join(parent, sweptPrefix+text))
	}
	status := statusOf(r)
	if r.state == running && d.signpost != r.signpost { // once, since a submitter may ask for days
		d.signpost, status.Page = r.signpost, readSignpost(ctx, r.signpost)
	}
	return status, nil
}

func (d *deployer) Kill(ctx context.Context, text string) (none protocol.DriverStatus, _ error) {
	if id, err := parseApplicationID(text); err == nil {
		if err := d.rm.kill(ctx, id, ""); err != nil {
			return none, refusal(err)
		}
	}
	return d.Status(ctx, text)
}

// refusal marks an error that is YARN's answer.
func refusal(err error) error {
	if e, ok := errors.AsType[*hadooprpc.Exception](err); ok && !e.IsTemporary() {
		return protocol.Refused{Reason: err.Error()}
	}
	return err
}

// exitFormat starts the diagnostics of a driver that failed. They are the only way back for its exit status.
const exitFormat = "the driver failed (exit status %d): %s"

var exitStatus = regexp.MustCompile(`the driver failed \(exit status (\d+)\)`)

func statusOf(r report) protocol.DriverStatus {
	status := protocol.DriverStatus{ID: r.id.String(), Attempt: max(r.attempt-1, 0), Reason: r.diagnostics}
	exit := exitStatus.FindStringSubmatch(r.diagnostics)
	switch {
	case r.state < running && r.attempt > 1:
		status.State, status.Reason = protocol.DriverRelaunching, r.holdUp()
	case r.state < running:
		status.State, status.Reason = protocol.DriverSubmitted, r.holdUp()
	case r.state == running:
		status.State, status.Reason, status.Host = protocol.DriverRunning, "", r.host
	case r.state == killed:
		status.State = protocol.DriverKilled
	case r.status == statusSucceeded:
		status.State, status.Reason = protocol.DriverFinished, ""
	case exit != nil:
		status.State = protocol.DriverFailed
		status.ExitStatus, _ = strconv.Atoi(exit[1])
	default:
		status.State = protocol.DriverError
	}
	return status
}
