package harness

import (
	"crypto/rand"
	"encoding/json/v2"
	"io"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-engine/iskra/tests/harness/gate"
)

// A Scenario says how to run a program that starts with [gate.Main].
type Scenario struct {
	Name  string
	Args  []string
	Hold  []string // points at which callers wait until they are released
	Flags []string // of iskra submit
	Conf  []string // KEY=VALUE
}

// An App is a running scenario.
type App struct {
	*Process

	mu       sync.Mutex
	held     []string
	arrivals []*Arrival
}

// An Arrival is one call of [gate.Pass].
type Arrival struct {
	gate.Caller
	conn    net.Conn
	awaited bool
}

// Release lets the caller go on. Further calls do nothing.
func (a *Arrival) Release() { a.conn.Close() }

// Order releases the caller with an order for it to carry out.
func (a *Arrival) Order(order string) {
	io.WriteString(a.conn, order)
	a.Release()
}

// Start submits a scenario of a built program.
func (s *Site) Start(binary string, scenario Scenario) *App {
	s.t.Helper()
	socket := s.Path("gate-" + rand.Text()[:8])
	listener, err := net.Listen("unix", socket)
	if err != nil {
		s.t.Fatal(err)
	}
	app := &App{held: slices.Clone(scenario.Hold)}
	s.t.Cleanup(func() {
		listener.Close()
		app.Open(scenario.Hold...)
	})
	go app.admit(listener)
	flags := slices.Clone(scenario.Flags)
	for _, property := range scenario.Conf {
		flags = append(flags, "--conf", property)
	}
	app.Process = s.Submit(slices.Concat(flags, []string{binary, socket, scenario.Name}, scenario.Args)...)
	return app
}

func (app *App) admit(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go app.attend(&Arrival{conn: conn})
	}
}

func (app *App) attend(a *Arrival) {
	if json.UnmarshalRead(a.conn, &a.Caller) != nil { // killed while it spoke
		a.Release()
		return
	}
	app.mu.Lock()
	defer app.mu.Unlock()
	app.arrivals = append(app.arrivals, a)
	if !slices.Contains(app.held, a.Point) {
		a.Release()
	}
}

// Await returns the oldest arrival at any of the points that it has not returned before.
func (app *App) Await(points ...string) (next *Arrival) {
	app.t.Helper()
	app.await("an arrival at "+strings.Join(points, " or "), func() bool {
		app.mu.Lock()
		defer app.mu.Unlock()
		for _, a := range app.arrivals {
			if !a.awaited && slices.Contains(points, a.Point) {
				a.awaited, next = true, a
				return true
			}
		}
		return false
	})
	return next
}

// Open releases all who wait at the points, and holds nobody there again.
func (app *App) Open(points ...string) {
	app.mu.Lock()
	defer app.mu.Unlock()
	app.held = slices.DeleteFunc(app.held, func(point string) bool { return slices.Contains(points, point) })
	for _, a := range app.arrivals {
		if slices.Contains(points, a.Point) {
			a.Release()
		}
	}
}

// Spread holds a point until n tasks are at it together, and then opens it. With
// n cores in all, every executor then has a part in that stage.
func (app *App) Spread(point string, n int) {
	app.t.Helper()
	for range n {
		app.Await(point)
	}
	app.Open(point)
}

// Arrivals returns every arrival at a point so far, oldest first.
func (app *App) Arrivals(point string) []*Arrival {
	app.mu.Lock()
	defer app.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(app.arrivals), func(a *Arrival) bool { return a.Point != point })
}
