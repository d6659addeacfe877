// Package hdfs is the [vfs.TreeStore] of Hadoop's file system. It takes Hadoop's own settings.
//
// Start with [service]. connect.go finds and logs in to its name nodes, and file.go moves bytes.
package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/iskra-engine/iskra/internal/vfs"
)

func init() { vfs.Register(open, "hdfs") }

// A service is one name node, or several that stand by for each other.
type service struct {
	root     string
	settings *vfs.Settings
	connect  func() (*hdfs.Client, error)
	failover time.Duration // how long to wait for a name node to take over
	silence  time.Duration // and for a data node

	umask       fs.FileMode
	replication int   // or zero for the server's
	blockSize   int64 // likewise

	link         *link
	tokenService string // under Kerberos

	mu        sync.Mutex
	delegated *vfs.Settings // with a token; nil without Kerberos
	issued    time.Time
}

func nameOf(path string) string {
	_, name := vfs.Root(path)
	return "/" + strings.TrimSuffix(name, "/")
}

// An exception is the name node's.
type exception interface {
	error
	hdfs.Error
}

// explain names the URL, and keeps the name node's reason without its stack.
func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := err.(*fs.PathError); ok {
		err = inner.Err
	}
	if remote, ok := errors.AsType[exception](err); ok {
		reason, _, _ := strings.Cut(remote.Message(), "\n")
		switch name := remote.Exception(); {
		case strings.HasSuffix(name, ".FileNotFoundException") || strings.Contains(reason, "is not a directory") || strings.Contains(reason, "is not found"):
			err = fs.ErrNotExist
		case strings.Contains(reason, "is not empty"):
			err = syscall.ENOTEMPTY
		default:
			err = fmt.Errorf("%s: %s", name[strings.LastIndexByte(name, '.')+1:], reason)
		}
	}
	if err = fmt.Errorf("%s: %w", path, err); errors.Is(err, fs.ErrPermission) {
		return vfs.Permanent(err)
	}
	return err
}

func (s *service) entry(ctx context.Context, path string, info fs.FileInfo) vfs.Entry {
	status := info.Sys().(*hdfs.FileStatus)
	if info.IsDir() {
		return vfs.Entry{Path: path, ModTime: info.ModTime(), IsDir: true}
	}
	// Nothing but an append or a truncation changes a file, so its number tells its contents.
	return vfs.Entry{
		Path: path, Size: info.Size(), ModTime: info.ModTime(), Version: versionOf(info),
		BlockSize: max(int64(status.GetBlocksize()), 1), Access: s.Settings(ctx),
	}
}

func versionOf(info fs.FileInfo) string { return fmt.Sprint(info.Sys().(*hdfs.FileStatus).GetFileId()) }

func (s *service) Stat(ctx context.Context, path string) (vfs.Entry, error) {
	var info fs.FileInfo
	err := s.call(ctx, path, func(c *hdfs.Client) (err error) {
		info, err = c.Stat(nameOf(path))
		return err
	})
	if err != nil {
		return vfs.Entry{}, err
	}
	return s.entry(ctx, path, info), nil
}

func (s *service) List(ctx context.Context, path string) (entries []vfs.Entry, err error) {
	var infos []fs.FileInfo
	err = s.call(ctx, path, func(c *hdfs.Client) (err error) {
		infos, err = c.ReadDir(nameOf(path))
		return err
	})
	for _, info := range infos {
		entries = append(entries, s.entry(ctx, vfs.Join(path, info.Name()), info))
	}
	return entries, err
}

func (s *service) MakeFolder(ctx context.Context, path string) error {
	return s.call(ctx, path, func(c *hdfs.Client) error { return c.MkdirAll(nameOf(path), 0o777&^s.umask) })
}

func (s *service) MakeOne(ctx context.Context, path, like string) error {
	return s.call(ctx, path, func(c *hdfs.Client) error {
		name := nameOf(path)
		if err := c.Mkdir(name, 0o777&^s.umask); err != nil && !errors.Is(err, fs.ErrExist) || like == "" {
			return ignoring(fs.ErrExist, err)
		}
		found, err := c.Stat(nameOf(like))
		if err != nil {
			return ignoring(fs.ErrNotExist, err)
		}
		model := found.(*hdfs.FileInfo)
		// Only the superuser may give a folder away, and only a member may choose its group.
		if c.Chown(name, model.Owner(), model.OwnerGroup()) != nil {
			c.Chown(name, "", model.OwnerGroup())
		}
		if err := c.Chmod(name, model.Mode()&^fs.ModeDir); err != nil || !model.HasAcl() {
			return err
		}
		acl, err := c.GetAclStatus(nameOf(like))
		if err != nil {
			return err
		}
		return c.ModifyAclEntries(name, acl.Entries)
	})
}

func ignoring(harmless, err error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

func (s *service) Rename(ctx context.Context, from, to string) error {
	return s.call(ctx, from, func(c *hdfs.Client) error { return c.Rename(nameOf(from), nameOf(to)) })
}

func (s *service) Remove(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		err := s.call(ctx, path, func(c *hdfs.Client) error { return c.Remove(nameOf(path)) })
		if ignoring(fs.ErrNotExist, ignoring(syscall.ENOTEMPTY, err)) != nil {
			return err
		}
	}
	return nil
}

func (s *service) RemoveAll(ctx context.Context, path string) error {
	return s.call(ctx, path, func(c *hdfs.Client) error { return c.RemoveAll(nameOf(path)) })
}

func (s *service) Touch(ctx context.Context, path string) error {
	return s.call(ctx, path, func(c *hdfs.Client) error { return c.Chtimes(nameOf(path), time.Now(), time.Now()) })
}
