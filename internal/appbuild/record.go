package appbuild

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"
)

// A record remembers which files the last build of a target read. A binary is
// stored under a hash of those files, so finding it needs no go command.
type record struct {
	cache cache
	key   string // the target, and every setting that affects its binary
	dir   string
	name  string // of the binary

	// untracked says that GOFLAGS brings in files that the record does not know.
	untracked bool
}

var (
	goSetting     = regexp.MustCompile(`^(GO|CGO_)`)
	runTimeOnly   = regexp.MustCompile(`^(GOTOOLCHAIN|GOMAXPROCS|GOGC|GOMEMLIMIT|GOTRACEBACK|GODEBUG)=`)
	untrackedFlag = regexp.MustCompile(`-(modfile|overlay|pgo|toolexec)\b`)
)

func (c cache) recordOf(t *target, o Options) *record {
	settings := slices.DeleteFunc(os.Environ(), func(s string) bool {
		return !goSetting.MatchString(s) || runTimeOnly.MatchString(s)
	})
	slices.Sort(settings)
	settings = append(settings, savedGoSettings())
	description := fmt.Sprintf("%s %q %q %q", sourceHash(), *t, settings, buildEnvironment(o))

	h := sha256.New()
	h.Write([]byte(description))
	r := &record{cache: c, key: shortSum(h), name: t.name, untracked: slices.ContainsFunc(settings, untrackedFlag.MatchString)}
	r.dir = c.path(records, r.key)
	if cmp.Or(o.GOOS, os.Getenv("GOOS"), runtime.GOOS) == "windows" {
		r.name += ".exe"
	}
	return r
}

// savedGoSettings returns what `go env -w` has written.
func savedGoSettings() string {
	dir, _ := os.UserConfigDir()
	text, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(dir, "go", "env")))
	return string(text)
}

func (r *record) inputsFile() string { return filepath.Join(r.dir, "inputs.json") }

// currentBinary returns a binary built from the files as they are now.
func (r *record) currentBinary() (string, bool) {
	var in inputs
	text, err := os.ReadFile(r.inputsFile())
	if err != nil || json.Unmarshal(text, &in) != nil {
		return "", false
	}
	sum, _ := in.fingerprint(r.key)
	dir := r.cache.path(binaries, sum)
	binary := filepath.Join(dir, r.name)
	return binary, touch(r.dir) && touch(dir) && exists(binary)
}

// publish moves a binary, with the folder that it is alone in, into the cache.
func (r *record) publish(built string, in inputs, started time.Time) (string, error) {
	sum, newest := in.fingerprint(r.key)
	if r.untracked || newest.After(started) {
		// Nobody knows which version of the files it was built from.
		sum = rand.Text()
	}
	dir := r.cache.path(binaries, sum)
	binary := filepath.Join(dir, r.name)
	if isDir(dir) && !exists(binary) { // somebody took it away
		r.cache.discard(dir)
	}
	if err := renameFolder(filepath.Dir(built), dir); err != nil {
		return "", err
	}
	touch(dir)
	text, err := json.Marshal(in)
	if err != nil {
		return "", err
	}
	return binary, writeAtomically(r.inputsFile(), text, 0o600)
}

// keepResolvedModules saves the versions chosen for a lone file's imports, so
// that the next build needs no network. Failing to is harmless.
func (r *record) keepResolvedModules(scratch string) {
	for _, name := range []string{"go.sum", "go.mod"} {
		if text, err := os.ReadFile(filepath.Join(scratch, name)); err == nil {
			writeAtomically(filepath.Join(r.dir, name), text, 0o600)
		}
	}
}
