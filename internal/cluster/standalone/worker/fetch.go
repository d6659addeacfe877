package worker

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/iskra-engine/iskra/internal/cluster/standalone/protocol"
)

// fetchWindow is how many bytes are asked for ahead. It bounds the memory that
// a transfer takes at both ends.
const fetchWindow = 8 * protocol.ChunkSize

// place puts file in dir, from the cache or else from the driver, and returns its path.
func (e *executor) place(ctx context.Context, file protocol.File, dir string) (string, error) {
	if err := checkName(file.Name); err != nil {
		return "", err
	}
	path := filepath.Join(dir, file.Name)
	err := e.worker.cache.place(file.SHA256, path, func(out io.Writer) error {
		e.worker.Log.Info("fetching a file", "app", e.grant.App, "name", file.Name, "bytes", file.Size)
		return e.fetch(ctx, file, out)
	})
	if err != nil {
		return "", fmt.Errorf("fetching %s: %w", file.Name, err)
	}
	return path, nil
}

func (e *executor) fetch(ctx context.Context, file protocol.File, out io.Writer) error {
	var asked int64
	for offset := int64(0); offset < file.Size; offset += protocol.ChunkSize {
		for ; asked < min(offset+fetchWindow, file.Size); asked += protocol.ChunkSize {
			e.lease.Send(protocol.Fetch{SHA256: file.SHA256, Offset: asked})
		}
		chunk, err := protocol.Expect[protocol.Chunk](ctx, e.lease)
		if err != nil {
			return err
		}
		// The driver's file may have grown, and its old part is still good.
		if _, err := out.Write(chunk[:min(int64(len(chunk)), file.Size-offset)]); err != nil {
			return err
		}
	}
	return nil
}
