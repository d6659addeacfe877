package types

import (
	"cmp"
	"math/big"
	"math/bits"
)

// Add returns x + y, wrapping around.
func (x Int128) Add(y Int128) Int128 {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	return Int128{lo, x.Hi + y.Hi + int64(carry)}
}

// AddChecked returns x + y, and whether that fits in 128 bits.
func (x Int128) AddChecked(y Int128) (Int128, bool) {
	sum := x.Add(y)
	return sum, (x.Hi^sum.Hi)&(y.Hi^sum.Hi) >= 0
}

// Sub returns x - y, wrapping around.
func (x Int128) Sub(y Int128) Int128 {
	lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	return Int128{lo, x.Hi - y.Hi - int64(borrow)}
}

// Mul returns x * y, wrapping around.
func (x Int128) Mul(y Int128) Int128 {
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	return Int128{lo, int64(hi) + x.Hi*int64(y.Lo) + int64(x.Lo)*y.Hi}
}

// Product returns x * y, which always fits.
func Product(x, y int64) Int128 {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return Int128{lo, int64(hi) - x>>63&y - y>>63&x}
}

// QuoRem divides by y, which is not zero, truncating as Go does.
func (x Int128) QuoRem(y Int128) (quotient, remainder Int128) {
	q, r := magnitude(x).quoRem(y.Abs())
	return q.low().withSign(x.Hi ^ y.Hi), r.withSign(x.Hi)
}

// Neg returns -x.
func (x Int128) Neg() Int128 { return Int128{}.Sub(x) }

// Abs returns x without its sign.
func (x Int128) Abs() Int128 { return x.withSign(x.Hi) }

// withSign negates x if sign is negative.
func (x Int128) withSign(sign int64) Int128 {
	if sign < 0 {
		return x.Neg()
	}
	return x
}

// Less reports whether x < y.
func (x Int128) Less(y Int128) bool { return x.Hi < y.Hi || x.Hi == y.Hi && x.Lo < y.Lo }

// Cmp returns -1, 0 or 1 as x is less than, equal to or greater than y.
func (x Int128) Cmp(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}

// Sign returns -1, 0 or 1.
func (x Int128) Sign() int { return x.Cmp(Int128{}) }

// Big returns x as a big integer.
func (x Int128) Big() *big.Int {
	b := big.NewInt(x.Hi)
	return b.Add(b.Lsh(b, 64), new(big.Int).SetUint64(x.Lo))
}

// Int128OfBig returns b, and whether it fits.
func Int128OfBig(b *big.Int) (Int128, bool) {
	hi := new(big.Int).Rsh(b, 64)
	lo := new(big.Int).Lsh(hi, 64)
	return Int128{lo.Sub(b, lo).Uint64(), hi.Int64()}, hi.IsInt64()
}

// String returns x in base ten.
func (x Int128) String() string { return string(AppendDecimal(nil, x, 0)) }

// A uint256 holds intermediate results, least significant word first. Where its
// methods take or return an Int128, that is unsigned too.
type uint256 [4]uint64

func magnitude(x Int128) uint256 {
	x = x.Abs()
	return uint256{x.Lo, uint64(x.Hi)}
}

func (x uint256) low() Int128 { return Int128{x[0], int64(x[1])} }

// signed returns x with the sign of sign, and whether it fits.
func (x uint256) signed(sign int64) (Int128, bool) {
	return x.low().withSign(sign), x[3]|x[2]|x[1]>>63 == 0
}

func (x uint256) add(y uint256) uint256 {
	var carry uint64
	for i := range x {
		x[i], carry = bits.Add64(x[i], y[i], carry)
	}
	return x
}

func (x uint256) sub(y uint256) (difference uint256, negative bool) {
	var borrow uint64
	for i := range x {
		x[i], borrow = bits.Sub64(x[i], y[i], borrow)
	}
	return x, borrow != 0
}

// mulWord returns x * y, and the word that overflows.
func (x uint256) mulWord(y uint64) (product uint256, over uint64) {
	for i := range x {
		hi, lo := bits.Mul64(x[i], y)
		lo, carry := bits.Add64(lo, over, 0)
		x[i], over = lo, hi+carry
	}
	return x, over
}

func mulMagnitudes(x, y Int128) uint256 {
	a, b := magnitude(x), magnitude(y)
	lo, _ := a.mulWord(b[0])
	hi, _ := a.mulWord(b[1])
	return lo.add(uint256{0, hi[0], hi[1], hi[2]})
}

// wordDigits is the largest power of ten that fits in a word.
const wordDigits = 19

// scaleUp returns x * 10^digits, and whether that fits.
func (x uint256) scaleUp(digits int) (uint256, bool) {
	for ; digits > 0; digits -= wordDigits {
		var over uint64
		if x, over = x.mulWord(pow10[min(digits, wordDigits)].Lo); over != 0 {
			return x, false
		}
	}
	return x, true
}

// scaleDown returns x / 10^digits, rounding halves up.
func (x uint256) scaleDown(digits int) uint256 {
	if digits == 0 {
		return x
	}
	for ; digits > wordDigits; digits -= wordDigits {
		x, _ = x.quoRemWord(pow10[wordDigits].Lo)
	}
	x, rest := x.quoRemWord(pow10[digits].Lo)
	if rest >= pow10[digits].Lo/2 {
		return x.add(uint256{1})
	}
	return x
}

func (x uint256) quoRemWord(y uint64) (quotient uint256, rest uint64) {
	for i := len(x) - 1; i >= 0; i-- {
		if rest != 0 || x[i] != 0 {
			quotient[i], rest = bits.Div64(rest, x[i], y)
		}
	}
	return quotient, rest
}

// quoRem is Knuth's algorithm D for a divisor of two words.
func (x uint256) quoRem(y Int128) (quotient uint256, remainder Int128) {
	if y.Hi == 0 {
		quotient, rest := x.quoRemWord(y.Lo)
		return quotient, Int128{Lo: rest}
	}
	shift := bits.LeadingZeros64(uint64(y.Hi))
	divisor := uint256{y.Lo << shift, uint64(y.Hi)<<shift | y.Lo>>(64-shift)}
	x, top := x.mulWord(1 << shift)
	rest := uint256{x[3], top}
	for i := 2; i >= 0; i-- {
		part := uint256{x[i], rest[0], rest[1]}
		guess := ^uint64(0) // too large by two at most
		if part[2] < divisor[1] {
			guess, _ = bits.Div64(part[2], part[1], divisor[1])
		}
		for tooLarge := true; tooLarge; guess-- {
			product, _ := divisor.mulWord(guess)
			rest, tooLarge = part.sub(product)
			quotient[i] = guess
		}
	}
	return quotient, Int128{rest[0]>>shift | rest[1]<<(64-shift), int64(rest[1] >> shift)}
}
