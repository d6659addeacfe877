package mesostest

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	killGrace  = 3 * time.Second
	resendTime = 500 * time.Millisecond
)

type task struct {
	name    string
	info    Object
	agent   *Agent
	sandbox string
	state   string
	process *os.Process // while it runs
	killed  bool
	unsent  []Object // the first is repeated until it is acknowledged
	sent    time.Time
}

func (f *framework) task(name string) *task {
	if i := slices.IndexFunc(f.tasks, func(t *task) bool { return t.name == name }); i >= 0 {
		return f.tasks[i]
	}
	return nil
}

func (t *task) hasEnded() bool { return t.state != "TASK_STAGING" && t.state != "TASK_RUNNING" }

func (t *task) kill() {
	if process := t.process; process != nil && !t.killed {
		t.killed = true
		syscall.Kill(-process.Pid, syscall.SIGTERM)
		time.AfterFunc(killGrace, func() { process.Kill() })
	}
}

// fromMaster sends an update that has no UUID, and is not repeated.
func (c *Cluster) fromMaster(f *framework, ref Object, state, reason, message string) {
	c.send(f, Object{"type": "UPDATE", "update": Object{"status": Object{
		"task_id": ref["task_id"], "agent_id": ref["agent_id"], "state": state, "source": "SOURCE_MASTER", "reason": reason, "message": message,
	}}})
}

func (c *Cluster) reconcile(f *framework, ref Object) {
	if t := f.task(Get[string](ref, "task_id.value")); t == nil || t.hasEnded() && len(t.unsent) == 0 {
		c.fromMaster(f, ref, "TASK_LOST", "REASON_RECONCILIATION", "Reconciliation: Task is unknown")
	} else {
		c.fromMaster(f, ref, t.state, "REASON_RECONCILIATION", "Reconciliation: Latest task state")
	}
}

func (t *task) report(state, reason, message string) {
	status := Object{"task_id": t.info["task_id"], "agent_id": t.info["agent_id"], "state": state, "message": message, "uuid": []byte(rand.Text()[:16])}
	if t.state, t.unsent = state, append(t.unsent, status); reason != "" {
		status["reason"] = reason
	}
}

func (c *Cluster) resend(f *framework) {
	for _, t := range f.tasks {
		if len(t.unsent) > 0 && time.Since(t.sent) > resendTime {
			t.sent = time.Now()
			c.send(f, Object{"type": "UPDATE", "update": Object{"status": t.unsent[0]}})
		}
	}
}

func (c *Cluster) acknowledge(f *framework, call Object) {
	t := f.task(Get[string](call, "acknowledge.task_id.value"))
	uuid, _ := base64.StdEncoding.DecodeString(Get[string](call, "acknowledge.uuid"))
	c.require(t != nil && len(uuid) == 16, "only an update with a UUID may be acknowledged", call)
	if t != nil && len(t.unsent) > 0 && slices.Equal(uuid, t.unsent[0]["uuid"].([]byte)) {
		t.unsent, t.sent = t.unsent[1:], time.Time{}
	}
}

func (c *Cluster) launch(f *framework, agent *Agent, info Object) {
	t := &task{name: Get[string](info, "task_id.value"), info: info, agent: agent, state: "TASK_STAGING"}
	if agent == nil {
		c.fromMaster(f, info, "TASK_LOST", "REASON_INVALID_OFFERS", "Task launched with invalid offers")
		return
	}
	if user := Get[string](f.info, "user"); c.Users != nil && !slices.Contains(c.Users, user) {
		c.fromMaster(f, info, "TASK_ERROR", "REASON_TASK_UNAUTHORIZED", "Not authorized to launch as user '"+user+"'")
		return
	}
	c.require(f.task(t.name) == nil, "a task's ID must be new", info)
	c.require(Get[string](info, "agent_id.value") == agent.Name+"-S", "a task must be for its offer's agent", info)
	for _, r := range Get[[]any](info, "resources") {
		role := Get[string](r, "role")
		c.require(Get[string](r, "allocation_info.role") == f.role() && (role == "*" || role == f.role()), "a resource must be one of the offer's", info)
	}
	f.tasks = append(f.tasks, t)
	for _, byRole := range c.free(agent) {
		for _, left := range byRole {
			c.require(left > -0.0005, "tasks use more than was offered", info)
		}
	}
	t.sandbox = filepath.Join(c.dir, f.id, t.name)
	if err := c.start(t); err != nil {
		t.report("TASK_FAILED", "REASON_CONTAINER_LAUNCH_FAILED", "Failed to launch container: "+err.Error())
	}
}

func (c *Cluster) start(t *task) error {
	if image := Get[string](t.info, "container.mesos.image.docker.name"); image != "" {
		return fmt.Errorf("no image %s is known", image)
	}
	if err := os.MkdirAll(t.sandbox, 0o750); err != nil {
		return err
	}
	command := Get[Object](t.info, "command")
	for _, uri := range Get[[]any](command, "uris") {
		if out, err := exec.Command("tar", "-C", t.sandbox, "-xf", Get[string](uri, "value")).CombinedOutput(); err != nil {
			return fmt.Errorf("fetching: %s", out)
		}
	}
	script := `exec "$0" >stdout 2>stderr`
	if command["shell"] != false {
		script = `exec sh -c "$0" >stdout 2>stderr`
	}
	cmd := exec.Command("/bin/sh", "-c", script, command["value"].(string))
	cmd.Dir, cmd.Env, cmd.SysProcAttr = t.sandbox, []string{"PATH=" + c.Path, "MESOS_SANDBOX=" + t.sandbox}, &syscall.SysProcAttr{Setsid: true}
	for _, variable := range Get[[]any](command, "environment.variables") {
		secret, _ := base64.StdEncoding.DecodeString(Get[string](variable, "secret.value.data"))
		cmd.Env = append(cmd.Env, Get[string](variable, "name")+"="+Get[string](variable, "value")+string(secret))
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	t.process = cmd.Process
	t.report("TASK_RUNNING", "", "")
	c.running.Go(func() {
		cmd.Wait()
		syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		c.locked(func() { t.exited(cmd.ProcessState) })
	})
	return nil
}

func (t *task) exited(state *os.ProcessState) {
	message := "Command " + strings.Replace(state.String(), "exit", "exited with", 1)
	switch t.process = nil; {
	case t.hasEnded():
	case t.killed:
		t.report("TASK_KILLED", "", message)
	case state.Success():
		t.report("TASK_FINISHED", "", message)
	default:
		t.report("TASK_FAILED", "", message)
	}
}

// A Task is one whose process runs.
type Task struct {
	Framework, Name, Agent string
	Info                   Object
}

// Tasks returns them oldest first.
func (c *Cluster) Tasks() (running []Task) {
	c.locked(func() {
		for _, f := range c.frameworks {
			for _, t := range f.tasks {
				if t.process != nil {
					running = append(running, Task{f.id, t.name, t.agent.Name, t.info})
				}
			}
		}
	})
	return running
}

// Destroy kills a task's processes at once, and reports that as its agent would.
func (c *Cluster) Destroy(target Task, state, reason, message string) {
	c.locked(func() {
		if t := c.framework(target.Framework).task(target.Name); t.process != nil {
			syscall.Kill(-t.process.Pid, syscall.SIGKILL)
			t.report(state, reason, message)
		}
	})
}

// Unacknowledged counts the updates that connected frameworks owe an answer.
func (c *Cluster) Unacknowledged() (n int) {
	c.locked(func() {
		for _, f := range c.frameworks {
			for _, t := range f.tasks {
				if f.stream != nil {
					n += len(t.unsent)
				}
			}
		}
	})
	return n
}

// Output returns stdout or stderr from a task's sandbox.
func (c *Cluster) Output(framework, task, stream string) string {
	text, _ := os.ReadFile(filepath.Join(c.dir, framework, task, stream))
	return string(text)
}
