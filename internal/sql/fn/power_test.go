package fn

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func TestPowerIsTheExactResultRounded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, n := float64(rapid.IntRange(-1e6, 1e6).Draw(t, "thousandths"))/1000, rapid.IntRange(0, 60).Draw(t, "n")
		product := big.NewRat(1, 1)
		for range n {
			product.Mul(product, new(big.Rat).SetFloat64(x))
		}
		want, _ := product.Float64()
		if got := javaPow(x, float64(n)); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
