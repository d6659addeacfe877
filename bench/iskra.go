package main

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"path/filepath"
)

func (h *harness) iskraProgram() string { return filepath.Join(h.work, "core") }

func (h *harness) buildIskra(ctx context.Context) (string, error) {
	if _, err := output(ctx, h.iskra, "build", "-o", h.iskraProgram(), "./core"); err != nil {
		return "", err
	}
	info, err := buildinfo.ReadFile(h.iskraProgram())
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
	d.command = []string{h.iskra, "submit", h.iskraProgram()}
	return nil
}

func (h *harness) deployIskraStandalone(ctx context.Context, d *deployment) error {
	d.env = append(d.env, "ISKRA_SECRET_FILE="+filepath.Join(d.dir, "secret"))
	url, err := d.startCluster(ctx,
		daemon{[]string{h.iskra, "master"}, `"master ready" url=(\S+)`},
		daemon{[]string{h.iskra, "worker"}, `"worker ready"`})
	d.command = []string{h.iskra, "submit", "--master", url, h.iskraProgram()}
	return err
}
