// Pi estimates π by throwing darts at a square.
//
//	iskra submit examples/pi [-darts N] [-partitions N]
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"

	"github.com/iskra-engine/iskra/rdd"
)

func main() {
	darts := flag.Int64("darts", 10_000_000, "how many darts to throw")
	partitions := flag.Int("partitions", 0, "how many tasks throw them; 0 means one for each core")
	flag.Parse()

	rdd.Main(func(sc *rdd.Context) error {
		hits, err := sc.Range(0, *darts, 1, *partitions).
			Filter(func(int64) bool {
				x, y := rand.Float64(), rand.Float64()
				return x*x+y*y <= 1
			}).
			Count(context.Background())
		if err != nil {
			return err
		}
		fmt.Printf("Pi is roughly %f\n", 4*float64(hits)/float64(*darts))
		return nil
	})
}
