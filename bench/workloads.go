package main

import "cmp"

// A workload is one row of the report.
type workload struct {
	name    string
	title   string
	timed   string // what the timed region holds, on every engine
	size    int64  // at scale 1
	program string // the folder of Iskra's, if that is not core
	input   func(dir string, size int64) (path string, err error)
	timing  timing
	floors  []floor
}

func (w workload) String() string { return w.name }

func (w workload) iskraProgram() string { return cmp.Or(w.program, "core") }

// timing says how a workload's trials become one figure.
type timing int

const (
	bestTrial    timing = iota
	meanPerJob          // over all trials, each of which runs size jobs
	wholeProcess        // the best time from launch to exit
)

// A floor is the least speed that an engine must reach, as a multiple of a peer's.
type floor struct {
	engine, peer string
	speed        float64
}

var workloads = []workload{
	{
		name: "tasks", title: "10,000 empty tasks", size: 10_000,
		timed:  "making and counting an RDD with one row in each partition",
		floors: []floor{{"iskra", "spark", 40}, {"iskra-standalone", "spark", 10}},
	},
	{
		name: "job", title: "One-task job", size: 1000, timing: meanPerJob,
		timed:  "making and counting an RDD of one row; the mean of all jobs after the warm-up",
		floors: []floor{{"iskra", "spark", 30}},
	},
	{
		name: "wordcount", title: "Word count, 256 MB", size: 256 << 20, input: zipfWordsFile,
		timed:  "reading the file, splitting, reduceByKey and a digest of every count; plain Go has one thread",
		floors: []floor{{"iskra", "spark", 4}},
	},
	{
		name: "sort", title: "sortByKey, 10 M pairs", size: 10_000_000,
		timed:  "generating the pairs, sampling, sorting and a digest of every pair in order",
		floors: []floor{{"iskra", "spark", 8}},
	},
	{
		name: "pagerank", title: "PageRank, 5 M edges", size: 5_000_000,
		timed:  "generating, grouping and caching the links, ten rounds of join and reduceByKey, and a digest of every rank",
		floors: []floor{{"iskra", "spark", 10}},
	},
	{
		name: "logistic", title: "Logistic regression, 2 M x 20", size: 2_000_000,
		timed:  "ten rounds of aggregate over points cached beforehand; plain Go has every core, and the floor is its time plus 10%",
		floors: []floor{{"iskra", "plain", 1 / 1.1}},
	},
	{
		name: "graph-build", title: "Building a graph, 5 M edges", size: 5_000_000,
		timed: "generating the edges, building and caching the graph, and counting its vertices",
	},
	onGraph("pagerank", "Graph PageRank, 5 M edges", 5_000_000, "twenty rounds", 50),
	onGraph("pregel", "Pregel, 5 M edges", 5_000_000, "a program for the weighted distances from one vertex", 15),
	onGraph("converge", "PageRank to convergence, 1 M edges", 1_000_000, "rounds to a tolerance of 0.01", 3),
	onGraph("components", "Connected components, 1 M edges", 1_000_000, "the algorithm", 3),
	onGraph("strong", "Strongly connected components, 1 M edges", 1_000_000, "the algorithm", 3),
	onGraph("paths", "Shortest paths, 1 M edges", 1_000_000, "the hops to four landmarks", 3),
	onGraph("triangles", "Triangle count, 1 M edges", 1_000_000, "the algorithm", 3),
	onGraph("labels", "Label propagation, 1 M edges", 1_000_000, "five rounds, whose ties differ so that only the ids are compared,", 3),
	{
		name: "ml-logistic", title: "ML logistic regression, 2 M x 20", size: 2_000_000, program: "learn",
		timed:  "a fit of twenty iterations to a DataFrame cached beforehand",
		floors: []floor{{"iskra", "spark", 8}},
	},
	{
		name: "ml-kmeans", title: "ML k-means, 2 M x 20", size: 2_000_000, program: "learn",
		timed:  "a fit of twenty centres in ten rounds to a DataFrame cached beforehand; the costs agree to 1%",
		floors: []floor{{"iskra", "spark", 15}},
	},
	{
		name: "startup", title: "Start-up", timing: wholeProcess,
		timed: "submitting a built program that runs a one-task job, until it exits; a cluster is already up",
	},
}

func onGraph(name, title string, edges int64, timed string, speed float64) workload {
	return workload{
		name: "graph-" + name, title: title, size: edges,
		timed:  timed + " on a graph cached beforehand, and a digest of every vertex",
		floors: []floor{{"iskra", "spark", speed}},
	}
}
