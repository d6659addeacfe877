package types

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func seeded(t *testing.T) *rand.Rand {
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

// randomDecimal favours the values at which words carry and halves round.
func randomDecimal(r *rand.Rand) Int128 {
	x := Int128{r.Uint64(), r.Int64()}
	switch r.IntN(4) {
	case 0:
		x = Pow10(r.IntN(38)).Mul(Int128Of(1 + r.Int64N(9))).Sub(Int128Of(r.Int64N(2)))
	case 1:
		x, _ = Int128OfBig(new(big.Int).Lsh(big.NewInt(1), r.UintN(127)))
		x = x.Sub(Int128Of(r.Int64N(2)))
	default:
		x, _ = Int128OfBig(new(big.Int).Rem(x.Big(), Pow10(1+r.IntN(38)).Big()))
	}
	return x.withSign(-r.Int64N(2))
}

func bigScaled(x Int128, digits int) *big.Int {
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
	return power.Mul(power, x.Big())
}

// bigRounded relies on FloatString rounding halves away from zero.
func bigRounded(x, y *big.Int) *big.Int {
	n, _ := new(big.Int).SetString(new(big.Rat).SetFrac(x, y).FloatString(0), 10)
	return n
}

func TestDecimalsAgreeWithBigIntegers(t *testing.T) {
	r, one := seeded(t), Int128Of(1)
	for range 20000 {
		x, y, xScale, yScale := randomDecimal(r), randomDecimal(r), r.IntN(39), r.IntN(39)
		scale := max(xScale, yScale)
		drop := r.IntN(scale + 1)
		expect := func(name string, want *big.Int) func(Int128, bool) {
			return func(got Int128, ok bool) {
				if ok != (want.BitLen() < 128) || ok && got.Big().Cmp(want) != 0 {
					t.Fatalf("%s of %v (scale %d), %v (scale %d), drop %d: got %v, %v; want %v", name, x, xScale, y, yScale, drop, got, ok, want)
				}
			}
		}
		a, b := bigScaled(x, scale-xScale), bigScaled(y, scale-yScale)
		expect("sum", bigRounded(new(big.Int).Add(a, b), bigScaled(one, drop)))(AddDecimal(x, xScale, y, yScale, scale-drop))
		expect("product", bigRounded(new(big.Int).Mul(x.Big(), y.Big()), bigScaled(one, drop+xScale)))(MultiplyDecimal(x, y, drop+xScale))
		expect("rescaling", bigRounded(bigScaled(x, xScale), bigScaled(one, yScale)))(Rescale(x, xScale-yScale))
		if y.Sign() != 0 {
			expect("quotient", bigRounded(bigScaled(x, drop+xScale), y.Big()))(DivideDecimal(x, y, drop+xScale))
			quotient, remainder, ok := QuoRemDecimal(x, xScale, y, yScale)
			expect("whole quotient", new(big.Int).Quo(a, b))(quotient, ok)
			expect("remainder", new(big.Int).Rem(a, b))(remainder, true)
		}

		exact := new(big.Rat).SetFrac(x.Big(), bigScaled(one, xScale))
		text := exact.FloatString(xScale)
		if got := string(AppendDecimal(nil, x, xScale)); got != text {
			t.Fatalf("%s is written %s", text, got)
		}
		double, _ := exact.Float64()
		single, _ := exact.Float32()
		if x.Float(xScale) != double || x.Float32(xScale) != single {
			t.Fatalf("%s becomes %v and %v", text, x.Float(xScale), x.Float32(xScale))
		}
		want := bigRounded(bigScaled(x, yScale), bigScaled(one, xScale))
		got, _, fits := ParseDecimalAs(text, Decimal(38, yScale))
		if fits != (want.CmpAbs(Pow10(38).Big()) < 0) || fits && got.Big().Cmp(want) != 0 {
			t.Fatalf("%s at scale %d is read as %v, %v", text, yScale, got, fits)
		}
	}
}

func TestDecimalLiteralsHaveSparksTypes(t *testing.T) {
	for text, want := range map[string]string{
		"1.0": "decimal(2,1)", "0.001": "decimal(3,3)", "100.": "decimal(3,0)", "1e2": "decimal(3,0)",
		"9223372036854775808": "decimal(19,0)", "00.10": "decimal(2,2)",
	} {
		if _, got, ok := ParseDecimal(text); !ok || got.String() != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
	if _, _, ok := ParseDecimal(strings.Repeat("9", 39)); ok {
		t.Error("39 digits were accepted")
	}
}
