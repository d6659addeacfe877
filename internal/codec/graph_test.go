package codec

import (
	"bytes"
	"container/list"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"sync"
	"testing"
)

func ship[T any](v T) T {
	dialect := NewDialect(nil)
	data := must(dialect.Marshal(v))
	defer clear(data) // nothing may alias it
	return must(dialect.Unmarshal[T](data))
}

func TestGraphKeepsCycles(t *testing.T) {
	root := &tree{label: "root"}
	root.left = &tree{left: root, right: root}
	if got := ship(root); got == root || got.label != "root" || got.left.left != got || got.left.right != got {
		t.Errorf("a cycle of pointers arrived as %+v", got)
	}

	slice, table := []any{nil, 1}, map[string]any{}
	slice[0], table["self"] = slice, table
	if got := ship(slice); &got[0].([]any)[1] != &got[1] {
		t.Error("a slice no longer holds itself")
	}
	got := ship(table)
	if got["new"] = 1; got["self"].(map[string]any)["new"] != 1 {
		t.Error("a map no longer holds itself")
	}

	l := list.New()
	l.PushBack("a")
	l.PushBack("b")
	if got := ship(l); got.Front().Value != "a" || got.Front().Next() != got.Back() || got.Back().Next() != nil {
		t.Error("a list's elements no longer point at its root")
	}
}

func TestGraphSharesAcrossValues(t *testing.T) {
	type captures struct {
		p *int
		m map[int]int
	}
	dialect, sent := NewDialect(nil), captures{new(1), map[int]int{}}
	e := dialect.NewEncoder(nil)
	if err := errors.Join(e.Value(reflect.ValueOf(sent)), e.Value(reflect.ValueOf(sent))); err != nil {
		t.Fatal(err)
	}
	var a, b captures
	d := dialect.NewDecoder(e.Bytes(), nil)
	if err := errors.Join(d.Value(reflect.ValueOf(&a).Elem()), d.Value(reflect.ValueOf(&b).Elem())); err != nil {
		t.Fatal(err)
	}
	if a.m[1] = 2; a.p != b.p || b.m[1] != 2 || len(sent.m) != 0 {
		t.Errorf("got %v and %v", a, b)
	}
	if d.Uint(); !errors.Is(d.Err(), ErrCorrupt) {
		t.Errorf("reading past the end gave %v", d.Err())
	}
}

func TestEqualGraphsGiveEqualBytes(t *testing.T) {
	build := func(rows []padded) any {
		mixed, byNode := map[any]string{}, map[*tree]int{}
		for i := range 50 {
			mixed[i], mixed[fmt.Sprint(i)] = "int", "string"
			node := &tree{label: fmt.Sprint(i % 5)}
			node.left = node
			byNode[node] = i
		}
		return []any{mixed, byNode, rows}
	}
	dialect, p := NewDialect(nil), padded{1, 2, 3}
	if !bytes.Equal(must(dialect.Marshal(build([]padded{p}))), must(dialect.Marshal(build(withGarbagePadding(p))))) {
		t.Error("the bytes differ")
	}
}

func TestGraphRefusesOnlyWhatItMeets(t *testing.T) {
	type conn struct {
		events []chan int
		hook   func()
		file   *os.File
		ctx    context.Context
		cache  sync.Map
	}
	type client struct{ conn *conn }
	if got := ship(client{&conn{events: []chan int{nil}}}); len(got.conn.events) != 1 {
		t.Errorf("got %+v", got.conn)
	}
	used := new(conn)
	used.cache.Store(1, 1)
	dialect := NewDialect(nil)
	for path, c := range map[string]*conn{
		".conn.events[]": {events: []chan int{make(chan int)}},
		".conn.hook":     {hook: func() {}},
		".conn.file":     {file: os.Stdin},
		".conn.ctx":      {ctx: context.Background()},
		".conn.cache":    used,
	} {
		wantError(t, errorOf(dialect.Marshal(client{c})), path, "cannot")
	}
	wantError(t, errorOf(dialect.Marshal[any](t.Context())), "", "context")
}

// constants ships a func() any as the value it returns.
type constants struct{ asked map[reflect.Type]int }

type unshippable struct{}

func (unshippable) Error() string { return "returns nothing" }

func (c constants) Claims(t reflect.Type) bool {
	c.asked[t]++
	return t == reflect.TypeFor[func() any]()
}

func (constants) Encode(e *Encoder, v reflect.Value) error {
	result := v.Addr().Elem().Interface().(func() any)()
	if result == nil {
		return unshippable{}
	}
	e.String(e.State().(string))
	if err := e.Type(reflect.TypeOf(result)); err != nil {
		return err
	}
	return e.Value(reflect.ValueOf(result))
}

func (constants) Decode(d *Decoder, v reflect.Value) error {
	*d.State().(*string) += d.String()
	t, err := d.Type()
	if err != nil {
		return err
	}
	result := reflect.New(t).Elem()
	v.Set(reflect.ValueOf(func() any { return result.Interface() }))
	return d.Value(result)
}

func TestExtension(t *testing.T) {
	type stage struct {
		steps  []func() any
		shared *int
	}
	returning := func(v any) func() any { return func() any { return v } }
	ext := constants{map[reflect.Type]int{}}
	dialect, shared := NewDialect(ext), new(7)
	write := func(s stage) ([]byte, error) {
		e := dialect.NewEncoder("x")
		err := e.Value(reflect.ValueOf(s))
		return e.Bytes(), err
	}

	var got stage
	var state string
	data := must(write(stage{[]func() any{returning(shared), returning(returning("deep"))}, shared}))
	if err := dialect.NewDecoder(data, &state).Value(reflect.ValueOf(&got).Elem()); err != nil {
		t.Fatal(err)
	}
	if got.steps[0]() != got.shared || *got.shared != 7 || got.steps[1]().(func() any)() != "deep" || state != "xxx" {
		t.Errorf("got %+v with state %q", got, state)
	}

	_, err := write(stage{steps: []func() any{returning(nil)}})
	wantError(t, err, ".steps[]", "returns nothing")
	if !errors.As(err, new(unshippable)) {
		t.Errorf("%v hides the extension's error", err)
	}
	wantError(t, errorOf(write(stage{steps: []func() any{returning(pair[int, any]{1, make(chan int)})}})), ".steps[].Value", "channel")
	for typ, times := range ext.asked {
		if times != 1 {
			t.Errorf("asked about %v %d times", typ, times)
		}
	}
}

func TestPlansAreSafeToShare(t *testing.T) {
	dialect, rows := NewDialect(nil), randomRows[everything](newGenerator(t), 5)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got := must(dialect.Unmarshal[[]everything](must(dialect.Marshal(rows)))); !reflect.DeepEqual(got, rows) {
				t.Errorf("got %+v, want %+v", got, rows)
			}
		})
	}
	group.Wait()
}
