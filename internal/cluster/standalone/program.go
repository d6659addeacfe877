package standalone

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/protocol"
)

// A program is what an application's executors run. Its files stay open, so
// that rebuilding the binary does not change what later executors receive.
type program struct {
	assignment protocol.Assign
	open       map[string]*os.File // by SHA-256
}

func openProgram(app cluster.Application) (_ *program, err error) {
	p := &program{assignment: protocol.Assign{Driver: app.Driver}, open: map[string]*os.File{}}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if p.assignment.Binary, err = p.add(app.Binary); err != nil {
		return nil, fmt.Errorf("the application's binary: %w", err)
	}
	named := map[string]protocol.File{}
	for _, path := range app.Files {
		file, err := p.add(path)
		if err != nil {
			return nil, fmt.Errorf("spark.files: %w", err)
		}
		if earlier, ok := named[file.Name]; !ok {
			named[file.Name] = file
			p.assignment.Files = append(p.assignment.Files, file)
		} else if earlier != file {
			return nil, fmt.Errorf("spark.files: two different files are named %s, and executors have one folder for them", file.Name)
		}
	}
	for _, arg := range app.Args {
		p.assignment.Args = append(p.assignment.Args, []byte(arg))
	}
	for key, value := range app.Env {
		p.assignment.Env = append(p.assignment.Env, []byte(key+"="+value))
	}
	return p, nil
}

func (p *program) add(path string) (protocol.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return protocol.File{}, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return protocol.File{}, err
	}
	hash := sha256.New()
	size, err := io.Copy(hash, f)
	file := protocol.File{Name: filepath.Base(path), Size: size, SHA256: hex.EncodeToString(hash.Sum(nil))}
	if err != nil || p.open[file.SHA256] != nil {
		f.Close()
		return file, err
	}
	p.open[file.SHA256] = f
	return file, nil
}

func (p *program) assign(executor string) protocol.Assign {
	assignment := p.assignment
	assignment.Executor = executor
	return assignment
}

// chunk answers a Fetch.
func (p *program) chunk(fetch protocol.Fetch) protocol.Message {
	f := p.open[fetch.SHA256]
	if f == nil {
		return protocol.Refused{Reason: "the driver has no such file"}
	}
	chunk := make(protocol.Chunk, protocol.ChunkSize)
	n, err := f.ReadAt(chunk, fetch.Offset)
	if err != nil && err != io.EOF {
		return protocol.Refused{Reason: err.Error()}
	}
	return chunk[:n]
}

func (p *program) close() {
	for _, f := range p.open {
		f.Close()
	}
}
