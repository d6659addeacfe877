// Wordcount counts the words of some text files, and prints the commonest first.
//
//	iskra submit examples/wordcount [-top N] [-shortest N] PATH
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"strings"

	"github.com/iskra-engine/iskra/rdd"
)

var (
	top      = flag.Int("top", 0, "how many words to print; 0 prints all")
	shortest = flag.Int("shortest", 1, "ignore words of fewer bytes")
)

func main() {
	if flag.Parse(); flag.NArg() != 1 {
		log.SetFlags(0)
		log.Fatal("usage: wordcount [-top N] [-shortest N] PATH")
	}
	rdd.Main(func(sc *rdd.Context) error {
		counts := sc.TextFile(flag.Arg(0)).
			FlatMap(strings.Fields).
			Filter(func(word string) bool { return len(word) >= *shortest }).
			MapToPair(func(word string) (string, int) { return word, 1 }).
			ReduceByKey(func(a, b int) int { return a + b })

		commonest, err := counts.TakeOrdered(context.Background(), cmp.Or(*top, math.MaxInt), func(a, b rdd.Pair[string, int]) int {
			return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Key, b.Key))
		})
		for _, count := range commonest {
			fmt.Printf("%s: %d\n", count.Key, count.Value)
		}
		return err
	})
}
