package mesostest

import (
	"encoding/json/v2"
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/iskra-engine/iskra/tests/harness"
)

// An Object is a message as JSON, so that none of the product's types has a say in what is right.
type Object = map[string]any

// Get follows a path such as "task_id.value", and returns zero if nothing is there.
func Get[T any](from any, path string) (found T) {
	for name := range strings.SplitSeq(path, ".") {
		object, _ := from.(Object)
		from = object[name]
	}
	found, _ = from.(T)
	return found
}

func id(value string) Object { return Object{"value": value} }

// A schema is Mesos's own definition of its messages.
type schema struct{ *protoregistry.Files }

func readSchema(t testing.TB) schema {
	var set descriptorpb.FileDescriptorSet
	data, err := os.ReadFile(harness.Root(".cache", "maven", "mesos", "schema"))
	if err == nil {
		err = proto.Unmarshal(data, &set)
	}
	if err != nil {
		t.Fatalf("run make test-managers: %v", err)
	}
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		t.Fatal(err)
	}
	return schema{files}
}

// check is stricter than a master, which passes over unknown fields.
func (s schema) check(name protoreflect.FullName, text []byte) error {
	descriptor, err := s.FindDescriptorByName("mesos.v1." + name)
	if err != nil {
		return err
	}
	return protojson.Unmarshal(text, dynamicpb.NewMessage(descriptor.(protoreflect.MessageDescriptor)))
}

func (c *Cluster) encode(name protoreflect.FullName, message Object) []byte {
	text, err := json.Marshal(message)
	if err == nil {
		err = c.schema.check(name, text)
	}
	if err != nil {
		c.t.Errorf("the stand-in made a bad %s: %v", name, err)
	}
	return text
}
