//go:build docs

package docs

import (
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
)

// clone makes the folder "clone" a repository with the checkout's files, committed or not.
const clone = `mkdir clone
git -C "$CHECKOUT" ls-files -coz --exclude-standard | tar -C "$CHECKOUT" --null --ignore-failed-read -cT - | tar -xC clone
git -C clone init -q; git -C clone add .; git -C clone -c user.name=test -c user.email=test@example.com commit -qm all
`

func TestTheReadmeIsEnoughAfterEachWayToInstall(t *testing.T) {
	readme := readPage(t, "README.md")
	at := slices.IndexFunc(readme.blocks, func(b block) bool { return b.mark == "installs" })
	if at < 0 {
		t.Fatal("no block installs")
	}
	ways := strings.Split(strings.TrimSpace(readme.blocks[at].text), "\n")
	if len(ways) != 3 {
		t.Fatalf("the README has %d ways to install, and the test follows 3", len(ways))
	}
	build, unpack, pip := ways[0], ways[1], ways[2]
	for name, install := range map[string]string{
		"clone":           clone + "cd clone\n" + build,
		"archive":         `cp "$ARCHIVE" .` + "\n" + unpack,
		"wheel from path": clone + strings.Replace(pip, " .", " ./clone", 1) + "\nrm -rf clone",
		"wheel from git":  clone + strings.Replace(pip, " .", ` "git+file://$PWD/clone"`, 1) + "\nrm -rf clone",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, readme)
			// `go test` puts its own toolchain first on PATH. A newcomer has only the machine's, which may refuse to switch.
			d.Site = d.With("CHECKOUT="+harness.Root(), "ARCHIVE="+releaseArchive(t), "GOTOOLCHAIN=local")
			install = `PATH=${PATH//"$(go env GOROOT)/bin:"/}; unset GOROOT` + "\n" + install
			d.printed(d.shell(install + "\n" + `cd "$(dirname "$0")"; [[ $(command -v iskra) == "$PWD"/* ]]`))
		})
	}
}
