package client

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/master"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// A Deployer is the [cluster.Deployer] of a standalone cluster.
type Deployer struct {
	URL    string
	Secret rpc.Secret
}

// Nodes returns the living workers.
func (d Deployer) Nodes(ctx context.Context) (nodes []cluster.Node, _ error) {
	var summary master.Summary
	document, err := Summary(ctx, d.URL, d.Secret)
	if err == nil {
		err = json.Unmarshal(document, &summary)
	}
	for _, w := range summary.Workers {
		if w.State == "ALIVE" {
			nodes = append(nodes, cluster.Node{Platform: w.Platform, Cores: w.Cores, Memory: w.Memory << 20})
		}
	}
	return nodes, err
}

// Submit queues a driver, and sends the master those of its files that it lacks.
func (d Deployer) Submit(ctx context.Context, driver cluster.Driver) (none protocol.DriverStatus, err error) {
	files := protocol.FileSet{}
	defer files.Close()
	spec := protocol.DriverSpec{
		Name: driver.Name, User: driver.User, Platform: driver.Program.Platform, Cores: driver.Cores, Memory: driver.Memory,
		Supervise: driver.Supervise, Args: protocol.Bytes(driver.Args), Properties: driver.Properties,
	}
	if spec.Binary, err = addProgram(files, driver.Program); err != nil {
		return none, err
	}
	if spec.Files, err = files.AddAll(driver.Files); err != nil {
		return none, fmt.Errorf("sending files to the driver: %w", err)
	}
	return converse(ctx, d.URL, d.Secret, func(master *protocol.Conn) (protocol.DriverStatus, error) {
		return protocol.Upload[protocol.DriverStatus](ctx, master, protocol.SubmitDriver{Spec: spec}, files.Answer)
	})
}

// addProgram has a script stand in for a program that is on the workers.
func addProgram(files protocol.FileSet, p cluster.Program) (protocol.File, error) {
	if p.Here != "" {
		return files.Add(p.Here)
	}
	name, word := "iskra", `"$ISKRA_BINARY"`
	if !p.Iskra {
		name, word = filepath.Base(p.Installed), "'"+strings.ReplaceAll(p.Installed, "'", `'\''`)+"'"
	}
	dir, err := os.MkdirTemp("", "iskra-submit-")
	if err != nil {
		return protocol.File{}, err
	}
	defer os.RemoveAll(dir) // the set keeps the file open
	script := filepath.Join(dir, name)
	if err := os.WriteFile(script, []byte("#!/bin/sh\nexec "+word+" \"$@\"\n"), 0o700); err != nil {
		return protocol.File{}, err
	}
	return files.Add(script)
}

// Status says how a submitted driver is doing.
func (d Deployer) Status(ctx context.Context, id string) (protocol.DriverStatus, error) {
	return ask[protocol.DriverStatus](ctx, d.URL, d.Secret, protocol.AskDriver{ID: id})
}

// Kill orders a driver to end for good.
func (d Deployer) Kill(ctx context.Context, id string) (protocol.DriverStatus, error) {
	return ask[protocol.DriverStatus](ctx, d.URL, d.Secret, protocol.KillDriver{ID: id})
}
