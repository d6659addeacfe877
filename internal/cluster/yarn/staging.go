package yarn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/hadooprpc"
	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/vos"
)

// The names of what a container finds in its folder, beside the user's files.
const (
	binaryName = "__iskra__"
	briefName  = "__iskra_brief__"
)

func shippedName(i int) string { return fmt.Sprintf("__iskra_file_%d__", i) }

// sweptPrefix starts the name of a staging folder that anyone may remove once its application has ended.
const sweptPrefix = "iskra_"

// plainName matches what is safe in the script that a node manager writes.
var plainName = regexp.MustCompile(`^\w[\w.+=@-]*$`)

// stagingParent returns the folder that has a user's staging folders.
func (s settings) stagingParent(user string) (string, error) {
	home := s.stagingDir + "/" + user
	if s.stagingDir == "" {
		home = "/user/" + user
		if root, _ := vfs.Abs("/"); !vfs.IsRemote(root) {
			home, _ = os.UserHomeDir()
		}
	}
	parent, err := absolute(home + "/.sparkStaging")
	if err != nil {
		return "", fmt.Errorf("spark.yarn.stagingDir: %w", err)
	}
	return parent, nil
}

// absolute returns a URL from which node managers can fetch.
func absolute(name string) (string, error) {
	name, err := vfs.Abs(name)
	switch {
	case err != nil:
		return "", err
	case !vfs.IsRemote(name):
		return "file://" + vfs.LocalPath(name), nil
	case !strings.HasPrefix(name, "hdfs://"):
		return "", fmt.Errorf("%s is neither on HDFS nor on a file system that the nodes share", name)
	}
	return name, nil
}

// A stage is the private folder from which one application's containers get their files.
type stage struct {
	ctx    context.Context // in which new files are private
	folder string
}

func (s settings) openStage(ctx context.Context, parent string, id applicationID) (stage, error) {
	private := map[string]string{"fs.permissions.umask-mode": "077"}
	if s.replication > 0 {
		private["dfs.replication"] = strconv.Itoa(s.replication)
	}
	ctx = s.site.storage(ctx)
	st := stage{vfs.WithSettings(ctx, private), vfs.Join(parent, sweptPrefix+id.String())}
	if s.preserveStaging {
		st.folder = vfs.Join(parent, id.String())
	}
	err := vos.MkdirAll(ctx, parent)
	if err == nil && vfs.IsRemote(parent) {
		err = vos.MkdirAll(st.ctx, st.folder)
	} else if err == nil {
		err = os.Mkdir(vfs.LocalPath(st.folder), 0o700)
	}
	if err != nil {
		return st, fmt.Errorf("cannot make a staging folder (see spark.yarn.stagingDir): %w", err)
	}
	return st, nil
}

func (st stage) put(name string, contents io.Reader) (resource, error) {
	target := vfs.Join(st.folder, name)
	file, err := vos.Create(st.ctx, target)
	if err != nil {
		return resource{}, err
	}
	if _, err := io.Copy(file, contents); err != nil {
		file.Discard()
		return resource{}, err
	} else if err := file.Finish(); err != nil {
		return resource{}, err
	}
	return st.describe(target)
}

func (st stage) copy(name, local string) (resource, error) {
	file, err := os.Open(local)
	if err != nil {
		return resource{}, err
	}
	defer file.Close()
	return st.put(name, file)
}

func (st stage) describe(name string) (resource, error) {
	info, err := vos.Stat(st.ctx, name)
	if err != nil {
		return resource{}, err
	}
	root, rest := vfs.Root(name)
	server, err := url.Parse(root)
	if err != nil {
		return resource{}, err
	}
	port, _ := strconv.Atoi(server.Port())
	return resource{Scheme: server.Scheme, Host: server.Hostname(), Port: port, Path: "/" + rest, Size: info.Size(), Modified: info.ModTime().UnixMilli()}, nil
}

// distribute adds the entries of spark.yarn.dist.files or archives, each a path with an optional #NAME. Those on HDFS stay where they are.
func (st stage) distribute(entries []string, areArchives bool, into map[string]resource) error {
	for _, entry := range entries {
		source, name, _ := strings.Cut(entry, "#")
		if name == "" {
			name = path.Base(source)
		}
		if !plainName.MatchString(name) || !plainName.MatchString(path.Base(source)) {
			return fmt.Errorf("%q: YARN would pass its name through a shell, so that may have only letters, digits and _.+=@-", entry)
		} else if _, taken := into[name]; taken {
			return fmt.Errorf("%q: there is another file called %s", entry, name)
		}
		source, err := absolute(vfs.Here(source))
		if err != nil {
			return err
		}
		var r resource
		if vfs.IsRemote(source) {
			r, err = st.describe(source)
		} else { // YARN tells an archive's format by the end of its name
			r, err = st.copy(fmt.Sprint(len(into), "-", path.Base(source)), path.Clean(vfs.LocalPath(source)))
		}
		if err != nil {
			return err
		}
		r.IsArchive = areArchives
		into[name] = r
	}
	return nil
}

// unstage removes a staging folder, unless it is to be preserved. It warns of a failure, which a later sweep makes good.
func (s site) unstage(folder string) {
	if !strings.HasPrefix(path.Base(folder), sweptPrefix) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := vos.RemoveAll(s.storage(ctx), folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("cannot remove the staging folder", "reason", err)
	}
}

// abandoned is how old the folder of an application must be, if the resource manager has no record of that.
const abandoned = 24 * time.Hour

// sweep removes the staging folders of applications that were killed with nobody there to clean up.
// One that is unknown may be on its way, or belong to another cluster that shares the file system.
func (s site) sweep(ctx context.Context, rm resourceManager, parent string, own applicationID) {
	entries, _ := vos.ReadDir(s.storage(ctx), parent)
	for _, entry := range entries {
		name, ours := strings.CutPrefix(entry.Name(), sweptPrefix)
		id, err := parseApplicationID(name)
		if !ours || err != nil {
			continue
		}
		r, err := rm.report(ctx, id)
		info, _ := entry.Info()
		forgotten := hadooprpc.IsException(err, "ApplicationNotFoundException") && id.ClusterStart == own.ClusterStart && info != nil && time.Since(info.ModTime()) > abandoned
		if r.ended() || forgotten {
			s.unstage(vfs.Join(parent, entry.Name()))
		}
	}
}
