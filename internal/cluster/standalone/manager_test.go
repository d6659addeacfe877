package standalone

import (
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// expect is for tests that play a daemon by hand.
func expect[T protocol.Message](t *testing.T, conn *protocol.Conn) T {
	t.Helper()
	m, err := protocol.Expect[T](t.Context(), conn)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestDriverRejoinsWithItsLatestRequestAndWithoutRetiringExecutors(t *testing.T) {
	t.Setenv(protocol.DriverIDVariable, "driver-1")
	secret := rpc.NewSecret()
	port, err := rpc.Listen("127.0.0.1:0", secret)
	if err != nil {
		t.Fatal(err)
	}
	defer port.Close()
	accept := func() (*protocol.Conn, protocol.RegisterApp) {
		stream, _ := port.Accept()
		conn, err := protocol.Open(t.Context(), stream, rpc.DefaultTimeout)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(conn.Close)
		return conn, expect[protocol.RegisterApp](t, conn)
	}
	l, connected := newListener(), make(chan cluster.Manager)
	go func() {
		app := cluster.Application{Binary: writeFile(t, "app", ""), Driver: "127.0.0.1:1", Executors: new(1)}
		m, err := Connect(t.Context(), "spark://"+port.Addr().String(), secret, app, l)
		must(err)
		connected <- m
	}()
	standby, _ := accept()
	standby.Send(protocol.Standby{})
	standby.Close()
	master, app := accept()
	if app.Driver != "driver-1" || *app.Executors != 1 {
		t.Errorf("got %+v", app)
	}
	master.Send(protocol.Registered{ID: "app-1"})
	m := <-connected
	defer m.Close(true)

	for _, grant := range []string{"stays", "retires"} {
		lease, err := protocol.Dial(t.Context(), app.LeaseAddr, secret, rpc.DefaultTimeout)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(lease.Close)
		lease.Send(protocol.Offer{Grant: protocol.Grant{ID: grant, App: "app-1"}})
		if executor := expect[protocol.Assign](t, lease).Executor; grant == "retires" {
			if lease.Send(protocol.Decommission{}); <-l.retiring != executor {
				t.Error("the wrong executor retires")
			}
		}
	}

	master.Close()
	master, app = accept()
	if len(app.Holds) != 1 || app.Holds[0].ID != "stays" {
		t.Errorf("it holds %+v", app.Holds)
	}
	m.Request(5) // after the registration was sent, and before it is accepted
	master.Send(protocol.Registered{ID: "app-1"})
	if got := expect[protocol.Request](t, master); got.Executors != 5 {
		t.Errorf("got %+v", got)
	}
	master.Close()
	if master, app = accept(); *app.Executors != 5 {
		t.Errorf("it asks for %d", *app.Executors)
	}
	master.Send(protocol.Refused{Reason: "enough"})
	if err := <-l.failed; !strings.Contains(err.Error(), "enough") {
		t.Errorf("got %v", err)
	}
}

func TestRequestLimitsExecutorsAndKillAppEndsThem(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	c.addWorker()
	d := c.submit(cluster.Application{ExecutorCores: 1, Executors: new(0)})
	if used := c.master.Summary().CoresUsed; used != 0 {
		t.Errorf("%d cores are in use", used)
	}
	d.Request(1)
	e := next(c, d.executors)
	if used := c.master.Summary().CoresUsed; used != 1 || !c.master.KillApp(d.AppID()) {
		t.Errorf("%d cores are in use, or the application is unknown", used)
	}
	c.wantContains(next(c, d.failed), "killed from the master's page")
	c.awaitGone(e)
}
