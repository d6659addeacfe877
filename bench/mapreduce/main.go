// Mapreduce times a round of logistic regression on Iskra and on Hadoop MapReduce, as Spark's own headline does:
// the points are a text file, which Iskra reads once and caches, and Hadoop reads in every round.
//
//	iskra submit ./mapreduce FOLDER CLASSPATH
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/iskra-engine/iskra/bench/data"
	"github.com/iskra-engine/iskra/rdd"
)

const (
	points = 5_500_000 // over 2 GB of text
	rounds = 4         // the first is a warm-up

	width     = 1 + data.Features // a label and its features
	blockRows = 4096
)

func main() {
	rdd.Main(func(sc *rdd.Context) error {
		ctx, file := context.Background(), filepath.Join(os.Args[1], "points")
		if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
			if err := sc.Range(0, points, 1, 16).Map(lineOf).SaveAsTextFile(ctx, file); err != nil {
				return err
			}
		}
		ours, weights, err := onIskra(ctx, sc, file)
		if err != nil {
			return err
		}
		theirs, want, err := onHadoop(file, os.Args[2])
		if err != nil {
			return err
		}
		if !slices.EqualFunc(weights, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
			return fmt.Errorf("the weights are %v, but Hadoop's are %v", weights, want)
		}
		fmt.Printf("| Round | Hadoop MapReduce | Iskra |\n|---|---|---|\n")
		row := func(name string, theirs, ours float64) {
			fmt.Printf("| %s | %.3g s | %.3g s (%.0fx) |\n", name, theirs, ours, theirs/ours)
		}
		row("First", theirs[0], ours[0])
		row("Later", slices.Min(theirs[1:]), slices.Min(ours[1:]))
		return nil
	})
}

func lineOf(i int64) string {
	p := data.MakePoint(i)
	line := strconv.AppendFloat(nil, p.Label, 'f', -1, 64)
	for _, x := range p.Features {
		line = strconv.AppendFloat(append(line, ' '), x, 'f', -1, 64)
	}
	return string(line)
}

func appendNumbers(numbers []float64, line string) []float64 {
	for field := range strings.SplitSeq(line, " ") {
		x, err := strconv.ParseFloat(field, 64)
		if err != nil {
			panic(err)
		}
		numbers = append(numbers, x)
	}
	return numbers
}

func inBlocks(lines iter.Seq[string], emit func([]float64) bool) error {
	block := make([]float64, 0, blockRows*width)
	for line := range lines {
		if block = appendNumbers(block, line); len(block) == cap(block) {
			if !emit(block) {
				return nil
			}
			block = make([]float64, 0, blockRows*width)
		}
	}
	emit(block)
	return nil
}

// addGradients passes over a block three times, so that the rows of each pass overlap in the processor.
func addGradients(sum, weights, block []float64) []float64 {
	const strip = 128
	var scales [strip]float64
	for rows := range slices.Chunk(block, strip*width) {
		n := len(rows) / width
		for i := range n {
			scales[i] = floats.Dot(weights, rows[i*width+1:][:data.Features])
		}
		for i := range n {
			label := rows[i*width]
			scales[i] = (1/(1+math.Exp(-label*scales[i])) - 1) * label
		}
		for i := range n {
			floats.AddScaled(sum, scales[i], rows[i*width+1:][:data.Features])
		}
	}
	return sum
}

func onIskra(ctx context.Context, sc *rdd.Context, file string) (seconds, weights []float64, _ error) {
	blocks := sc.TextFile(file).MapPartitions(inBlocks).Cache()
	weights = make([]float64, data.Features)
	for range rounds {
		start := time.Now()
		gradient, err := blocks.Aggregate(ctx, make([]float64, data.Features),
			func(sum, block []float64) []float64 { return addGradients(sum, weights, block) },
			func(a, b []float64) []float64 { return data.AddScaled(a, 1, b) })
		if err != nil {
			return nil, nil, err
		}
		data.AddScaled(weights, -1.0/points, gradient)
		seconds = append(seconds, time.Since(start).Seconds())
	}
	return seconds, weights, nil
}

func onHadoop(file, classPath string) (seconds, weights []float64, _ error) {
	scratch, err := os.MkdirTemp("", "mapreduce-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(scratch)
	java := exec.Command("java", "-Xmx8g", "-cp", classPath, "Logistic", file, scratch, strconv.Itoa(points), strconv.Itoa(rounds))
	java.Stderr = os.Stderr
	out, err := java.Output()
	for line := range strings.Lines(string(out)) {
		numbers := appendNumbers(nil, strings.TrimSpace(line))
		seconds, weights = append(seconds, numbers[0]), numbers[1:]
	}
	return seconds, weights, err
}
