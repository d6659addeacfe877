package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/fetch"
	"github.com/iskra-engine/iskra/internal/sched"
)

const (
	mebibyte     = 1 << 20
	leastMemory  = 32 * mebibyte
	poolsFile    = "fairscheduler.xml"
	poolsFileKey = "spark.scheduler.allocation.file"

	encryptionKey = "spark.io.encryption.enabled"
)

// settings are the properties that the driver acts on.
type settings struct {
	master      string
	manager     cluster.Kind
	localCores  int // zero on a cluster
	parallelism int // zero unless the user set it
	scheduling  sched.Config
	shown       map[string]string // every property, with credentials hidden

	memory         int64 // from which this process's pool is cut
	heapLimit      int64
	memoryFraction float64
	localDirs      []string
	executorDirs   []string // empty leaves it to each executor

	app                   cluster.Application
	driverHost, bindHost  string
	driverPort, blockPort int
}

var localMaster = regexp.MustCompile(`^local(?:\[(\*|\d+)(?:\s*,\s*(\d+))?\])?$`)

func readSettings(c *conf.Conf) (s settings, err error) {
	if s.scheduling, err = sched.ConfigFrom(c); err != nil {
		return s, err
	}
	r := c.Reader()
	if r.Bool(encryptionKey, false) {
		return s, fmt.Errorf("%s is true, but Iskra cannot encrypt what it spills. Put spark.local.dir on an encrypted disk, and set this to false", encryptionKey)
	}
	s.master = cluster.MasterURL(c)
	s.parallelism = r.Int("spark.default.parallelism", 0)
	s.memoryFraction = r.Float("spark.memory.fraction", 0.6)
	s.driverHost = r.String("spark.driver.host", os.Getenv("SPARK_LOCAL_IP"))
	s.bindHost = r.String("spark.driver.bindAddress", "")
	s.driverPort = r.Int("spark.driver.port", 0)
	s.blockPort = r.Int("spark.driver.blockManager.port", 0)
	s.executorDirs = conf.SplitList(r.String("spark.local.dir", ""))
	s.localDirs = conf.SplitList(cmp.Or(os.Getenv("SPARK_LOCAL_DIRS"), r.String("spark.local.dir", ""), os.TempDir()))
	s.app = cluster.Application{
		Name:           r.String("spark.app.name", filepath.Base(os.Args[0])),
		Files:          conf.SplitList(r.String("spark.files", "")),
		Env:            withPrefix(c, "spark.executorEnv."),
		CoresMax:       r.Int("spark.cores.max", 0),
		ExecutorCores:  r.Int("spark.executor.cores", 0),
		ExecutorMemory: r.Bytes("spark.executor.memory", 0, mebibyte),
		LeasePort:      r.Int(cluster.LeasePortKey, 0),
		TaskCores:      s.scheduling.TaskCores,
	}
	s.memory = r.Bytes("spark.driver.memory", 0, mebibyte)
	pools := r.String(poolsFileKey, "")
	if err := errors.Join(r.Err(), s.readMaster(c), s.check(c)); err != nil {
		return s, err
	}

	if s.localCores > 0 {
		s.memory = max(s.memory, s.app.ExecutorMemory) // this process is both
	}
	if s.shown, err = conf.Shown(c.All()); err != nil {
		return s, err
	}
	if dynamic := s.scheduling.Allocation; dynamic != nil {
		s.app.Executors = &dynamic.Initial
	}
	if s.heapLimit = s.memory; s.memory == 0 {
		machine := conf.MachineMemory()
		s.memory, s.heapLimit = machine/2, machine/10*9
	}
	if s.scheduling.Fair {
		s.scheduling.Pools, err = readPools(pools)
	}
	return s, err
}

// fetchFiles puts local copies in place of the URLs in spark.files.
func (s *settings) fetchFiles(c *conf.Conf) (err error) {
	for i, name := range s.app.Files {
		if strings.Contains(name, ":/") {
			if s.app.Files[i], err = fetch.Local(context.Background(), name, strings.Join(s.executorDirs, ",")); err != nil {
				return fmt.Errorf("spark.files: %w", err)
			}
			c.Set("spark.files", strings.Join(s.app.Files, ","))
		}
	}
	return nil
}

func (s *settings) readMaster(c *conf.Conf) (err error) {
	match := localMaster.FindStringSubmatch(s.master)
	if match == nil {
		s.manager, err = cluster.KindOf(s.master)
		return err
	}
	if s.localCores, _ = strconv.Atoi(cmp.Or(match[1], "1")); match[1] == "*" {
		s.localCores = runtime.GOMAXPROCS(0)
	}
	if s.localCores < s.scheduling.TaskCores {
		return fmt.Errorf("the master %q has too few cores for a task, which needs %d", s.master, s.scheduling.TaskCores)
	}
	s.scheduling.BarrierWait, s.scheduling.Allocation = 0, nil // no more cores will come
	// As in Spark, a local task gets one attempt unless more are asked for.
	if _, chosen := c.Get("spark.task.maxFailures"); !chosen || match[2] != "" {
		attempts, _ := strconv.Atoi(match[2])
		s.scheduling.MaxTaskFailures = max(attempts, 1)
	}
	return nil
}

// findHosts fills in the addresses that the user has left to the driver.
func (s *settings) findHosts(c *conf.Conf) (err error) {
	if s.driverHost == "" && s.localCores == 0 {
		s.driverHost, err = s.manager.HostTowards(c)
	}
	s.driverHost = cmp.Or(s.driverHost, "127.0.0.1")
	s.bindHost = cmp.Or(s.bindHost, s.driverHost)
	return err
}

func (s *settings) check(c *conf.Conf) error {
	var errs []error
	require := func(ok bool, key, rule string) {
		if value, set := c.Get(key); set && !ok {
			errs = append(errs, fmt.Errorf("%s is %q, but must be %s", key, value, rule))
		}
	}
	require(s.parallelism > 0, "spark.default.parallelism", "positive")
	require(s.memoryFraction > 0 && s.memoryFraction <= 1, "spark.memory.fraction", "above 0 and at most 1")
	require(s.memory >= leastMemory, "spark.driver.memory", "at least 32m")
	require(s.app.ExecutorMemory >= leastMemory, "spark.executor.memory", "at least 32m")
	require(s.app.CoresMax > 0, "spark.cores.max", "positive")
	require(s.app.ExecutorCores > 0, "spark.executor.cores", "positive")
	return errors.Join(errs...)
}

// readPools reads the given pools file, or else the conf folder's if it has one.
func readPools(path string) ([]sched.Pool, error) {
	chosen := path != ""
	if !chosen {
		if conf.Dir() == "" {
			return nil, nil
		}
		path = filepath.Join(conf.Dir(), poolsFile)
	}
	data, err := os.ReadFile(strings.TrimPrefix(strings.TrimPrefix(path, "file:"), "//"))
	if errors.Is(err, os.ErrNotExist) && !chosen {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", poolsFileKey, err)
	}
	pools, err := sched.ParsePools(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return pools, nil
}

func withPrefix(c *conf.Conf, prefix string) map[string]string {
	found := map[string]string{}
	for key, value := range c.All() {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			found[name] = value
		}
	}
	return found
}
