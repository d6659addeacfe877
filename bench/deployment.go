package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	workers       = 2
	daemonTimeout = 2 * time.Minute
)

func coresPerWorker() int { return max(1, runtime.NumCPU()/workers) }

// A deployment is an engine made ready for one workload. Nothing is shared
// between two, so no idle cluster takes cores or memory from another engine.
type deployment struct {
	dir       string // private, and removed afterwards; also the conf folder
	workload  workload
	logPrefix string
	env       []string
	command   []string // runs the benchmark program, given its arguments
	daemons   []*process
}

func newDeployment(work, name string) (*deployment, error) {
	dir, err := os.MkdirTemp(work, "run-")
	if err != nil {
		return nil, err
	}
	// The user's own settings must reach no engine.
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SPARK_") || strings.HasPrefix(variable, "MASTER=") || strings.HasPrefix(variable, "DEPLOY_MODE=")
	})
	env = append(env, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_CONF_DIR="+dir, "SPARK_LOCAL_DIRS="+dir)
	return &deployment{dir: dir, logPrefix: filepath.Join(work, "logs", name), env: env}, nil
}

func (d *deployment) close() {
	for _, p := range slices.Backward(d.daemons) {
		p.stop()
	}
	os.RemoveAll(d.dir)
}

// A daemon is a master or a worker. Iskra's and Spark's take the same flags.
type daemon struct {
	command []string
	ready   string // matches its log once it is ready; a master's captures its URL
}

// startCluster starts a master and its workers on free loopback ports.
func (d *deployment) startCluster(ctx context.Context, master, worker daemon) (url string, err error) {
	match, err := d.startDaemon(ctx, "master", master, "--port", "0")
	if err != nil {
		return "", err
	}
	url = match[1]
	for i := range workers {
		name := fmt.Sprint("worker", i+1)
		_, err := d.startDaemon(ctx, name, worker, "--cores", fmt.Sprint(coresPerWorker()), "--work-dir", filepath.Join(d.dir, name), url)
		if err != nil {
			return "", err
		}
	}
	return url, nil
}

func (d *deployment) startDaemon(ctx context.Context, name string, kind daemon, args ...string) (match []string, err error) {
	logFile, err := os.Create(d.logPrefix + "-" + name + ".log")
	if err != nil {
		return nil, err
	}
	defer logFile.Close()
	p := newProcess(ctx, slices.Concat(kind.command, []string{"--host", "127.0.0.1", "--webui-port", "0"}, args)...)
	p.Env, p.Stdout, p.Stderr = d.env, logFile, logFile
	if err := p.start(); err != nil {
		return nil, err
	}
	d.daemons = append(d.daemons, p)

	ready := regexp.MustCompile(kind.ready)
	timeout := time.After(daemonTimeout)
	for {
		select {
		case <-p.exited:
			return nil, fmt.Errorf("%s ended (%v); see %s", name, p.ProcessState, logFile.Name())
		case <-timeout:
			return nil, fmt.Errorf("%s is not ready after %v; see %s", name, daemonTimeout, logFile.Name())
		case <-time.After(20 * time.Millisecond):
		}
		text, err := os.ReadFile(logFile.Name())
		if match := ready.FindStringSubmatch(string(text)); match != nil || err != nil {
			return match, err
		}
	}
}
