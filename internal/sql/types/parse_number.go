package types

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Trim removes the spaces and control characters that casts ignore around a value.
func Trim(text string) string {
	for text != "" && (text[0] <= ' ' || text[0] == 0x7f) {
		text = text[1:]
	}
	for n := len(text); n > 0 && (text[n-1] <= ' ' || text[n-1] == 0x7f); n-- {
		text = text[:n-1]
	}
	return text
}

// A scanner is the text that remains to be parsed.
type scanner string

func (s *scanner) accept(c byte) bool {
	if *s == "" || (*s)[0] != c {
		return false
	}
	*s = (*s)[1:]
	return true
}

// sign takes an optional sign, and returns 1 or -1.
func (s *scanner) sign() int64 {
	if s.accept('-') {
		return -1
	}
	s.accept('+')
	return 1
}

func (s *scanner) digits() string {
	n := 0
	for n < len(*s) && (*s)[n]-'0' < 10 {
		n++
	}
	digits := string((*s)[:n])
	*s = (*s)[n:]
	return digits
}

// number takes a run of digits, and reports whether its length is within bounds.
func (s *scanner) number(shortest, longest int) (n int, ok bool) {
	digits := s.digits()
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n, len(digits) >= shortest && len(digits) <= longest
}

// fraction takes the digits after a point, and returns the first few as an integer.
func (s *scanner) fraction(keep int) (n int64) {
	digits := s.digits()
	for i := range keep {
		if n *= 10; i < len(digits) {
			n += int64(digits[i] - '0')
		}
	}
	return n
}

// ParseBoolean reads a boolean as CAST does.
func ParseBoolean(text string) (value, ok bool) {
	switch strings.ToLower(Trim(text)) {
	case "t", "true", "y", "yes", "1":
		return true, true
	case "f", "false", "n", "no", "0":
		return false, true
	}
	return false, false
}

// ParseInteger reads a BIGINT as CAST does. If lenient it drops a fraction.
func ParseInteger(text string, lenient bool) (int64, bool) {
	s := scanner(Trim(text))
	sign := s.sign()
	digits := s.digits()
	if lenient && s.accept('.') {
		s.digits()
	} else if digits == "" {
		return 0, false
	}
	var n uint64
	for i := range len(digits) {
		if n > math.MaxInt64/10 {
			return 0, false
		}
		n = n*10 + uint64(digits[i]-'0')
	}
	return sign * int64(n), s == "" && (n <= math.MaxInt64 || n == 1<<63 && sign < 0)
}

// ParseFloat reads a FLOAT or DOUBLE, by its size in bits, as CAST does.
func ParseFloat(text string, size int) (float64, bool) {
	text = Trim(text)
	if text == "" {
		return 0, false
	}
	if last := text[len(text)-1]; last > '9' {
		switch strings.ToLower(text) {
		case "inf", "+inf", "infinity", "+infinity":
			return math.Inf(1), true
		case "-inf", "-infinity":
			return math.Inf(-1), true
		case "nan":
			return math.NaN(), true
		}
		if text == "+NaN" || text == "-NaN" {
			return math.NaN(), true
		}
		// Java allows the suffix of a literal.
		if text = text[:len(text)-1]; last|0x20 != 'd' && last|0x20 != 'f' || text == "" || text[len(text)-1] > '9' {
			return 0, false
		}
	}
	f, err := strconv.ParseFloat(text, size)
	return f, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.Contains(text, "_")
}

// A numeral is sign * whole.fraction * 10^exponent.
type numeral struct {
	sign            int64
	whole, fraction string
	exponent        int
}

func scanNumeral(text string) (n numeral, ok bool) {
	s := scanner(Trim(text))
	n.sign, n.whole = s.sign(), s.digits()
	if s.accept('.') {
		n.fraction = s.digits()
	}
	if s.accept('e') || s.accept('E') {
		exponent, err := strconv.ParseInt(string(s), 10, 32)
		if err != nil {
			return n, false
		}
		n.exponent, s = int(exponent), ""
	}
	return n, s == "" && len(n.whole)+len(n.fraction) > 0
}

func (n numeral) digit(i int) uint64 {
	if i < len(n.whole) {
		return uint64(n.whole[i] - '0')
	}
	return uint64(n.fraction[i-len(n.whole)] - '0')
}

// unscaled returns n * 10^scale, rounded, and whether it has at most 38 digits.
func (n numeral) unscaled(scale int) (x Int128, ok bool) {
	written, kept := len(n.whole)+len(n.fraction), len(n.whole)+n.exponent+scale
	for i := range min(written, kept) {
		if !x.Less(pow10[MaxPrecision-1]) {
			return x, false
		}
		x = x.Mul(Int128{Lo: 10}).Add(Int128{Lo: n.digit(i)})
	}
	ok = true
	if kept > written && x != (Int128{}) {
		x, ok = Rescale(x, kept-written)
	} else if kept >= 0 && kept < written && n.digit(kept) >= 5 {
		x = x.Add(Int128{Lo: 1})
	}
	return x.withSign(n.sign), ok && x.Fits(MaxPrecision)
}

// ParseDecimal reads a literal, and returns the narrowest type that holds it as
// it was written. It fails if that would have more than 38 digits.
func ParseDecimal(text string) (Int128, *Type, bool) {
	n, ok := scanNumeral(text)
	scale := max(len(n.fraction)-n.exponent, 0)
	if !ok || scale > MaxPrecision {
		return Int128{}, nil, false
	}
	x, ok := n.unscaled(scale)
	if !ok {
		return Int128{}, nil, false
	}
	precision := max(scale, 1)
	for !x.Fits(precision) {
		precision++
	}
	return x, Decimal(precision, scale), true
}

// ParseDecimalAs reads a number as CAST does, and rounds it to a type.
func ParseDecimalAs(text string, t *Type) (x Int128, wellFormed, fits bool) {
	n, ok := scanNumeral(text)
	if !ok {
		return x, false, false
	}
	x, ok = n.unscaled(t.Scale)
	return x, true, ok && x.Fits(t.Precision)
}
