package protocol

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// fetchWindow is how many bytes are asked for ahead. It bounds the memory that
// a transfer takes at both ends.
const fetchWindow = 8 * ChunkSize

// A FileSet answers Fetch, by SHA-256. Its files stay open, so that rebuilding a
// binary does not change what is sent later.
type FileSet map[string]*os.File

// Add opens a file and describes it.
func (s FileSet) Add(path string) (File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	hash := sha256.New()
	size, err := io.Copy(hash, f)
	file := File{Name: filepath.Base(path), Size: size, SHA256: hex.EncodeToString(hash.Sum(nil))}
	if err != nil || s[file.SHA256] != nil {
		f.Close()
		return file, err
	}
	s[file.SHA256] = f
	return file, nil
}

// AddAll adds files that are to share one folder.
func (s FileSet) AddAll(paths []string) (files []File, err error) {
	named := map[string]File{}
	for _, path := range paths {
		file, err := s.Add(path)
		if err != nil {
			return nil, err
		}
		if earlier, ok := named[file.Name]; !ok {
			named[file.Name] = file
			files = append(files, file)
		} else if earlier != file {
			return nil, fmt.Errorf("two different files are named %s, and there is one folder for them", file.Name)
		}
	}
	return files, nil
}

// Answer returns a Chunk, or Refused.
func (s FileSet) Answer(fetch Fetch) Message {
	f := s[fetch.SHA256]
	if f == nil {
		return Refused{Reason: "its sender has no such file"}
	}
	chunk := make(Chunk, ChunkSize)
	n, err := f.ReadAt(chunk, fetch.Offset)
	if err != nil && err != io.EOF {
		return Refused{Reason: err.Error()}
	}
	return chunk[:n]
}

// Close closes every file.
func (s FileSet) Close() {
	for _, f := range s {
		f.Close()
	}
}

// Download fetches a file from the peer. The caller checks its hash. After an
// error, answers may still be on their way.
func Download(ctx context.Context, c *Conn, file File, out io.Writer) error {
	var asked int64
	for offset := int64(0); offset < file.Size; offset += ChunkSize {
		for ; asked < min(offset+fetchWindow, file.Size); asked += ChunkSize {
			c.Send(Fetch{SHA256: file.SHA256, Offset: asked})
		}
		chunk, err := Expect[Chunk](ctx, c)
		if err != nil {
			return err
		}
		// The sender's file may have grown, and its old part is still good.
		if _, err := out.Write(chunk[:min(int64(len(chunk)), file.Size-offset)]); err != nil {
			return err
		}
	}
	return nil
}

// Upload is Call for a request that the peer may first answer by fetching files.
func Upload[T Message](ctx context.Context, c *Conn, request Message, answer func(Fetch) Message) (T, error) {
	c.Send(request)
	for {
		m, err := Expect[Message](ctx, c)
		fetch, ok := m.(Fetch)
		if !ok {
			return as[T](m, err)
		}
		c.Send(answer(fetch))
	}
}

// CheckName keeps a name that came over the network inside its folder.
func CheckName(name string) error {
	if !filepath.IsLocal(name) || name == "." || filepath.Base(name) != name {
		return fmt.Errorf("%q is not a plain file name", name)
	}
	return nil
}

// HasHash reports whether the file at path has a SHA-256.
func HasHash(path, want string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == want
}

// Strings converts the arguments or variables of a message.
func Strings(texts [][]byte) (converted []string) {
	for _, text := range texts {
		converted = append(converted, string(text))
	}
	return converted
}

// Bytes is the inverse of Strings.
func Bytes(texts []string) (converted [][]byte) {
	for _, text := range texts {
		converted = append(converted, []byte(text))
	}
	return converted
}
