package graph_test

import (
	"cmp"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/iskra-engine/iskra/graph"
	"github.com/iskra-engine/iskra/rdd"
)

// Each operator is applied to the graph, and to its slices.
var operators = map[string]func(*trial){
	"MapVertices": func(r *trial) {
		f := func(id, value int64) int64 { return id%5 + value }
		r.g = r.g.MapVertices(f)
		for id, value := range r.vertices {
			r.vertices[id] = f(id, value)
		}
	},
	"MapEdges": func(r *trial) {
		f := func(e edge) int64 { return e.Src%3 - e.Dst%7 + e.Value }
		r.g = r.g.MapEdges(f)
		for i, e := range r.edges {
			r.edges[i].Value = f(e)
		}
	},
	"MapTriplets": func(r *trial) {
		f := func(t triplet) int64 { return t.Src%3 + 2*t.SrcValue - t.DstValue + t.Value }
		r.g = r.g.MapTriplets(f)
		for i, e := range r.edges {
			r.edges[i].Value = f(tripletOf(e, r.vertices))
		}
	},
	"JoinVertices": func(r *trial) {
		pairs := r.randomPairs(append(r.ids(), 12345))
		r.g = r.g.JoinVertices(r.sc.ParallelizePairs(pairs, 3), func(_, value, other int64) int64 { return value - other })
		for id, other := range firstOfEach(pairs) {
			if _, exists := r.vertices[id]; exists {
				r.vertices[id] -= other
			}
		}
	},
	"OuterJoinVertices": func(r *trial) {
		r.g = r.g.OuterJoinVertices(r.g.OutDegrees(), func(_, value int64, degree rdd.Optional[int64]) int64 { return value + degree.Or(-1) })
		_, out := r.degrees()
		for id := range r.vertices {
			if r.vertices[id] += out[id]; out[id] == 0 {
				r.vertices[id]--
			}
		}
	},
	"Reverse": func(r *trial) {
		r.g = r.g.Reverse()
		for i, e := range r.edges {
			r.edges[i].Src, r.edges[i].Dst = e.Dst, e.Src
		}
	},
	"GroupEdges": func(r *trial) {
		r.g = r.g.GroupEdges(add)
		sums := map[[2]int64]int64{}
		for _, e := range r.edges {
			sums[[2]int64{e.Src, e.Dst}] += e.Value
		}
		r.edges = nil
		for ends, sum := range sums {
			r.edges = append(r.edges, edge{Src: ends[0], Dst: ends[1], Value: sum})
		}
	},
	"Subgraph": func(r *trial) {
		keepVertex := pick(r.random, nil, func(id, value int64) bool { return (id+value)%5 != 0 })
		keepEdge := pick(r.random, nil, func(t triplet) bool { return (t.SrcValue+2*t.DstValue+t.Value)%4 != 0 })
		r.g = r.g.Subgraph(keepVertex, keepEdge)
		maps.DeleteFunc(r.vertices, func(id, value int64) bool { return keepVertex != nil && !keepVertex(id, value) })
		r.edges = slices.DeleteFunc(r.edges, func(e edge) bool {
			_, hasSrc := r.vertices[e.Src]
			_, hasDst := r.vertices[e.Dst]
			return !hasSrc || !hasDst || keepEdge != nil && !keepEdge(tripletOf(e, r.vertices))
		})
	},
	"Mask": func(r *trial) {
		ids, ends := append(r.ids(), 12345), map[[2]int64]bool{}
		listed, edges := r.randomPairs(ids), []edge{{Src: pick(r.random, ids...), Dst: pick(r.random, ids...)}}
		for range len(r.edges) {
			e := pick(r.random, r.edges...)
			edges = append(edges, pick(r.random, e, e, edge{Src: e.Dst, Dst: e.Src}))
		}
		r.g = r.g.Mask(must(graph.New(r.ctx, r.sc.ParallelizePairs(listed, 2), r.sc.Parallelize(edges, 2), 0, r.randomOptions()...)))
		others := firstOfEach(listed)
		for _, e := range edges {
			others[e.Src], others[e.Dst], ends[[2]int64{e.Src, e.Dst}] = 0, 0, true
		}
		maps.DeleteFunc(r.vertices, func(id, _ int64) bool {
			_, found := others[id]
			return !found
		})
		r.edges = slices.DeleteFunc(r.edges, func(e edge) bool { return !ends[[2]int64{e.Src, e.Dst}] })
	},
	"PartitionBy": func(r *trial) { r.g = must(r.g.PartitionBy(r.ctx, r.randomOptions()...)) },
	"Cache":       func(r *trial) { r.g = r.g.Cache() },
	"Unpersist":   func(r *trial) { r.g.Unpersist() },
}

func (r *trial) applyAnyOperator() string {
	name := pick(r.random, slices.Sorted(maps.Keys(operators))...)
	operators[name](r)
	return name
}

func (r *trial) degrees() (in, out values) {
	in, out = values{}, values{}
	for _, e := range r.edges {
		in[e.Dst]++
		out[e.Src]++
	}
	return in, out
}

func TestChainsOfOperatorsAgreeWithSlices(t *testing.T) {
	forGraphs(t, func(r trial) {
		r.expectGraph("New", r.g, r.vertices, r.edges)
		for range 8 {
			name := r.applyAnyOperator()
			r.expectGraph(name, r.g, r.vertices, r.edges)
		}
		in, out := r.degrees()
		r.expectPairs("InDegrees", r.g.InDegrees(), in)
		r.expectPairs("OutDegrees", r.g.OutDegrees(), out)
		for id, n := range in {
			out[id] += n
		}
		r.expectPairs("Degrees", r.g.Degrees(), out)

		want := values{}
		for _, e := range r.edges {
			if e.Value%2 == 0 {
				want[e.Src] += r.vertices[e.Dst]
			} else {
				want[e.Dst] += e.Src ^ e.Dst
			}
		}
		r.expectPairs("AggregateMessages", r.g.AggregateMessages(graph.DstOnly, func(e *sender) {
			if e.Value()%2 == 0 {
				e.SendToSrc(e.DstValue())
			} else {
				e.SendToDst(e.Src() ^ e.Dst())
			}
		}, add), want)
		r.expectNeighbors(pick(r.random, graph.Either, graph.Out, graph.In))
	})
}

func (r *trial) expectNeighbors(d graph.Direction) {
	want := map[int64][]int64{}
	for _, e := range r.edges {
		if d != graph.In {
			want[e.Src] = append(want[e.Src], e.Dst)
		}
		if d != graph.Out {
			want[e.Dst] = append(want[e.Dst], e.Src)
		}
	}
	ids, pairs := must(r.g.CollectNeighborIDs(d).CollectAsMap(r.ctx)), must(r.g.CollectNeighbors(d).CollectAsMap(r.ctx))
	if len(ids) != len(r.vertices) || len(pairs) != len(r.vertices) {
		r.Fatalf("%d and %d of %d vertices have lists", len(ids), len(pairs), len(r.vertices))
	}
	for id := range r.vertices {
		same := slices.EqualFunc(pairs[id], ids[id], func(p rdd.Pair[int64, int64], id int64) bool { return p.Key == id && p.Value == r.vertices[id] })
		if !same || !slices.Equal(slices.Sorted(slices.Values(ids[id])), slices.Sorted(slices.Values(want[id]))) {
			r.Fatalf("in direction %d, %d has %v and %v, want %v", d, id, ids[id], pairs[id], want[id])
		}
	}
}

// Ids are numbered in groups, edges sorted in piles and shares summed in bands, of which a small graph has one.
func TestALargeBlockHasItsEdgesAndRanks(t *testing.T) {
	const n = 70_000
	sc, ctx := start(t)
	edges, sums := make([]edge, 2*n), values{}
	for i := range int64(n) {
		edges[i], edges[n+i] = edge{Src: i << 40, Dst: (i + 1) % n << 40, Value: i}, edge{Src: i << 40, Dst: i * i % n << 40, Value: -i}
		sums[edges[i].Dst]++
		sums[edges[n+i].Dst]++
	}
	g := must(graph.FromEdges(ctx, sc.Parallelize(edges, 2), int64(0), graph.Partitions(2), graph.EdgePartition1D))
	got, order := must(g.Edges().Collect(ctx)), func(a, b edge) int { return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Dst, b.Dst)) }
	if slices.SortFunc(got, order); !slices.Equal(got, slices.SortedFunc(slices.Values(edges), order)) {
		t.Error("the edges have changed")
	}
	for _, v := range must(must(g.StaticPageRank(ctx, 1)).Vertices().Collect(ctx)) {
		if want := 0.15 + 0.85*float64(sums[v.Key])/2; math.Abs(v.Value-want) > 1e-9*want {
			t.Fatalf("%d has the rank %v, want %v", v.Key, v.Value, want)
		}
	}
}

func TestEdgeLists(t *testing.T) {
	sc, ctx := start(t)
	file := filepath.Join(t.TempDir(), "edges.txt")
	read := func(text string) ([]graph.Edge[struct{}], error) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return graph.EdgeList(sc, file).Collect(ctx)
	}
	got, err := read("\ufeff# from to\r\n1 2\r\n\r\n \t-9223372036854775808\t\t+3 0.5\n  # more\n4 4 ")
	if want := []graph.Edge[struct{}]{{Src: 1, Dst: 2}, {Src: -1 << 63, Dst: 3}, {Src: 4, Dst: 4}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for line, want := range map[string]string{
		"7":                     `edges.txt: the line "7" is not an edge: it has a source but no destination`,
		"#N/A 2":                "a spreadsheet's error",
		"1,2":                   "read other separators as CSV",
		"src dst":               `"src" is not a whole number`,
		"1 2.5":                 `"2.5" is not a whole number`,
		"1 9223372036854775808": "does not fit",
	} {
		_, err := read("1 2\n" + line)
		expectError(t, err, want)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	sc, ctx := start(t)
	g := path(ctx, sc, 3, itself)
	second := func(_ any, err error) error { return err }
	reads := func(e *sender) { e.SendToSrc(e.DstValue()) }
	channels := g.MapVertices(func(_, _ int64) chan int { return nil })
	for want, err := range map[string]error{
		"partitions, not 0":                    second(g.PartitionBy(ctx, graph.Partitions(0))),
		"Out, In or Either way":                second(g.CollectNeighborIDs(graph.Both).Count(ctx)),
		"no partition strategy 9":              second(g.PartitionBy(ctx, graph.Strategy(9))),
		"needs Update, Send and Merge":         second(g.Pregel(ctx, program{})),
		"Fields leave out the destination":     second(g.AggregateMessages(graph.SrcOnly, reads, add).Count(ctx)),
		"must be able to move":                 second(channels.MapTriplets(func(graph.Triplet[chan int, int64]) int64 { return 0 }).Edges().Count(ctx)),
		"PageRank: the number of rounds":       second(g.StaticPageRank(ctx, 0)),
		"tolerance must be":                    second(g.PageRank(ctx, -1)),
		"from 0 to 1, not 2":                   second(g.PageRank(ctx, 0.1, graph.ResetProbability(2))),
		"cannot converge":                      second(g.PageRank(ctx, 0.1, graph.ResetProbability(0))),
		"all rank has left":                    second(g.StaticPageRank(ctx, 9, graph.ResetProbability(0))),
		"the source 8 is not a vertex":         second(g.PageRank(ctx, 0.1, graph.Personalized(8))),
		"LabelPropagation: the number of roun": second(g.LabelPropagation(ctx, -1)),
	} {
		expectError(t, err, want)
	}
}
