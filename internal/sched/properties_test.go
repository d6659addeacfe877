package sched

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/conf"
)

func configFrom(properties ...string) (Config, error) {
	c := conf.New()
	for _, property := range properties {
		key, value, _ := strings.Cut(property, "=")
		c.Set(key, value)
	}
	return ConfigFrom(c)
}

func TestPropertiesChangeOnlyWhatTheyName(t *testing.T) {
	got, err := configFrom(
		"spark.scheduler.mode=fair",
		"spark.driver.maxResultSize=0",
		"spark.locality.wait=3000",
		"spark.task.reaper.killTimeout=-1",
		"spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures=40",
		"spark.blacklist.enabled=true",
		"spark.blacklist.timeout=1s",
		"spark.excludeOnFailure.timeout=2s",
	)
	want := DefaultConfig()
	want.Fair, want.MaxResultBytes, want.LocalityWait, want.KillGrace = true, 0, 3*time.Second, 0
	want.BarrierWait, want.Exclusion, want.ExclusionTimeout = 10*time.Minute, true, 2*time.Second
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func TestBadPropertyIsNamedOnce(t *testing.T) {
	for _, property := range []string{
		"spark.scheduler.mode=LIFO", "spark.task.cpus=0", "spark.task.maxFailures=many",
		"spark.speculation.quantile=90", "spark.locality.wait=soon", "spark.blacklist.task.maxTaskAttemptsPerNode=0",
	} {
		key, _, _ := strings.Cut(property, "=")
		if _, err := configFrom(property); err == nil || !strings.Contains(err.Error(), key) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got error %v", property, err)
		}
	}
}
