package codec

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"unsafe"
)

func TestOnlyTheImageHasOffsets(t *testing.T) {
	for name, p := range map[string]unsafe.Pointer{
		"code":     reflect.ValueOf(strings.ToUpper).UnsafePointer(),
		"type":     typeAddress(reflect.TypeFor[pair[tree, int]]()),
		"variable": unsafe.Pointer(&seedFlag),
		"constant": unsafe.Pointer(unsafe.StringData("constant")),
	} {
		offset, ok := Offset(p)
		if back, _ := Address(offset); !ok || back != p {
			t.Errorf("%s at %p came back at %p", name, p, back)
		}
	}
	for _, p := range []unsafe.Pointer{nil, unsafe.Pointer(t), typeAddress(reflect.ArrayOf(4321, timeType))} {
		if _, ok := Offset(p); ok {
			t.Errorf("%p has an offset", p)
		}
	}
	for _, offset := range []int64{-1, int64(imageSize)} {
		if _, ok := Address(offset); ok {
			t.Errorf("offset %d has an address", offset)
		}
	}
}

// TestAnotherProcess runs itself again, and sends the child a message.
func TestAnotherProcess(t *testing.T) {
	type local struct{ n int }
	type message struct {
		Function int64
		Values   []any
		Err      error
		Hashes   []uint64
	}
	keys := []any{local{1}, pair[local, string]{local{2}, "generic"}, "word"}
	dialect := NewDialect(nil)

	const childVariable = "ISKRA_CODEC_TEST_CHILD"
	if os.Getenv(childVariable) != "" {
		m := must(dialect.Unmarshal[message](must(io.ReadAll(os.Stdin))))
		address, _ := Address(m.Function)
		upper := *(*func(string) string)(unsafe.Pointer(&address))
		if upper("a") != "A" || m.Err != io.EOF || !reflect.DeepEqual(m.Values, keys) || !reflect.DeepEqual(m.Hashes, hashes(keys...)) {
			t.Errorf("received %+v", m)
		}
		return
	}
	upper := strings.ToUpper
	offset, _ := Offset(pointerAt(unsafe.Pointer(&upper)))
	child := exec.Command(must(os.Executable()), "-test.run=^TestAnotherProcess$", "-test.v")
	child.Env = append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0")
	child.Stdin = bytes.NewReader(must(dialect.Marshal(message{offset, keys, io.EOF, hashes(keys...)})))
	if output, err := child.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS")) {
		t.Errorf("%v\n%s", err, output)
	}
}
