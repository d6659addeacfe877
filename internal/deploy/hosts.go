package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/iskra-engine/iskra/internal/conf"
)

// A Host is a worker's machine, as ssh names it: HOST or USER@HOST.
type Host string

// Hosts reads the file SPARK_WORKERS, else conf/workers, or either under its older
// name. With no such file the path is "", and the one host is localhost.
func Hosts() (hosts []Host, path string, err error) {
	if path = cmp.Or(os.Getenv("SPARK_WORKERS"), os.Getenv("SPARK_SLAVES")); path != "" {
		hosts, err = readHosts(path)
		return hosts, path, err
	}
	if dir := conf.Dir(); dir != "" {
		for _, name := range []string{"workers", "slaves"} {
			path = filepath.Join(dir, name)
			if hosts, err = readHosts(path); !errors.Is(err, fs.ErrNotExist) {
				return hosts, path, err
			}
		}
	}
	return []Host{"localhost"}, "", nil
}

func readHosts(path string) (hosts []Host, err error) {
	lines, err := conf.ReadLines(path)
	if err != nil {
		return nil, fmt.Errorf("reading the list of workers: %w", err)
	}
	for i, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
			host := Host(word)
			// ssh would take a leading dash for an option.
			if word[0] == '-' || host.name() == "" || host.name()[0] == '-' || strings.ContainsFunc(word, isInvisible) {
				return nil, fmt.Errorf("%s, line %d: %q is not a host: want HOST or USER@HOST", path, i+1, word)
			}
			if !slices.Contains(hosts, host) {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts, nil
}

func isInvisible(r rune) bool { return !unicode.IsPrint(r) }

func (h Host) name() string { return string(h[strings.LastIndexByte(string(h), '@')+1:]) }

// isHere is true where no ssh is needed, so that one machine needs no sshd.
func (h Host) isHere() bool { return h == "localhost" }

// hostsAtOnce keeps within the usual limit on open files.
const hostsAtOnce = 64

// Each calls visit for all the hosts at once, unless SPARK_SSH_FOREGROUND or
// SPARK_WORKER_SLEEP say otherwise.
func Each(hosts []Host, visit func(Host)) error {
	pause := cmp.Or(os.Getenv("SPARK_WORKER_SLEEP"), os.Getenv("SPARK_SLAVE_SLEEP"), "0")
	seconds, err := strconv.ParseFloat(strings.TrimSuffix(pause, "s"), 64)
	if err != nil {
		return fmt.Errorf("SPARK_WORKER_SLEEP is %q: want a number of seconds", pause)
	}
	turns := make(chan struct{}, hostsAtOnce)
	if mayPrompt() {
		turns = make(chan struct{}, 1)
	}
	var all sync.WaitGroup
	for i, host := range hosts {
		if i > 0 {
			time.Sleep(time.Duration(seconds * float64(time.Second)))
		}
		turns <- struct{}{}
		all.Go(func() {
			visit(host)
			<-turns
		})
	}
	all.Wait()
	return nil
}
