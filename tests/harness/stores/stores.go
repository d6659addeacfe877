// Package stores starts real servers of S3, HDFS, YARN and databases on loopback. Each is started once for a test
// binary, whose TestMain must call [Stop]. `make test-storage` installs them.
package stores

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/tests/harness"
)

// A Store is a place for files.
type Store struct {
	Name       string
	Root       string            // such as s3a://bucket
	Properties map[string]string // Hadoop's, with which to reach it
}

// Folder returns a URL at which there is nothing yet.
func (s Store) Folder() string { return s.Root + "/" + strings.ToLower(rand.Text()[:8]) }

// Conf returns the properties as Spark's KEY=VALUE, with a short wait for dead writers, and then some more of Hadoop's.
func (s Store) Conf(more ...string) (properties []string) {
	for key, value := range s.Properties {
		properties = append(properties, "spark.hadoop."+key+"="+value)
	}
	for _, property := range append([]string{"fs.iskra.lease.timeout=3s"}, more...) {
		properties = append(properties, "spark.hadoop."+property)
	}
	return properties
}

// Each runs a subtest on S3 and on HDFS.
func Each(t *testing.T, test func(*testing.T, Store)) {
	t.Run("S3", func(t *testing.T) { test(t, S3(t).Store) })
	t.Run("HDFS", func(t *testing.T) { test(t, HDFS(t).Store) })
}

var started struct {
	sync.Mutex
	servers []*exec.Cmd
	folders []string
}

// Stop ends the servers and removes their files.
func Stop() {
	for _, server := range started.servers {
		server.Process.Kill()
		server.Wait()
	}
	for _, folder := range started.folders {
		os.RemoveAll(folder)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// shared makes a server's start happen once. A panic in it fails each test that wants the server.
func shared[T any](start func() T) func(testing.TB) T {
	once := sync.OnceValue(start)
	return func(t testing.TB) T {
		defer func() {
			if failure := recover(); failure != nil {
				t.Fatalf("the server did not start; make test-storage installs it: %v", failure)
			}
		}()
		return once()
	}
}

func newFolder() string {
	started.Lock()
	defer started.Unlock()
	started.folders = append(started.folders, must(os.MkdirTemp("", "iskra-store")))
	return started.folders[len(started.folders)-1]
}

// start starts a server, and returns what it has logged so far.
func start(server *exec.Cmd) *harness.Output {
	started.Lock()
	defer started.Unlock()
	log := new(harness.Output)
	server.Stderr = log
	check(server.Start())
	started.servers = append(started.servers, server)
	return log
}

func await(log *harness.Output, ready func() error) {
	for deadline := time.Now().Add(harness.Patience); ; time.Sleep(100 * time.Millisecond) {
		if err := ready(); err == nil {
			return
		} else if time.Now().After(deadline) {
			panic(fmt.Sprintf("%v\n%s", err, log))
		}
	}
}

// freePorts returns distinct ones.
func freePorts(n int) (ports []string) {
	for range n {
		l := must(net.Listen("tcp", "127.0.0.1:0"))
		defer l.Close()
		ports = append(ports, fmt.Sprint(l.Addr().(*net.TCPAddr).Port))
	}
	return ports
}
