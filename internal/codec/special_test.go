package codec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/netip"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	_ "time/tzdata"
	"unique"
)

// inBothModes sends v as a record and as a graph, and checks each arrival.
func inBothModes[T any](t *testing.T, name string, v T, ok func(got T) bool) {
	t.Run(name, func(t *testing.T) {
		if got := must(must(For[T]()).Decode(nil, must(encode(v, v))))[1]; !ok(got) {
			t.Errorf("the record %v arrived as %v", v, got)
		}
		dialect := NewDialect(nil)
		if got := must(dialect.Unmarshal[T](must(dialect.Marshal(v)))); !ok(got) {
			t.Errorf("the graph %v arrived as %v", v, got)
		}
	})
}

func arrivesEqual[T any](t *testing.T, v T) {
	inBothModes(t, fmt.Sprintf("%T", v), v, func(got T) bool { return reflect.DeepEqual(got, v) })
}

// versioned shows that it went through its own methods.
type versioned struct{ text string }

var errUnmarshalable = errors.New("unmarshalable")

func (v versioned) MarshalBinary() ([]byte, error) {
	if v.text == "fail" {
		return nil, errUnmarshalable
	}
	return []byte("v1" + v.text), nil
}

func (v *versioned) UnmarshalBinary(data []byte) error {
	v.text = strings.ToUpper(string(data[2:])) // panics on damage, as user code may
	return nil
}

func TestStandardTypes(t *testing.T) {
	type stamped struct {
		time.Time
		note string
	}
	arrivesEqual(t, stamped{time.Unix(5, 0), "not lost to the promoted MarshalBinary"})
	arrivesEqual(t, time.Time{})
	arrivesEqual(t, []*time.Location{nil, time.UTC, time.Local, time.FixedZone("", -1234)})
	arrivesEqual(t, new(big.Int).Lsh(big.NewInt(-3), 200))
	arrivesEqual(t, must(url.Parse("s3://user@bucket/a?b=c")))
	arrivesEqual(t, fmt.Errorf("reading: %w", errors.New(strings.Repeat("x", 3))))
	arrivesEqual(t, context.DeadlineExceeded)

	addresses := [3]netip.Addr{{}, netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1%zone")}
	inBothModes(t, "addresses", addresses, func(got [3]netip.Addr) bool { return got == addresses })
	inBothModes(t, "sentinel", fmt.Errorf("%w", io.EOF), func(got error) bool { return errors.Is(got, io.EOF) })
	inBothModes(t, "type", timeType, func(got reflect.Type) bool { return got == timeType })
	inBothModes(t, "marshaler", versioned{"a"}, func(got versioned) bool { return got.text == "A" })
	inBothModes(t, "regexp", regexp.MustCompile(`^a+(b|c)\d$`), func(got *regexp.Regexp) bool {
		return got.MatchString("aac1") && !got.MatchString("aad1")
	})

	builder := new(strings.Builder)
	builder.WriteString("a")
	inBothModes(t, "builder", builder, func(got *strings.Builder) bool {
		got.WriteString("b")
		return got.String() == "ab"
	})

	wantError(t, errorOf(For[pair[int, unique.Handle[string]]]()), ".Value", "handle")
	if _, err := encode(pair[int, versioned]{1, versioned{"fail"}}); !errors.Is(err, errUnmarshalable) {
		t.Errorf("a marshaler's error became %v", err)
	}
}

func TestSynchronisedAndSkippedFields(t *testing.T) {
	type counter struct {
		mu      sync.Mutex
		rw      sync.RWMutex
		n       atomic.Int64
		scratch int `iskra:"-"`
	}
	c := &counter{scratch: 1}
	c.mu.Lock()
	c.rw.RLock()
	c.n.Store(3)
	inBothModes(t, "pointer-free", c, func(got *counter) bool {
		return got.mu.TryLock() && got.rw.TryLock() && got.n.Load() == 3 && got.scratch == 0
	})

	type holder struct {
		pointer atomic.Pointer[string]
		value   atomic.Value
		events  chan int `iskra:"-"`
	}
	h := &holder{events: make(chan int)}
	h.pointer.Store(new("p"))
	h.value.Store(2.5)
	inBothModes(t, "references", h, func(got *holder) bool {
		return *got.pointer.Load() == "p" && got.pointer.Load() != h.pointer.Load() && got.value.Load() == 2.5 && got.events == nil
	})
}

func TestTimesKeepTheRulesOfTheirZone(t *testing.T) {
	for _, name := range []string{"America/New_York", "Australia/Lord_Howe", "Etc/GMT+5"} {
		sent := time.Now().In(must(time.LoadLocation(name)))
		inBothModes(t, name, sent, func(got time.Time) bool {
			for months := -2000; months < 2000; months += 7 {
				if got.AddDate(0, months, 0).String() != sent.AddDate(0, months, 0).String() {
					return false
				}
			}
			return got.Location().String() == name
		})
	}
	var parsed []time.Time
	for range 100 {
		parsed = append(parsed, time.Unix(0, 0).In(time.FixedZone("a long name for a zone", 60)))
	}
	if frame := must(encode(parsed...)); len(frame) > 400 {
		t.Errorf("100 times in equal zones took %d bytes", len(frame))
	}
}
