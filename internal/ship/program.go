package ship

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"sync"

	"github.com/iskra-engine/iskra/internal/ship/manifest"
)

// An index is the manifests of all packages, linked together. Its numbering is
// the same in every process of one binary.
type index struct {
	units   []*unit
	unitIDs map[string]*unit
	methods map[string][]*unit // by the name of the receiver

	globals   []manifest.Global
	globalIDs map[string]int

	sentinels []error

	// ambient is what any task may reach by printing or encoding a record.
	ambient GlobalSet
}

type unit struct {
	manifest.Unit
	number int

	// What it reaches if it is sure to be called, and if it only might be.
	surely func() (GlobalSet, error)
	maybe  func() GlobalSet
}

var formattingMethods = []string{
	"String", "GoString", "Format", "Error", "LogValue", "AppendText", "AppendBinary",
	"MarshalText", "MarshalBinary", "MarshalJSON", "UnmarshalText", "UnmarshalBinary", "UnmarshalJSON",
}

var program = sync.OnceValue(func() *index {
	x := &index{unitIDs: map[string]*unit{}, methods: map[string][]*unit{}, globalIDs: map[string]int{}}
	// The codec knows these by their addresses only if the compiler optimised them.
	x.sentinels = []error{io.EOF, io.ErrUnexpectedEOF, context.Canceled, fs.ErrNotExist, fs.ErrExist, fs.ErrPermission}
	for _, pkg := range manifest.Packages() {
		for _, u := range pkg.Units {
			x.addUnit(u)
		}
		for _, g := range pkg.Globals {
			x.globalIDs[g.ID] = len(x.globals)
			x.globals = append(x.globals, g)
		}
		for _, addr := range pkg.Sentinels {
			err, _ := reflect.ValueOf(addr).Elem().Interface().(error)
			x.sentinels = append(x.sentinels, err)
		}
	}
	for _, u := range x.units {
		if slices.Contains(formattingMethods, u.Method) {
			x.ambient = x.ambient.Union(u.maybe())
		}
	}
	return x
})

func (x *index) addUnit(m manifest.Unit) {
	u := &unit{Unit: m, number: len(x.units)}
	u.maybe = sync.OnceValue(func() GlobalSet {
		set, _ := x.reach(u, false)
		return set
	})
	u.surely = sync.OnceValues(func() (GlobalSet, error) {
		set, err := x.reach(u, true)
		return set.Union(u.maybe()), err
	})
	x.units = append(x.units, u)
	x.unitIDs[u.ID] = u
	if u.Receiver != "" {
		x.methods[u.Receiver] = append(x.methods[u.Receiver], u)
	}
}

// reach finds the globals that from uses, itself or through other units. A
// guess about an interface must not get a program refused, so only certain
// calls are followed if sure is set, and only then is an assignment an error.
func (x *index) reach(from *unit, sure bool) (GlobalSet, error) {
	flags := make([]byte, len(x.globals))
	seen := map[*unit]bool{from: true}
	for queue := []*unit{from}; len(queue) > 0; queue = queue[1:] {
		u := queue[0]
		for _, use := range u.Globals {
			i := x.globalIDs[use.Name]
			flags[i] |= reached
			if use.Access != manifest.Reads {
				flags[i] |= mayChange
			}
			if sure {
				flags[i] |= required
				if use.Access == manifest.Assigns {
					return GlobalSet{}, fmt.Errorf("cannot ship the function at %s: it assigns to the package-level variable %s at %s; %s",
						from.Pos, x.globals[i].Name, use.Pos, useAnAccumulator)
				}
			}
		}
		callees := u.Calls
		if !sure {
			callees = slices.Concat(u.Calls, u.MayCall)
		}
		for _, id := range callees {
			if callee := x.unitIDs[id]; !seen[callee] {
				seen[callee] = true
				queue = append(queue, callee)
			}
		}
	}
	return newGlobalSet(flags), nil
}

// sentinel returns the number of the error variable that err is, or -1.
func (x *index) sentinel(err error) int {
	if err == nil || reflect.TypeOf(err).Kind() != reflect.Pointer {
		return -1
	}
	return slices.Index(x.sentinels, err)
}
