// Pagerank ranks pages by joining their links with their ranks, round by round.
//
//	iskra submit examples/pagerank [-rounds N] [-top N] LINKS
//
// Each line of LINKS is a page and a page that it links to.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/rdd"
)

type page struct {
	links []string
	rank  float64
}

func main() {
	rounds := flag.Int("rounds", 10, "how many times to pass rank along the links")
	top := flag.Int("top", 10, "how many pages to print")
	flag.Parse()

	rdd.Main(func(sc *rdd.Context) error {
		if flag.NArg() != 1 {
			return errors.New("usage: pagerank [-rounds N] [-top N] LINKS")
		}
		// Grouping leaves the links partitioned by page, so no round shuffles them again.
		links := rdd.AsPairs(sc.TextFile(flag.Arg(0)).
			Filter(func(line string) bool { return strings.TrimSpace(line) != "" }).
			TryMap(parseLink)).
			Distinct().
			GroupByKey(func(_ string, targets iter.Seq[string]) []string { return slices.Collect(targets) }).
			Cache()

		ranks := links.MapValues(func([]string) float64 { return 1 })
		for range *rounds {
			ranks = links.
				Join(ranks, func(links []string, rank float64) page { return page{links, rank} }).
				FlatMapToPair(func(_ string, p page, emit func(string, float64)) {
					for _, target := range p.links {
						emit(target, p.rank/float64(len(p.links)))
					}
				}).
				ReduceByKey(func(a, b float64) float64 { return a + b }).
				MapValues(func(received float64) float64 { return 0.15 + 0.85*received })
		}

		best, err := ranks.TakeOrdered(context.Background(), *top, func(a, b rdd.Pair[string, float64]) int {
			return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Key, b.Key))
		})
		for _, p := range best {
			fmt.Printf("%s has rank %.6f\n", p.Key, p.Value)
		}
		return err
	})
}

func parseLink(line string) (link rdd.Pair[string, string], _ error) {
	fields := strings.Fields(line)
	if len(fields) != 2 {
		return link, rdd.Permanent(fmt.Errorf("the line %q is not two pages", line))
	}
	return rdd.Pair[string, string]{Key: fields[0], Value: fields[1]}, nil
}
