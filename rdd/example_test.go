package rdd_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/rdd"
)

func Example() {
	rdd.Main(func(sc *rdd.Context) error {
		counts, err := sc.Parallelize([]string{"to be or", "not to be"}, 2).
			FlatMap(strings.Fields).
			MapToPair(func(w string) (string, int) { return w, 1 }).
			ReduceByKey(func(a, b int) int { return a + b }).
			SortByKey().
			Collect(context.Background())
		fmt.Println(counts)
		return err
	})
	// Output: [{be 2} {not 1} {or 1} {to 2}]
}

func ExampleNew() {
	sc, err := rdd.New(rdd.Master("local[2]"), rdd.AppName("example"))
	if err != nil {
		log.Fatal(err)
	}
	defer sc.Stop()
	fmt.Println(sc.Range(0, 1000, 1, 0).Count(context.Background()))
	// Output: 1000 <nil>
}

func ExampleRDD_Map() {
	rdd.Main(func(sc *rdd.Context) error {
		lengths, err := sc.Parallelize([]string{"a", "spark", "of", "genius"}, 2).
			Map(func(w string) int { return len(w) }).
			Filter(func(n int) bool { return n > 2 }).
			Collect(context.Background())
		fmt.Println(lengths)
		return err
	})
	// Output: [5 6]
}

func ExampleRDD_MapPartitions() {
	rdd.Main(func(sc *rdd.Context) error {
		phrases, err := sc.Parallelize([]string{"a", "b", "c", "d"}, 2).
			MapPartitions(func(words iter.Seq[string], emit func(string) bool) error {
				emit(strings.Join(slices.Collect(words), "-"))
				return nil
			}).
			Collect(context.Background())
		fmt.Println(phrases)
		return err
	})
	// Output: [a-b c-d]
}

func ExampleRDD_Pipe() {
	rdd.Main(func(sc *rdd.Context) error {
		shouted, err := sc.Parallelize([]string{"stop", "thief"}, 1).Pipe("tr", "a-z", "A-Z").Collect(context.Background())
		fmt.Println(shouted)
		return err
	})
	// Output: [STOP THIEF]
}

func ExampleRDD_Checkpoint() {
	dir, err := os.MkdirTemp("", "checkpoints")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	rdd.Main(func(sc *rdd.Context) (err error) {
		ctx := context.Background()
		sc.SetCheckpointDir(dir)
		state := sc.Parallelize([]int{1, 2}, 2)
		for round := 1; round <= 10; round++ {
			state = state.Map(func(x int) int { return 2 * x })
			if round%5 == 0 {
				if state, err = state.Checkpoint(ctx); err != nil {
					return err
				}
			}
		}
		final, err := state.Collect(ctx)
		fmt.Println(final)
		return err
	})
	// Output: [1024 2048]
}

func ExampleDataset_Aggregate() {
	type stats struct{ words, letters int }
	rdd.Main(func(sc *rdd.Context) error {
		total, err := sc.Parallelize([]string{"a", "spark", "of", "genius"}, 2).Aggregate(context.Background(), stats{},
			func(s stats, w string) stats { return stats{s.words + 1, s.letters + len(w)} },
			func(a, b stats) stats { return stats{a.words + b.words, a.letters + b.letters} })
		fmt.Printf("%+v\n", total)
		return err
	})
	// Output: {words:4 letters:14}
}

func ExampleDataset_All() {
	rdd.Main(func(sc *rdd.Context) error {
		for n, err := range sc.Range(0, 30, 10, 2).All(context.Background()) {
			if err != nil {
				return err
			}
			fmt.Println(n)
		}
		return nil
	})
	// Output:
	// 0
	// 10
	// 20
}

func ExampleDataset_SaveAsTextFile() {
	dir, err := os.MkdirTemp("", "saved")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	rdd.Main(func(sc *rdd.Context) error {
		ctx, out := context.Background(), filepath.Join(dir, "words")
		if err := sc.Parallelize([]string{"one", "two"}, 2).SaveAsTextFile(ctx, out, rdd.Compression("gzip")); err != nil {
			return err
		}
		lines, err := sc.TextFile(out + "/part-00001.gz").Collect(ctx)
		fmt.Println(lines)
		return err
	})
	// Output: [two]
}

func ExampleAccumulator() {
	rdd.Main(func(sc *rdd.Context) error {
		blanks := sc.Counter[int]()
		kept, err := sc.Parallelize([]string{"a", "", "b", "", ""}, 2).
			Filter(func(line string) bool {
				if line == "" {
					blanks.Add(1)
				}
				return line != ""
			}).
			Count(context.Background())
		fmt.Println(kept, "kept,", blanks.Value(), "blank")
		return err
	})
	// Output: 2 kept, 3 blank
}

func ExampleBroadcast() {
	rdd.Main(func(sc *rdd.Context) error {
		countries, err := sc.Broadcast(map[string]string{"no": "Norway", "pe": "Peru"})
		if err != nil {
			return err
		}
		names, err := sc.Parallelize([]string{"pe", "no", "pe"}, 2).
			Map(func(code string) string { return countries.Value()[code] }).
			Collect(context.Background())
		fmt.Println(names)
		return err
	})
	// Output: [Peru Norway Peru]
}

func ExampleWithPool() {
	rdd.Main(func(sc *rdd.Context) error {
		// This job shares the cores with those of other pools, instead of queueing behind them.
		ctx := rdd.WithPool(context.Background(), "interactive")
		count, err := sc.Range(0, 1000, 1, 4).Count(ctx)
		fmt.Println(count)
		return err
	}, rdd.Set("spark.scheduler.mode", "FAIR"))
	// Output: 1000
}
