package fn

import (
	"reflect"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// The aggregates are in aggregate_*.go, and this file has what they share. For
// all of them, merging a state into an empty group gives exactly that state, so
// spilling changes no result.

// aggregateOf binds an aggregate whose result is NULL for no rows.
func aggregateOf(args []*types.Type, result *types.Type, state []*types.Type, accumulators func() Accumulators) *Bound {
	return &Bound{Args: args, Result: result, Nullable: true, State: state, NewAccumulators: accumulators}
}

// groupStates has an S for each group. The zero S is that of no rows.
type groupStates[S any] struct {
	states []S
	presentRows
}

func (g *groupStates[S]) Grow(groups int) {
	had := len(g.states)
	switch {
	case groups > cap(g.states):
		grown := make([]S, groups, max(groups, 2*cap(g.states)))
		copy(grown, g.states)
		g.states = grown
	case groups > had:
		g.states = g.states[:groups]
		clear(g.states[had:])
	}
}

func (g *groupStates[S]) Reset() { g.states = g.states[:0] }

func (g *groupStates[S]) Size() int64 {
	return int64(cap(g.states)) * int64(reflect.TypeFor[S]().Size())
}

// presentRows lets an aggregate have one loop, over flat values that are not null.
type presentRows struct {
	update, merge rowDropper
}

type rowDropper struct {
	rows, groups []int32
	picked       vec.Batch
	spare, flat  []*vec.Vector
}

// without returns the rows in which none of required is null, as flat vectors.
func (d *rowDropper) without(groups []int32, columns, required []*vec.Vector) ([]int32, []*vec.Vector) {
	if slices.ContainsFunc(required, func(v *vec.Vector) bool { return v.Valid != nil }) {
		rows := presentIn(&d.rows, len(groups), required)
		if len(rows) < len(groups) {
			kept := sized(&d.groups, len(rows))
			for i, row := range rows {
				kept[i] = groups[row]
			}
			d.picked.Gather(&vec.Batch{Columns: columns}, rows)
			groups, columns = kept, d.picked.Columns
		}
	}
	for i, v := range columns {
		if i == len(d.spare) {
			d.spare, d.flat = append(d.spare, vec.New(v.Type)), append(d.flat, nil)
		}
		d.flat[i] = v.Flat(d.spare[i])
	}
	return groups, d.flat
}

// present is without, for rows that have no null at all.
func (d *rowDropper) present(groups []int32, columns []*vec.Vector) ([]int32, []*vec.Vector) {
	return d.without(groups, columns, columns)
}

// presentIn returns those of n rows in which none of columns is null.
func presentIn(scratch *[]int32, n int, columns []*vec.Vector) []int32 {
	*scratch = vec.Sequence(*scratch, 0, n)
	rows := *scratch
	for _, v := range columns {
		switch {
		case v.Valid == nil:
		case v.Encoding != vec.Constant:
			kept := 0
			for _, row := range rows {
				rows[kept] = row
				kept += int(v.Valid[row>>6] >> (row & 63) & 1)
			}
			rows = rows[:kept]
		case v.IsNull(0):
			rows = rows[:0]
		}
	}
	return rows
}

// fillFromStates makes out a row for each state, which is NULL if value says false.
func fillFromStates[S, T any](out *vec.Vector, states []S, value func(*S) (T, bool)) {
	out.Reset(len(states))
	values := vec.Values[T](out)
	for i := range states {
		var valid bool
		if values[i], valid = value(&states[i]); !valid {
			out.SetNull(i)
		}
	}
}

// With few groups, one row's addition waits for the last row's to be stored. So
// each group gets several lanes, which rows take in turn.
const (
	groupLanes = 4
	fewGroups  = 64
)

type laneTotals [fewGroups * groupLanes]int64

// laneOf is small enough for an index to need no bounds check.
func laneOf(group int32, lane int) uint8 { return uint8(int(group)*groupLanes + lane) }
