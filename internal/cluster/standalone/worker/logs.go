package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/supervise"
	"github.com/iskra-engine/iskra/internal/logfile"
)

// A Log is a stretch of an executor's or driver's output.
type Log = logfile.Part

// ReadLog reads stdout or stderr as [logfile.Read] does. logs is that field of a
// [ProcessSummary]. Whatever the arguments are, it reads only such output.
func (w *Worker) ReadLog(logs, stream string, offset, length int64) (Log, error) {
	if !slices.Contains(supervise.Streams[:], stream) {
		return Log{}, fmt.Errorf("there is no stream %q: want stdout or stderr", stream)
	}
	f, err := newFolder(w.config.Dir, strings.SplitN(logs, "/", 2)...)
	if err != nil {
		return Log{}, err
	}
	log, err := f.readLog(stream, offset, length)
	if errors.Is(err, fs.ErrNotExist) && w.remembers(logs) {
		return Log{}, nil // the folder of a process that printed nothing is not kept
	}
	if err != nil {
		return Log{}, fmt.Errorf("reading the logs of %s: %w", logs, err)
	}
	return log, nil
}

func (f folder) readLog(stream string, offset, length int64) (Log, error) {
	work, err := os.OpenRoot(f.workDir)
	if err != nil {
		return Log{}, err
	}
	defer work.Close()
	dir, err := work.OpenRoot(f.name)
	if err != nil {
		return Log{}, err
	}
	defer dir.Close()
	if _, err := dir.Lstat(markerName); err != nil {
		return Log{}, fs.ErrNotExist
	}
	return logfile.Read(dir.FS(), stream, offset, length)
}

// keeper puts a process's output in its folder's logs.
func (w *Worker) keeper(f folder, g *guard) supervise.Keeper {
	earlier, _ := f.readLog("stderr", -1, 1) // of another attempt
	return supervise.Keeper{
		Guard: g,
		Copy:  func(stream string, from *os.File) { copyOutput(from, f.path(stream), w.settings.logs, w.log) },
		LastWords: func() string {
			tail, _ := f.readLog("stderr", -1, logfile.MaxRead) // far enough back to see past a dump of many goroutines
			own := tail.Text[min(max(earlier.Size-tail.Offset, 0), int64(len(tail.Text))):]
			if line := supervise.TellingLine(own); line != "" {
				return fmt.Sprintf(": %s (more in %s)", line, f.path("stderr"))
			}
			return ""
		},
	}
}

// pipeSize is what a pipe holds, on Linux with the largest pages.
const pipeSize = 1 << 20

// copyOutput moves what a process writes to a log, which it makes only if there
// is something. It never stops reading early, or the process would block.
func copyOutput(pipe *os.File, path string, policy logfile.Policy, log *slog.Logger) {
	var out *logfile.Writer
	var failed bool
	note := func(err error) {
		if err != nil && !failed {
			log.Warn("could not write a log", "path", path, "err", err)
		}
		failed = err != nil
	}
	write := func(text []byte) (err error) {
		if out == nil && len(text) > 0 {
			out, err = logfile.Open(path, policy)
		}
		if out != nil {
			_, err = out.Write(text)
		}
		return err
	}
	var err error
	for buffer := make([]byte, 32<<10); err == nil; {
		var n int
		n, err = pipe.Read(buffer)
		note(write(buffer[:n]))
	}
	// The process has ended, but a slow disk may have kept us from its last words.
	if errors.Is(err, os.ErrDeadlineExceeded) {
		rest := make([]byte, pipeSize)
		pipe.SetReadDeadline(time.Now().Add(supervise.PipeGrace))
		n, _ := pipe.Read(rest)
		note(write(rest[:n]))
	}
	if out != nil {
		note(out.Close())
	}
}
