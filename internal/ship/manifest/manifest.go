// Package manifest holds what the build learned about the running program:
// which variables each closure captures, and which package-level variables each
// function reaches.
//
// Package rewrite produces these facts, generated code hands them over through
// package closure, and package ship reads them. Packages register while they
// are initialised, so in the same order in every process of one binary.
package manifest

// A Package describes one package of the application.
type Package struct {
	Units   []Unit
	Globals []Global

	// Sentinels points to the package's error variables that never change.
	Sentinels []any
}

// A Unit is a function, a method, a function literal or a method value. Those
// that neither have an environment nor reach a global are left out.
type Unit struct {
	ID  string
	Pos string // file:line

	// Receiver and Method name a method: "main.Model" and "Score".
	Receiver, Method string

	Calls   []string // units that it names
	MayCall []string // units that it might reach through an interface
	Globals []Use

	Captures []Use // in the order of its environment
	Generic  bool  // its closures also hold a dictionary
}

// A Use sums up what a unit does with a variable.
type Use struct {
	Name   string // of a capture, or the ID of a global
	Access Access
	Pos    string // of the assignment if there is one, else of the first mention
}

// Access orders the things that code can do with a variable and with all the
// memory that the variable refers to.
type Access uint8

const (
	Reads     Access = iota // proved to change nothing
	MayChange               // nothing is known
	Assigns                 // visibly changes it
)

// A Global is a package-level variable whose value on the driver may differ
// from the one that an executor starts with.
type Global struct {
	ID   string
	Name string // as a user would write it
	Pos  string
	Addr any // points to it
}

var packages []Package

// Register adds a package. Only package initialisation may call it.
func Register(p Package) { packages = append(packages, p) }

// Packages returns all that have registered: none in an ordinary build.
func Packages() []Package { return packages }
