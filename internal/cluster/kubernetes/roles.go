package kubernetes

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// This file is what runs in a pod.

var (
	executorRunner = runner.NewRole("kubernetes-executor", func(t runner.Ticket) error { return noteEnd(runExecutor(t)) })
	driverRunner   = runner.NewRole("kubernetes-driver", func(struct{}) error { return noteEnd(runDriver()) })
)

// noteEnd puts an error in the pod's status, where it can be read without the right to read logs.
func noteEnd(err error) error {
	if err != nil {
		os.WriteFile(terminationLog, []byte(err.Error()), 0o600)
	}
	return err
}

func thisContainer() runner.Container {
	const writable = 2                                 // W_OK
	if syscall.Access(os.TempDir(), writable) != nil { // the root file system is read-only
		temporary := filepath.Join(workDir, ".tmp")
		os.Mkdir(temporary, 0o700)
		os.Setenv("TMPDIR", temporary)
	}
	return runner.Container{
		Name: "the pod " + os.Getenv(podNameVariable), Dir: workDir,
		Host: os.Getenv(podIPVariable), LocalDirs: conf.SplitList(os.Getenv(localDirsVariable)),
	}
}

func readSecret(file string, into any) error {
	text, err := os.ReadFile(filepath.Join(secretDir, file))
	if err != nil {
		return fmt.Errorf("reading the application's Secret: %w", err)
	}
	if json.Unmarshal(text, into) != nil { // whose error could quote it
		return errors.New("cannot read the application's Secret; use one release of Iskra for the application and the image")
	}
	return nil
}

func runExecutor(t runner.Ticket) error {
	var secret rpc.Secret
	if err := readSecret(secretFile, &secret); err != nil {
		return err
	}
	terminated, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer release()
	err := runner.RunExecutor(t, secret, thisContainer())
	if terminated.Err() != nil { // a kubelet drops its reason for evicting a pod that exits with 0
		return runner.Exit{Reason: "the executor was told to stop", Status: 128 + int(syscall.SIGTERM)}
	}
	return err
}

func runDriver() error {
	var b bundle
	if err := readSecret(bundleFile, &b); err != nil {
		return err
	}
	container, c := thisContainer(), conf.New()
	for key, value := range b.Spec.Properties {
		c.Set(key, value)
	}
	for name, value := range b.Spec.Env { // which may give access to the uploads
		os.Setenv(name, value)
	}
	defer clearAfterDriver(c)
	if err := b.unpack(context.Background(), c, secretDir, workDir); err != nil {
		return err
	}
	return runner.ExitOf(runner.RunDriver(context.Background(), b.Spec, 0, container))
}

// clearAfterDriver leaves only the driver's pod, for its log and its status.
func clearAfterDriver(c *conf.Conf) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	client, err := dialAsDriver(c)
	var pod *api.Pod
	if err == nil {
		pod, err = client.Pod(ctx, os.Getenv(podNameVariable))
	}
	if err == nil {
		p, _ := readPolicy(c)
		appID := pod.Metadata.Labels[appLabel]
		if err = clearAfter(ctx, client, pod, time.Time{}, p, appID); err == nil {
			err = client.Delete(ctx, api.Secrets, driverSecret(appID), api.OwnGrace)
		}
	}
	if err != nil && !api.Is(err, api.Forbidden) && !api.Is(err, api.NotFound) { // a driver with no rights has made nothing
		slog.Warn("could not delete all that the application made; deleting its driver's pod will", "reason", err)
	}
}
