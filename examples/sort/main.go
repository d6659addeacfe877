// Sort sorts the lines of text files that may be far larger than memory.
//
//	iskra submit examples/sort INPUT [OUTPUT]
//
// It writes a folder at OUTPUT, or else prints the lines.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/iskra-engine/iskra/rdd"
)

func main() {
	rdd.Main(func(sc *rdd.Context) error {
		if len(os.Args) < 2 || len(os.Args) > 3 {
			return errors.New("usage: sort INPUT [OUTPUT]")
		}
		ctx := context.Background()
		sorted := sc.TextFile(os.Args[1]).SortBy(func(line string) string { return line })
		if len(os.Args) == 3 {
			return sorted.SaveAsTextFile(ctx, os.Args[2])
		}
		out := bufio.NewWriter(os.Stdout)
		for line, err := range sorted.All(ctx) {
			if err != nil {
				return err
			}
			fmt.Fprintln(out, line)
		}
		return out.Flush()
	})
}
