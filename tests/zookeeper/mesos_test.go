//go:build zookeeper

package zookeeper

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/iskra-engine/iskra/tests/harness"
)

func TestMesosLeaderIsFoundThroughZooKeeper(t *testing.T) {
	z := startZooKeeper(t)
	conn, _, err := zk.Connect([]string{z.addr}, 5*time.Second, zk.WithLogInfo(false))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	site := harness.Local(t)
	site.Master = "mesos://zk://" + z.addr + "/mesos"
	said := func() string { return site.Submit("--status", "x").EndsWithStatus(1) }

	must(conn.Create("/mesos", nil, 0, zk.WorldACL(zk.PermAll)))
	must(conn.Create("/mesos/log_replicas", nil, 0, zk.WorldACL(zk.PermAll)))
	if got := said(); !strings.Contains(got, "ZooKeeper lists no master") {
		t.Errorf("with no master it said %q", got)
	}
	for _, name := range []string{"first", "second"} {
		master := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "I came "+name, http.StatusForbidden) }))
		defer master.Close()
		info := fmt.Appendf(nil, `{"address":{"ip":"127.0.0.1","port":%d},"version":"1.11.0"}`, master.Listener.Addr().(*net.TCPAddr).Port)
		must(conn.Create("/mesos/json.info_", info, zk.FlagEphemeralSequential, zk.WorldACL(zk.PermAll)))
	}
	if got := said(); !strings.Contains(got, "I came first") {
		t.Errorf("it said %q", got)
	}
}
