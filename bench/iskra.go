package main

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"path/filepath"
	"slices"
)

func (h *harness) buildIskra(ctx context.Context) (string, error) {
	var programs []string
	for _, w := range h.workloads {
		programs = append(programs, w.iskraProgram())
	}
	for _, program := range slices.Compact(slices.Sorted(slices.Values(programs))) {
		if _, err := output(ctx, h.iskra, "build", "-o", filepath.Join(h.work, program), "./"+program); err != nil {
			return "", err
		}
	}
	info, err := buildinfo.ReadFile(filepath.Join(h.work, programs[0]))
	if err != nil {
		return "", err
	}
	commit, err := output(ctx, "git", "describe", "--always", "--dirty")
	if err != nil {
		commit = "of an unknown commit"
	}
	return fmt.Sprintf("Iskra %s, %s, with its defaults", commit, info.GoVersion), nil
}

func (h *harness) deployIskra(_ context.Context, d *deployment) error {
	d.command = []string{h.iskra, "submit", filepath.Join(h.work, d.workload.iskraProgram())}
	return nil
}

func (h *harness) deployIskraStandalone(ctx context.Context, d *deployment) error {
	d.env = append(d.env, "ISKRA_SECRET_FILE="+filepath.Join(d.dir, "secret"))
	url, err := d.startCluster(ctx,
		daemon{[]string{h.iskra, "master"}, `"master ready" url=(\S+)`},
		daemon{[]string{h.iskra, "worker"}, `"worker ready"`})
	d.command = []string{h.iskra, "submit", "--master", url, filepath.Join(h.work, d.workload.iskraProgram())}
	return err
}
