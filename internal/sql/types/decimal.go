package types

import (
	"math"
	"strconv"
)

// The functions here work on unscaled values and round halves away from zero.
// They report whether the result fits in 128 bits; whether it has too many digits
// for its type is for [Int128.Fits] to say.

var pow10 = func() (powers [MaxPrecision + 1]Int128) {
	powers[0].Lo = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].Mul(Int128{Lo: 10})
	}
	return powers
}()

// Pow10 returns 10^n, for n from 0 to 38.
func Pow10(n int) Int128 { return pow10[n] }

// Fits reports whether x has at most that many digits.
func (x Int128) Fits(precision int) bool {
	x = x.Abs()
	return x.Hi >= 0 && x.Less(pow10[precision])
}

// Rescale returns x * 10^digits. Digits may be negative.
func Rescale(x Int128, digits int) (Int128, bool) {
	if digits <= 0 {
		return magnitude(x).scaleDown(-digits).signed(x.Hi)
	}
	scaled, ok := magnitude(x).scaleUp(digits)
	x, fits := scaled.signed(x.Hi)
	return x, ok && fits
}

// align gives the magnitudes of two decimals the larger of their scales.
func align(x Int128, xScale int, y Int128, yScale int) (a, b uint256) {
	a, _ = magnitude(x).scaleUp(yScale - xScale)
	b, _ = magnitude(y).scaleUp(xScale - yScale)
	return a, b
}

// AddDecimal returns x + y at a scale that is at most the larger of theirs.
func AddDecimal(x Int128, xScale int, y Int128, yScale, scale int) (Int128, bool) {
	a, b := align(x, xScale, y, yScale)
	sum, sign := a.add(b), x.Hi
	if x.Hi^y.Hi < 0 {
		var flipped bool
		if sum, flipped = a.sub(b); flipped {
			sum, _ = b.sub(a)
			sign = y.Hi
		}
	}
	return sum.scaleDown(max(xScale, yScale) - scale).signed(sign)
}

// MultiplyDecimal returns x * y / 10^drop.
func MultiplyDecimal(x, y Int128, drop int) (Int128, bool) {
	return mulMagnitudes(x, y).scaleDown(drop).signed(x.Hi ^ y.Hi)
}

// DivideDecimal returns x * 10^shift / y, for a shift that is not negative and a
// y that is not zero. The shift is the result's scale, less x's, plus y's.
func DivideDecimal(x, y Int128, shift int) (Int128, bool) {
	dividend, ok := magnitude(x).scaleUp(shift)
	quotient, rest := dividend.quoRem(y.Abs())
	if !rest.Less(y.Abs().Sub(rest)) {
		quotient = quotient.add(uint256{1})
	}
	result, fits := quotient.signed(x.Hi ^ y.Hi)
	return result, ok && fits
}

// QuoRemDecimal divides by y, which is not zero. It returns the whole quotient,
// the remainder at the larger scale, and whether the quotient fits.
func QuoRemDecimal(x Int128, xScale int, y Int128, yScale int) (quotient, remainder Int128, ok bool) {
	a, b := align(x, xScale, y, yScale)
	divisor, fits := b.signed(0)
	if !fits { // so it was y that was scaled, beyond any x
		return Int128{}, x, true
	}
	q, r := a.quoRem(divisor)
	quotient, ok = q.signed(x.Hi ^ y.Hi)
	return quotient, r.withSign(x.Hi), ok
}

// Float returns the double nearest to x / 10^scale.
func (x Int128) Float(scale int) float64 {
	// Both operands are exact, so there is just one rounding.
	if n, ok := x.Int64(); ok && -1<<53 <= n && n <= 1<<53 && scale <= 22 {
		return float64(n) / math.Pow10(scale)
	}
	return x.parsedFloat(scale, 64)
}

// Float32 returns the float nearest to x / 10^scale.
func (x Int128) Float32(scale int) float32 {
	if n, ok := x.Int64(); ok && -1<<24 <= n && n <= 1<<24 && scale <= 10 {
		return float32(n) / float32(math.Pow10(scale))
	}
	return float32(x.parsedFloat(scale, 32))
}

func (x Int128) parsedFloat(scale, size int) float64 {
	var buffer [48]byte
	f, _ := strconv.ParseFloat(string(AppendDecimal(buffer[:0], x, scale)), size)
	return f
}

// DecimalOfFloat rounds the shortest decimal form of f to a type, if it fits.
func DecimalOfFloat(f float64, t *Type) (Int128, bool) {
	var buffer [32]byte
	x, _, fits := ParseDecimalAs(string(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64)), t)
	return x, fits
}

// AppendDecimal appends x / 10^scale with all its fractional digits and no exponent.
func AppendDecimal(dst []byte, x Int128, scale int) []byte {
	if x.Hi < 0 {
		dst = append(dst, '-')
	}
	var buffer [40]byte
	digits := buffer[:0]
	if m := magnitude(x); m[1] == 0 {
		digits = strconv.AppendUint(digits, m[0], 10)
	} else {
		high, low := m.quoRemWord(pow10[wordDigits].Lo)
		digits = appendPadded(strconv.AppendUint(digits, high[0], 10), low, wordDigits)
	}
	whole := len(digits) - scale
	if whole > 0 {
		dst, digits = append(dst, digits[:whole]...), digits[whole:]
	} else {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for ; whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// AppendScientific is AppendDecimal, but as in Java a number below 10^-6 has an exponent.
func AppendScientific(dst []byte, x Int128, scale int) []byte {
	digits := 1
	for digits < MaxPrecision && !x.Fits(digits) {
		digits++
	}
	exponent := digits - 1 - scale
	if exponent >= -6 {
		return AppendDecimal(dst, x, scale)
	}
	return strconv.AppendInt(append(AppendDecimal(dst, x, digits-1), 'E'), int64(exponent), 10)
}

func appendPadded(dst []byte, n uint64, width int) []byte {
	for width--; width > 0 && n < pow10[width].Lo; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, n, 10)
}
