package appbuild

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const (
	uiPackage       = iskraModule + "/ui"
	storagePackage  = iskraModule + "/storage"
	managersPackage = iskraModule + "/managers"
	extrasFile      = "iskra_extras.go"
)

// addExtras adds to files, which are the overlay, imports that give an application its web UI,
// remote storage and cluster managers. It returns the arguments for `go build`, and the packages that those bring.
func addExtras(ctx context.Context, tool *goTool, t *target, c cache, scratch string, listed []*listedPackage, files map[string][]byte) (patterns []string, brought []*listedPackage) {
	driver := slices.IndexFunc(listed, func(p *listedPackage) bool { return p.ImportPath == iskraModule+"/internal/driver" })
	if driver < 0 {
		return t.patterns, nil
	}
	main := listed[len(listed)-1]
	file, text := filepath.Join(main.Dir, extrasFile), "package main\n"
	if patterns = t.patterns; main.ImportPath == "command-line-arguments" {
		patterns = append(slices.Clip(patterns), file)
	}
	for _, extra := range [][2]string{{uiPackage, "the web UI"}, {storagePackage, "S3 and HDFS"}, {managersPackage, "Kubernetes, YARN and Mesos"}} {
		// The embedded source has them all and never changes. The application's own copy may differ.
		if !strings.HasPrefix(listed[driver].Dir, c.path(sources, "")) {
			more, err := listImport(ctx, tool, scratch, file, extra[0], patterns[len(patterns)-1])
			if err != nil {
				if tool.progress != nil {
					fmt.Fprintf(tool.progress, "building without %s: import _ %q and update go.mod or the vendor folder\n", extra[1], extra[0])
				}
				continue
			}
			brought = append(brought, more...)
		}
		text += fmt.Sprintf("\nimport _ %q\n", extra[0])
	}
	if !strings.Contains(text, "import") {
		return t.patterns, nil
	}
	files[file] = []byte(text)
	return patterns, brought
}

// listImport lists what a file of the application would link if it imported a package. To list
// that package alone can succeed although go.mod lacks modules that such an import needs.
func listImport(ctx context.Context, tool *goTool, scratch, file, pkg, pattern string) ([]*listedPackage, error) {
	overlay, err := writeOverlay(scratch, map[string][]byte{file: fmt.Appendf(nil, "package main\nimport _ %q\n", pkg)})
	if err != nil {
		return nil, err
	}
	listed, err := goList(ctx, tool, []string{"-overlay", overlay, "-deps", listedFields, pattern})
	return slices.DeleteFunc(listed, func(p *listedPackage) bool { return !p.DepOnly }), err
}
