package als

import (
	"cmp"
	"context"
	"slices"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/rdd"
)

var step = explicit.Step{Name: "ALS"}

// A tally counts the ratings of some ids, of users or of items.
type tally struct {
	ids    *Index
	counts []int
}

type count struct {
	side    Side
	id      int32
	ratings int
}

func (t *tally) add(id int32, ratings int) {
	if i := t.ids.add(id); i < len(t.counts) {
		t.counts[i] += ratings
	} else {
		t.counts = append(t.counts, ratings)
	}
}

func newTallies() [2]tally { return [2]tally{{ids: NewIndex(nil)}, {ids: NewIndex(nil)}} }

// deal sends each count to the reducer of its id.
func deal(tallies [2]tally, reducers int, emit func(...rdd.Pair[int, []count]) error) (err error) {
	shares := make([][]count, reducers)
	for side, t := range tallies {
		for i, id := range t.ids.IDs {
			to := int(uint32(id)) % reducers
			shares[to] = append(shares[to], count{Side(side), id, t.counts[i]})
		}
	}
	for to := 0; to < reducers && err == nil; to++ {
		if shares[to] != nil {
			err = emit(rdd.Pair[int, []count]{Key: to, Value: shares[to]})
		}
	}
	return err
}

// counting also checks the ratings.
type counting struct {
	reducers  int
	ratingCol string
}

func (op counting) Apply(in explicit.Input[*vec.Batch], emit func(...rdd.Pair[int, []count]) error) error {
	tallies := newTallies()
	err := in.Each(func(b *vec.Batch) error {
		for side := range tallies {
			for _, id := range vec.Values[int32](b.Columns[side])[:b.Len] {
				tallies[side].add(id, 1)
			}
		}
		_, err := frame.Finite(b.Columns[2], op.ratingCol)
		return err
	})
	if err != nil {
		return err
	}
	return deal(tallies, op.reducers, emit)
}

type recounting struct{}

func (recounting) Apply(in explicit.Input[rdd.Pair[int, []count]], emit func(...rdd.Pair[int, []count]) error) error {
	tallies := newTallies()
	err := in.Each(func(counts rdd.Pair[int, []count]) error {
		for _, c := range counts.Value {
			tallies[c.side].add(c.id, c.ratings)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return deal(tallies, 1, emit)
}

// A division cuts the users, or the items, into blocks that take about as long to solve.
type division struct {
	ids     *Index
	firsts  []int   // the first row of each block, and then the number of rows
	blockOf []int32 // for each row
}

// divide returns divisions into about as many blocks as are asked for, or more if those would be large.
func (p Problem) divide(ctx context.Context, sc *rdd.Context, ratings rdd.RDD[*vec.Batch]) (divisions [2]division, _ error) {
	const (
		mostBlockCost = 1 << 21
		rowCost       = 32 // in ratings
	)
	reducers, err := ratings.NumPartitions(ctx)
	if err != nil {
		return divisions, err
	}
	reducers = max(reducers, 1)
	partial := explicit.Exchange(explicit.Map[*vec.Batch, rdd.Pair[int, []count]](step, ratings, counting{reducers, p.RatingCol}), reducers)
	counted := explicit.Map[rdd.Pair[int, []count], rdd.Pair[int, []count]](step, partial, recounting{})
	if err := checkRoom(ctx, sc, counted, p.Rank); err != nil {
		return divisions, err
	}
	shares, err := counted.Collect(ctx)
	var counts [2][]count
	var costs [2]int
	for _, share := range shares {
		for _, c := range share.Value {
			counts[c.side], costs[c.side] = append(counts[c.side], c), costs[c.side]+c.ratings+rowCost
		}
	}
	for side := range divisions {
		slices.SortFunc(counts[side], func(a, b count) int { return cmp.Compare(a.id, b.id) })
		d, ids := &divisions[side], make([]int32, len(counts[side]))
		room := 0
		for row, c := range counts[side] {
			if room <= 0 {
				d.firsts, room = append(d.firsts, row), min(costs[side]/p.Blocks[side]+1, mostBlockCost)
			}
			ids[row], d.blockOf, room = c.id, append(d.blockOf, int32(len(d.firsts)-1)), room-c.ratings-rowCost
		}
		d.ids, d.firsts = NewIndex(ids), append(d.firsts, len(ids))
	}
	return divisions, err
}

// A parcel has ratings on their way to a block.
type parcel struct {
	rows, columns []int32
	ratings       []float32
}

// A block has the ratings of some consecutive rows, as compressed sparse rows.
type block struct {
	first   int
	ends    []int
	columns []int32
	ratings []float32
}

// blocksOf returns those whose rows are of one side.
func blocksOf(ratings rdd.RDD[*vec.Batch], side Side, divisions *rdd.Broadcast[[2]division]) rdd.RDD[*block] {
	parcels := explicit.Map[*vec.Batch, rdd.Pair[int, parcel]](step, ratings, packing{side, divisions})
	blocks := len(divisions.Value()[side].firsts) - 1
	return explicit.Map[rdd.Pair[int, parcel], *block](step, explicit.Exchange(parcels, blocks), unpacking{side, divisions})
}

type packing struct {
	side      Side
	divisions *rdd.Broadcast[[2]division]
}

func (op packing) Apply(in explicit.Input[*vec.Batch], emit func(...rdd.Pair[int, parcel]) error) error {
	const mostHeld = 1 << 20
	own, other := op.divisions.Value()[op.side], op.divisions.Value()[op.side.Other()]
	parcels := make([]parcel, len(own.firsts)-1)
	size := min(max(mostHeld/len(parcels), 1<<6), 1<<12)
	err := in.Each(func(b *vec.Batch) error {
		otherIDs, ratings := vec.Values[int32](b.Columns[op.side.Other()]), vec.Values[float64](b.Columns[2])
		for i, id := range vec.Values[int32](b.Columns[op.side])[:b.Len] {
			row, column := own.ids.Find(id), other.ids.Find(otherIDs[i])
			if row < 0 || column < 0 {
				return frame.BadRow("The ratings have changed while ALS was reading them.")
			}
			to := int(own.blockOf[row])
			p := &parcels[to]
			if p.rows == nil {
				*p = parcel{make([]int32, 0, size), make([]int32, 0, size), make([]float32, 0, size)}
			}
			p.rows, p.columns, p.ratings = append(p.rows, int32(row)), append(p.columns, int32(column)), append(p.ratings, float32(ratings[i]))
			if len(p.rows) == size {
				if err := emit(rdd.Pair[int, parcel]{Key: to, Value: *p}); err != nil {
					return err
				}
				*p = parcel{}
			}
		}
		return nil
	})
	for to := 0; to < len(parcels) && err == nil; to++ {
		if parcels[to].rows != nil {
			err = emit(rdd.Pair[int, parcel]{Key: to, Value: parcels[to]})
		}
	}
	return err
}

type unpacking packing

func (op unpacking) Apply(in explicit.Input[rdd.Pair[int, parcel]], emit func(...*block) error) error {
	firsts := op.divisions.Value()[op.side].firsts[in.Partition:]
	b := &block{first: firsts[0], ends: make([]int, firsts[1]-firsts[0])}
	var parcels []parcel
	err := in.Each(func(p rdd.Pair[int, parcel]) error {
		parcels = append(parcels, p.Value)
		for _, row := range p.Value.rows {
			b.ends[int(row)-b.first]++
		}
		return nil
	})
	if err != nil {
		return err
	}
	total := 0
	for row, n := range b.ends { // each becomes a start, and then moves up to its end
		b.ends[row], total = total, total+n
	}
	b.columns, b.ratings = make([]int32, total), make([]float32, total)
	for _, p := range parcels {
		for i, row := range p.rows {
			end := &b.ends[int(row)-b.first]
			b.columns[*end], b.ratings[*end] = p.columns[i], p.ratings[i]
			*end++
		}
	}
	return emit(b)
}
