package sched

import "github.com/iskra-engine/iskra/internal/job"

// A surveyor walks the nodes of one stage, each once and without recursion. Its
// memory is reused from stage to stage.
type surveyor struct {
	nodes  []surveyed // parents before children, so the stage's own node is last
	inputs []input

	nodeIndex  map[*job.Node]int
	inputIndex map[job.ShuffleID]int
	path       []walkStep
}

type surveyed struct {
	*job.Node
	cache   *cache // nil unless the node is cached
	visible bool   // some path to it passes no fully cached node

	wanted  bool    // by linkLineage
	lineage *vertex // by linkLineage
	locator *locator
}

// An input is a shuffle that a stage could read.
type input struct {
	spec    *job.Shuffle
	shuffle *shuffle
	visible bool
}

type walkStep struct {
	node       *job.Node
	nextParent int
}

// survey finds what st reads. The caller resets the result when done with it.
func (s *Scheduler) survey(st *stage) *surveyor {
	v := &s.surveyor
	v.walk(st.node)
	v.last().visible = true
	for i := len(v.nodes) - 1; i >= 0; i-- {
		n := &v.nodes[i]
		if n.Cache != 0 {
			n.cache = s.caches[n.Cache]
		}
		computed := n.visible && (n.cache == nil || !n.cache.full())
		for _, dep := range n.Narrow {
			if computed {
				v.of(dep.Parent).visible = true
			}
		}
		for _, spec := range n.Shuffles {
			at, seen := v.inputIndex[spec.ID]
			if !seen {
				at = len(v.inputs)
				v.inputIndex[spec.ID] = at
				v.inputs = append(v.inputs, input{spec: spec, shuffle: s.shuffleFor(spec)})
			}
			v.inputs[at].visible = v.inputs[at].visible || computed
		}
	}
	s.linkLineage(st, v)
	return v
}

func (v *surveyor) walk(last *job.Node) {
	if v.nodeIndex == nil {
		v.nodeIndex, v.inputIndex = map[*job.Node]int{}, map[job.ShuffleID]int{}
	}
	v.path = append(v.path, walkStep{node: last})
	for len(v.path) > 0 {
		step := &v.path[len(v.path)-1]
		if step.nextParent == len(step.node.Narrow) {
			v.nodeIndex[step.node] = len(v.nodes)
			v.nodes = append(v.nodes, surveyed{Node: step.node})
			*step = walkStep{}
			v.path = v.path[:len(v.path)-1]
			continue
		}
		parent := step.node.Narrow[step.nextParent].Parent
		step.nextParent++
		if _, seen := v.nodeIndex[parent]; !seen {
			v.path = append(v.path, walkStep{node: parent})
		}
	}
}

func (v *surveyor) of(n *job.Node) *surveyed { return &v.nodes[v.nodeIndex[n]] }

func (v *surveyor) last() *surveyed { return &v.nodes[len(v.nodes)-1] }

// barrier reports whether the stage computes a barrier node.
func (v *surveyor) barrier() bool {
	for i := range v.nodes {
		if v.nodes[i].Barrier {
			return true
		}
	}
	return false
}

// reset lets go of the graph.
func (v *surveyor) reset() {
	// Clearing a map costs its capacity, which one big stage must not make
	// every later stage pay.
	const reusable = 64
	if len(v.nodes)+len(v.inputs) > reusable {
		*v = surveyor{}
		return
	}
	clear(v.nodes)
	clear(v.inputs)
	clear(v.nodeIndex)
	clear(v.inputIndex)
	v.nodes, v.inputs = v.nodes[:0], v.inputs[:0]
}
