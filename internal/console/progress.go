// Package console shows the progress of long stages on a terminal. It reads
// only events.
package console

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/event"
)

const (
	quietTime   = 500 * time.Millisecond // a shorter stage shows nothing
	refreshTime = 200 * time.Millisecond
	maxBars     = 3
	eraseLine   = "\r\x1b[K"
)

// Progress draws one line with a bar for each running stage.
type Progress struct {
	out   io.Writer
	width func() int

	mu      sync.Mutex // never held while writing, since Listen must not block
	stages  []*stage
	ticking bool

	drawMu sync.Mutex
	drawn  bool
}

type stage struct {
	id                   int64
	attempt              int
	name                 string
	started              time.Time
	done, running, total int
}

// For returns the progress line on standard error that an application's properties
// ask for, which may be nil, and the listeners to start its driver with.
func For(c *conf.Conf) (*Progress, []event.Listener, error) {
	r := c.Reader()
	if p := NewProgress(os.Stderr); r.Bool("spark.ui.showConsoleProgress", true) && p != nil {
		return p, []event.Listener{p.Listen}, r.Err()
	}
	return nil, nil, r.Err()
}

// NewProgress returns nil unless f is a terminal that can redraw a line.
func NewProgress(f *os.File) *Progress {
	if !term.IsTerminal(int(f.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &Progress{out: f, width: func() int {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			return width
		}
		return 80
	}}
}

// Listen is an [event.Listener].
func (p *Progress) Listen(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := e.(type) {
	case event.StageStarted:
		p.remove(e.Stage)
		p.stages = append(p.stages, &stage{id: e.Stage, attempt: e.Attempt, name: e.Name, started: e.Time, done: e.Partitions - e.Tasks, total: e.Partitions})
		if !p.ticking {
			p.ticking = true
			time.AfterFunc(refreshTime, p.tick)
		}
	case event.StageEnded:
		p.remove(e.Stage)
	case event.TaskStarted:
		if s := p.find(e.Stage); s != nil && s.attempt == e.StageAttempt {
			s.running++
		}
	case event.TaskEnded:
		if s := p.find(e.Stage); s != nil {
			if s.attempt == e.StageAttempt {
				s.running--
			}
			if e.Counted {
				s.done = min(s.done+1, s.total)
			}
		}
	}
}

func (p *Progress) find(id int64) *stage {
	if i := slices.IndexFunc(p.stages, func(s *stage) bool { return s.id == id }); i >= 0 {
		return p.stages[i]
	}
	return nil
}

func (p *Progress) remove(id int64) {
	p.stages = slices.DeleteFunc(p.stages, func(s *stage) bool { return s.id == id })
}

func (p *Progress) tick() {
	p.drawMu.Lock()
	defer p.drawMu.Unlock()
	width := p.width()
	p.mu.Lock()
	line := p.line(time.Now(), width-1)
	if p.ticking = len(p.stages) > 0; p.ticking {
		time.AfterFunc(refreshTime, p.tick)
	}
	p.mu.Unlock()
	p.draw(line)
}

// Clear erases the line, so that what is printed after a job starts on a clean
// one. It does nothing on a nil Progress.
func (p *Progress) Clear() {
	if p != nil {
		p.drawMu.Lock()
		defer p.drawMu.Unlock()
		p.draw("")
	}
}

func (p *Progress) draw(line string) {
	if line != "" || p.drawn {
		fmt.Fprint(p.out, eraseLine, line)
	}
	p.drawn = line != ""
}

func (p *Progress) line(now time.Time, width int) string {
	var shown []*stage
	for _, s := range p.stages {
		if now.Sub(s.started) >= quietTime && len(shown) < maxBars {
			shown = append(shown, s)
		}
	}
	var line strings.Builder
	for _, s := range shown {
		line.WriteString(s.bar(width / len(shown)))
	}
	return line.String()
}

// bar returns at most width columns. It leaves out the name, and then the bar
// itself, where they do not fit.
func (s *stage) bar(width int) string {
	const leastBar = 10
	counts := fmt.Sprintf(" %d/%d, %d running]", s.done, s.total, s.running)
	quoted := strconv.QuoteToASCII(s.name) // a user's text must not steer the terminal
	label := fmt.Sprintf("[stage %d: %s ", s.id, quoted[1:len(quoted)-1])
	if len(label)+leastBar+len(counts) > width {
		label = fmt.Sprintf("[stage %d ", s.id)
	}
	room := max(width-len(label)-len(counts), 0)
	filled := room * s.done / max(s.total, 1)
	bar := label + strings.Repeat("=", filled) + strings.Repeat(".", room-filled) + counts
	return bar[:min(len(bar), max(width, 0))]
}
