package ship

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"
	"weak"
)

// These tests run in a binary that is not instrumented. Package appbuild tests
// the other kind.

type operator interface{ apply(int) int }

type counter struct{ n int }

func (c *counter) apply(k int) int { c.n += k; return c.n }

type multiplier struct{ by int }

func (m multiplier) apply(k int) int { return m.by * k }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestClosuresAreSharedInProcess(t *testing.T) {
	n := 0
	p := must(Pack(func() { n++ }, InProcess))
	must(p.Open()).(func())()
	if n != 1 {
		t.Error("the closure was copied")
	}
	if _, err := Marshal(p); err == nil {
		t.Error("the parcel left its process")
	}
	if g, err := Snapshot(p.Globals()); g != nil || err != nil || g.Apply() != nil || g.Verify() != nil {
		t.Errorf("snapshot of nothing: %v, %v", g, err)
	}
}

func TestExplicitFormGivesEachTaskACopy(t *testing.T) {
	c := &counter{10}
	sent := must(Pack([]operator{c, c, multiplier{2}}, Cluster))
	c.n = 0
	p := must(Unmarshal[*Parcel](must(Marshal(sent))))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			k := 1
			for _, op := range must(p.Open()).([]operator) {
				k = op.apply(k)
			}
			if k != 44 {
				t.Errorf("got %d, want 44", k)
			}
		})
	}
	wg.Wait()
}

func TestOnlyTheEnginesFunctionsGoToACluster(t *testing.T) {
	p := must(Pack(newGlobalSet, Cluster))
	if got := must(p.Open()).(func([]byte) GlobalSet)([]byte{1, 0}); got.flags != "\x01" {
		t.Errorf("got %q", got.flags)
	}
	_, _, line, _ := runtime.Caller(0)
	literal := func() {}
	for want, f := range map[string]any{
		fmt.Sprintf("ship_test.go:%d", line+1): literal,
		"strings.Fields (":                     strings.Fields,
		"GlobalSet.Union cannot":               GlobalSet{fmt.Sprint(line)}.Union,
	} {
		_, err := Pack(struct{ f any }{f}, Cluster)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.Contains(text, "`iskra submit`") {
			t.Errorf("got %v, want %s and the remedy", err, want)
		}
	}
}

type broadcast struct {
	id     int
	anchor Anchor
}

func TestAnchorStaysBehindAndAlive(t *testing.T) {
	held := new([64]byte)
	watch := weak.Make(held)
	p := must(Pack(must(Pack(&broadcast{7, Anchor{held}}, Cluster)), Cluster))
	runtime.GC()
	if watch.Value() == nil {
		t.Error("the anchored value was collected")
	}
	inner := must(p.Open()).(*Parcel)
	if got := must(inner.Open()).(*broadcast); *got != (broadcast{id: 7}) {
		t.Errorf("got %+v", got)
	}
}

type driverContext struct{ _ contextStays }

type contextStays struct{}

func (contextStays) DriverOnly() string { return "only the driver starts jobs" }

func TestDriverOnly(t *testing.T) {
	type holder struct{ *driverContext }
	if _, err := Pack(holder{}, Cluster); err != nil {
		t.Errorf("a nil pointer holds nothing: %v", err)
	}
	_, err := Pack(holder{new(driverContext)}, Cluster)
	if want := "value.driverContext (*ship.driverContext): only the driver starts jobs"; !strings.HasSuffix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

type lineage struct {
	parent any
	parcel *Parcel
	cause  error
}

func TestMarshalKeepsALongChainAndItsSharing(t *testing.T) {
	const depth = 100_000
	parcel := must(Pack(multiplier{3}, Cluster))
	last := &lineage{parcel: parcel, cause: fmt.Errorf("reading: %w", io.EOF)}
	for range depth {
		last = &lineage{parent: last, parcel: parcel}
	}
	got := must(Unmarshal[*lineage](must(Marshal(last))))
	shared := got.parcel
	for range depth {
		got = got.parent.(*lineage)
	}
	if got.parent != nil || got.parcel != shared || !errors.Is(got.cause, io.EOF) || must(shared.Open()) != (multiplier{3}) {
		t.Errorf("the chain ends in %+v", got)
	}
}

func TestTruncatedMessagesAreErrors(t *testing.T) {
	data := must(Marshal(&lineage{parent: &lineage{cause: io.EOF}, parcel: must(Pack(1, Cluster))}))
	for n := range len(data) {
		if _, err := Unmarshal[*lineage](data[:n]); err == nil {
			t.Errorf("%d of %d bytes were accepted", n, len(data))
		}
	}
}

func TestUnion(t *testing.T) {
	a, b := newGlobalSet([]byte{reached, 0, 0}), newGlobalSet([]byte{mayChange, reached})
	want := newGlobalSet([]byte{reached | mayChange, reached})
	if a.Union(b) != want || b.Union(a) != want || a.Union(GlobalSet{}) != a {
		t.Errorf("got %q and %q, want %q", a.Union(b), b.Union(a), want)
	}
}

func BenchmarkOpenSmallParcel(b *testing.B) {
	p := must(Pack(&counter{1}, Cluster))
	for b.Loop() {
		must(p.Open())
	}
}
