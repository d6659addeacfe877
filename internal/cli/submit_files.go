package cli

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/fetch"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// installedPath reads local:/PATH, which names what every node has.
func installedPath(entry string) (path string, ok bool) {
	path, ok = strings.CutPrefix(entry, "local:/")
	return "/" + strings.TrimLeft(path, "/"), ok
}

func resolveFileKeys(c *conf.Conf) error { return resolveFileKeysFor(c, false) }

// resolveFileKeysFor leaves what the nodes have as it is, if the driver is to be on one of them.
func resolveFileKeysFor(c *conf.Conf, deploying bool) error {
	for _, key := range fileKeys {
		if files, ok := c.Get(key); ok {
			paths, err := resolveFiles(c, conf.SplitList(files), key == archivesKey, deploying)
			if err != nil {
				return fmt.Errorf("%s or %s: %w", flagOf(key), key, err)
			}
			c.Set(key, strings.Join(paths, ","))
		}
	}
	return nil
}

// splitAlias takes #NAME off the end of an entry, if it may have one.
func splitAlias(entry string, allowed bool) (path, alias string) {
	if at := strings.IndexByte(entry, '#'); allowed && at >= 0 {
		return entry[:at], entry[at:]
	}
	return entry, ""
}

// resolveFiles turns paths, globs and URLs into the absolute paths of existing files.
// If aliases are allowed, an entry may end in #NAME, which its path keeps.
func resolveFiles(c *conf.Conf, entries []string, aliases, deploying bool) (paths []string, _ error) {
	for _, entry := range entries {
		if _, installed := installedPath(entry); installed && deploying {
			paths = append(paths, entry)
			continue
		}
		entry, alias := splitAlias(entry, aliases)
		matches, err := findFiles(c, entry)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			if match, err = filepath.Abs(match); err != nil {
				return nil, err
			}
			paths = append(paths, match+alias)
		}
	}
	return paths, nil
}

// findFiles returns the local paths of what a path, glob or URL names. There is at least one.
func findFiles(c *conf.Conf, entry string) ([]string, error) {
	if _, err := os.Stat(entry); err == nil {
		return []string{entry}, nil
	}
	pattern := entry
	if u, err := url.Parse(entry); err == nil && u.Fragment != "" {
		return nil, fmt.Errorf("%s: renaming with # is not supported yet", entry)
	} else if err == nil && (u.Scheme == "file" || u.Scheme == "local") {
		pattern = u.Path
	} else if isURL(entry) {
		return fetchFiles(c, entry)
	}
	if matches, _ := filepath.Glob(pattern); matches != nil {
		return matches, nil
	}
	return nil, fmt.Errorf("%s: no such file", entry)
}

func isURL(name string) bool { return strings.Contains(name, ":/") }

// fetchFiles returns copies of the remote files that a URL matches.
func fetchFiles(c *conf.Conf, pattern string) (paths []string, _ error) {
	if err := vfs.Configure(c); err != nil {
		return nil, err
	}
	ctx := context.Background() // a signal ends the process, and the copies go with it
	matches, err := vfs.Glob(ctx, pattern)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(matches, func(a, b vfs.Entry) int { return strings.Compare(a.Path, b.Path) })
	localDirs, _ := c.Get("spark.local.dir")
	for _, match := range matches {
		path, err := fetch.Local(ctx, match.Path, localDirs)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// findApp makes the application a local one, if it was given as a URL.
func (s *submission) findApp(c *conf.Conf) error {
	if _, installed := installedPath(s.app); !isURL(s.app) || installed && inClusterMode(c) {
		return nil
	}
	matches, err := findFiles(c, s.app)
	if err != nil {
		return err
	} else if len(matches) > 1 {
		return fmt.Errorf("%s matches %d files; name one application", s.app, len(matches))
	}
	s.app = matches[0]
	return nil
}

// become replaces this process with a program, which takes over the fetched files.
func become(c *conf.Conf, program string, args []string) error {
	if err := fetch.KeepAcrossExec(); err != nil {
		return err
	}
	return c.Exec(program, append([]string{program}, args...))
}
