// Answers prints what ../Answers.scala does, given a file, a strategy, a number of partitions and some landmarks.
package main

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/iskra-engine/iskra/graph"
	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/tests/harness/gate"
)

type (
	edge    = graph.Edge[int64]
	triplet = graph.Triplet[int64, int64]
	sender  = graph.EdgeContext[int64, int64, int64]
	program = graph.Program[int64, int64, int64]
)

var out = bufio.NewWriter(os.Stdout)

func main() { gate.Main(map[string]func(*rdd.Context) error{"answers": answer}) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func number(i int) int64   { return must(strconv.ParseInt(gate.Arg(i), 10, 64)) }
func add(a, b int64) int64 { return a + b }

func show[V any](name string, rows rdd.Pairs[int64, V]) {
	for _, row := range must(rows.Collect(context.Background())) {
		fmt.Fprintln(out, name, row.Key, row.Value)
	}
}

// pausing passes a point as an algorithm starts one of its jobs, each of which looks up its name.
type pausing struct {
	context.Context
	point string
	jobs  int
}

func beforeJob(n int, point string) context.Context { return &pausing{context.Background(), point, n} }

func (p *pausing) Value(key any) any {
	if fmt.Sprintf("%T", key) == "rdd.jobNameKey" {
		if p.jobs--; p.jobs == 0 {
			gate.Pass(p.point)
		}
	}
	return nil
}

func answer(sc *rdd.Context) error {
	ctx, how := context.Background(), []graph.Option{graph.Strategy(number(1)), graph.Partitions(number(2))}
	landmarks := []int64{number(3), number(4), number(5)}
	source := landmarks[0]
	g := must(graph.EdgeListFile(ctx, sc, gate.Arg(0), how...))

	show("in", g.InDegrees())
	show("out", g.OutDegrees())
	show("degrees", g.Degrees())
	show("rank-static", must(g.StaticPageRank(ctx, 10)).Vertices())
	show("rank-static-personal", must(g.StaticPageRank(ctx, 8, graph.Personalized(source), graph.ResetProbability(0.3))).Vertices())
	show("rank-converged", must(g.PageRank(beforeJob(17, "rank-converged"), 0.01)).Vertices())
	show("rank-converged-personal", must(g.PageRank(ctx, 1e-4, graph.Personalized(source))).Vertices())
	show("components", must(g.ConnectedComponents(beforeJob(4, "components"))).Vertices())
	show("strong", must(g.StronglyConnectedComponents(beforeJob(20, "strong"))).Vertices())
	for _, v := range must(must(g.ShortestPaths(beforeJob(7, "paths"), landmarks)).Vertices().Collect(ctx)) {
		for i, hops := range v.Value {
			if hops != graph.Unreachable && slices.Index(landmarks, landmarks[i]) == i {
				fmt.Fprintf(out, "paths %d>%d %d\n", v.Key, landmarks[i], hops)
			}
		}
	}
	show("triangles", must(g.TriangleCount(beforeJob(3, "triangles"))).Vertices())
	show("labels", must(g.LabelPropagation(beforeJob(8, "labels"), 5)).Vertices())

	listed := sc.ParallelizePairs([]rdd.Pair[int64, int64]{{Key: 1, Value: 10}, {Key: 2, Value: 20}, {Key: source, Value: 30}}, 2)
	weighted := g.MapEdges(func(e graph.Edge[struct{}]) int64 { return 1 + (e.Src^e.Dst>>3)&7 })
	valued := must(graph.New(ctx, listed, weighted.Edges(), 5, how...))
	show("rank-lone", must(valued.StaticPageRank(ctx, 3)).Vertices())

	const far = math.MaxInt64 / 2
	distances := must(valued.MapVertices(func(id, _ int64) int64 {
		if id == source {
			return 0
		}
		return far
	}).Pregel(ctx, program{
		Initial: far, Direction: graph.Out,
		Update: func(id, distance, offer int64) int64 {
			if offer > 12 && offer < distance && id%16 == 0 {
				gate.Pass("update")
			}
			return min(distance, offer)
		},
		Send: func(e *sender) {
			if offer := e.SrcValue() + e.Value(); offer < e.DstValue() {
				e.SendToDst(offer)
			}
		},
		Merge: func(a, b int64) int64 { return min(a, b) },
	}))
	gate.Pass("result")
	show("distances", distances.Vertices())

	for i, direction := range []graph.Direction{graph.Either, graph.Out, graph.In, graph.Both} {
		show(fmt.Sprint("chaos-", i), must(valued.Pregel(ctx, program{
			Initial: 3, MaxSupersteps: 4, Direction: direction, Merge: add,
			Update: func(id, value, message int64) int64 { return (31*value + message + id>>4) % 1009 },
			Send: func(e *sender) {
				switch message := 3*e.SrcValue() + 7*e.DstValue() + e.Value() + e.Dst()>>50; message % 5 {
				case 0:
					e.SendToDst(message)
				case 1:
					e.SendToSrc(message)
				}
			},
		})).Vertices())
	}

	changed := valued.
		OuterJoinVertices(valued.OutDegrees(), func(_, value int64, degree rdd.Optional[int64]) int64 { return value + degree.Or(-1) }).
		MapTriplets(func(t triplet) int64 { return t.Value + 2*t.SrcValue - t.DstValue }).
		GroupEdges(add).
		Subgraph(func(id, value int64) bool { return (id>>2+value)%7 != 0 }, func(t triplet) bool { return (t.Value+t.DstValue)%4 != 0 }).
		Reverse().
		MapEdges(func(e edge) int64 { return e.Value + e.Src%3 }).
		JoinVertices(listed, func(_, value, other int64) int64 { return value * other })
	show("changed", changed.Vertices())
	masked := valued.Mask(valued.Subgraph(func(id, _ int64) bool { return id>>2%5 != 0 }, func(t triplet) bool { return t.Value != 3 }))
	for i, direction := range []graph.Direction{graph.Either, graph.Out, graph.In} {
		for _, v := range must(masked.CollectNeighbors(direction).Collect(ctx)) {
			var sum int64
			for _, neighbor := range v.Value {
				sum += neighbor.Key ^ neighbor.Value
			}
			fmt.Fprintf(out, "neighbors-%d %d %d,%d\n", i, v.Key, len(v.Value), sum)
		}
	}
	for _, t := range must(changed.Triplets().Collect(ctx)) {
		fmt.Fprintf(out, "triplets %d>%d %d,%d,%d\n", t.Src, t.Dst, t.SrcValue, t.Value, t.DstValue)
	}
	show("messages", changed.AggregateMessages(graph.AllFields, func(e *sender) {
		if e.SendToDst(e.SrcValue() * e.Value()); e.Value()%2 == 0 {
			e.SendToSrc(e.DstValue())
		}
	}, add))
	return out.Flush()
}
