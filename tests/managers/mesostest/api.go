package mesostest

import (
	"cmp"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
)

type stream struct {
	id      string
	records chan []byte
}

func (c *Cluster) send(f *framework, event Object) {
	if f.stream != nil && !c.silent {
		f.stream.records <- c.encode("scheduler.Event", event)
	}
}

func (c *Cluster) serve(master int, w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var then func()
	c.locked(func() { then = c.route(master, w, r, body) })
	if then != nil {
		then()
	}
}

// route returns what is left to do without the lock.
func (c *Cluster) route(master int, w http.ResponseWriter, r *http.Request, body []byte) (then func()) {
	principal, password, _ := r.BasicAuth()
	switch want, known := c.Passwords[principal]; {
	case c.Passwords != nil && (!known || password != want):
		w.WriteHeader(http.StatusUnauthorized)
	case c.leader < 0:
		http.Error(w, "No leader elected", http.StatusServiceUnavailable)
	case c.leader != master:
		w.Header().Set("Location", "//"+c.Addr(c.leader)+r.URL.RequestURI())
		w.WriteHeader(http.StatusTemporaryRedirect)
	case r.URL.Path == "/tasks":
		json.MarshalWrite(w, Object{"tasks": c.listTasks(r.URL.Query().Get("framework_id"), r.URL.Query().Get("task_id"))})
	case r.URL.Path == "/api/v1":
		if call := c.decode("master.Call", w, r, body); call != nil {
			c.operate(w, call)
		}
	case r.URL.Path == "/api/v1/scheduler":
		if call := c.decode("scheduler.Call", w, r, body); call["type"] == "SUBSCRIBE" {
			return c.subscribe(w, r, call)
		} else if call != nil {
			c.schedule(w, r, call)
		}
	default:
		http.NotFound(w, r)
	}
	return nil
}

func (c *Cluster) decode(name protoreflect.FullName, w http.ResponseWriter, r *http.Request, body []byte) (call Object) {
	err := cmp.Or(c.schema.check(name, body), json.Unmarshal(body, &call))
	if err != nil || r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" {
		c.t.Errorf("a malformed call: %s %s: %v", r.Method, body, err)
		w.WriteHeader(http.StatusBadRequest)
		return nil
	}
	c.calls = append(c.calls, call)
	return call
}

func (c *Cluster) require(holds bool, rule string, call Object) {
	if !holds {
		c.t.Errorf("%s: %v", rule, call)
	}
}

func (c *Cluster) subscribe(w http.ResponseWriter, r *http.Request, call Object) (then func()) {
	info, known := Get[Object](call, "subscribe.framework_info"), Get[string](call, "framework_id.value")
	principal, _, _ := r.BasicAuth()
	c.require(r.Header.Get("Mesos-Stream-Id") == "", "SUBSCRIBE must have no stream ID", call)
	c.require(known == Get[string](info, "id.value"), "the two framework IDs must agree", call)
	c.require(c.Passwords == nil || principal == info["principal"], "the principal must be the authenticated one", call)
	c.require(slices.ContainsFunc(Get[[]any](info, "capabilities"), func(c any) bool { return Get[string](c, "type") == "MULTI_ROLE" }), "roles need MULTI_ROLE", call)

	f, refusal := c.framework(known), ""
	if f == nil {
		f = &framework{id: c.newID(""), info: info, refused: map[string]time.Time{}, offers: map[string]*Agent{}}
	}
	for _, fixed := range []string{"user", "principal", "checkpoint"} {
		c.require(info[fixed] == f.info[fixed], "a framework cannot change its "+fixed, call)
	}
	s := &stream{rand.Text(), make(chan []byte, 10000)}
	switch {
	case f.removed:
		refusal = "Framework has been removed"
	case f.role() != "*" && !slices.Contains(c.Roles, f.role()):
		refusal = fmt.Sprintf("Not authorized to use roles '{ %s }'", f.role())
	case known == "":
		c.frameworks = append(c.frameworks, f)
	}
	if refusal != "" {
		s.records <- c.encode("scheduler.Event", Object{"type": "ERROR", "error": Object{"message": refusal}})
		close(s.records)
	} else {
		c.send(f, Object{"type": "ERROR", "error": Object{"message": "Framework failed over"}})
		c.disconnect(f)
		info["id"] = id(f.id)
		f.info, f.stream, f.suppressed, c.silent = info, s, false, false
		c.send(f, Object{"type": "SUBSCRIBED", "subscribed": Object{"framework_id": id(f.id), "heartbeat_interval_seconds": Heartbeat.Seconds()}})
	}
	return func() { c.deliver(w, r, f, s) }
}

// deliver cuts each record in two, since chunks may end anywhere.
func (c *Cluster) deliver(w http.ResponseWriter, r *http.Request, f *framework, s *stream) {
	w.Header().Set("Mesos-Stream-Id", s.id)
	heartbeat := time.NewTicker(Heartbeat)
	defer heartbeat.Stop()
	whileCurrent := func(step func()) {
		c.locked(func() {
			if f.stream == s {
				step()
			}
		})
	}
	for {
		select {
		case record, open := <-s.records:
			if !open {
				return
			}
			for _, part := range []string{fmt.Sprintf("%d\n%s", len(record), record[:7]), string(record[7:])} {
				io.WriteString(w, part)
				w.(http.Flusher).Flush()
			}
		case <-heartbeat.C:
			whileCurrent(func() { c.send(f, Object{"type": "HEARTBEAT"}) })
		case <-r.Context().Done():
			whileCurrent(func() { c.disconnect(f) })
			return
		}
	}
}

func (c *Cluster) schedule(w http.ResponseWriter, r *http.Request, call Object) {
	f := c.framework(Get[string](call, "framework_id.value"))
	c.require(r.Header.Get("Mesos-Stream-Id") != "", "a call needs a stream ID", call)
	switch {
	case f == nil || f.removed:
		http.Error(w, "Framework cannot be found", http.StatusBadRequest)
		return
	case f.stream == nil:
		http.Error(w, "Framework is not subscribed", http.StatusForbidden)
		return
	case f.stream.id != r.Header.Get("Mesos-Stream-Id"):
		http.Error(w, "The stream ID is not the framework's", http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusAccepted)
	kind := call["type"]
	if kind == c.dropped {
		c.dropped = ""
		c.settle(f, Get[Object](call, "accept"))
		return
	}
	switch kind {
	case "ACCEPT":
		agent := c.settle(f, Get[Object](call, "accept"))
		for _, operation := range Get[[]any](call, "accept.operations") {
			for _, info := range Get[[]any](operation, "launch.task_infos") {
				c.launch(f, agent, info.(Object))
			}
		}
	case "DECLINE":
		c.settle(f, Get[Object](call, "decline"))
	case "SUPPRESS":
		f.suppressed = true
	case "REVIVE":
		f.suppressed = false
		clear(f.refused)
	case "KILL":
		if t := f.task(Get[string](call, "kill.task_id.value")); t != nil {
			t.kill()
		} else {
			c.reconcile(f, Get[Object](call, "kill"))
		}
	case "ACKNOWLEDGE":
		c.acknowledge(f, call)
	case "RECONCILE":
		asked := Get[[]any](call, "reconcile.tasks")
		for _, t := range f.tasks {
			if len(asked) == 0 && !t.hasEnded() {
				c.reconcile(f, t.info)
			}
		}
		for _, ref := range asked {
			c.reconcile(f, ref.(Object))
		}
	case "TEARDOWN":
		c.remove(f)
	default:
		c.require(false, "the stand-in lacks this call", call)
	}
}

// settle uses up an offer, and returns its agent, or nil if it is not valid.
func (c *Cluster) settle(f *framework, answer Object) (agent *Agent) {
	for _, offer := range Get[[]any](answer, "offer_ids") {
		if agent = f.offers[Get[string](offer, "value")]; agent != nil {
			f.refused[agent.Name] = time.Now().Add(time.Duration(Get[float64](answer, "filters.refuse_seconds") * float64(time.Second)))
		}
		delete(f.offers, Get[string](offer, "value"))
	}
	return agent
}

func (c *Cluster) operate(w http.ResponseWriter, call Object) {
	switch call["type"] {
	case "GET_FRAMEWORKS":
		w.Write(c.encode("master.Response", Object{"type": "GET_FRAMEWORKS", "get_frameworks": c.listFrameworks()}))
	case "TEARDOWN":
		if f := c.framework(Get[string](call, "teardown.framework_id.value")); f != nil && !f.removed {
			c.remove(f)
		} else {
			http.Error(w, "No framework found with specified ID", http.StatusBadRequest)
		}
	default:
		c.require(false, "the stand-in lacks this call", call)
	}
}

func (c *Cluster) listFrameworks() Object {
	listed := map[bool][]Object{}
	for _, f := range c.frameworks {
		listed[f.removed] = append(listed[f.removed], Object{"framework_info": f.info, "active": f.stream != nil, "connected": f.stream != nil, "recovered": false})
	}
	return Object{"frameworks": listed[false], "completed_frameworks": listed[true]}
}

func (c *Cluster) listTasks(framework, name string) (listed []Object) {
	if f := c.framework(framework); f != nil && f.task(name) != nil {
		listed = append(listed, Object{"id": name, "framework_id": framework, "state": f.task(name).state})
	}
	return listed
}

// Listed returns the frameworks and the whole of their tasks, but for variables' secrets.
func (c *Cluster) Listed() (text string) {
	c.locked(func() {
		text = fmt.Sprint(c.listFrameworks())
		for _, f := range c.frameworks {
			for _, t := range f.tasks {
				text += fmt.Sprint(t.info["name"], t.info["labels"], t.info["data"], Get[any](t.info, "command.value"), Get[any](t.info, "command.arguments"))
				for _, variable := range Get[[]any](t.info, "command.environment.variables") {
					text += " " + Get[string](variable, "value")
				}
			}
		}
	})
	return text
}
