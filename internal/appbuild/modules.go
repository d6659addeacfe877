package appbuild

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/iskra-engine/iskra"
)

const iskraModule = "github.com/iskra-engine/iskra"

// provideIskra sets the go command up to find this module, which it cannot
// download. Unless the application has its own arrangement, that means working
// on a copy of go.mod or go.work that points to the embedded source.
func provideIskra(tool *goTool, t *target, c cache, r *record, scratch string) error {
	tool.dir = t.dir
	if t.workFile != "" {
		return provideToWorkspace(tool, t.workFile, c, scratch)
	}
	tool.env = append(tool.env, "GOWORK=off")

	var mod *modfile.File
	var sumsDir string
	var err error
	if t.moduleRoot == "" {
		tool.dir, sumsDir = scratch, r.dir
		if mod, err = readModule(r.dir); err != nil {
			mod, err = modfile.Parse("go.mod", []byte("module iskra.app\n"), nil)
		}
		tool.flags = append(tool.flags, "-mod=mod")
	} else {
		sumsDir = t.moduleRoot
		if mod, err = readModule(t.moduleRoot); err == nil && bringsIskra(mod, t.moduleRoot) {
			return nil
		}
		tool.flags = append(tool.flags, "-mod=mod", "-modfile="+filepath.Join(scratch, "go.mod"))
	}
	if err != nil {
		return err
	}
	source, err := c.unpackedSource()
	if err != nil {
		return err
	}
	text, err := withIskra(mod, source)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(scratch, "go.mod"), text, 0o600),
		os.WriteFile(filepath.Join(scratch, "go.sum"), withIskraSums(filepath.Join(sumsDir, "go.sum")), 0o600))
}

func provideToWorkspace(tool *goTool, workFile string, c cache, scratch string) error {
	work, err := readWorkspace(workFile)
	if err != nil {
		return err
	}
	base := filepath.Dir(workFile)
	if replacesIskra(work.Replace, base) {
		return nil
	}
	required := false
	for _, use := range slices.Clone(work.Use) {
		dir := relativeTo(base, use.Path)
		mod, err := readModule(dir)
		if err != nil {
			return err
		}
		if bringsIskra(mod, dir) {
			return nil
		}
		required = required || requires(mod, iskraModule)
		if err := errors.Join(work.DropUse(use.Path), work.AddUse(dir, "")); err != nil {
			return err
		}
	}
	for _, r := range slices.Clone(work.Replace) {
		if r.New.Version == "" {
			err = errors.Join(err, work.AddReplace(r.Old.Path, r.Old.Version, relativeTo(base, r.New.Path), ""))
		}
	}
	source, unpackErr := c.unpackedSource()
	if required {
		err = errors.Join(err, unpackErr, work.AddReplace(iskraModule, "", source, ""))
	} else {
		err = errors.Join(err, unpackErr, work.AddUse(source, ""))
	}
	work.Cleanup()
	copied := filepath.Join(scratch, "go.work")
	tool.env = append(tool.env, "GOWORK="+copied)
	return errors.Join(err,
		os.WriteFile(copied, modfile.Format(work.Syntax), 0o600),
		os.WriteFile(copied+".sum", withIskraSums(workFile+".sum"), 0o600))
}

func readModule(dir string) (*modfile.File, error) {
	name := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(name, text, nil)
}

func readWorkspace(name string) (*modfile.WorkFile, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return modfile.ParseWork(name, text, nil)
}

// bringsIskra reports whether the module in dir is Iskra or says where Iskra is.
func bringsIskra(mod *modfile.File, dir string) bool {
	if mod.Module != nil && mod.Module.Mod.Path == iskraModule {
		return true
	}
	vendored := isDir(filepath.Join(dir, "vendor", iskraModule, "closure"))
	return requires(mod, iskraModule) && (vendored || replacesIskra(mod.Replace, dir))
}

func requires(mod *modfile.File, path string) bool {
	return slices.ContainsFunc(mod.Require, func(r *modfile.Require) bool { return r.Mod.Path == path })
}

// replacesIskra does not count the copy that [NewProject] leaves for editors.
// That may come from another version of this command, whose rewritten code and
// whose workers it would not suit.
func replacesIskra(replacements []*modfile.Replace, base string) bool {
	return slices.ContainsFunc(replacements, func(r *modfile.Replace) bool {
		dir := relativeTo(base, r.New.Path)
		return r.Old.Path == iskraModule &&
			(r.New.Version != "" || exists(filepath.Join(dir, "go.mod")) && !exists(filepath.Join(dir, unpackedMarker)))
	})
}

// withIskra returns a go.mod that finds Iskra in source and requires all that
// Iskra does.
func withIskra(mod *modfile.File, source string) ([]byte, error) {
	text, err := iskra.Source.ReadFile("go.mod")
	if err != nil {
		return nil, err
	}
	own, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		return nil, err
	}
	if mod.Go == nil {
		err = mod.AddGoStmt(own.Go.Version)
	}
	if !requires(mod, iskraModule) {
		mod.AddNewRequire(iskraModule, "v0.0.0", false)
	}
	for _, r := range own.Require {
		if !requires(mod, r.Mod.Path) {
			mod.AddNewRequire(r.Mod.Path, r.Mod.Version, true)
		}
	}
	err = errors.Join(err, mod.AddReplace(iskraModule, "", source, ""))
	mod.Cleanup()
	return modfile.Format(mod.Syntax), err
}

// withIskraSums returns Iskra's checksums and those in a file that need not exist.
func withIskraSums(file string) []byte {
	own, _ := iskra.Source.ReadFile("go.sum")
	theirs, _ := os.ReadFile(file)
	lines := bytes.FieldsFunc(slices.Concat(own, []byte("\n"), theirs), func(r rune) bool { return r == '\n' })
	slices.SortFunc(lines, bytes.Compare)
	return append(bytes.Join(slices.CompactFunc(lines, bytes.Equal), []byte("\n")), '\n')
}
