package conf

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	for _, c := range []struct {
		name, groups string
		limits       map[string]string
		want         int64
	}{
		{"unlimited", "0::/a\n", map[string]string{"a/memory.max": "max\n"}, math.MaxInt64},
		{"an ancestor is lower", "0::/a/b\n", map[string]string{"a/b/memory.max": "900\n", "a/memory.max": "500\n"}, 500},
		{"version 1 in a container", "5:cpu:/x\n4:memory:/docker/id\n", map[string]string{"memory/memory.limit_in_bytes": "700\n"}, 700},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}}
		for path, text := range c.limits {
			root["sys/fs/cgroup/"+path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
