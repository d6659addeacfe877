package main

import (
	"context"
	"flag"
	"fmt"
	"regexp"

	"github.com/iskra-engine/iskra/rdd"
)

var factor = flag.Int("factor", 1, "multiplies each price")

type shop struct{ prices map[string]int }

func (s *shop) price(item string) int { return s.prices[item] * *factor }

func main() {
	rdd.Main(func(sc *rdd.Context) error {
		flag.Parse() // on the driver only, so executors must be sent the value
		s := &shop{map[string]int{"apple": 3, "apricot": 5, "pear": 7}}
		wanted, tip := regexp.MustCompile(flag.Arg(0)), len(flag.Args())
		bill, err := sc.Parallelize([]string{"apple", "pear", "apricot", "apple"}, 3).
			Filter(wanted.MatchString).
			Map(s.price).
			Map(func(price int) int { return price + tip }).
			Collect(context.Background())
		fmt.Println(bill)
		return err
	})
}
