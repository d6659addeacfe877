package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// An interruption is the loss of the connection by which files were coming.
type interruption struct{ error }

func (i interruption) Unwrap() error { return i.error }

// placeProgram fills a folder's scratch, from the cache or else from the peer that
// source connects to, and returns the binary's path. After an error it may be repeated.
func (w *Worker) placeProgram(ctx context.Context, source func(protocol.File) (*protocol.Conn, error), f folder, binary protocol.File, files []protocol.File) (string, error) {
	place := func(file protocol.File, dir string) error {
		if err := protocol.CheckName(file.Name); err != nil {
			return err
		}
		err := w.cache.place(file.SHA256, filepath.Join(dir, file.Name), func(out io.Writer) error {
			w.log.Info("fetching a file", "for", f.name, "name", file.Name, "bytes", file.Size)
			conn, err := source(file)
			if err == nil {
				err = protocol.Download(ctx, conn, file, out)
			}
			if _, ofDisk := errors.AsType[*fs.PathError](err); err == nil || ofDisk || isPermanent(err) {
				return err
			}
			return interruption{err}
		})
		if err != nil {
			return fmt.Errorf("fetching %s: %w", file.Name, err)
		}
		return nil
	}
	if err := place(binary, f.bin()); err != nil {
		return "", err
	}
	for _, file := range files {
		if err := place(file, f.shipped()); err != nil {
			return "", err
		}
	}
	return filepath.Join(f.bin(), binary.Name), nil
}
