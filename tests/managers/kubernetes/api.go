package kubernetes

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/tests/harness"
)

// An Object is one of the API's, as JSON.
type Object map[string]any

// At follows names of fields and indexes of lists. It returns nil if they lead nowhere.
func (o Object) At(path ...any) any {
	var at any = map[string]any(o)
	for _, step := range path {
		fields, _ := at.(map[string]any)
		list, _ := at.([]any)
		at = nil
		if name, ok := step.(string); ok {
			at = fields[name]
		} else if i := step.(int); i < len(list) {
			at = list[i]
		}
	}
	return at
}

// Text is At for text. Any other value is given as JSON, with its fields in order.
func (o Object) Text(path ...any) string {
	if text, ok := o.At(path...).(string); ok {
		return text
	}
	return encode(o.At(path...))
}

// Name returns the object's name.
func (o Object) Name() string { return o.Text("metadata", "name") }

func (o Object) String() string { return encode(o) }

func encode(value any) string {
	text, _ := json.Marshal(value, json.Deterministic(true))
	return string(text)
}

// Dial connects to `kubectl proxy`, which passes on plain HTTP to the API as its administrator.
func (c *Cluster) Dial(context.Context, string, string) (net.Conn, error) {
	return net.Dial("unix", c.path("api"))
}

func (c *Cluster) request(method, path, body string) ([]byte, error) {
	time.Sleep(50 * time.Millisecond) // callers poll
	client := http.Client{Timeout: harness.Patience, Transport: &http.Transport{DisableKeepAlives: true, DialContext: c.Dial}}
	request, err := http.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s", method, path, answer)
	}
	return answer, err
}

func (c *Cluster) awaitAPIServer() {
	c.t.Helper()
	harness.Eventually(c.t, "the API server", func() bool {
		_, err := c.request("GET", "/readyz", "")
		return err == nil
	})
}

// Call makes a request that must succeed, and returns the answer.
func (c *Cluster) Call(t testing.TB, method, path, body string) (answer Object) {
	t.Helper()
	text, err := c.request(method, path, body)
	if err == nil {
		err = json.Unmarshal(text, &answer)
	}
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// Get returns an object that must exist.
func (c *Cluster) Get(t testing.TB, path string) Object {
	t.Helper()
	return c.Call(t, "GET", path, "")
}

// List returns the objects of a collection.
func (c *Cluster) List(t testing.TB, path string) (objects []Object) {
	t.Helper()
	items, _ := c.Get(t, path)["items"].([]any)
	for _, item := range items {
		objects = append(objects, item.(map[string]any))
	}
	return objects
}

// Log returns what a pod has printed so far.
func (c *Cluster) Log(namespace, pod string) string {
	text, _ := c.request("GET", "/api/v1/namespaces/"+namespace+"/pods/"+pod+"/log", "")
	return string(text)
}

// Kubectl runs kubectl as the administrator, from a site on [Cluster.Client], and returns its output.
func (c *Cluster) Kubectl(site *harness.Site, args ...string) string {
	return site.Command(program("kubectl"), append([]string{"--kubeconfig", c.path("kubeconfig"), "--cache-dir", c.path("kubectl")}, args...)...).Succeeds()
}
