package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"slices"

	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/fetch"
)

// readTemplate returns the pod template of a role, as JSON. Without one it is an empty pod.
func readTemplate(ctx context.Context, c *conf.Conf, role string) ([]byte, error) {
	r, key := c.Reader(), prefix+role+".podTemplateFile"
	name := r.String(key, "")
	if name == "" {
		return []byte("{}"), nil
	}
	path, err := fetch.Local(ctx, name, r.String("spark.local.dir", ""))
	var text []byte
	if err == nil {
		text, err = os.ReadFile(path)
	}
	if err == nil && documentsIn(text) > 1 {
		err = errors.New("it has several YAML documents, but must be one pod")
	}
	if err == nil {
		text, err = yaml.YAMLToJSONStrict(text)
	}
	if err == nil {
		err = checkTemplate(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is %s: %w", key, name, err)
	}
	return text, nil
}

// documentsIn counts those that are not empty, since the conversion to JSON drops all but the first.
func documentsIn(text []byte) (n int) {
	for documents := yamlv2.NewDecoder(bytes.NewReader(text)); ; {
		var document any
		if documents.Decode(&document) != nil {
			return n
		} else if document != nil {
			n++
		}
	}
}

// checkTemplate makes sure of the shape of what is added to. The API server checks the rest.
func checkTemplate(text []byte) error {
	var pod struct {
		Kind     string `json:"kind"`
		Metadata struct {
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			NodeSelector map[string]string `json:"nodeSelector"`
			Volumes      []api.Object      `json:"volumes"`
			PullSecrets  []api.Object      `json:"imagePullSecrets"`
			Containers   []struct {
				Env       []api.Object `json:"env"`
				Mounts    []api.Object `json:"volumeMounts"`
				Ports     []api.Object `json:"ports"`
				Security  api.Object   `json:"securityContext"`
				Resources struct {
					Requests api.Object `json:"requests"`
					Limits   api.Object `json:"limits"`
				} `json:"resources"`
			} `json:"containers"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(text, &pod); err != nil {
		return fmt.Errorf("it is not a pod: %w", err)
	}
	if cmp.Or(pod.Kind, "Pod") != "Pod" {
		return fmt.Errorf("it is a %s, not a Pod", pod.Kind)
	}
	return nil
}

// A draft is a pod that is being made from a template.
type draft struct {
	pod, metadata, spec api.Object
	container           api.Object // the one in which Iskra runs
}

// newDraft takes the container of a name, or the first if that is empty.
func newDraft(template []byte, container string) (*draft, error) {
	d := new(draft)
	if err := json.Unmarshal(template, &d.pod); err != nil {
		return nil, err
	}
	if d.pod == nil {
		d.pod = api.Object{}
	}
	d.pod["apiVersion"], d.pod["kind"] = "v1", "Pod"
	d.metadata, d.spec = field(d.pod, "metadata"), field(d.pod, "spec")
	containers := entries(d.spec, "containers")
	if len(containers) == 0 {
		d.container = api.Object{}
		if container != "" {
			d.container["name"] = container
		}
		d.spec["containers"] = []any{d.container}
		return d, nil
	}
	i := slices.IndexFunc(containers, func(c api.Object) bool { return container == "" || c["name"] == container })
	if i < 0 {
		return nil, fmt.Errorf("the pod template has no container %q", container)
	}
	d.container = containers[i]
	return d, nil
}

// field returns the object at a path, which it makes if need be.
func field(o api.Object, path ...string) api.Object {
	for _, name := range path {
		inner, ok := o[name].(api.Object)
		if !ok {
			inner = api.Object{}
			o[name] = inner
		}
		o = inner
	}
	return o
}

func text(o api.Object, name string) string {
	value, _ := o[name].(string)
	return value
}

// entries returns the objects in a list.
func entries(o api.Object, list string) (objects []api.Object) {
	all, _ := o[list].([]any)
	for _, entry := range all {
		if object, ok := entry.(api.Object); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

func add(o api.Object, list string, entry any) {
	all, _ := o[list].([]any)
	o[list] = append(all, entry)
}

// put adds an entry to a list, in place of any that has its name.
func put(o api.Object, list string, entry api.Object) {
	all, _ := o[list].([]any)
	o[list] = append(slices.DeleteFunc(all, func(other any) bool {
		object, _ := other.(api.Object)
		return object["name"] == entry["name"]
	}), entry)
}

// setIfGiven leaves what the template says unless there is a value.
func setIfGiven(o api.Object, name, value string) {
	if value != "" {
		o[name] = value
	}
}

func (d *draft) setVariable(name, value string) {
	put(d.container, "env", api.Object{"name": name, "value": value})
}

// setVariableFrom gives a variable the value of one of the pod's own fields.
func (d *draft) setVariableFrom(name, fieldPath string) {
	put(d.container, "env", api.Object{"name": name, "valueFrom": api.Object{"fieldRef": api.Object{"fieldPath": fieldPath}}})
}

// mount adds a volume, and returns how it is mounted.
func (d *draft) mount(name, path, kind string, source api.Object) api.Object {
	mount := api.Object{"name": name, "mountPath": path}
	add(d.spec, "volumes", api.Object{"name": name, kind: source})
	add(d.container, "volumeMounts", mount)
	return mount
}
