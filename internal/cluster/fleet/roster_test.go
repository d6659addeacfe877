package fleet

import (
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// Whatever the order of news, each executor ends once and is stopped once, and no more are taken than are wanted.
func TestEveryTicketEndsOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, now := &roster{want: 2, validity: time.Minute}, time.Unix(0, 0)
		some := func(t *rapid.T) string { return strconv.Itoa(rapid.IntRange(1, r.named+1).Draw(t, "executor")) }
		end := func(t *rapid.T) protocol.Ended { return rapid.Make[protocol.Ended]().Draw(t, "end") }
		t.Repeat(map[string]func(*rapid.T){
			"take": func(t *rapid.T) {
				if _, taken := r.take(now); taken && (r.failed || r.count(lasts) > r.want) {
					t.Fatalf("took one too many: %+v", r)
				}
			},
			"request":   func(t *rapid.T) { r.request(rapid.IntRange(0, 4).Draw(t, "want")) },
			"admit":     func(t *rapid.T) { r.admit(some(t)) },
			"ready":     func(t *rapid.T) { r.becomeReady(some(t)) },
			"lease":     func(t *rapid.T) { r.leaseEnded(some(t), end(t), rapid.Bool().Draw(t, "lost"), now) },
			"container": func(t *rapid.T) { r.containerEnded(some(t), end(t), now) },
			"wait": func(t *rapid.T) {
				now = now.Add(time.Duration(rapid.IntRange(0, 20000).Draw(t, "ms")) * time.Millisecond)
				if next := r.tick(now); !next.IsZero() && !next.After(now) {
					t.Fatal("the next tick is overdue")
				}
			},
		})
		for next := r.tick(now); !next.IsZero(); next = r.tick(now) {
			now = next
		}
		if !r.failed && r.count(lasts)+r.lacking(now) < r.want {
			t.Errorf("it has settled for too few: %+v", r)
		}
		ends, stops := map[string]int{}, map[string]int{}
		for _, action := range r.out {
			if e, ok := action.(ended); ok {
				ends[e.name]++
			} else if name, ok := action.(stop); ok {
				stops[string(name)]++
			}
		}
		for i := 1; i <= r.named; i++ {
			name, want := strconv.Itoa(i), 1
			if r.find(name) != nil {
				want = 0
			}
			if ends[name] != want || stops[name] != want {
				t.Errorf("executor %s ended %d times and was stopped %d, want %d", name, ends[name], stops[name], want)
			}
		}
	})
}

func TestOneBadNodeDoesNotEndAnApplication(t *testing.T) {
	for _, healthy := range []bool{true, false} {
		r, now := &roster{want: 2}, time.Unix(0, 0)
		if healthy {
			name, _ := r.take(now)
			r.admit(name)
			r.becomeReady(name)
		}
		tries := 0
		for ; !r.failed && tries < 50; tries++ {
			name, _ := r.take(now)
			if r.containerEnded(name, protocol.Ended{BlameApp: true}, now); r.lacking(now) > 0 {
				t.Fatal("it seeks another with no pause")
			}
			now = r.tick(now)
		}
		if r.failed == healthy || !healthy && tries != 3 {
			t.Errorf("with a healthy executor %v: failed is %v after %d tries", healthy, r.failed, tries)
		}
	}
}
