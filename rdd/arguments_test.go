package rdd_test

import (
	"math"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

func TestBadTransformationsNameTheirLine(t *testing.T) {
	sc, ctx := start(t)
	foreign, _ := start(t)
	r := numbers(sc, 10, 2)
	p := r.KeyBy(same)
	two := rdd.HashPartitioner(2)
	for _, c := range []struct {
		count      outcome[int64]
		line, text string
	}{
		{got(sc.Parallelize([]int{1}, -1).Count(ctx)), line(0), "partitions is -1"},
		{got(sc.Range(0, 1, 0, 1).Count(ctx)), line(0), "step is zero"},
		{got(sc.Range(0, 1, 1, rdd.MaxPartitions+1).Count(ctx)), line(0), "partitions is 16777217"},
		{got(r.Coalesce(0).Map(same).Count(ctx)), line(0), "partitions is 0"},
		{got(r.Repartition(-2).Count(ctx)), line(0), "partitions is -2"},
		{got(numbers(sc, 1, 5000).Cartesian(numbers(sc, 1, 5000), add).Count(ctx)), line(0), "partitions is 25000000"},
		{got(r.Sample(1.5, 1).Count(ctx)), line(0), "fraction is 1.5"},
		{got(r.Sample(math.NaN(), 1).Count(ctx)), line(0), "fraction is NaN"},
		{got(r.SampleWithReplacement(-1, 1).Count(ctx)), line(0), "fraction is -1"},
		{got(p.SampleByKey(map[int]float64{0: 2}, 1).Count(ctx)), line(0), "fraction is 2"},
		{got(p.SampleByKey(map[int]float64{0: 1}, 1).Count(ctx)), line(0), "has no fraction"},
		{got(r.RandomSplit([]float64{2, -1}, 1)[0].Count(ctx)), line(0), "a weight is -1"},
		{got(r.RandomSplit([]float64{0, 0}, 1)[1].Count(ctx)), line(0), "add up to 0"},
		{got(r.Zip(numbers(sc, 10, 3), add).Count(ctx)), line(0), "2 partitions and the other 3"},
		{got(r.Zip(numbers(sc, 8, 2), add).Count(ctx)), line(0), "more rows on the left"},
		{got(r.Zip(numbers(sc, 12, 2), add).Count(ctx)), line(0), "more rows on the right"},
		{got(r.Union(numbers(foreign, 1, 1)).Count(ctx)), line(0), "another context"},
		{got(p.PartitionBy(nil).Count(ctx)), line(0), "partitioner is nil"},
		{got(p.PartitionBy(rdd.RangePartitioner(0)).Count(ctx)), line(0), "partitions is 0"},
		{got(p.ReduceByKey(add, two, two).Count(ctx)), line(0), "at most one"},
		{got(p.PartitionBy(rdd.CustomPartitioner(2, func(string) int { return 0 })).Count(ctx)), line(0), "keys of type string"},
		{got(p.PartitionBy(rdd.CustomPartitioner(2, same)).Count(ctx)), line(0), "has only 0 to 1"},
		{got(p.SortByKey(rdd.Partitions(0)).Count(ctx)), line(0), "partitions is 0"},
		{got(p.SortWithinPartitions(rdd.Partitions(2)).Count(ctx)), line(0), "keeps the partitions"},
		{got(r.SortFunc(add, rdd.Descending()).Count(ctx)), line(0), "swap its arguments"},
		{got(r.Persist(99).Count(ctx)), line(0), "StorageLevel(99)"},
		{got(r.Map(same).Cache().Persist(rdd.DiskOnly).Count(ctx)), line(0), "unpersist it first"},
		{got(sc.TextFile("doc.go", rdd.MinPartitions(-1)).Count(ctx)), line(0), "partitions is -1"},
		{got(sc.TextFile("doc.go", rdd.Encoding("klingon")).Count(ctx)), line(0), "klingon"},
		{got(sc.WholeTextFiles("doc.go", rdd.Delimiter(";")).Count(ctx)), line(0), "Delimiter"},
		{got(sc.BinaryFiles("doc.go", rdd.Encoding("utf-8")).Count(ctx)), line(0), "Encoding"},
	} {
		c.count.fails(t, c.line, c.text)
	}
}

func TestBadActions(t *testing.T) {
	sc, ctx := start(t)
	r := numbers(sc, 10, 2)
	got(r.Take(ctx, -1)).fails(t, "negative")
	got(r.Top(ctx, -1, add)).fails(t, "negative")
	got(r.TakeSample(ctx, -1, 1)).fails(t, "negative")
	got(r.TreeReduce(ctx, 0, add)).fails(t, line(0), "depth is 0")
	got(r.Checkpoint(ctx)).fails(t, line(0), "SetCheckpointDir")
	fails(t, r.SaveAsTextFile(ctx, t.TempDir()+"/out", rdd.Compression("rar")), line(0), "rar")
	got(r.Take(ctx, math.MaxInt)).is(t, upTo(10))
	succeeds(t, sc.Stop())
	got(r.Count(ctx)).fails(t, "stopped")
}

func TestBadSettings(t *testing.T) {
	for key, value := range map[string]string{
		"spark.master":               "local[0]",
		"spark.default.parallelism":  "0",
		"spark.driver.memory":        "1m",
		"spark.memory.fraction":      "1.5",
		"spark.driver.maxResultSize": "plenty",
		"spark.scheduler.mode":       "LOTTERY",
	} {
		got(rdd.New(rdd.Set(key, value))).fails(t, value)
	}
}

func TestZeroRDDIsNamed(t *testing.T) {
	defer func() { equal(t, recover(), "rdd: use of a zero RDD or Pairs; Context.Empty makes one with no rows") }()
	ints{}.Map(same)
}

func TestNilFunctionsAreErrors(t *testing.T) {
	sc, ctx := start(t)
	r := numbers(sc, 10, 2)
	p := r.KeyBy(same)
	for name, count := range map[string]outcome[int64]{
		"Map":           got(r.Map[int](nil).Count(ctx)),
		"Join":          got(p.Join[int, int](p, nil).Count(ctx)),
		"FullOuterJoin": got(p.FullOuterJoin[int, int](p, nil).Count(ctx)),
	} {
		t.Run(name, func(t *testing.T) { count.fails(t, "nil") })
	}
}

type unencodable struct {
	ID     int
	events chan int
}

func TestUnencodableRowsNameTheField(t *testing.T) {
	sc, ctx := start(t)
	r := numbers(sc, 4, 2).Map(func(x int) unencodable { return unencodable{ID: x} })
	got(r.Collect(ctx)).fails(t, line(0), ".events")
	got(r.Repartition(2).Count(ctx)).fails(t, line(0), ".events")
	got(r.Persist(rdd.DiskOnly).Count(ctx)).fails(t, line(0), ".events", "MemoryOnly")
	got(sc.Parallelize([]unencodable{{events: make(chan int)}}, 1).Count(ctx)).fails(t, line(0), ".events")
	got(r.Persist(rdd.MemoryOnly).Count(ctx)).is(t, 4)
	got(r.IsEmpty(ctx)).is(t, false)
}

func TestUnusableKeysAreErrors(t *testing.T) {
	sc, ctx := start(t)
	type linked struct{ Next *int }
	got(numbers(sc, 4, 2).KeyBy(func(int) linked { return linked{} }).SortWithinPartitions().Count(ctx)).fails(t, line(0), ".Next", "cannot be a key")

	// What an interface holds is known only once there are rows.
	boxed := numbers(sc, 4, 2).KeyBy(func(x int) any { return &x })
	for name, action := range map[string]func() error{
		"ReduceByKey": func() error { return got(boxed.ReduceByKey(add).Count(ctx)).err },
		"SortByKey":   func() error { return got(boxed.SortByKey().Count(ctx)).err },
		"Lookup":      func() error { return got(boxed.ReduceByKey(add).Lookup(ctx, new(int))).err },
	} {
		t.Run(name, func(t *testing.T) {
			defer noPanic(t)
			fails(t, action(), "*int")
		})
	}
}

// These functions also run on the driver, which the caller has no reason to know.
func TestPanicsOnTheDriverAreErrors(t *testing.T) {
	sc, ctx := start(t)
	r := numbers(sc, 2, 2)
	panics := func(int, int) int { panic(errBoom) }
	for name, action := range map[string]func() error{
		"SortFunc": func() error { return got(r.SortFunc(panics).Count(ctx)).err },
		"Reduce":   func() error { return got(r.Reduce(ctx, panics)).err },
		"Top":      func() error { return got(r.Top(ctx, 2, panics)).err },
	} {
		t.Run(name, func(t *testing.T) {
			defer noPanic(t)
			failsWith(t, action(), errBoom)
		})
	}
}
