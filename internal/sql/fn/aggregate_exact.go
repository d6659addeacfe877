package fn

import (
	"math"
	"math/bits"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// An exactTotal adds up integers, decimals or intervals in 128 bits. Only the
// final sum is checked against its type, so whether it overflows does not depend
// on the order of the rows, unless it passes 38 digits on the way.
type exactTotal struct {
	sum   types.Int128
	count int64 // negative once the sum is lost
}

// lostTotal stands for such a sum in a state. It is no decimal.
var lostTotal = types.Int128{Hi: math.MinInt64}

func (s *exactTotal) add(x, count int64) {
	lo, carry := bits.Add64(s.sum.Lo, uint64(x), 0)
	hi, _ := bits.Add64(uint64(s.sum.Hi), uint64(x>>63), carry)
	s.sum.Lo, s.sum.Hi = lo, int64(hi)
	s.count += count
}

func (s *exactTotal) addWide(x types.Int128) {
	// Past 38 digits, yet so far from 2^127 that add cannot wrap around.
	const limit = 3 << 61
	sum, fits := s.sum.AddChecked(x)
	if !fits || x == lostTotal || sum.Hi > limit || sum.Hi < -limit {
		s.count |= math.MinInt64
	}
	s.sum = sum
	s.count++
}

// A totalRule says what is made of an exactTotal.
type totalRule struct {
	mode        Mode
	mean        bool
	sum, result *types.Type
}

type exactTotals struct {
	groupStates[exactTotal]
	totalRule
	large   bool // some value was too large for lanes
	widened []int64
}

func (a *exactTotals) Update(groups []int32, args []*vec.Vector) error {
	groups, args = a.update.present(groups, args)
	a.add(groups, args[0])
	return nil
}

func (a *exactTotals) Merge(groups []int32, state []*vec.Vector) error {
	groups, state = a.merge.present(groups, state)
	if a.add(groups, state[0]); a.mean {
		counts := vec.Values[int64](state[1])
		for i, g := range groups {
			a.states[g].count += counts[i] - 1
		}
	}
	return nil
}

func (a *exactTotals) add(groups []int32, v *vec.Vector) {
	switch v.Width() {
	case 1:
		a.addNarrow(groups, widenSummands[int8](&a.widened, v))
	case 2:
		a.addNarrow(groups, widenSummands[int16](&a.widened, v))
	case 4:
		a.addNarrow(groups, widenSummands[int32](&a.widened, v))
	case 8:
		a.addNarrow(groups, vec.Values[int64](v))
	default:
		values := vec.Values[types.Int128](v)
		for i, g := range groups {
			a.states[g].addWide(values[i])
		}
	}
}

func widenSummands[T int8 | int16 | int32](scratch *[]int64, v *vec.Vector) []int64 {
	values := vec.Values[T](v)
	wide := sized(scratch, len(values))
	for i, x := range values {
		wide[i] = int64(x)
	}
	return wide
}

func (a *exactTotals) addNarrow(groups []int32, values []int64) {
	states := a.states
	for len(states) <= fewGroups && len(groups) >= fewGroups && !a.large {
		n := min(len(groups), vec.BatchRows)
		if a.large = !addInLanes(states, groups[:n], values[:n]); !a.large {
			groups, values = groups[n:], values[n:]
		}
	}
	values = values[:len(groups)]
	for i, g := range groups {
		states[g].add(values[i], 1)
	}
}

// addInLanes adds a batch at most to a few groups, unless a value is too large.
// A lane has its count in its low bits, so that a row takes one addition.
func addInLanes(states []exactTotal, groups []int32, values []int64) bool {
	const (
		countUnit = 2 * vec.BatchRows / groupLanes
		bound     = 1 << 63 / countUnit / countUnit
	)
	var lanes laneTotals
	var seen int64
	values = values[:len(groups)]
	for i, g := range groups {
		x := values[i]
		lanes[laneOf(g, i&(groupLanes-1))] += x*countUnit + 1
		seen |= x + bound
	}
	if uint64(seen) >= 2*bound {
		return false
	}
	for lane, total := range lanes[:len(states)*groupLanes] {
		count := total & (countUnit - 1)
		states[lane/groupLanes].add((total-count)/countUnit, count)
	}
	return true
}

func (a *exactTotals) State(from, to int, out []*vec.Vector) {
	states := a.states[from:to]
	if !narrowSums(states, out[0], math.MaxInt64) {
		out[0].Reset(len(states))
		for i, s := range states {
			if s.count < 0 {
				s.sum = lostTotal
			}
			if out[0].SetDecimal(i, s.sum); s.count == 0 {
				out[0].SetNull(i)
			}
		}
	}
	if a.mean {
		fillFromStates(out[1], states, func(s *exactTotal) (int64, bool) { return s.count & math.MaxInt64, true })
	}
}

// narrowSums sets out to the sums, and reports whether that was right: each is of
// some rows, and no further from zero than limit.
func narrowSums(states []exactTotal, out *vec.Vector, limit int64) bool {
	out.Reset(len(states))
	sums := vec.Values[int64](out)[:len(states)]
	for i := range states {
		sum, fits := states[i].sum.Int64()
		if sums[i] = sum; !fits || states[i].count <= 0 || sum > limit || sum < -limit {
			return false
		}
	}
	return true
}

func (a *exactTotals) Final(from, to int, out *vec.Vector) error {
	states, limit := a.states[from:to], int64(math.MaxInt64)
	if a.sum.Kind == types.KindDecimal && a.sum.Precision <= 18 {
		limit = int64(types.Pow10(a.sum.Precision).Lo) - 1
	}
	if !a.mean && vec.Width(a.sum) == 8 && narrowSums(states, out, limit) {
		return nil
	}
	out.Reset(len(states))
	for i, s := range states {
		if s.count == 0 {
			out.SetNull(i)
			continue
		}
		switch x, err := a.finish(s); {
		case err != nil && a.mode == ANSI:
			return err
		case err != nil:
			out.SetNull(i)
		case a.result.Kind == types.KindDecimal:
			out.SetDecimal(i, x)
		case a.result.Kind == types.KindYearMonth:
			vec.Values[int32](out)[i] = int32(x.Lo)
		default:
			vec.Values[int64](out)[i] = int64(x.Lo)
		}
	}
	return nil
}

// Spark finds a mean of so few digits by way of a double, which shows in how ties
// are rounded.
const doubleMeanDigits = 15

func (r *totalRule) finish(s exactTotal) (types.Int128, error) {
	narrow, fits := s.sum.Int64()
	switch r.sum.Kind {
	case types.KindDecimal:
		fits = s.count > 0 && s.sum.Fits(r.sum.Precision)
	case types.KindYearMonth:
		fits = fits && narrow == int64(int32(narrow))
	case types.KindLong:
		fits = fits || r.mode == Legacy
	}
	if !fits {
		condition := "ARITHMETIC_OVERFLOW"
		if r.sum.ANSIInterval() {
			condition = "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION"
		}
		return s.sum, types.Errorf(condition, "The sum does not fit in %s. Use try_sum or try_avg to get NULL instead.", r.sum.SQL())
	}
	if !r.mean {
		return s.sum, nil
	}
	var mean types.Int128
	if r.result.Kind == types.KindDecimal && r.result.Precision <= doubleMeanDigits {
		mean, fits = types.DecimalOfFloat(s.sum.Float(0)/float64(s.count)/math.Pow10(r.sum.Scale), r.result)
	} else {
		mean, fits = types.DivideDecimal(s.sum, types.Int128Of(s.count), r.result.Scale-r.sum.Scale)
	}
	if !fits || r.result.Kind == types.KindDecimal && !mean.Fits(r.result.Precision) {
		return mean, types.Errorf("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", "The mean does not fit in %s. Use try_avg to get NULL instead.", r.result.SQL())
	}
	return mean, nil
}
