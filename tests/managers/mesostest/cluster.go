// Package mesostest stands in for Mesos, of which no packaged master is known. It is written
// from the documentation of the v1 HTTP APIs, holds every message to the schema in Mesos's
// own jar, and runs tasks as processes. A call that breaks the API's rules fails the test.
package mesostest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Heartbeat is the interval that subscribers are told.
const Heartbeat = 500 * time.Millisecond

// An Agent is a machine. Its resources are by role, with "*" for those that nobody has reserved.
type Agent struct {
	Name       string
	CPUs, Mem  map[string]float64
	Attributes []Object
}

// Config is what an operator chooses.
type Config struct {
	Agents    []Agent
	Path      string            // the PATH of tasks
	Passwords map[string]string // by principal; nil lets anybody in
	Roles     []string          // that frameworks may use, besides "*"
	Users     []string          // that tasks may run as; nil for any
	TLS       bool
}

// A Cluster has two masters, of which the second leads at first.
type Cluster struct {
	Config
	Masters []*httptest.Server

	t       testing.TB
	schema  schema
	dir     string
	running sync.WaitGroup

	mu         sync.Mutex
	leader     int // or -1 during an election
	serial     int
	frameworks []*framework
	calls      []Object
	dropped    string // the type of the next call to lose
	silent     bool
}

type framework struct {
	id         string
	info       Object
	stream     *stream // nil while it is disconnected
	expires    time.Time
	removed    bool
	suppressed bool
	refused    map[string]time.Time // by agent
	offers     map[string]*Agent
	tasks      []*task
}

// Start starts a cluster that lasts as long as the test.
func Start(t testing.TB, config Config) *Cluster {
	c := &Cluster{Config: config, t: t, schema: readSchema(t), dir: t.TempDir(), leader: 1}
	for i := range 2 {
		master := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { c.serve(i, w, r) }))
		if c.Masters = append(c.Masters, master); config.TLS {
			master.StartTLS()
		} else {
			master.Start()
		}
	}
	c.running.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			c.locked(c.tick)
		}
	})
	t.Cleanup(func() {
		c.locked(func() {
			for _, f := range c.frameworks {
				c.remove(f)
			}
			c.leader = -1
		})
		c.running.Wait()
		for _, master := range c.Masters {
			master.Close()
		}
	})
	return c
}

func (c *Cluster) locked(step func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	step()
}

// Addr returns a master's host:port.
func (c *Cluster) Addr(master int) string { return c.Masters[master].Listener.Addr().String() }

func (c *Cluster) newID(kind string) string {
	c.serial++
	return fmt.Sprintf("7e57c1d5-%s%04d", kind, c.serial)
}

func (c *Cluster) framework(id string) *framework {
	if i := slices.IndexFunc(c.frameworks, func(f *framework) bool { return f.id == id }); i >= 0 {
		return c.frameworks[i]
	}
	return nil
}

func (c *Cluster) disconnect(f *framework) {
	if f.stream != nil {
		close(f.stream.records)
		f.stream, f.expires = nil, time.Now().Add(time.Duration(Get[float64](f.info, "failover_timeout")*float64(time.Second)))
	}
	clear(f.offers)
}

func (c *Cluster) remove(f *framework) {
	c.disconnect(f)
	f.removed = true
	for _, t := range f.tasks {
		if t.kill(); !t.hasEnded() {
			t.state = "TASK_KILLED"
		}
	}
}

func (c *Cluster) tick() {
	for _, f := range c.frameworks {
		switch {
		case f.removed || c.leader < 0:
		case f.stream == nil && time.Now().After(f.expires):
			c.remove(f)
		case f.stream != nil:
			c.resend(f)
			c.offer(f)
		}
	}
}

func (f *framework) role() string { return Get[[]any](f.info, "roles")[0].(string) }

// free returns what an agent's tasks leave, by resource and role.
func (c *Cluster) free(a *Agent) map[string]map[string]float64 {
	free := map[string]map[string]float64{"cpus": maps.Clone(a.CPUs), "mem": maps.Clone(a.Mem)}
	for _, f := range c.frameworks {
		for _, t := range f.tasks {
			for _, r := range Get[[]any](t.info, "resources") {
				if t.agent == a && (t.process != nil || !t.hasEnded()) {
					free[Get[string](r, "name")][Get[string](r, "role")] -= Get[float64](r, "scalar.value")
				}
			}
		}
	}
	return free
}

func (c *Cluster) offer(f *framework) {
	var offers []Object
	for i := range c.Agents {
		a := &c.Agents[i]
		offered := slices.ContainsFunc(c.frameworks, func(other *framework) bool { return slices.Contains(slices.Collect(maps.Values(other.offers)), a) })
		if offered || f.suppressed || time.Now().Before(f.refused[a.Name]) {
			continue
		}
		allocation := Object{"role": f.role()}
		resources := []Object{{"name": "ports", "type": "RANGES", "role": "*", "allocation_info": allocation, "ranges": Object{"range": []Object{{"begin": 31000, "end": 32000}}}}}
		for name, byRole := range c.free(a) {
			for role, amount := range byRole {
				if amount > 0 && (role == "*" || role == f.role()) {
					resources = append(resources, Object{"name": name, "type": "SCALAR", "role": role, "allocation_info": allocation, "scalar": Object{"value": amount}})
				}
			}
		}
		if len(resources) > 1 {
			offerID := c.newID("O")
			f.offers[offerID] = a
			offers = append(offers, Object{
				"id": id(offerID), "framework_id": id(f.id), "agent_id": id(a.Name + "-S"), "hostname": a.Name,
				"allocation_info": allocation, "resources": resources, "attributes": a.Attributes,
			})
		}
	}
	if offers != nil {
		c.send(f, Object{"type": "OFFERS", "offers": Object{"offers": offers}})
	}
}

// Depose ends the leader's term. Nobody leads until Elect.
func (c *Cluster) Depose() {
	c.locked(func() {
		c.leader = -1
		for _, f := range c.frameworks {
			c.disconnect(f)
		}
	})
}

// Elect makes a master lead.
func (c *Cluster) Elect(master int) { c.locked(func() { c.leader = master }) }

// Drop has the next call of a type accepted and then lost, as in a master's crash.
func (c *Cluster) Drop(call string) { c.locked(func() { c.dropped = call }) }

// Silence loses all events until the next subscription, as a partition would.
func (c *Cluster) Silence() { c.locked(func() { c.silent = true }) }

// Calls returns those of a type so far, oldest first.
func (c *Cluster) Calls(kind string) (calls []Object) {
	c.locked(func() {
		calls = slices.DeleteFunc(slices.Clone(c.calls), func(call Object) bool { return call["type"] != kind })
	})
	return calls
}

// Frameworks returns the IDs of those that have not been removed, and of those among them that are connected.
func (c *Cluster) Frameworks() (present, connected []string) {
	c.locked(func() {
		for _, f := range c.frameworks {
			if !f.removed {
				present = append(present, f.id)
			}
			if f.stream != nil {
				connected = append(connected, f.id)
			}
		}
	})
	return present, connected
}
