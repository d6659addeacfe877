package rdd_test

import (
	"context"
	"fmt"

	"github.com/iskra-engine/iskra/rdd"
)

func ExampleDataset_Lineage() {
	rdd.Main(func(sc *rdd.Context) error {
		words := sc.Parallelize([]string{"to", "be"}, 2).Cache()
		ones := words.MapToPair(func(w string) (string, int) { return w, 1 })
		lineage, err := ones.Repartition(3).Lineage(context.Background())
		fmt.Print(lineage)
		return err
	})
	// Output:
	// (3) Repartition at example_lineage_test.go:14 [shuffle]
	//    + (2) MapToPair at example_lineage_test.go:13
	//      (2) Parallelize at example_lineage_test.go:12 [MemoryAndDisk]
}
