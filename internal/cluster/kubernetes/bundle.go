package kubernetes

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/fetch"
	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/vos"
)

const (
	uploadKey = prefix + "file.upload.path"

	// bundleFile is the entry of the driver's Secret that describes the others.
	bundleFile = "driver.json"

	// secretRoom is a little less than Kubernetes lets a Secret hold.
	secretRoom = 1<<20 - 8<<10
)

// A bundle is what a driver's pod is told. Its files are beside it in the Secret as far as they fit, and else uploaded.
type bundle struct {
	Spec    runner.Spec
	Files   []bundled // smallest first
	Uploads string    // a folder of its own, or empty

	entries map[string][]byte // of the Secret
}

type bundled struct {
	protocol.File
	Entry string // empty if it is among the uploads
	path  string // on the submitter's machine
}

func driverSecret(appID string) string { return appID + "-driver" }

// attach puts a file in the Secret, and returns its path in the pod.
func (b *bundle) attach(entry string, data []byte) string {
	b.entries[entry] = data
	return secretDir + "/" + entry
}

// pack decides where each file goes, and completes the Secret. The spec must be final.
func (b *bundle) pack(paths []string, uploads string) error {
	set := protocol.FileSet{}
	defer set.Close()
	for _, path := range paths {
		file, err := set.Add(path)
		if err != nil {
			return err
		}
		b.Files = append(b.Files, bundled{File: file, path: path})
	}
	slices.SortStableFunc(b.Files, func(x, y bundled) int { return cmp.Compare(x.Size, y.Size) })

	described, err := json.Marshal(b)
	if err != nil {
		return err
	}
	room := int64(secretRoom - len(described) - 16*len(b.Files))
	for _, data := range b.entries {
		room -= int64(len(data))
	}
	for i := range b.Files {
		f := &b.Files[i]
		if room -= f.Size; room < 0 && uploads == "" {
			return fmt.Errorf("%s does not fit in the driver's Secret, which holds 1 MiB in all: set %s to a folder on S3 or HDFS, "+
				"or put it in the image and name it as local:///PATH", f.Name, uploadKey)
		} else if room < 0 {
			b.Uploads = uploads
			continue
		}
		f.Entry = "file-" + strconv.Itoa(i)
		if b.entries[f.Entry], err = os.ReadFile(f.path); err != nil {
			return err
		}
	}
	b.entries[bundleFile], err = json.Marshal(b)
	return err
}

func (b *bundle) upload(ctx context.Context, c *conf.Conf) (err error) {
	if b.Uploads == "" {
		return nil
	}
	if err = vfs.Configure(c); err == nil {
		err = vos.MkdirAll(ctx, b.Uploads)
	}
	for _, f := range b.Files {
		if f.Entry == "" && err == nil {
			err = upload(ctx, f.path, b.Uploads+"/"+f.Name)
		}
	}
	if err != nil {
		return fmt.Errorf("uploading to %s: %w", uploadKey, err)
	}
	return nil
}

func upload(ctx context.Context, path, to string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := vos.Create(ctx, to)
	if err != nil {
		return err
	}
	if _, err := io.Copy(out, in); err != nil {
		out.Discard()
		return err
	}
	return out.Finish()
}

// removeUploads is tried by the pod and by the submitter, since either may lack the right or not be there.
func removeUploads(ctx context.Context, folder string) {
	if folder == "" {
		return
	}
	if err := vos.RemoveAll(ctx, folder); err != nil {
		slog.Debug("cannot remove the uploads", "folder", folder, "reason", err)
	}
}

// unpack puts the files in the driver's folder. Those in the Secret come first, and may say how to reach the uploads.
func (b *bundle) unpack(ctx context.Context, c *conf.Conf, secret, dir string) error {
	for _, f := range b.Files {
		source := filepath.Join(secret, f.Entry)
		if f.Entry == "" {
			source = b.Uploads + "/" + f.Name
			if err := configureStorage(c, dir); err != nil {
				return err
			}
		}
		if err := place(ctx, source, f.File, dir); err != nil {
			return fmt.Errorf("fetching %s: %w", f.Name, err)
		}
	}
	removeUploads(ctx, b.Uploads)
	return nil
}

// configureStorage reads Hadoop's files in dir too, as the driver will.
func configureStorage(c *conf.Conf, dir string) error {
	const variable = "SPARK_CONF_DIR"
	if own, ok := os.LookupEnv(variable); ok {
		defer os.Setenv(variable, own)
	} else {
		defer os.Unsetenv(variable)
	}
	os.Setenv(variable, dir)
	return vfs.Configure(c)
}

func place(ctx context.Context, source string, file protocol.File, dir string) error {
	if err := protocol.CheckName(file.Name); err != nil {
		return err
	}
	in, err := vos.Open(ctx, source)
	if err != nil {
		return err
	}
	defer in.Close()
	path := filepath.Join(dir, file.Name)
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o500) // any may be a program
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = cmp.Or(err, out.Close()); err == nil && !protocol.HasHash(path, file.SHA256) {
		err = fmt.Errorf("%s has changed since it was submitted", source)
	}
	return err
}

// uploadFolder returns a new folder's name, or "" if there is no place for uploads.
func uploadFolder(c *conf.Conf, appID string) (string, error) {
	root := c.Reader().String(uploadKey, "")
	if root == "" {
		return "", nil
	}
	root, _, err := fetch.Abs(root)
	if err != nil {
		return "", fmt.Errorf("%s: %w", uploadKey, err)
	}
	return vfs.Join(root, "spark-upload-"+appID), nil
}
