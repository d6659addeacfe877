// Package gate is an application's half of its meetings with a test, which make
// faults fire at exact points. They meet at a socket file in the test's folder.
package gate

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/iskra-engine/iskra/rdd"
)

// A Caller says who has reached which point. The driver is executor 0.
type Caller struct {
	Point                             string
	PID, Executor, Partition, Attempt int
}

// Pass tells the test that a point has been reached, and returns its order. It
// waits for as long as the test holds that point, even if the task is cancelled.
func Pass(point string) (order string) {
	caller := Caller{Point: point, PID: os.Getpid()}
	if t := rdd.CurrentTask(); t != nil {
		caller.Executor, caller.Partition, caller.Attempt = t.Executor(), t.Partition(), t.Attempt()
	}
	conn, err := net.Dial("unix", os.Args[1])
	if err != nil {
		panic(err)
	}
	defer conn.Close()
	json.MarshalWrite(conn, caller)
	conn.(*net.UnixConn).CloseWrite()
	reply, _ := io.ReadAll(conn)
	return string(reply)
}

// Main runs the scenario that the test named.
func Main(scenarios map[string]func(*rdd.Context) error) {
	rdd.Main(func(sc *rdd.Context) error {
		run := scenarios[os.Args[2]]
		if run == nil {
			return fmt.Errorf("there is no scenario %q", os.Args[2])
		}
		return run(sc)
	})
}

// Arg returns an argument of the scenario, counting from 0.
func Arg(i int) string { return os.Args[3+i] }
