package graph

import "math"

// A Strategy says in which partition each edge goes. All of them keep parallel edges together.
//
// The default is [ByDestination], unless one vertex has more edges coming in than a partition
// should hold. Then it is [EdgePartition2D].
type Strategy uint8

const (
	// ByDestination keeps an edge with its destination, so messages to that cross no network.
	ByDestination Strategy = iota + 1
	// EdgePartition1D keeps an edge with its source.
	EdgePartition1D
	// EdgePartition2D cuts the adjacency matrix into a grid. Of n partitions, a vertex
	// has edges in about 2√n at most.
	EdgePartition2D
	// RandomVertexCut hashes both ends.
	RandomVertexCut
	// CanonicalRandomVertexCut hashes both ends, whichever way the edge points.
	CanonicalRandomVertexCut
)

// atHome reports whether each edge is in the home of the vertex at one end.
func (l layout) atHome(e end) bool {
	if l.reversed {
		e = e.other()
	}
	return l.partitions == 1 || l.strategy == [2]Strategy{source: EdgePartition1D, target: ByDestination}[e]
}

// placer returns a function that gives the partition of an edge.
func (l layout) placer() func(src, dst int64) int {
	place := l.strategy.placer(l.partitions)
	if l.reversed {
		return func(src, dst int64) int { return place(dst, src) }
	}
	return place
}

func (s Strategy) placer(partitions int) func(src, dst int64) int {
	switch s {
	case ByDestination:
		return func(_, dst int64) int { return home(dst, partitions) }
	case EdgePartition1D:
		return func(src, _ int64) int { return home(src, partitions) }
	case EdgePartition2D:
		// The last column may be short, and gets fewer sources in proportion.
		rows := int(math.Ceil(math.Sqrt(float64(partitions))))
		return func(src, dst int64) int {
			top := home(src, partitions) / rows * rows
			return top + home(dst, min(rows, partitions-top))
		}
	case RandomVertexCut:
		return func(src, dst int64) int { return home(int64(hash(src))+dst, partitions) }
	}
	return func(src, dst int64) int { return home(int64(hash(src)+hash(dst)), partitions) }
}
