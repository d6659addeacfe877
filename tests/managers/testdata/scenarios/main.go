// Scenarios is the application of the tests of cluster managers. Its first argument names what it does.
package main

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/rdd"
)

var ctx = context.Background()

func main() {
	if complaint := os.Getenv("REFUSE_TO_START"); complaint != "" {
		fmt.Fprintln(os.Stderr, complaint)
		os.Exit(7)
	}
	rdd.Main(map[string]func(*rdd.Context) error{"sum": sum, "steady": steady, "breathe": breathe, "crash": crash, "exit": exit, "hog": hog}[os.Args[1]])
}

func upTo(sc *rdd.Context, n, partitions int) rdd.RDD[int] {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i + 1
	}
	return sc.Parallelize(numbers, partitions)
}

func add(a, b int) int { return a + b }

// sum shows that arguments, files and variables reach the tasks, across a shuffle.
func sum(sc *rdd.Context) error {
	sums, err := upTo(sc, 1000, 8).MapToPair(func(n int) (string, int) {
		text, err := os.ReadFile("factor.txt")
		if err != nil {
			panic(err)
		}
		factor, _ := strconv.Atoi(string(text))
		return os.Args[2] + os.Getenv("UNIT"), n * factor
	}).ReduceByKey(add).Collect(ctx)
	for _, s := range sums {
		fmt.Println(s.Value, s.Key)
	}
	return err
}

// executors returns those that took part in a job, and checks a shuffle that is older than some.
func executors(totals rdd.Pairs[int, int]) ([]int, error) {
	seen, err := totals.Map(func(_, total int) [2]int {
		time.Sleep(50 * time.Millisecond)
		return [2]int{rdd.CurrentTask().Executor(), total}
	}).Collect(ctx)
	var ids []int
	total := 0
	for _, s := range seen {
		ids, total = append(ids, s[0]), total+s[1]
	}
	if err == nil && total != 500500 {
		err = fmt.Errorf("the total is %d", total)
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

func totals(sc *rdd.Context) rdd.Pairs[int, int] {
	return upTo(sc, 1000, 16).MapToPair(func(n int) (int, int) { return n % 16, n }).ReduceByKey(add)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// steady says who runs its jobs whenever that changes, until its working folder has a file named stop.
func steady(sc *rdd.Context) error {
	secret, err := upTo(sc, 1, 1).Map(func(int) string {
		launch, _, _ := cluster.Launched()
		var revealed struct{ Text []byte }
		encoded, _ := launch.Secret.MarshalJSON()
		json.Unmarshal(encoded, &revealed)
		return string(revealed.Text)
	}).Collect(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("shared secret=%s\n", secret[0])
	shuffled := totals(sc)
	for last := []int(nil); !exists("stop"); {
		ids, err := executors(shuffled)
		if err != nil {
			return err
		}
		if !slices.Equal(ids, last) {
			fmt.Printf("%d executors, the newest %d\n", len(ids), ids[len(ids)-1])
		}
		last = ids
	}
	return nil
}

// breathe is busy until it has two executors, idle until there is a file named resume, and then does one job more.
func breathe(sc *rdd.Context) (err error) {
	for ids := []int(nil); len(ids) < 2 && err == nil; {
		ids, err = executors(totals(sc))
	}
	for fmt.Println("grown"); err == nil && !exists("resume"); {
		time.Sleep(50 * time.Millisecond)
	}
	if err == nil {
		_, err = executors(totals(sc))
	}
	return err
}

// crash has a task that brings down whichever executor runs it.
func crash(sc *rdd.Context) error {
	_, err := upTo(sc, 1, 1).Map(func(n int) int {
		go func() { panic("the floor gave way") }()
		time.Sleep(time.Minute)
		return n
	}).Count(ctx)
	return err
}

func exit(*rdd.Context) error {
	fmt.Fprintln(os.Stderr, strings.Join(os.Args[2:], " "))
	os.Exit(3)
	return nil
}

// hog takes 2 GB in a task.
func hog(sc *rdd.Context) error {
	_, err := upTo(sc, 1, 1).Map(func(int) int { return len(slices.Repeat([]byte{1}, 2<<30)) }).Collect(ctx)
	return err
}
