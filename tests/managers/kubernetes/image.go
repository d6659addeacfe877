package kubernetes

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/iskra-engine/iskra/tests/harness"
)

// The node has these images from the start. No registry can be reached.
const (
	Image      = "localhost/iskra:test"
	pauseImage = "localhost/pause:test"
)

// writeImages writes an archive like that of `docker save`. Image has the user, folder and entry point of the Dockerfile's.
func (c *Cluster) writeImages(more map[string]string) {
	c.t.Helper()
	files := map[string]string{"/opt/iskra/bin/iskra": harness.Iskra(c.t)}
	maps.Copy(files, more)
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	var manifest []any
	add := func(name string, files map[string]string, config Object) {
		layer, stem := c.layer(files), fmt.Sprint(len(manifest))
		addFile(w, stem+"/layer.tar", layer)
		addFile(w, stem+".json", []byte(Object{"architecture": runtime.GOARCH, "os": "linux", "config": config,
			"rootfs": Object{"type": "layers", "diff_ids": []string{fmt.Sprintf("sha256:%x", sha256.Sum256(layer))}}}.String()))
		manifest = append(manifest, Object{"Config": stem + ".json", "RepoTags": []string{name}, "Layers": []string{stem + "/layer.tar"}})
	}
	add(pauseImage, map[string]string{"/sleep": unpacked("bin/busybox")}, Object{"Entrypoint": []string{"/sleep", "inf"}})
	add(Image, files, Object{"User": "185", "WorkingDir": "/opt/iskra", "Entrypoint": []string{"iskra"}, "Cmd": []string{"help"},
		"Env": []string{"PATH=/opt/iskra/bin:" + filepath.Dir(harness.Python(c.t)) + ":/usr/bin:/bin", "HOME=/home/iskra"}})
	addFile(w, "manifest.json", []byte(encode(manifest)))
	w.Close()
	c.write("images.tar", archive.String())
}

func (c *Cluster) layer(files map[string]string) []byte {
	c.t.Helper()
	var layer bytes.Buffer
	w := tar.NewWriter(&layer)
	w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777})
	w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "home/iskra/", Mode: 0o755, Uid: 185})
	addFile(w, "etc/passwd", []byte("iskra:x:185:185::/home/iskra:/bin/sh\n"))
	for name, source := range files {
		data, err := os.ReadFile(source)
		if err != nil {
			c.t.Fatal(err)
		}
		addFile(w, strings.TrimPrefix(name, "/"), data)
	}
	w.Close()
	return layer.Bytes()
}

// addFile cannot fail, since w writes to memory.
func addFile(w *tar.Writer, name string, data []byte) {
	w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(data))})
	w.Write(data)
}
