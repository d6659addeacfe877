package driver

import (
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/conf"
)

func properties(t *testing.T, pairs string) *conf.Conf {
	t.Setenv("SPARK_CONF_DIR", t.TempDir())
	c := conf.New()
	for pair := range strings.FieldsSeq(pairs) {
		key, value, _ := strings.Cut(pair, "=")
		c.Set("spark."+key, value)
	}
	return c
}

func TestLocalMasters(t *testing.T) {
	for pairs, want := range map[string]struct{ cores, attempts int }{
		"master=local":                         {1, 1},
		"master=local[3]":                      {3, 1},
		"master=local[3,5] task.maxFailures=2": {3, 5},
		"master=local[3] task.maxFailures=2":   {3, 2},
		"master=spark://host:7077":             {0, 4},
	} {
		s, err := readSettings(properties(t, pairs))
		if err != nil || s.localCores != want.cores || s.scheduling.MaxTaskFailures != want.attempts {
			t.Errorf("%s gives %d cores and %d attempts, %v; want %+v", pairs, s.localCores, s.scheduling.MaxTaskFailures, err, want)
		}
	}
}

func TestOnlyALocalDriverTakesTheExecutorsMemory(t *testing.T) {
	for master, want := range map[string]int64{"local": 1 << 30, "spark://host:7077": 64 << 20} {
		s, err := readSettings(properties(t, "driver.memory=64m executor.memory=1g master="+master))
		if err != nil || s.heapLimit != want {
			t.Errorf("on %s the limit is %d, %v; want %d", master, s.heapLimit, err, want)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for pairs, want := range map[string]string{
		"master=yarn":                 `cannot use the master "yarn"`,
		"master=local[0]":             "too few cores",
		"master=local[2] task.cpus=3": "too few cores",
		"driver.memory=lots":          "spark.driver.memory",
		"executor.memory=1m":          `spark.executor.memory is "1m", but must be at least 32m`,
		"memory.fraction=1.5":         "spark.memory.fraction",
		"io.encryption.enabled=true":  "cannot encrypt",
		"cores.max=0":                 "spark.cores.max",
		"executor.cores=-1":           "spark.executor.cores",
		"default.parallelism=0":       "spark.default.parallelism",
		"scheduler.mode=FAIR scheduler.allocation.file=absent.xml": "absent.xml",
	} {
		if _, err := readSettings(properties(t, pairs)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", pairs, err, want)
		}
	}
}
