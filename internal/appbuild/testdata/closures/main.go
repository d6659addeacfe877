// Command closures exercises rewriting and shipping. Its first argument is one of:
//
//	direct     call every case in this process
//	driver     write every case, packed, to standard output
//	executor   call the cases on standard input, printing what direct does
//	refusals   print why each of the refusals cannot be packed
//	checks     print each promise about sharing that is broken
package main

import (
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/iskra-engine/iskra/internal/ship"
)

type task = func(int) string

type testCase struct {
	name string
	make func() task
}

type stage struct{ run task }

type message struct {
	name    string
	parcel  *ship.Parcel
	globals *ship.Globals
}

func main() {
	switch os.Args[1] {
	case "direct":
		configure()
		for _, c := range cases() {
			show(c.name, c.make())
		}
		behaviour()
	case "driver":
		configure()
		var messages []message
		for _, c := range cases() {
			messages = append(messages, must(pack(c.name, c.make())))
		}
		os.Stdout.Write(must(ship.Marshal(messages)))
	case "executor":
		for _, m := range must(ship.Unmarshal[[]message](must(io.ReadAll(os.Stdin)))) {
			must(0, m.globals.Apply())
			show(m.name, open(m.parcel))
			must(0, m.globals.Verify())
		}
		behaviour()
	case "refusals":
		for _, c := range refusals() {
			_, err := pack(c.name, c.make())
			fmt.Printf("%s: %v\n", c.name, err)
		}
	case "checks":
		checks()
	}
}

func cases() []testCase {
	return append(append(captureCases, genericCases...), globalCases...)
}

func configure() {
	flag.CommandLine.Parse([]string{"-limit", "7", "-scale", "3", "-prefix", "driver", "-pattern", "5"})
	setGlobals()
}

func show(name string, f task) { fmt.Printf("%s: %s | %s\n", name, f(1), f(5)) }

func pack(name string, f task) (m message, err error) {
	m.name = name
	if m.parcel, err = ship.Pack(stage{f}, ship.Cluster); err == nil {
		m.globals, err = ship.Snapshot(m.parcel.Globals())
	}
	return m, err
}

func open(p *ship.Parcel) task { return must(p.Open()).(stage).run }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
