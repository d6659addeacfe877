package rdd

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/iskra-engine/iskra/internal/job"
)

// MaxLineage is how many transformations can stand on one another. Beyond it an
// action fails, and asks for a [RDD.Checkpoint].
const MaxLineage = 20_000

// A node is the untyped step of lineage behind an RDD or Pairs. It goes through
// three phases:
//
//   - It is made by a transformation, which does no work and cannot fail.
//   - It is resolved by the first action that needs it, which fixes its layout.
//     That may list files or run a job, such as to sample the keys of a sort.
//   - It is compiled for each job, which snapshots the user's closures.
type node struct {
	_       staysOnDriver
	sc      *Context
	id      int64
	op      string
	site    callSite
	depth   atomic.Int64
	ordinal bool  // its rows depend on the order of its parents'
	err     error // found while it was being made
	define  func(ctx context.Context, n *node) (*layout, error)

	resolving chan struct{} // a lock that a cancelled action can stop waiting for
	resolved  atomic.Pointer[layout]

	mu      sync.Mutex
	parents []*node
	name    string
	cache   *cache
	// frozen is the node as the first job to cache it compiled it, so that a
	// lost partition comes back the same whatever has become of the captures.
	frozen *compiled
}

// A layout is a node's partitions, and how each is computed.
type layout struct {
	partitions  int
	partitioner *Partitioner // if rows are known to be placed by key
	narrow      []narrow
	exchange    *exchange
	imported    []*job.Shuffle // that a query has written
	hosts       [][]string
	holders     []job.ExecutorID
	barrier     bool // its own function needs a barrier stage
	inBarrier   bool // it or an ancestor in its stage does
	secretive   bool // it or any ancestor is a query that mentions a credential

	// source returns the node's source[T], given those of its narrow parents.
	source func(p *packer, parents []any) any
}

type narrow struct {
	parent *node
	reads  func(partition int) []int // nil means one to one
}

func (sc *Context) newNode(op string, parents []*node, define func(context.Context, *node) (*layout, error)) *node {
	n := &node{sc: sc, id: sc.lastID.Add(1), op: op, site: here(), parents: parents, define: define, resolving: make(chan struct{}, 1)}
	for _, p := range parents {
		n.depth.Store(max(n.depth.Load(), p.must().depth.Load()+1))
		if p.sc != sc {
			n.fail(errors.New("its input was made by another context"))
		} else if n.err == nil {
			n.err = p.err
		}
		// An action adds a node of its own, so the last one allowed still has its actions.
		if n.err == nil && p.depth.Load() > MaxLineage {
			n.err = p.explain(fmt.Errorf("the lineage is more than %d transformations deep; cut it with Checkpoint", MaxLineage))
		}
	}
	return n
}

// within gives n, which owner made while it was being resolved, its owner's
// place in the user's program.
func (n *node) within(owner *node) *node {
	n.op, n.site = owner.op, owner.site
	return n
}

// child makes a node whose only parent is n.
func (n *node) child(op string, define func(context.Context, *node) (*layout, error)) *node {
	return n.must().sc.newNode(op, []*node{n}, define)
}

func (n *node) must() *node {
	if n == nil {
		panic("rdd: use of a zero RDD or Pairs; Context.Empty makes one with no rows")
	}
	return n
}

// fail records the first of errs that is not nil, for actions to return.
func (n *node) fail(errs ...error) *node {
	for _, err := range errs {
		if n.err == nil && err != nil {
			n.err = n.explain(err)
		}
	}
	return n
}

// explain says where in the user's program an error belongs.
func (n *node) explain(err error) error { return fmt.Errorf("%s: %w", n, err) }

func (n *node) String() string { return n.called(n.op) }

// called returns a name for n, with the place where it was made.
func (n *node) called(name string) string {
	if site := n.site.String(); site != "" {
		return name + " at " + site
	}
	return name
}

// layout returns the layout of a node that has been resolved.
func (n *node) layout() *layout { return n.resolved.Load() }

// resolve fixes the layout of n and its ancestors. A failure is not remembered,
// since the next action may find the file that this one missed.
func (n *node) resolve(ctx context.Context) (*layout, error) {
	if l := n.must().layout(); l != nil {
		return l, nil
	}
	if n.err != nil {
		return nil, n.err
	}
	n.mu.Lock()
	parents := n.parents
	n.mu.Unlock()
	for _, p := range parents {
		if _, err := p.resolve(ctx); err != nil {
			return nil, err
		}
	}
	select {
	case n.resolving <- struct{}{}:
		defer func() { <-n.resolving }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if l := n.layout(); l != nil {
		return l, nil
	}
	l, err := n.define(ctx, n)
	if err != nil {
		return nil, err
	}
	for _, p := range parents {
		l.secretive = l.secretive || p.layout().secretive
	}
	l.inBarrier = l.barrier
	for _, dep := range l.narrow {
		if dep.parent.layout().inBarrier && dep.reads != nil {
			return nil, n.explain(errors.New("a barrier stage needs one task for each of its partitions; put a shuffle in between"))
		}
		l.inBarrier = l.inBarrier || dep.parent.layout().inBarrier
	}
	n.resolved.Store(l)
	return l, nil
}

// byPosition marks a node that has just been made as one that goes by the order
// of its input, which must then be the same each time that it is computed.
func (n *node) byPosition() *node {
	n.ordinal = true
	return n
}

// onDriver runs user code, or code that meets users' keys, outside any task. A
// panic is an error here as it would be there.
func (n *node) onDriver(f func()) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = n.explain(job.Recovered(value))
		}
	}()
	f()
	return nil
}

// A callSite is the top of the stack from which a node was made.
type callSite [12]uintptr

func here() (site callSite) {
	runtime.Callers(3, site[:])
	return
}

var siteTexts sync.Map // callSite -> string

// String returns the user's file and line, or "" for a node of the engine's own.
func (s callSite) String() string {
	if text, ok := siteTexts.Load(s); ok {
		return text.(string)
	}
	text := ""
	frames := runtime.CallersFrames(s[:])
	for more := true; more && text == ""; {
		var f runtime.Frame
		if f, more = frames.Next(); f.File != "" && f.File != "<autogenerated>" && f.Function != "runtime.goexit" && !job.InEngine(f) {
			text = fmt.Sprintf("%s:%d", filepath.Base(f.File), f.Line)
		}
	}
	siteTexts.Store(s, text)
	return text
}
