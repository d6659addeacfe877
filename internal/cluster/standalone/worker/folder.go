package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

const (
	// markerName is the file that makes a folder Iskra's. It is locked while the folder is in use.
	markerName = ".iskra"
	claimPause = 20 * time.Millisecond
)

var errInUse = errors.New("another process is still using it")

// A folder is the part of the work folder that one executor or driver has.
type folder struct {
	workDir string
	name    string // within workDir: APP/EXECUTOR or DRIVER
}

func newFolder(workDir string, names ...string) (folder, error) {
	for _, name := range names {
		if err := protocol.CheckName(name); err != nil {
			return folder{}, err
		}
	}
	return folder{workDir, filepath.Join(names...)}, nil
}

func (f folder) path(names ...string) string {
	return filepath.Join(f.workDir, f.name, filepath.Join(names...))
}

func (f folder) scratch() string { return f.path("scratch") }
func (f folder) bin() string     { return f.path("scratch", "bin") }
func (f folder) shipped() string { return f.path("scratch", "files") }

// kept is a driver's working folder. It is outside scratch because a program
// may save its results there, and has links to the shipped files.
func (f folder) kept() string { return f.path("files") }

// lock opens the marker and locks it, or fails at once with errInUse. It fails
// with fs.ErrNotExist if the folder is not Iskra's, or has just been removed.
func (f folder) lock(flags int) (*os.File, error) {
	marker, err := os.OpenFile(f.path(markerName), os.O_RDWR|syscall.O_NOFOLLOW|flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(marker.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = errInUse
	}
	opened, _ := marker.Stat()
	if named, _ := os.Stat(marker.Name()); err == nil && !os.SameFile(opened, named) {
		err = fs.ErrNotExist
	}
	if err != nil {
		marker.Close()
		return nil, fmt.Errorf("locking %s: %w", f.path(), err)
	}
	return marker, nil
}

// claim makes the folder, and leaves it in the care of a guard. It waits up to
// patience for a folder that is being swept, or used by an earlier attempt.
func (f folder) claim(ctx context.Context, patience time.Duration) (*guard, error) {
	var marker *os.File
	for deadline := time.Now().Add(patience); ; time.Sleep(claimPause) {
		err := os.MkdirAll(f.path(), 0o700)
		if err == nil {
			marker, err = f.lock(os.O_CREATE)
		}
		if err == nil {
			break
		}
		// Another's guard may remove the application's folder midway.
		passing := errors.Is(err, errInUse) || errors.Is(err, fs.ErrNotExist)
		if !passing || ctx.Err() != nil || time.Now().After(deadline) {
			return nil, err
		}
	}
	defer marker.Close()
	g, err := f.startGuard(marker)
	if err != nil {
		return nil, err
	}
	// A machine that lost power may have left an earlier attempt's files.
	if err := errors.Join(os.RemoveAll(f.scratch()), os.MkdirAll(f.bin(), 0o700), os.Mkdir(f.shipped(), 0o700)); err != nil {
		return nil, errors.Join(err, g.release())
	}
	return g, nil
}

// A guard is a small process that tidies a folder when its input closes. That is
// the only way in which one is tidied, so a killed worker leaves no more behind
// than a living one. The folder's own process cannot be relied on for it: it
// may be frozen, or in the user's code.
type guard struct {
	cmd   *exec.Cmd
	input io.WriteCloser
}

// guardScript first kills the process group on the last line of its input, if
// any. It keeps logs and whatever else the program wrote outside scratch.
const guardScript = `
while read line; do group=$line; done
[ -n "$group" ] && kill -s KILL -- "-$group"
cd "./$1" || exit
if [ -d files ]; then
	for shipped in scratch/files/* scratch/files/.*; do
		[ -L "files/${shipped##*/}" ] && rm "files/${shipped##*/}"
	done
	rmdir files
fi
rm -rf scratch || exit
[ "$(ls -A)" = ` + markerName + ` ] && rm ` + markerName + ` && cd - && rmdir -p "./$1"
exit 0`

// startGuard shares the marker's lock with the guard, which holds it to the end.
func (f folder) startGuard(marker *os.File) (_ *guard, err error) {
	g := &guard{cmd: exec.Command("/bin/sh", "-c", guardScript, "iskra-guard", f.name)}
	g.cmd.Dir, g.cmd.ExtraFiles = f.workDir, []*os.File{marker}
	g.cmd.Env = []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin"}
	g.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of a signal to the worker's group
	if g.input, err = g.cmd.StdinPipe(); err == nil {
		err = g.cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the shell that tidies %s: %w", f.path(), err)
	}
	return g, nil
}

// Watch and Forget implement [supervise.Guard].
func (g *guard) Watch(group int) { fmt.Fprintln(g.input, group) }
func (g *guard) Forget()         { fmt.Fprintln(g.input) }

// release returns once the folder is tidy.
func (g *guard) release() error {
	g.input.Close()
	if err := g.cmd.Wait(); err != nil {
		return fmt.Errorf("removing scratch files: %w", err)
	}
	return nil
}
