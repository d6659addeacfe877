package worker

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/supervise"
	"github.com/iskra-engine/iskra/internal/logfile"
)

// sweepRegularly sweeps now and then until ctx ends, starting at once.
func (w *Worker) sweepRegularly(ctx context.Context) {
	for {
		var expiry time.Time // nothing is older than this
		if w.settings.cleanup {
			expiry = time.Now().Add(-w.settings.appDataTTL)
		}
		w.cache.evict(expiry)
		if err := sweep(ctx, w.config.Dir, expiry); err != nil {
			w.log.Warn("could not clean up the work folder", "err", err)
		}
		if !pause(ctx, w.settings.cleanupInterval) {
			return
		}
	}
}

// sweep removes the scratch files of executors and drivers whose guards died
// with them, and the logs of those that ended before expiry. It passes over
// folders that are locked, or have no marker.
func sweep(ctx context.Context, workDir string, expiry time.Time) (err error) {
	for _, top := range subfolders(workDir) {
		family := []folder{{workDir, top}} // a driver, or else an application's executors
		if !family[0].has(markerName) {
			for _, executor := range subfolders(filepath.Join(workDir, top)) {
				family = append(family, folder{workDir, filepath.Join(top, executor)})
			}
		}
		running := slices.ContainsFunc(family, folder.inUse) // then why its executors died still matters
		for _, f := range family {
			if ctx.Err() != nil {
				return err
			}
			if expired := !running && f.endedBefore(expiry); expired || f.has("scratch") {
				err = errors.Join(err, f.sweep(expired))
			}
		}
	}
	return err
}

// subfolders leaves out links.
func subfolders(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (f folder) has(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

func (f folder) inUse() bool {
	marker, err := f.lock(0)
	marker.Close() // harmless on nil
	return errors.Is(err, errInUse)
}

// endedBefore relies on the removal of scratch being the folder's last change.
func (f folder) endedBefore(t time.Time) bool {
	info, err := os.Stat(f.path())
	return err == nil && info.ModTime().Before(t) && !f.has("scratch")
}

func (f folder) sweep(expired bool) error {
	marker, err := f.lock(0)
	if errors.Is(err, errInUse) || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer marker.Close()
	if expired {
		for _, stream := range supervise.Streams {
			if err := logfile.Remove(f.path(stream)); err != nil {
				return err
			}
		}
	}
	g, err := f.startGuard(marker)
	if err != nil {
		return err
	}
	return g.release()
}
