package console

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/iskra-engine/iskra/internal/event"
)

func TestBarFitsItsWidth(t *testing.T) {
	s := &stage{id: 3, name: "Map\x1b", done: 5, running: 2, total: 10}
	for width, want := range map[int]string{
		47: `[stage 3: Map\x1b ======...... 5/10, 2 running]`,
		30: `[stage 3 ==.. 5/10, 2 running]`,
		8:  `[stage 3`,
		-1: ``,
	} {
		if got := s.bar(width); got != want {
			t.Errorf("in %d columns: %q, want %q", width, got, want)
		}
	}
}

func TestLineFollowsALongStageAndIgnoresAShortOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := &Progress{out: &out, width: func() int { return 34 }}
		requireAfter := func(wait time.Duration, want string, events ...event.Event) {
			t.Helper()
			for _, e := range events {
				p.Listen(e)
			}
			time.Sleep(wait)
			synctest.Wait()
			p.drawMu.Lock()
			defer p.drawMu.Unlock()
			if out.String() != want {
				t.Errorf("drew %q, want %q", &out, want)
			}
			out.Reset()
		}
		requireAfter(2*refreshTime, "", event.StageStarted{Time: time.Now(), Stage: 1, Tasks: 4, Partitions: 4})
		requireAfter(time.Second, "", event.StageEnded{Stage: 1})

		requireAfter(3*refreshTime, eraseLine+"[stage 2 ====.... 2/4, 1 running]",
			event.StageStarted{Time: time.Now(), Stage: 2, Attempt: 1, Tasks: 3, Partitions: 4},
			event.TaskStarted{Stage: 2, StageAttempt: 1},
			event.TaskEnded{Stage: 2, StageAttempt: 0, Counted: true})
		requireAfter(time.Second, eraseLine, event.StageEnded{Stage: 2, Attempt: 1})
	})
}

func TestOnlyATerminalGetsProgress(t *testing.T) {
	f, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	p := NewProgress(f)
	if p != nil {
		t.Error("a file would get a progress line")
	}
	p.Clear()
}
