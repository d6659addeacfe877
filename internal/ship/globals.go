package ship

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/iskra-engine/iskra/internal/codec"
)

// Globals is the values that some package-level variables had on the driver.
// A nil *Globals holds none.
type Globals struct {
	values  []globalValue
	anchors []any `iskra:"-"`
}

type globalValue struct {
	number  int
	data    []byte
	watched bool // a task might change it
}

func variable(number int) reflect.Value {
	return reflect.ValueOf(program().globals[number].Addr).Elem()
}

// Snapshot records the variables in set, and any others that functions stored
// in them reach. It returns nil if there are none.
func Snapshot(set GlobalSet) (*Globals, error) {
	if set == (GlobalSet{}) {
		return nil, nil
	}
	g := new(Globals)
	values := map[int]globalValue{}
	for done := (GlobalSet{}); set != done; {
		pass := set
		for number, flags := range []byte(pass.flags) {
			if flags == 0 || number < len(done.flags) && done.flags[number] == flags {
				continue
			}
			value, s, err := snapshotOne(number, flags)
			if err == nil {
				values[number] = value
				set = set.Union(s.globals)
				g.anchors = append(g.anchors, s.anchors...)
			} else if flags&required != 0 {
				return nil, err
			}
		}
		done = pass
	}
	for _, number := range slices.Sorted(maps.Keys(values)) {
		g.values = append(g.values, values[number])
	}
	return g, nil
}

func snapshotOne(number int, flags byte) (globalValue, *survey, error) {
	root := part{value: variable(number), mode: readOnly, path: &path{global: &program().globals[number]}}
	if flags&mayChange != 0 {
		root.mode = writable
	}
	s, err := surveyOf(root, flags&required != 0)
	if err != nil {
		return globalValue{}, nil, err
	}
	data, err := newWriter().all(root.value)
	if err != nil {
		return globalValue{}, nil, root.path.explain(err)
	}
	return globalValue{number, data, s.mutable || root.mode == writable}, s, nil
}

// installed is what Apply has put in this process's variables.
var installed struct {
	sync.RWMutex
	values map[int]*installation
}

type installation struct {
	received []byte // nil once a task has spoiled the variable
	// baseline is how the variable encodes here, which is not quite how it did
	// on the driver if, say, a map has pointers for keys. It is set if watched.
	baseline []byte
}

// Apply gives the variables of an executor process the driver's values. It does
// not write to a variable that already has that value, so running tasks may
// go on reading it.
func (g *Globals) Apply() error {
	if g == nil {
		return nil
	}
	installed.Lock()
	defer installed.Unlock()
	if installed.values == nil {
		installed.values = map[int]*installation{}
	}
	for _, v := range g.values {
		if v.number < 0 || v.number >= len(program().globals) {
			return codec.ErrCorrupt
		}
		if err := install(v); err != nil {
			return fmt.Errorf("setting the package-level variable %s: %w", program().globals[v.number].Name, err)
		}
	}
	return nil
}

func install(v globalValue) (err error) {
	target := variable(v.number)
	in := installed.values[v.number]
	if in == nil {
		in = new(installation)
		in.received, _ = newWriter().all(target) // if that fails, it differs
		installed.values[v.number] = in
	}
	if in.received == nil || !bytes.Equal(in.received, v.data) {
		fresh := reflect.New(target.Type()).Elem()
		if err := newReader(v.data).all(fresh); err != nil {
			return err
		}
		target.Set(fresh)
		v.watched = v.watched || in.baseline != nil // for the sake of a job that is still running
		*in = installation{received: v.data}
	}
	if v.watched && in.baseline == nil {
		in.baseline, err = newWriter().all(target)
	}
	return err
}

// Verify fails if a task has changed one of the variables since [Globals.Apply].
// It looks only at those that tasks were not proved to only read.
func (g *Globals) Verify() error {
	if g == nil {
		return nil
	}
	for _, v := range g.values {
		if v.watched && hasChanged(v.number) {
			installed.Lock()
			installed.values[v.number].received = nil
			installed.Unlock()
			global := program().globals[v.number]
			return fmt.Errorf("a task changed the package-level variable %s, declared at %s; %s", global.Name, global.Pos, useAnAccumulator)
		}
	}
	return nil
}

func hasChanged(number int) bool {
	installed.RLock()
	defer installed.RUnlock()
	in := installed.values[number]
	if in == nil || in.baseline == nil {
		return false
	}
	now, err := newWriter().all(variable(number))
	return err != nil || !bytes.Equal(now, in.baseline)
}
